// What a DAG, a group's defaults and a task have in common.
import type { Catalog } from "../../catalog/catalog.ts";
import { type Data, type DataMap, present } from "../../spec/data.ts";
import { isLiveMap, type Live, type LiveMap } from "../../spec/live.ts";
import { plainSettings } from "../../spec/task.ts";
import { asCall, at, itemsOf, secondsOf, unlessEmpty, type Values } from "./values.ts";

const CALLBACK = /^(on_(success|failure|retry|execute|skipped))_callback$/;

export interface Tools {
  values: Values;
  catalog: Catalog;
}

export function callbacksOf(given: LiveMap, { values, catalog }: Tools): DataMap | undefined {
  const listener = (one: Live): Data => {
    const call = asCall(one);
    if (!call || call.args.length > 0 || !catalog.notifier(call.path))
      return { callable: values.of(one) };
    return present({ notifier: call.path, params: unlessEmpty(values.each(call.kwargs)) });
  };
  const events = Object.entries(given).flatMap(([name, value]): [string, Data][] => {
    const event = CALLBACK.exec(name)?.[1];
    return event ? [[event, at(name, () => itemsOf(value).map(listener))]] : [];
  });
  return unlessEmpty(Object.fromEntries(events));
}

/** Splits keywords into the fields that the format has for them, and the others. */
export function settingsOf(given: LiveMap, tools: Tools): { fields: DataMap; others: LiveMap } {
  const [fields, others]: [DataMap, LiveMap] = [{}, {}];
  for (const [name, value] of Object.entries(given)) {
    const isDuration = Object.hasOwn(plainSettings, `${name}_seconds`);
    const isField = Object.hasOwn(plainSettings, name) && !asCall(value);
    if (CALLBACK.test(name) || (value === null && (isField || isDuration))) continue;
    if (isDuration) fields[`${name}_seconds`] = at(name, () => secondsOf(value));
    else if (isField) fields[name] = at(name, () => tools.values.of(value));
    else if (name !== "retry_exponential_backoff") others[name] = value;
    else fields[name] = typeof value === "boolean" ? 2 * Number(value) : secondsOf(value);
  }
  return { fields: present({ ...fields, callbacks: callbacksOf(given, tools) }), others };
}

export function defaultArgsOf(given: Live | undefined, tools: Tools): DataMap | undefined {
  if (!isLiveMap(given)) return undefined;
  return at("default_args", () => {
    const { fields, others } = settingsOf(given, tools);
    const { email } = others;
    if (email != null)
      others.email =
        typeof email === "string" ? email.split(/[,;]/).map((one) => one.trim()) : itemsOf(email);
    return unlessEmpty({ ...fields, ...tools.values.each(others) });
  });
}

/** The fields of a form. One that is no Param is its own default. */
export function formOf(params: LiveMap, values: Values): DataMap {
  const field = (param: Live | undefined): DataMap => {
    if (!isLiveMap(param) || param.$ !== "param") return { default: values.of(param) };
    const { minLength, maxLength, ...schema } = values.each(param.schema as LiveMap);
    return present({
      default: "default" in param ? values.of(param.default) : undefined,
      description: (param.description as string | null) ?? undefined,
      ...schema,
      min_length: minLength,
      max_length: maxLength,
    });
  };
  return Object.fromEntries(
    Object.entries(params).map(([name, one]) => [name, at(name, () => field(one))]),
  );
}
