import { PRESETS } from "../../spec/cron.ts";
import { type Data, type DataMap, isMap, orderedMap } from "../../spec/data.ts";
import type { Path } from "../../spec/diagnostics.ts";
import { cronExpression } from "../cron.ts";
import { object } from "../values.ts";
import { condition } from "./assets.ts";
import type { Source } from "./source.ts";
import { airflowClass, bound, value, without } from "./values.ts";

/** The parameters that may come without a name, and the others that a schedule can hold. */
const TIMETABLES = new Map<string, [string[], string[]]>([
  ["CronTriggerTimetable", [["cron"], ["expression", "timezone", "interval", "run_immediately"]]],
  ["CronDataIntervalTimetable", [["cron", "timezone"], ["expression"]]],
  ["DeltaTriggerTimetable", [["delta"], []]],
  ["DeltaDataIntervalTimetable", [["delta"], []]],
  ["EventsTimetable", [["event_dates", "restrict_to_events"], ["description"]]],
  ["AssetOrTimeSchedule", [[], ["timetable", "assets"]]],
  ["AssetAndTimeSchedule", [[], ["timetable", "assets"]]],
  ["DatasetOrTimeSchedule", [[], ["timetable", "datasets"]]],
]);

function cronText(given: Data | undefined): Data {
  return typeof given === "string" ? cronExpression(given) : null;
}

/** Without the fields that are None or false, which a schedule leaves out. */
function switchedOn(fields: Record<string, Data | undefined>): DataMap {
  return orderedMap(
    Object.entries(fields).filter(
      (entry): entry is [string, Data] => entry[1] != null && entry[1] !== false,
    ),
  );
}

/** What a `$type` value holds. Anything else is left for the schema to refuse. */
function held(given: Data | undefined, field: string): Data | undefined {
  return isMap(given) ? (given[field] ?? given) : given;
}

function timetable(source: Source, call: DataMap, at: Path): Data {
  const kind = airflowClass(call) ?? "";
  if (kind === "MultipleCronTriggerTimetable") {
    const { timezone } = bound(without(call, "args"), [], ["timezone"]) ?? {};
    if (typeof timezone === "string")
      return {
        type: "multi_cron",
        expressions: ((call.args ?? []) as Data[]).map(cronText),
        timezone,
      };
  }
  const parameters = TIMETABLES.get(kind);
  const given = parameters && bound(call, ...parameters);
  if (!given || [given.timezone, given.run_immediately].some(isMap))
    return { type: "timetable", timetable: call };
  const data_interval = kind.includes("DataInterval");
  if (kind.startsWith("Delta"))
    return switchedOn({ type: "interval", seconds: held(given.delta, "seconds"), data_interval });
  if (kind.startsWith("Cron")) {
    return switchedOn({
      type: "cron",
      expression: cronText(given.cron ?? given.expression),
      timezone: given.timezone,
      data_interval,
      interval_seconds: held(given.interval, "seconds"),
      run_immediately: given.run_immediately,
    });
  }
  if (Array.isArray(given.event_dates)) {
    const dates = given.event_dates.map((date) => held(date, "value") ?? null);
    return { type: "events", dates, ...without(given, "event_dates") };
  }
  return assetsAndTime(
    source,
    kind.includes("And") ? "assets_and_time" : "assets_or_time",
    given,
    at,
  );
}

function assetsAndTime(source: Source, type: string, given: DataMap, at: Path): Data {
  const time = converted(source, given.timetable ?? null, [...at, "timetable"]);
  return { type, expression: condition(source, given.assets ?? given, at), time };
}

/** Airflow 2 reads a bare cron or duration as data intervals, and runs at the end of each. */
function fromText(source: Source, text: string, at: Path): Data {
  if (/^none$/i.test(text.trim())) return { type: "none" };
  if (text.includes("://"))
    return source.fail(
      at,
      "dag-factory gives Airflow this text as a cron expression.",
      "List the assets, or write them with __type__.",
    );
  const isTimeless = text === "@once" || text === "@continuous";
  if (isTimeless || (PRESETS.has(text) && !source.ranOnAirflow2))
    return { type: "preset", preset: text };
  return switchedOn({
    type: "cron",
    expression: cronText(text),
    data_interval: source.ranOnAirflow2,
  });
}

function converted(source: Source, given: Data, at: Path): Data {
  if (typeof given === "string") return fromText(source, given, at);
  if (isMap(given)) {
    if (given.$type === "timedelta")
      return switchedOn({
        type: "interval",
        seconds: given.seconds,
        data_interval: source.ranOnAirflow2,
      });
    if (typeof given.callable === "string")
      return timetable(
        source,
        object(given.callable, [], isMap(given.params) ? given.params : {}),
        at,
      );
    if (given.timetable) return assetsAndTime(source, "assets_or_time", given, at);
    if (given.$type && !/^(Asset|Dataset)(All|Any|Alias)?$/.test(airflowClass(given) ?? ""))
      return timetable(source, given, at);
  } else if (!Array.isArray(given))
    return source.fail(at, "Expected a cron expression, a timetable or assets.");
  return { type: "assets", expression: condition(source, given, at) };
}

export const SCHEDULE_KEYS = ["timetable", "schedule", "schedule_interval"];

/** The DAG's schedule, as the Airflow that it ran on understood it. */
export function scheduleOf(source: Source): DataMap {
  const [key, ...others] = SCHEDULE_KEYS.filter((one) => source.fields[one] != null);
  for (const other of others) source.fail([other], `The DAG has ${key} too.`, "Keep one of them.");
  if (key === "schedule_interval" && !source.ranOnAirflow2) {
    const fix = "If it ran on Airflow 2, say so with --source-airflow or from.airflowVersion.";
    source.warn([key], "This is read as Airflow 3 reads it, without data intervals.", fix);
  }
  if (key)
    return { schedule: converted(source, value(source, source.fields[key] ?? null, [key]), [key]) };
  if (!source.ranOnAirflow2) return {};
  source.warn([], "Airflow 2 runs a DAG without a schedule daily, and so does this one.");
  return { schedule: { type: "interval", seconds: 86_400, data_interval: true } };
}
