import { valueAt, without } from "../../spec/data.ts";
import type { Param } from "../../spec/document.ts";
import * as py from "./tree.ts";
import type { Values } from "./values.ts";

export function param(given: Param, values: Values): py.Expr {
  const keywords = values.keywords(without(given, "default", "order", "min_length", "max_length"));
  keywords.minLength = values.maybe(given.min_length);
  keywords.maxLength = values.maybe(given.max_length);
  return py.call(values.scope.airflow("Param"), [values.of(given.default ?? null)], keywords);
}

/** Those with an `order` first, and then the others as they are written. */
export function inFormOrder<T>(params: Record<string, T> = {}): [string, T][] {
  const place = ([, one]: [string, T]): number => {
    const order = valueAt(one, ["order"]);
    return typeof order === "number" ? order : Number.MAX_VALUE;
  };
  return Object.entries(params).sort((a, b) => place(a) - place(b));
}
