// Short spellings of single values.
import { type Data, type DataMap, ExactNumber, isMap, orderedMap } from "../data.ts";
import { parseIsoDate } from "../dates.ts";
import { durationSeconds } from "../durations.ts";
import { importPath } from "../fields.ts";
import type { Signature } from "./context.ts";

export function listOf(value: Data): Data[] {
  return Array.isArray(value) ? value : [value];
}

export function imported(path: string): DataMap {
  return { $type: "import", path };
}

/** Where a parameter takes no string, a string says what JSON cannot. */
export function argument(signature: Signature | undefined, name: string, value: Data): Data {
  if (isMap(value) && value.$type === "timedelta")
    return { ...value, seconds: durationSeconds(value.seconds) ?? value.seconds ?? null };
  return typeof value === "string"
    ? typedAs([signature?.params.get(name)?.type ?? "string"].flat(), value)
    : value;
}

function typedAs(types: string[], value: string): Data {
  if (types.includes("string")) return value;
  const seconds = types.includes("timedelta") ? durationSeconds(value) : undefined;
  if (seconds !== undefined) return { $type: "timedelta", seconds };
  if (types.includes("datetime") && parseIsoDate(value)) return { $type: "datetime", value };
  return types.includes("callable") && importPath.safeParse(value).success
    ? imported(value)
    : value;
}

export function argumentsFor(signature: Signature | undefined, given: Data): Data {
  if (!isMap(given)) return given;
  const entries = Object.entries(given);
  const full = entries.map(([name, value]): [string, Data] => [
    name,
    argument(signature, name, value),
  ]);
  return full.every(([, value], at) => value === entries[at]?.[1]) ? given : orderedMap(full);
}

export function asset(value: Data): Data {
  return typeof value === "string" ? { uri: value } : value;
}

function assetCondition(value: Data): Data {
  if (typeof value === "string") return { op: "asset", asset: asset(value) };
  if (Array.isArray(value)) {
    return value.length === 1
      ? assetCondition(value[0] ?? null)
      : { op: "all", items: value.map(assetCondition) };
  }
  return isMap(value) && Array.isArray(value.items)
    ? { ...value, items: value.items.map(assetCondition) }
    : value;
}

/** Taken for an asset, such a text would leave the DAG waiting for ever. */
function looksLikeCron(value: Data): boolean {
  return typeof value === "string" && /^\s*(@\w+$|[\d*]\S*(\s+\S+){4})/.test(value);
}

export function schedule(value: Data): Data {
  if (Array.isArray(value)) {
    return value.some(looksLikeCron)
      ? { type: "multi_cron", expressions: value }
      : { type: "assets", expression: assetCondition(value) };
  }
  if (typeof value === "string") {
    const text = value.trim().replace(/\s+/g, " ");
    const seconds = durationSeconds(text);
    if (seconds !== undefined) return { type: "interval", seconds };
    if (/^none$/i.test(text)) return { type: "none" };
    return text.startsWith("@")
      ? { type: "preset", preset: text }
      : { type: "cron", expression: text };
  }
  if (!isMap(value)) return value;
  const full = { ...value };
  if (value.time != null) full.time = schedule(value.time);
  if (value.expression != null && typeof value.type === "string" && value.type.includes("assets"))
    full.expression = assetCondition(value.expression);
  for (const field of ["seconds", "interval_seconds"]) {
    const seconds = durationSeconds(value[field]);
    if (seconds !== undefined) full[field] = seconds;
  }
  return full;
}

export function isNumber(value: Data): boolean {
  return typeof value === "number" || value instanceof ExactNumber;
}
