import { PRESETS } from "../../spec/cron.ts";
import { type Data, type DataMap, present } from "../../spec/data.ts";
import { isLiveMap, type Live, type LiveMap } from "../../spec/live.ts";
import { asCall, type Call, itemsOf, type Values } from "./values.ts";

/** One of Airflow's own classes, if it was given nothing but these keywords. */
function builtWith(value: Live | undefined, name: RegExp, keywords: string): Call | undefined {
  const call = asCall(value);
  const known = keywords.split(" ");
  const fits = call && Object.keys(call.kwargs).every((key) => known.includes(key));
  return fits && call.path.startsWith("airflow.") && name.test(call.name) ? call : undefined;
}

export function allOf<T>(items: (T | undefined)[]): T[] | undefined {
  return items.includes(undefined) ? undefined : (items as T[]);
}

/** Undefined for an asset that needs more than the format's fields. */
export function assetOf(value: Live, values: Values): DataMap | undefined {
  const call = builtWith(value, /^(Asset|Dataset)$/, "name uri group extra");
  if (!call) return undefined;
  const { name, uri, ...rest } = values.each(call.kwargs);
  const isUri = uri === undefined && typeof name === "string" && name.includes("://");
  return present(isUri ? { uri: name, ...rest } : { name, uri, ...rest });
}

function conditionOf(value: Live | undefined, values: Values): DataMap | undefined {
  const alias = builtWith(value, /^(Asset|Dataset)Alias$/, "name");
  if (alias) return { op: "alias", name: values.of(alias.kwargs.name) };
  const several = builtWith(value, /^(Asset|Dataset)(All|Any)$/, "");
  const parts = several?.args ?? itemsOf(value);
  const [only] = parts;
  if (only !== undefined && only === value) {
    const asset = assetOf(only, values);
    return asset && { op: "asset", asset };
  }
  const items = allOf(parts.map((part) => conditionOf(part, values)));
  if (items?.length === 1) return items[0];
  return items && { op: several?.name.endsWith("Any") ? "any" : "all", items };
}

/** `state` is what the timetable holds, which is spelled alike in every version. */
function timedOf(made: Live | undefined, state: LiveMap): DataMap | undefined {
  const seconds = (value: Live | undefined): Data | undefined =>
    isLiveMap(value) ? (value.seconds as number | undefined) : undefined;
  if (builtWith(made, /^OnceTimetable$/, "")) return { type: "preset", preset: "@once" };
  if (builtWith(made, /^ContinuousTimetable$/, ""))
    return { type: "preset", preset: "@continuous" };
  const data_interval = asCall(made)?.name.includes("DataInterval") || undefined;
  if (builtWith(made, /^Delta(Trigger|DataInterval)Timetable$/, "delta") && seconds(state.delta))
    return present({ type: "interval", seconds: seconds(state.delta), data_interval });
  const keywords = "cron expression timezone interval run_immediately";
  const cron = builtWith(made, /^Cron(Trigger|DataInterval|Partition)Timetable$/, keywords);
  const { expression, timezone, interval, run_immediately: immediately } = state;
  if (!cron || typeof timezone !== "string" || isLiveMap(immediately)) return undefined;
  if (interval !== undefined && seconds(interval) === undefined) return undefined;
  return present({
    type: cron.name.includes("Partition") ? "partitioned_cron" : "cron",
    expression: expression as string,
    timezone,
    data_interval,
    interval_seconds: seconds(interval) || undefined,
    run_immediately: immediately === true || undefined,
  });
}

function byAssetsOf(made: Live | undefined, state: LiveMap, values: Values): DataMap | undefined {
  const name = /^(Asset|Dataset)(TriggeredTimetable|(Or|And)TimeSchedule)$/;
  const call = builtWith(made, name, "assets datasets asset_condition timetable");
  if (!call) return undefined;
  const { assets, datasets, asset_condition: condition, timetable } = call.kwargs;
  const expression = conditionOf(assets ?? datasets ?? condition, values);
  if (!expression || !timetable) return expression && { type: "assets", expression };
  const time = timedOf(timetable, state.timetable as LiveMap);
  const type = call.name.includes("OrTime") ? "assets_or_time" : "assets_and_time";
  return time && { type, expression, time };
}

/** The format's own kind of schedule where one fits, and else the timetable as an object. */
export function scheduleOf(
  { timetable: made, schedule: spelled }: LiveMap,
  state: LiveMap,
  zone: string | undefined,
  values: Values,
): DataMap | undefined {
  if (builtWith(made, /^NullTimetable$/, "")) return undefined;
  const timed = timedOf(made, state);
  if (timed?.timezone === (zone ?? "UTC") && timed.type === "cron") {
    delete timed.timezone;
    if (typeof spelled === "string" && PRESETS.has(spelled) && !timed.data_interval)
      return { type: "preset", preset: spelled };
  }
  return (
    timed ?? byAssetsOf(made, state, values) ?? { type: "timetable", timetable: values.of(made) }
  );
}
