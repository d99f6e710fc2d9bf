// From the probe's recipes of Python values to a document's values.
import { type Data, type DataMap, present } from "../../spec/data.ts";
import { isLiveMap, type Live, type LiveMap } from "../../spec/live.ts";
import { reindent } from "../../spec/python-source.ts";
import { duration, object } from "../values.ts";
import { className } from "../../spec/fields.ts";

const INDENT = "    ";

/** Says why a DAG cannot be a structured document. */
export class Unconvertible extends Error {}

/** Runs a step, and puts its place before the reason why it cannot be done. */
export function at<T>(place: string, step: () => T): T {
  try {
    return step();
  } catch (error) {
    throw error instanceof Unconvertible ? new Unconvertible(`${place}: ${error.message}`) : error;
  }
}

export function unlessEmpty<T extends object>(value: T): T | undefined {
  return Object.keys(value).length > 0 ? value : undefined;
}

export interface Call {
  path: string;
  /** The path's last part. */
  name: string;
  args: Live[];
  kwargs: LiveMap;
}

export function asCall(value: Live | undefined): Call | undefined {
  if (!isLiveMap(value) || value.$ !== "call") return undefined;
  const call = value as unknown as Omit<Call, "name">;
  return { ...call, name: className(call.path) };
}

/** A list, tuple or set as its items, and anything else but None as one item. */
export function itemsOf(value: Live | undefined): Live[] {
  const call = asCall(value);
  if (call && /^builtins\.(tuple|set)$/.test(call.path)) return call.args[0] as Live[];
  return Array.isArray(value) ? value : value == null ? [] : [value];
}

export function secondsOf(value: Live | undefined): number {
  const seconds = isLiveMap(value) ? (value.seconds ?? Number(value.text)) : value;
  if (typeof seconds === "number" && Number.isFinite(seconds)) return seconds;
  throw new Unconvertible("it is not a fixed duration");
}

interface LiveFunction {
  name: string;
  async: boolean;
  header: string;
  /** The docstring, the imports, constants and helpers that the body uses, and the body. */
  parts: string[];
}

export function asFunction(value: Live | undefined): LiveFunction {
  if (isLiveMap(value) && value.$ === "function") return value as unknown as LiveFunction;
  const what = isLiveMap(value) && value.$ === "unknown" && (value.what as string);
  throw new Unconvertible(what || "it runs something other than a plain function");
}

export function bodyOf({ parts }: LiveFunction, indent = ""): string {
  const isImport = (part = ""): boolean => /^(import|from) /.test(part);
  const written = parts.filter((part) => part.trim());
  const gap = (index: number): string =>
    index === 0 || (isImport(written[index]) && isImport(written[index - 1])) ? "" : "\n";
  return written.map((part, index) => gap(index) + reindent(part, indent)).join("");
}

function timezone(zone: Live | undefined): Data {
  if (typeof zone === "string") return object("zoneinfo.ZoneInfo", [zone]);
  if (typeof zone === "number") return object("pendulum.FixedTimezone", [zone]);
  throw new Unconvertible("its time zone has no name");
}

function dateTime({ value, zone, library }: LiveMap): Data {
  const text = value as string;
  const isPlain = library === "pendulum" ? zone !== null && !/\//.test(`${zone as string}`) : !zone;
  if (isPlain) return { $type: "datetime", value: text };
  const parts = text.replace(/[+-][\d:]+$/, "").split(/\D/);
  const numbers = parts.map(Number);
  return library === "pendulum"
    ? object("pendulum.datetime", numbers, { tz: zone as Data })
    : object("datetime.datetime", numbers, { tzinfo: timezone(zone) });
}

export class Values {
  /** `nodeOf` gives the id of the node whose XCom a value is. */
  constructor(
    readonly nodeOf: (taskId: string) => string,
    readonly paramClass: string,
  ) {}

  of(value: Live | undefined): Data {
    if (Array.isArray(value)) return value.map((item) => this.of(item));
    if (!isLiveMap(value)) return value ?? null;
    return value.$ === undefined ? this.each(value) : this.#tagged(value);
  }

  each(values: LiveMap): DataMap {
    return Object.fromEntries(
      Object.entries(values).map(([name, one]) => [name, at(name, () => this.of(one))]),
    );
  }

  #tagged(value: LiveMap): Data {
    const call = asCall(value);
    if (call)
      return object(
        call.path,
        call.args.map((one) => this.of(one)),
        this.each(call.kwargs),
      );
    switch (value.$) {
      case "number": {
        const text = value.text as string;
        // Kubernetes would make 1.0 an integer, and round a large integer.
        return object(/^-?\d+$/.test(text) ? "builtins.int" : "builtins.float", [text]);
      }
      case "timedelta":
        return duration(secondsOf(value));
      case "datetime":
        return dateTime(value);
      case "timezone":
        return timezone(value.zone);
      case "import":
        return { $type: "import", path: value.path as string };
      case "xcom": {
        const key = value.key === "return_value" ? undefined : (value.key as string);
        return present({ $type: "xcom", node: this.nodeOf(value.task as string), key });
      }
      case "function": {
        const found = asFunction(value);
        return { $type: "function", source: `${found.header}\n${bodyOf(found, INDENT)}` };
      }
      case "param": {
        const { description, schema } = value;
        const keywords = { ...(description ? { description } : {}), ...(schema as LiveMap) };
        const given = "default" in value ? [this.of(value.default)] : [];
        return object(this.paramClass, given, this.each(keywords));
      }
      default:
        throw new Unconvertible(
          (value.what as string | undefined) ?? `a document cannot hold a ${value.$ as string}`,
        );
    }
  }
}
