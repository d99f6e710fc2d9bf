import { without } from "../../spec/data.ts";
import type { Param } from "../../spec/document.ts";
import * as py from "./tree.ts";
import type { Values } from "./values.ts";

export function param(given: Param, values: Values): py.Expr {
  const keywords = values.keywords(without(given, "default", "order", "min_length", "max_length"));
  keywords.minLength = values.maybe(given.min_length);
  keywords.maxLength = values.maybe(given.max_length);
  return py.call(values.scope.airflow("Param"), [values.of(given.default ?? null)], keywords);
}
