import type { ClassEntry } from "../../catalog/catalog.ts";
import { readPodArgument } from "../../catalog/pod-values.ts";
import { approximate, type Data, type DataMap, isMap } from "../../spec/data.ts";
import { asTagged } from "../../spec/values.ts";
import { script } from "./objects.ts";
import { inFormOrder } from "../../spec/param-order.ts";
import { param } from "./params.ts";
import * as py from "./tree.ts";
import type { Values } from "./values.ts";

/** The fields that a human-in-the-loop task asks for. */
function form(fields: DataMap, values: Values): py.Expr {
  return py.dict(
    inFormOrder(fields).map(([key, field]) => [
      key,
      isMap(field) ? param(field, values) : values.of(field),
    ]),
  );
}

/** An argument as its constructor needs it, where JSON has a plainer way to say it. */
export function argument(
  entry: ClassEntry | undefined,
  name: string,
  value: Data,
  values: Values,
): py.Expr {
  if (!entry) return values.of(value);
  const number = approximate(value);
  if (typeof number === "number" && entry.takesTimedelta(name)) return values.duration(number);
  const tagged = asTagged(value);
  if (name === "bash_command" && tagged?.$type === "file" && !tagged.run_with)
    return script(tagged, values, "{} ");
  if (name === "params" && isMap(value) && entry.path.includes(".hitl."))
    return form(value, values);
  const given = readPodArgument(entry, name, value)?.value ?? value;
  return values.templated(entry.templateFields.includes(name)).of(given);
}
