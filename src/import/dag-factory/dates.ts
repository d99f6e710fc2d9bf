// dag-factory reads a date as wall-clock time in the `timezone` beside it, whatever its own zone.
import { type Data, type DataMap, isMap } from "../../spec/data.ts";
import { type IsoDate, parseIsoDate } from "../../spec/dates.ts";
import type { Path } from "../../spec/diagnostics.ts";
import { duration, object } from "../values.ts";
import { mapAt } from "./layers.ts";
import type { Source } from "./source.ts";
import { bound, dateOf, numberOf, spanOf, value } from "./values.ts";

const DATES = ["start_date", "end_date"];
const PARTS = ["year", "month", "day", "hour", "minute", "second"];

function datesIn(fields: DataMap): string[] {
  return DATES.filter((key) => fields[key] != null);
}

function zoneOf({ timezone }: DataMap): Data {
  return timezone ?? "UTC";
}

function constructedDate(call: Data): IsoDate | undefined {
  if (
    !isMap(call) ||
    typeof call.class !== "string" ||
    !/^(datetime|pendulum)\.date(time)?$/.test(call.class)
  )
    return undefined;
  const given = bound(call, PARTS, ["tz", "tzinfo"]) ?? {};
  const [year, month, day, ...time] = PARTS.map((part) =>
    String(numberOf(given[part] ?? 0)).padStart(2, "0"),
  );
  return parseIsoDate(`${year}-${month}-${day}T${time.join(":")}`);
}

function wallClock(source: Source, given: Data, at: Path): IsoDate | undefined {
  const date = dateOf(given) ?? constructedDate(value(source, given, at));
  if (!date) source.fail(at, "Expected a date such as 2026-01-31, or one span such as 2 days.");
  if (!date?.offset) return date;
  if (date.offset !== "+00:00")
    source.warn(at, "dag-factory ignores this offset, so it is left out.", "Set timezone instead.");
  return parseIsoDate(date.text.slice(0, -date.offset.length));
}

/** Where the DAG has no dates of its own, fixed ones among its defaults mean the same. */
function holderOfDates({ fields }: Source): Path {
  const given = DATES.map((key) => mapAt(fields, "default_args")[key] ?? null);
  const areFixed = given[0] !== null && given.every((date) => spanOf(date) === undefined);
  return areFixed && DATES.every((key) => fields[key] == null) ? ["default_args"] : [];
}

/** The dates that stay among the DAG's `default_args`, as values. */
export function defaultDates(source: Source): DataMap {
  const args = mapAt(source.fields, "default_args");
  const tz = zoneOf(args);
  const dates: DataMap = {};
  for (const key of holderOfDates(source).length > 0 ? [] : datesIn(args)) {
    const [given, at] = [args[key] ?? null, ["default_args", key]];
    const span = spanOf(given);
    if (span !== undefined) {
      source.warn(at, "This date moves every day, and keeps doing so.", "Prefer a fixed date.");
      dates[key] = object("operator.sub", [object("pendulum.today", [], { tz }), duration(span)]);
      continue;
    }
    const { text = "", parts = [] } = wallClock(source, given, at) ?? {};
    const needed = parts.slice(0, parts.findLastIndex((part) => part !== 0) + 1);
    dates[key] =
      tz === "UTC"
        ? { $type: "datetime", value: `${text}Z` }
        : object("pendulum.datetime", needed, { tz });
  }
  return dates;
}

/** The DAG's own dates, and the zone that its start gives its schedule. */
export function dagDates(source: Source): DataMap {
  const [own, args] = [source.fields, mapAt(source.fields, "default_args")];
  for (const [fields, at] of [
    [own, []],
    [args, ["default_args"]],
  ] as [DataMap, Path][]) {
    if (fields.timezone != null && datesIn(fields).length === 0)
      source.ignored([...at, "timezone"], "It applies only to the dates beside it.");
  }
  const starter = [own, args].find(({ start_date }) => start_date != null);
  const timezone = starter ? zoneOf(starter) : "UTC";
  const holder = holderOfDates(source);
  const fields = holder.length > 0 ? args : own;
  const dates: DataMap = {};
  for (const key of datesIn(fields)) {
    const [given, at] = [fields[key] ?? null, [...holder, key]];
    if (spanOf(given) !== undefined) {
      const fix = "Write a fixed date, or move this one into default_args.";
      source.fail(at, "A DAG's own dates cannot move with the clock.", fix);
    } else if (zoneOf(fields) !== timezone) {
      source.fail(
        at,
        "This date is in another zone than the schedule.",
        "Put a start_date beside it.",
      );
    } else dates[key] = wallClock(source, given, at)?.text.replace(/T00:00:00$/, "") ?? null;
  }
  return starter || Object.keys(dates).length > 0 ? { timezone, ...dates } : {};
}
