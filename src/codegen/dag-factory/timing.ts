// Schedules and dates.
import { isAirflow2, keyword } from "../../catalog/symbols.ts";
import { forTimetable } from "../../spec/cron.ts";
import { type Data, type DataMap, walk } from "../../spec/data.ts";
import { instantOf, parseIsoDate } from "../../spec/dates.ts";
import type { Schedule } from "../../spec/schedule.ts";
import { asTagged } from "../../spec/values.ts";
import { scheduleOf } from "../python/schedule.ts";
import { duration, type Fields, type Writer } from "./values.ts";

const DATES = ["start_date", "end_date"] as const;

/** dag-factory drops a date's offset, and reads the rest in the `timezone` beside it. */
function wallClock(text: string, timeZone: string): string {
  const date = parseIsoDate(text);
  // Swedish dates are written in ISO's order.
  const local = date?.offset && new Date(instantOf(date)).toLocaleString("sv-SE", { timeZone });
  return (local ? local.replace(" ", "T") : (date?.text ?? text)).replace(/T00:00:00$/, "");
}

export function dagDates({ input: { document } }: Writer): Fields {
  const zone = document.timezone || "UTC";
  const dates = DATES.flatMap((key) =>
    document[key] ? [[key, wallClock(document[key], zone)]] : [],
  );
  return {
    ...(Object.fromEntries(dates) as Fields),
    timezone: dates.length > 0 && zone !== "UTC" ? zone : undefined,
  };
}

/** The dates among the DAG's `default_args`, with the zone that keeps them the same. */
export function defaultDates(writer: Writer): Fields {
  const { default_args: args = {} } = writer.input.document;
  const fields: Fields = {};
  const zones = new Set<Data>();
  for (const key of DATES) {
    const tagged = asTagged((args as DataMap)[key]);
    if (tagged?.$type === "datetime") {
      fields[key] = wallClock(tagged.value, "UTC");
      zones.add("UTC");
    } else if (tagged) {
      let zone: Data = "UTC";
      walk(
        (args as DataMap)[key],
        (value, path) => void (path.at(-1) === "tz" && (zone = value as Data)),
      );
      zones.add(zone);
    }
  }
  const [timezone = "UTC", other] = zones;
  if (other !== undefined)
    writer.refuse(["default_args", "end_date"], "dag-factory has one zone for both dates.");
  return timezone === "UTC"
    ? fields
    : { ...fields, timezone: writer.value(timezone, ["default_args"]) };
}

function cron(schedule: Extract<Schedule, { type: "cron" }>, writer: Writer): Data {
  const timezone = schedule.timezone || writer.input.document.timezone || "UTC";
  if (schedule.data_interval)
    return writer.airflow("CronDataIntervalTimetable", [schedule.expression], { timezone });
  return writer.airflow("CronTriggerTimetable", [schedule.expression], {
    timezone,
    interval: duration(schedule.interval_seconds),
    run_immediately: schedule.run_immediately || undefined,
  });
}

function expanded(preset: string): Extract<Schedule, { type: "cron" }> {
  return { type: "cron", expression: forTimetable(preset) };
}

function timetable(schedule: Schedule, writer: Writer): Data | undefined {
  switch (schedule.type) {
    case "preset":
      return cron(expanded(schedule.preset), writer);
    case "cron":
      return cron(schedule, writer);
    case "interval": {
      const kind = schedule.data_interval ? "DeltaDataIntervalTimetable" : "DeltaTriggerTimetable";
      return writer.airflow(kind, [duration(schedule.seconds) ?? null]);
    }
    case "multi_cron": {
      const timezone = schedule.timezone || writer.input.document.timezone || "UTC";
      return writer.airflow("MultipleCronTriggerTimetable", schedule.expressions, { timezone });
    }
    case "assets":
      return schedule.batch_asset_events === undefined
        ? writer.condition(schedule.expression, ["schedule", "expression"])
        : undefined;
    case "assets_or_time": {
      const time = timetable(schedule.time, writer);
      const assets = {
        [keyword("assets", writer.input.catalog.version)]: writer.condition(schedule.expression, [
          "schedule",
          "expression",
        ]),
      };
      return time && writer.airflow("AssetOrTimeSchedule", [], { timetable: time, ...assets });
    }
    case "timetable":
      return writer.value(schedule.timetable, ["schedule", "timetable"]);
    default:
      return undefined;
  }
}

/** Airflow reads a bare cron in the zone of the start date, and as its version has it. */
function bareCron(given: Schedule, { input: { document, catalog } }: Writer): string | undefined {
  const schedule = given.type === "preset" ? expanded(given.preset) : given;
  if (schedule.type !== "cron" || schedule.interval_seconds || schedule.run_immediately)
    return undefined;
  const zone = schedule.timezone || document.timezone || "UTC";
  const dagZone = document.start_date
    ? document.timezone || "UTC"
    : document.default_args?.start_date
      ? undefined
      : "UTC";
  const isSame = zone === dagZone && !!schedule.data_interval === isAirflow2(catalog.version);
  return isSame ? schedule.expression : undefined;
}

export function schedule(writer: Writer): Data {
  const { document } = writer.input;
  const given = document.schedule ?? { type: "none" };
  if (given.type === "none") return "none";
  if (given.type === "preset" && /once|continuous/.test(given.preset)) return given.preset;
  return (
    bareCron(given, writer) ??
    timetable(given, writer) ??
    writer.inModule("schedule", ({ values }) => scheduleOf(document, values))
  );
}
