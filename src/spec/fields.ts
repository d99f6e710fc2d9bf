import * as z from "zod";
import { approximate } from "./data.ts";
import { parseIsoDate } from "./dates.ts";

export const PYTHON_KEYWORDS: ReadonlySet<string> = new Set(
  `False None True __debug__ and as assert async await break class continue def del elif else
  except finally for from global if import in is lambda nonlocal not or pass raise return try
  while with yield`.split(/\s+/),
);

const base: z.core.$constructor<z.ZodOptional> = z.ZodOptional;

/** `.nullish()` that turns null into undefined. As one step, it halves the time to build and to parse. */
const Omissible = z.core.$constructor<z.ZodOptional>("Omissible", (self, definition) => {
  base.init(self, definition);
  const given = (definition.innerType as z.ZodNullable).unwrap();
  self._zod.parse = (payload, context) => {
    if (payload.value != null) return given._zod.run(payload, context);
    payload.value = undefined;
    return payload;
  };
});

/** A field that may be left out. Null means the same, since Kubernetes may drop it. */
export function optional<T extends z.ZodType>(
  schema: T,
  description: string,
): z.ZodOptional<z.ZodType<NonNullable<z.output<T>> | undefined>> {
  const field = new Omissible({ type: "optional", innerType: z.nullable(schema) });
  z.globalRegistry.add(field, { description });
  return field as ReturnType<typeof optional<T>>;
}

export function matching(pattern: RegExp, expected: string, maxLength = 250): z.ZodString {
  return z.string().max(maxLength).regex(pattern, `Expected ${expected}.`);
}

/** A number whose spelling does not matter: `300.0` is 300. */
export function numeric(schema: z.ZodNumber): z.ZodType<number> {
  return z.preprocess(approximate, schema);
}

export function integer(minimum: number): z.ZodType<number> {
  return numeric(z.int().min(minimum));
}

/** The longest duration that Python's timedelta holds. */
const MAX_SECONDS = 999_999_999 * 86_400;

export const text = z.string();
export const flag = z.boolean();
export const number = numeric(z.number());
export const seconds = numeric(z.number().min(0).max(MAX_SECONDS));
export const positiveSeconds = numeric(z.number().positive().max(MAX_SECONDS));
export const signedSeconds = numeric(z.number().min(-MAX_SECONDS).max(MAX_SECONDS));
export const wholeSeconds = numeric(z.int().positive().max(MAX_SECONDS));

export const key = matching(/^[A-Za-z0-9_.-]+$/, "only letters, digits, _, . and -");
export const nodeId = matching(/^[A-Za-z0-9_-]+$/, "only letters, digits, _ and -", 100);

export const identifier = matching(/^[A-Za-z_][A-Za-z0-9_]*$/, "a Python identifier", 100).refine(
  (name) => name !== "true" && name !== "false",
  "kubectl turns an unquoted y, n, yes, no, on or off into this name. Quote the name you meant.",
);

/** An identifier that stands bare in code, where a keyword cannot. */
export const codeName = identifier.refine(
  (name) => !PYTHON_KEYWORDS.has(name),
  "A Python keyword cannot be a name.",
);

export const importPath = matching(
  /^[A-Za-z_][A-Za-z0-9_]*(\.[A-Za-z_][A-Za-z0-9_]*)+$/,
  "a full import path such as package.module.Name",
  500,
).refine(
  (path) => !path.split(".").some((part) => PYTHON_KEYWORDS.has(part)),
  "A Python keyword cannot be part of an import path.",
);

/** The last part of an import path. */
export function className(path: string): string {
  return path.slice(path.lastIndexOf(".") + 1);
}

export const dateTime = text.refine(
  (value) => parseIsoDate(value) !== undefined,
  "Expected an ISO date such as 2026-01-31 or 2026-01-31T06:00:00Z.",
);
