import type { Data, DataMap } from "../../spec/data.ts";
import { instantOf, offsetIn, offsetMs, parseIsoDate } from "../../spec/dates.ts";
import type { Document } from "../../spec/document.ts";
import type { Schedule } from "../../spec/schedule.ts";
import { timestamp, type Values } from "./values.ts";

const DAY_MS = 86_400_000;

/** YAML has offsets and no zones. Where the clocks change, this picks as Airflow does. */
function withOffset(zone: string | undefined, text: string): string {
  const date = parseIsoDate(text);
  if (!date) throw new Error(`Not a date: ${text}`);
  if (date.offset || !zone) return date.text;
  const after = offsetIn(zone, instantOf(date) + DAY_MS);
  const holds = offsetIn(zone, instantOf(date) - offsetMs(after)) === after;
  return date.text + (holds ? after : offsetIn(zone, instantOf(date) - DAY_MS));
}

export function dateIn(zone: string | undefined, text: string): Data {
  return timestamp(withOffset(zone, text));
}

function timetable(name: string, given: Record<string, Data | undefined>): DataMap {
  return { uses: `airflow.sdk.${name}`, with: given as DataMap };
}

/** Always an explicit timetable: what a bare cron string means depends on Airflow's settings. */
function cron(schedule: Extract<Schedule, { type: "cron" }>, zone: string, values: Values): Data {
  const { expression, data_interval, interval_seconds: seconds, run_immediately } = schedule;
  const given = { expression, timezone: schedule.timezone || zone };
  if (data_interval) return timetable("CronDataIntervalTimetable", given);
  const interval = seconds ? values.duration(seconds, ["schedule", "interval_seconds"]) : undefined;
  return timetable("CronTriggerTimetable", { ...given, interval, run_immediately });
}

export function scheduleOf({ schedule, timezone }: Document, values: Values): Data | undefined {
  const zone = timezone || "UTC";
  switch (schedule?.type) {
    case undefined:
    case "none":
      return undefined;
    case "preset":
      return !timezone || /once|continuous/.test(schedule.preset)
        ? schedule.preset
        : cron({ type: "cron", expression: schedule.preset }, zone, values);
    case "cron":
      return cron(schedule, zone, values);
    case "interval":
      return timetable(`Delta${schedule.data_interval ? "DataInterval" : "Trigger"}Timetable`, {
        delta: values.duration(schedule.seconds, ["schedule", "seconds"]),
      });
    case "events":
      return timetable("EventsTimetable", {
        // Airflow skips the dates that come out of order.
        event_dates: schedule.dates
          .map((date) => withOffset(zone, date))
          .sort((a, b) => Date.parse(a) - Date.parse(b))
          .map(timestamp),
        restrict_to_events: schedule.restrict_to_events,
        description: schedule.description,
      });
    case "partitioned_cron":
      return timetable("CronPartitionTimetable", {
        cron: schedule.expression,
        timezone: schedule.timezone || "UTC",
        key_format: schedule.key_format,
      });
    case "multi_cron":
      return values.findings.refuse(["schedule"], "a list of cron expressions");
    case "timetable":
      return values.findings.refuse(["schedule"], "a timetable that is an object");
    default:
      return values.findings.refuse(["schedule"], "a schedule on assets");
  }
}
