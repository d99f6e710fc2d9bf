import { type Data, type DataMap, isMap } from "../../spec/data.ts";
import { parseIsoDate } from "../../spec/dates.ts";
import { quote } from "../../spec/diagnostics.ts";
import { cronExpression, scheduleFor } from "../cron.ts";
import { dateText } from "../values.ts";
import type { Source } from "./source.ts";
import { type Field, fieldsOf } from "./templates.ts";
import { seconds, setting, unknownKey } from "./values.ts";
import { className } from "../../spec/fields.ts";

const AIRFLOWS_OWN = /^airflow\.(sdk|(sdk\.definitions\.)?timetables\.\w+)\.\w+$/;

const CRON = { expression: "expression", cron: "expression", timezone: "timezone" };
const same = (...names: string[]): Record<string, string> =>
  Object.fromEntries(names.map((name) => [name, name]));

/** Each timetable's schedule, and the field for each of its arguments. */
const TIMETABLES = new Map<string, [DataMap, Record<string, string>]>([
  ["NullTimetable", [{ type: "none" }, {}]],
  ["OnceTimetable", [{ type: "preset", preset: "@once" }, {}]],
  ["ContinuousTimetable", [{ type: "preset", preset: "@continuous" }, {}]],
  [
    "CronTriggerTimetable",
    [{ type: "cron" }, { ...CRON, interval: "interval_seconds", ...same("run_immediately") }],
  ],
  ["CronDataIntervalTimetable", [{ type: "cron", data_interval: true }, CRON]],
  ["CronPartitionTimetable", [{ type: "partitioned_cron" }, { ...CRON, ...same("key_format") }]],
  ["DeltaTriggerTimetable", [{ type: "interval" }, { delta: "seconds" }]],
  ["DeltaDataIntervalTimetable", [{ type: "interval", data_interval: true }, { delta: "seconds" }]],
  [
    "EventsTimetable",
    [{ type: "events" }, { event_dates: "dates", ...same("restrict_to_events", "description") }],
  ],
]);

function fieldValue(name: string, field: Field, source: Source): Data {
  const { value } = field;
  if (name.endsWith("seconds")) return seconds(field, source);
  if (name === "dates" && Array.isArray(value))
    return setting({ ...field, value: value.map(dateText) }, source);
  const plain = setting(field, source);
  return name === "expression" && typeof plain === "string" ? cronExpression(plain) : plain;
}

function timetable({ uses, with: given, ...rest }: DataMap, source: Source): Data {
  if (typeof uses !== "string" || !isMap(given ?? {}) || Object.keys(rest).length > 0)
    return source.fail(["schedule"], "A timetable has a class in uses, and its arguments in with.");
  const known = AIRFLOWS_OWN.test(uses) && TIMETABLES.get(className(uses));
  if (!known) {
    const fix = `Use one of Airflow's: ${[...TIMETABLES.keys()].join(", ")}.`;
    return source.fail(["schedule", "uses"], `A document has no schedule for ${quote(uses)}.`, fix);
  }
  const [schedule, names] = [{ ...known[0] }, new Map(Object.entries(known[1]))];
  for (const [key, field] of fieldsOf((given ?? {}) as DataMap, ["schedule", "with"])) {
    const name = names.get(key);
    if (name) schedule[name] = fieldValue(name, field, source);
    else unknownKey(key, field.at, names.keys(), source);
  }
  return schedule;
}

/** Airflow reads a bare cron in the start date's offset. */
function inOffset(text: string, offset: string, source: Source): Data {
  if (!offset.endsWith(":00")) {
    const message = `This runs at the start_date's offset, ${offset}, which no time zone stands for.`;
    return source.fail(["schedule"], message, "Use a CronTriggerTimetable with a timezone.");
  }
  // These names have the opposite sign.
  const hours = -parseInt(offset, 10);
  const timezone = `Etc/GMT${hours > 0 ? "+" : ""}${hours}`;
  return { type: "cron", expression: cronExpression(text), timezone };
}

export function scheduleOf({ schedule = null, start_date = null }: DataMap, source: Source): Data {
  if (schedule === null) return null;
  if (isMap(schedule)) return timetable(schedule, source);
  if (typeof schedule !== "string")
    return source.fail(["schedule"], "Expected a cron expression, a preset or a timetable.");
  if (setting({ value: schedule, at: ["schedule"] }, source) === null) return null;
  const start = dateText(start_date);
  const offset = typeof start === "string" ? parseIsoDate(start)?.offset : undefined;
  const plain = scheduleFor(schedule);
  return plain.type === "cron" && offset && !offset.endsWith("00:00")
    ? inOffset(schedule, offset, source)
    : plain;
}
