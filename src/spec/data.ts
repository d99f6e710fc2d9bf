import { randomUUID } from "node:crypto";
import { type Diagnostic, error, type Path } from "./diagnostics.ts";

/** JSON.stringify cannot write given digits, so they pass as a string that no user can guess. */
const MARK = randomUUID();
const MARKED_NUMBER = new RegExp(`"${MARK}([^"]*)"`, "g");

/** A number that a JavaScript number would change: `1.0`, or an integer beyond 2^53. */
export class ExactNumber {
  constructor(readonly text: string) {}

  toJSON(): string {
    return MARK + this.text;
  }
}

/** A map with `$type`, once it is parsed. Elsewhere, `$type` is a key like any other. */
export class Tag<Fields = { $type: string }> {
  constructor(readonly fields: Fields) {}

  toJSON(): Fields {
    return this.fields;
  }
}

export type Data = null | boolean | number | string | ExactNumber | Tag | Data[] | DataMap;
export interface DataMap {
  [key: string]: Data;
}

export const MAX_DEPTH = 64;

export function isMap(value: unknown): value is DataMap {
  return (
    typeof value === "object" &&
    value !== null &&
    !Array.isArray(value) &&
    !(value instanceof ExactNumber || value instanceof Tag)
  );
}

/** An exact number as the nearest JavaScript number. Any other value stays as it is. */
export function approximate<T>(value: T | ExactNumber): T | number {
  return value instanceof ExactNumber ? Number(value.text) : value;
}

/** A key's value, and never one that every object inherits. */
export function own<T>(map: Record<string, T> | undefined, key: string): T | undefined {
  return map && Object.hasOwn(map, key) ? map[key] : undefined;
}

/** A copy that lacks some fields. */
export function without<T extends object, K extends keyof T>(map: T, ...fields: K[]): Omit<T, K> {
  const copy: Partial<T> = {};
  for (const key in map) if (!fields.includes(key as keyof T as K)) copy[key] = map[key];
  return copy as Omit<T, K>;
}

const PLAIN_PROPERTY = { enumerable: true, writable: true, configurable: true };

/** A map that lists its keys as given, where a plain object would move integer keys first. */
export function orderedMap(entries: [string, Data][]): DataMap {
  const map: DataMap = {};
  let hasInteger = false;
  for (const [key, value] of entries) {
    // Assigning this one would set the prototype.
    if (key === "__proto__") Object.defineProperty(map, key, { value, ...PLAIN_PROPERTY });
    else map[key] = value;
    hasInteger ||= key <= "9~" && /^\d+$/.test(key);
  }
  if (!hasInteger) return map;
  const keys = [...new Set(entries.map(([key]) => key))];
  return new Proxy(map, { ownKeys: () => keys.filter((key) => Object.hasOwn(map, key)) });
}

/** The fields that are not undefined. */
export function present(fields: Record<string, Data | undefined>): DataMap {
  return orderedMap(
    Object.entries(fields).filter((entry): entry is [string, Data] => entry[1] !== undefined),
  );
}

/** What a path can lead into: a list, a map, or the arguments of an `object` value. */
function inside(value: unknown): object | undefined {
  if (typeof value !== "object" || value === null || value instanceof ExactNumber) return undefined;
  if (!(value instanceof Tag)) return value;
  const { $type, args, kwargs } = value.fields as DataMap;
  return $type === "object" ? { args, kwargs } : undefined;
}

export function valueAt(root: unknown, path: Path): unknown {
  return path.reduce<unknown>((value, step) => {
    const parts = inside(value);
    return parts && Reflect.get(parts, step);
  }, root);
}

/**
 * Visits a value and all within it, parents first. A visitor that returns false skips the inside.
 * The path is reused between calls, so copy it to keep it.
 */
export function walk(root: unknown, visit: (value: unknown, path: Path) => boolean | void): void {
  const path: (string | number)[] = [];
  const descend = (value: unknown): void => {
    if (visit(value, path) === false || typeof value !== "object") return;
    const parts = inside(value) as Record<string | number, unknown> | undefined;
    if (!parts) return;
    for (const step of Array.isArray(parts) ? parts.keys() : Object.keys(parts)) {
      path.push(step);
      descend(parts[step]);
      path.pop();
    }
  };
  descend(root);
}

/** Finds what later steps could not carry unchanged, or could not walk safely. */
export function checkLimits(root: unknown): Diagnostic[] {
  const found: Diagnostic[] = [];
  walk(root, (value, path) => {
    if (path.length > MAX_DEPTH) {
      found.push(error("limit", path.slice(0, 6), `Nesting is deeper than ${MAX_DEPTH} levels.`));
      return false;
    }
    if (path.at(-1) === "__proto__") {
      found.push(error("limit", [...path], "This key is reserved.", "Choose another name."));
    }
    if (typeof value === "number" && !(Math.abs(value) <= Number.MAX_SAFE_INTEGER)) {
      const message = "This number is not finite, or is beyond 2^53 and may have been rounded.";
      found.push(error("number", [...path], message, "Write it as a string."));
    }
    return true;
  });
  return found;
}

/** Indented JSON that keeps exact numbers as they were written. */
export function toJson(value: unknown): string {
  return JSON.stringify(value, null, 2).replace(MARKED_NUMBER, "$1");
}
