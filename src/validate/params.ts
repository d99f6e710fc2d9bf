import { isDeepStrictEqual } from "node:util";
import { type Context, createContext, runInContext } from "node:vm";
import { approximate, type Data, isMap, Tag } from "../spec/data.ts";
import { type Diagnostic, error, warning } from "../spec/diagnostics.ts";
import type { Document, Param } from "../spec/document.ts";

/** A value as JSON Schema sees it. */
function plain(value: Data | undefined): unknown {
  if (value === undefined || value instanceof Tag) return null;
  return approximate(value);
}

function typesOf(value: unknown): string[] {
  if (value === null) return ["null"];
  if (typeof value === "number")
    return Number.isInteger(value) ? ["integer", "number"] : ["number"];
  return [Array.isArray(value) ? "array" : isMap(value) ? "object" : typeof value];
}

function outside(value: number, lowest = -Infinity, highest = Infinity): boolean {
  return value < lowest || value > highest;
}

/** The keyword that a param's default does not meet. */
function unmet(param: Param): string | undefined {
  const value = plain(param.default);
  const equals = (other: Data): boolean => isDeepStrictEqual(plain(other), value);
  const types: string[] | undefined = param.type && [param.type].flat();
  if (types && !typesOf(value).some((type) => types.includes(type))) return "type";
  if (param.enum && !param.enum.some(equals)) return "enum";
  if (param.const !== undefined && !equals(param.const)) return "const";
  if (typeof value === "number" && outside(value, param.minimum, param.maximum)) return "range";
  if (Array.isArray(value))
    return value.some((item: Data) => unmet({ type: itemType(param), default: item ?? undefined }))
      ? "items"
      : undefined;
  return typeof value === "string" ? unmetByText(value, param) : undefined;
}

function itemType({ items }: Param): Param["type"] {
  const type = items?.type;
  return typeof type === "string" || Array.isArray(type) ? (type as Param["type"]) : undefined;
}

const FORMATS: Record<string, RegExp> = {
  date: /^\d{4}-\d\d-\d\d$/,
  "date-time": /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)$/i,
  email: /@/,
};

function unmetByText(
  text: string,
  { min_length, max_length, format = "", pattern }: Param,
): string | undefined {
  if (outside([...text].length, min_length, max_length)) return "length";
  if (Object.hasOwn(FORMATS, format) && !FORMATS[format]?.test(text)) return "format";
  return pattern === undefined || matches(pattern, text) !== false ? undefined : "pattern";
}

/** Python's own syntax, on which JavaScript cannot judge. */
const PYTHON_ONLY = /\(\?[P#>aiLmsux-]|\\[AZzN]|[*+?}]\+/;
const MATCH_LIMIT_MS = 50;
const MAX_MATCHES = 20;

/** Making one takes as long as compiling a DAG. */
let sandbox: Context | undefined;

/** Undefined if it cannot be told. A user's pattern may take for ever, so it gets a time limit. */
function matches(pattern: string, text: string): boolean | undefined {
  if (PYTHON_ONLY.test(pattern) || /[^\0-\x7f]/.test(text)) return undefined;
  try {
    const scope = Object.assign((sandbox ??= createContext()), {
      expression: new RegExp(pattern),
      text,
    });
    return runInContext("expression.test(text)", scope, { timeout: MATCH_LIMIT_MS }) as boolean;
  } catch {
    return undefined;
  }
}

function isPattern(pattern: string): boolean {
  try {
    return PYTHON_ONLY.test(pattern) || Boolean(new RegExp(pattern));
  } catch {
    return false;
  }
}

/** A scheduled run has only the defaults, so they must be valid. A person can fill in a form. */
export function* checkParams({ params = {}, schedule }: Document): Iterable<Diagnostic> {
  const scheduled = schedule !== undefined && schedule.type !== "none";
  let patterns = 0;
  for (const [name, param] of Object.entries(params)) {
    if (param.pattern !== undefined && !isPattern(param.pattern)) {
      yield error("param", ["params", name, "pattern"], "This is not a regular expression.");
    }
    if (param.pattern !== undefined) patterns++;
    const keyword = unmet(patterns > MAX_MATCHES ? { ...param, pattern: undefined } : param);
    const missing = plain(param.default) === null;
    if (!keyword || (missing && !scheduled)) continue;
    const message = missing
      ? "A scheduled DAG needs a default here."
      : `The default does not fit the param's ${keyword}.`;
    yield (scheduled ? error : warning)("param", ["params", name, "default"], message);
  }
}
