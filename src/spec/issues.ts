import type { Code } from "./codes.ts";
import type * as z from "zod";
import { ExactNumber, valueAt } from "./data.ts";
import { type Diagnostic, didYouMean, error, type Path, quote } from "./diagnostics.ts";
import { fieldAdvice } from "./habits.ts";

export type Parsed<T> = { value: T | undefined; diagnostics: Diagnostic[] };

const TYPE_NAMES: Record<string, string> = {
  array: "a list",
  boolean: "true or false",
  int: "a whole number",
  number: "a number",
  object: "a map",
  record: "a map",
  string: "a string",
};

function typeName(value: unknown): string {
  if (value === null || typeof value === "boolean") return String(value);
  if (value instanceof ExactNumber || typeof value === "number") return "a number";
  return TYPE_NAMES[Array.isArray(value) ? "array" : typeof value] ?? typeof value;
}

export function wrongType(expected: string, input: unknown): string {
  if (input === undefined) return "This field is required.";
  const needsQuotes = expected === "string" && /^(true|false|a number)$/.test(typeName(input));
  const fix = needsQuotes ? "\tPut the value in quotes." : "";
  return `Expected ${TYPE_NAMES[expected] ?? expected}, found ${typeName(input)}.${fix}`;
}

export function wrongChoice(choices: unknown[], input: unknown): string {
  const names = choices.map(String);
  const list = `Use one of: ${names.join(", ")}.`;
  if (input === undefined) return `This field is required.\t${list}`;
  if (typeof input !== "string") return `Found ${typeName(input)}.\t${list}`;
  return `${quote(input)} is not allowed here.\t${didYouMean(input, names) ?? list}`;
}

function outOfRange(relation: string, bound: number | bigint, origin: string): string {
  const unit = { string: " characters", array: " items" }[origin] ?? "";
  return `Expected ${relation} ${bound}${bound === 1 ? unit.slice(0, -1) : unit}.`;
}

/** zod carries one string per issue, so a tab sets the fix apart and each key has its own line. */
const wording: z.core.$ZodErrorMap = (issue) => {
  switch (issue.code) {
    case "unrecognized_keys": {
      const known = Object.keys((issue.inst as z.ZodObject).shape);
      return issue.keys.map((key) => `Unknown field.\t${fieldAdvice(key, known) ?? ""}`).join("\n");
    }
    case "invalid_type":
      return wrongType(issue.expected, issue.input);
    case "invalid_value":
      return wrongChoice(issue.values, issue.input);
    case "invalid_union": {
      if (!issue.discriminator) return undefined;
      const choices = (issue.inst as z.ZodUnion)._zod.propValues?.[issue.discriminator] ?? [];
      return wrongChoice([...choices], valueAt(issue.input, [issue.discriminator]));
    }
    case "invalid_key":
      return issue.issues[0]?.message;
    case "too_small":
      return outOfRange(issue.inclusive ? "at least" : "more than", issue.minimum, issue.origin);
    case "too_big":
      return outOfRange(issue.inclusive ? "at most" : "less than", issue.maximum, issue.origin);
    default:
      return undefined;
  }
};

function finding(code: Code, path: Path, text: string): Diagnostic {
  const [message = "", fix] = text.split("\t");
  return error(code, path, message, fix || undefined);
}

/** Parses with a schema, and words each failure for the person who wrote the input. */
export function parseWith<T>(schema: z.ZodType<T>, input: unknown): Parsed<T> {
  const result = schema.safeParse(input, { error: wording });
  const diagnostics = (result.error?.issues ?? []).flatMap((issue) => {
    const path = issue.path as Path;
    if (issue.code !== "unrecognized_keys") return [finding("schema", path, issue.message)];
    const lines = issue.message.split("\n");
    return issue.keys.map((key, at) => finding("unknown_field", [...path, key], lines[at] ?? ""));
  });
  return { value: result.data, diagnostics };
}
