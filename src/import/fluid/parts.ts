// A contract is put together from several files, so each of its values knows where it is written.
import { type Data, isMap } from "../../spec/data.ts";
import { type Diagnostic, error, type Path } from "../../spec/diagnostics.ts";
import type { Position } from "../../spec/read-yaml.ts";

interface Origin {
  file: string;
  locate: (path: Path) => Position;
}

export interface Part {
  value: Data | Part[] | Map<string, Part>;
  origin: Origin;
  /** Within that file. */
  path: Path;
}

export function partOf(data: Data, origin: Origin, path: Path = []): Part {
  const inner = (item: Data, step: string | number): Part => partOf(item, origin, [...path, step]);
  if (Array.isArray(data)) return { value: data.map(inner), origin, path };
  if (!isMap(data)) return { value: data, origin, path };
  const entries = Object.entries(data).map(([key, item]) => [key, inner(item, key)] as const);
  return { value: new Map(entries), origin, path };
}

export function entriesOf(part: Part | undefined): Map<string, Part> | undefined {
  return part?.value instanceof Map ? part.value : undefined;
}

export function itemsOf(part: Part | undefined): Part[] | undefined {
  return Array.isArray(part?.value) ? (part.value as Part[]) : undefined;
}

/** Undefined for null and for an empty string too, which FLUID takes for absent. */
export function at(part: Part | undefined, ...keys: string[]): Part | undefined {
  const found = keys.reduce((outer, key) => entriesOf(outer)?.get(key), part);
  return found?.value === null || found?.value === "" ? undefined : found;
}

export function textOf(part: Part | undefined): string | undefined {
  return typeof part?.value === "string" ? part.value : undefined;
}

export function* textsIn(part: Part): Iterable<string> {
  if (typeof part.value === "string") yield part.value;
  for (const inner of itemsOf(part) ?? entriesOf(part)?.values() ?? []) yield* textsIn(inner);
}

export function placeOf({ origin, path }: Part): Position & { file: string } {
  return { ...origin.locate(path), file: origin.file };
}

export function finding(part: Part, message: string, fix?: string): Diagnostic {
  return { ...error("import", part.path, message, fix), within: placeOf(part) };
}

export function caution(part: Part, message: string, fix?: string): Diagnostic {
  return { ...finding(part, message, fix), severity: "warning" };
}

/** Stops the reading of a contract. */
export class Unreadable extends Error {
  constructor(readonly diagnostic: Diagnostic) {
    super(diagnostic.message);
  }
}

/** Maps merge by key, and a list of maps by position. All else replaces. */
export function merged(base: Part | undefined, patch: Part): Part {
  const [under, over] = [entriesOf(base), entriesOf(patch)];
  if (base && under && over) {
    const changed = [...over].map(([key, part]) => [key, merged(under.get(key), part)] as const);
    return { ...base, value: new Map([...under, ...changed]) };
  }
  const [items, patches] = [itemsOf(base), itemsOf(patch)];
  if (!base || !items || !patches?.length || !patches.every(entriesOf)) return patch;
  const changed = patches.map((part, index) => merged(items[index], part));
  return { ...base, value: [...changed, ...items.slice(patches.length)] };
}
