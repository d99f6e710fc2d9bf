// dag-factory's spellings of Python values, as a document's.
import {
  type Data,
  type DataMap,
  ExactNumber,
  isMap,
  orderedMap,
  own,
  Tag,
  toJson,
} from "../../spec/data.ts";
import { type IsoDate, parseIsoDate } from "../../spec/dates.ts";
import type { Path } from "../../spec/diagnostics.ts";
import { imported } from "../../spec/short/values.ts";
import { dateText, duration, object } from "../values.ts";
import { RESOLVE_NAME } from "./layers.ts";
import type { Source } from "./source.ts";

/** In the order of timedelta's parameters. */
const UNITS: Record<string, number> = {
  days: 86_400,
  seconds: 1,
  microseconds: 1e-6,
  milliseconds: 1e-3,
  minutes: 60,
  hours: 3600,
  weeks: 604_800,
};

export function without(map: DataMap, ...keys: string[]): DataMap {
  return orderedMap(Object.entries(map).filter(([key]) => !keys.includes(key)));
}

export function mapValues(map: DataMap, change: (value: Data, key: string) => Data): DataMap {
  return orderedMap(Object.entries(map).map(([key, value]) => [key, change(value, key)]));
}

export function numberOf(value: Data | undefined): number | undefined {
  if (value instanceof ExactNumber) return +value.text;
  return typeof value === "number" ? value : undefined;
}

/** The seconds in a text such as `2 days`. */
export function spanOf(value: Data): number | undefined {
  const [, count, unit] =
    (typeof value === "string" && /^(\d+) (day|hour|minute|second)s?$/.exec(value)) || [];
  return unit ? Number(count) * (UNITS[`${unit}s`] ?? 0) : undefined;
}

/** A date, whether YAML read it as one or as text. */
export function dateOf(value: Data): IsoDate | undefined {
  const text = dateText(value);
  return typeof text === "string" ? parseIsoDate(text) : undefined;
}

/** A constructor's arguments by name. Undefined if it is given any but `names` and `keywords`. */
export function bound(
  call: DataMap,
  names: string[],
  keywords: string[] = [],
): DataMap | undefined {
  const [args, kwargs] = [(call.args ?? []) as Data[], (call.kwargs ?? {}) as DataMap];
  const fits = Object.keys(kwargs).every((key) => names.includes(key) || keywords.includes(key));
  if (!fits || args.length > names.length) return undefined;
  return { ...Object.fromEntries(args.map((value, at) => [names[at] ?? "", value])), ...kwargs };
}

/** The name of the class, if a converted value constructs one of Airflow's own. */
export function airflowClass(value: Data): string | undefined {
  if (!isMap(value) || value.$type !== "object") return undefined;
  return /^airflow\.(?!providers\.)(?:.*\.)?(\w+)$/.exec(value.class as string)?.[1];
}

function timedelta(call: DataMap): Data {
  const parts = bound(call, Object.keys(UNITS));
  const seconds = Object.entries(parts ?? {}).reduce(
    (total, [unit, count]) => total + (numberOf(count) ?? NaN) * (UNITS[unit] ?? NaN),
    0,
  );
  return parts && seconds >= 0 ? duration(Number(seconds.toFixed(6))) : call;
}

function constructed(source: Source, given: DataMap, at: Path): Data {
  const { __type__: path, __args__: positional = [] } = given;
  if (typeof path !== "string") return source.fail([...at, "__type__"], "Expected an import path.");
  const args = value(source, positional, [...at, "__args__"]);
  if (!Array.isArray(args)) return source.fail([...at, "__args__"], "Expected a list.");
  const kwargs = values(source, without(given, "__type__", "__args__"), at);
  if (path === "builtins.list" && kwargs.items) return kwargs.items;
  if (path === RESOLVE_NAME && typeof args[0] === "string")
    return imported(args[0].replace(":", "."));
  const call = object(path, args, kwargs);
  return path === "datetime.timedelta" ? timedelta(call) : call;
}

function combined(source: Source, key: string, given: Data, at: Path): Data {
  const items = value(source, given, at);
  if (!Array.isArray(items) || items.length === 0) return source.fail(at, "Expected a list.");
  const texts = items.filter((item) => typeof item === "string" || typeof item === "number");
  const areTexts = texts.length === items.length;
  if (key === "__join__")
    return areTexts
      ? texts.join("")
      : source.fail(at, "Only text and whole numbers can be joined.");
  if (!areTexts) return object(`airflow.sdk.Asset${key === "__and__" ? "All" : "Any"}`, items);
  return texts.length === 1 ? texts.join("") : `(${texts.join(key === "__and__" ? " & " : " | ")})`;
}

function timestamp(source: Source, given: Tag, at: Path): Data {
  const date = dateOf(given);
  if (!date) return source.fail(at, "Expected a date such as 2026-01-31 or 2026-01-31T06:00:00Z.");
  const hasTime = /\d:\d/.test(toJson(given));
  return hasTime
    ? { $type: "datetime", value: date.text }
    : object("datetime.date", date.parts.slice(0, 3));
}

export function values(source: Source, given: DataMap, at: Path): DataMap {
  return mapValues(given, (one, key) => value(source, one, [...at, key]));
}

export function value(source: Source, given: Data, at: Path): Data {
  if (Array.isArray(given)) return given.map((item, index) => value(source, item, [...at, index]));
  if (given instanceof Tag) return timestamp(source, given, at);
  if (!isMap(given)) return given;
  if ("__type__" in given) return constructed(source, given, at);
  const key = ["__and__", "__or__", "__join__"].find((one) => one in given);
  if (key) {
    for (const other of Object.keys(without(given, key))) source.ignored([...at, other]);
    return combined(source, key, own(given, key) ?? null, [...at, key]);
  }
  const map = values(source, given, at);
  // As a key of the map itself, it would be read as one of the document's own.
  return "$type" in map ? object("builtins.dict", [Object.entries(map)]) : map;
}
