import type { AssetExpression } from "../spec/assets.ts";
import { instantOf, parseIsoDate } from "../spec/dates.ts";
import {
  type Diagnostic,
  didYouMean,
  error,
  type Path,
  quote,
  warning,
} from "../spec/diagnostics.ts";
import type { Document } from "../spec/document.ts";
import type { Schedule } from "../spec/schedule.ts";

/** The names without an area that IANA has. JavaScript also takes "PST", which Python lacks. */
const BARE_ZONES = /^(UTC|GMT|CET|EET|MET|WET|EST|MST|HST|[A-Z]ST\d[A-Z]DT|[A-Z][a-z]+)$/;

const ZONE_PART = /^([A-Z][a-z][\w-]*|US|UTC|UCT|ACT|NSW|LHI|GMT[+-]?\d*)$/;

function isZone(name: string): boolean {
  if (name === "UTC") return true;
  try {
    // Python's look-up is case-sensitive, and JavaScript's is not.
    const canonical = new Intl.DateTimeFormat("en", { timeZone: name }).resolvedOptions().timeZone;
    if (canonical.toLowerCase() === name.toLowerCase()) return canonical === name;
    return name.includes("/")
      ? name.split("/").every((part) => ZONE_PART.test(part))
      : BARE_ZONES.test(name);
  } catch {
    return false;
  }
}

/** Asking ICU costs more than compiling a small DAG, and few zones exist. */
const knownZones = new Set<string>();

function* zone(name: string | undefined, path: Path): Iterable<Diagnostic> {
  if (!name || knownZones.has(name)) return;
  if (isZone(name)) knownZones.add(name);
  else {
    const fix = didYouMean(name, ["UTC", ...Intl.supportedValuesOf("timeZone")]);
    yield error("timezone", path, `${quote(name)} is not an IANA time zone.`, fix);
  }
}

function* dates(
  { start_date, end_date, schedule, catchup, default_args }: Document,
  isAirflow2: boolean,
): Iterable<Diagnostic> {
  const [start, end] = [start_date, end_date].map((text) => parseIsoDate(text ?? ""));
  if (start && end && instantOf(end) <= instantOf(start)) {
    yield error("dates", ["end_date"], "The end_date is not after the start_date.");
  }
  if (start || default_args?.start_date || !schedule || schedule.type === "none") return;
  if (catchup) yield error("start_date", ["catchup"], "Catching up needs a start_date.");
  else if (isAirflow2)
    yield error("start_date", ["schedule"], "A schedule needs a start_date before Airflow 3.0.");
}

/** Kustomize rewrites a manifest's unquoted date so, and nothing tells that from a typed time. */
export function* rewrittenDates(document: Document): Iterable<Diagnostic> {
  const { timezone } = document;
  if (!timezone || /^(Etc\/)?(UTC|GMT)$/.test(timezone)) return;
  for (const field of ["start_date", "end_date"] as const) {
    const day = /^([\d-]{10})T00:00:00Z$/.exec(document[field] ?? "")?.[1];
    if (!day) continue;
    yield warning(
      "midnight_utc",
      [field],
      `This is midnight in UTC, and not in ${timezone}. Kustomize makes this of an unquoted date.`,
      `Write "${day}", in quotes, or ${day}T00:00:00+00:00 if you mean UTC.`,
    );
  }
}

function* ownOptions(schedule: Schedule, path: Path): Iterable<Diagnostic> {
  if ("timezone" in schedule) yield* zone(schedule.timezone, [...path, "timezone"]);
  if (schedule.type !== "cron" || !schedule.data_interval) return;
  for (const field of ["interval_seconds", "run_immediately"] as const) {
    if (schedule[field]) yield error("schedule", [...path, field], "data_interval excludes this.");
  }
}

function needsBatching(expression: AssetExpression): boolean {
  if (!("items" in expression)) return false;
  return (
    (expression.op === "all" && expression.items.length > 1) || expression.items.some(needsBatching)
  );
}

function* assetOptions(schedule: Schedule): Iterable<Diagnostic> {
  if (
    schedule.type === "assets" &&
    schedule.batch_asset_events === false &&
    needsBatching(schedule.expression)
  ) {
    yield error(
      "schedule",
      ["schedule", "batch_asset_events"],
      "Waiting for all of several assets needs batching.",
    );
  }
  if (
    schedule.type === "partitioned_assets" &&
    schedule.timezone &&
    (schedule.mapper ?? "identity") === "identity"
  ) {
    yield warning("schedule", ["schedule", "timezone"], "The identity mapper has no time zone.");
  }
  if (!("time" in schedule)) return;
  const { time } = schedule;
  if (time.type === "preset" && /once|continuous/.test(time.preset)) {
    yield error(
      "schedule",
      ["schedule", "time", "preset"],
      `${time.preset} cannot be combined with assets.`,
    );
  }
  yield* ownOptions(time, ["schedule", "time"]);
}

/** Checks the dates, time zones and schedule. */
export function* checkTiming(document: Document, isAirflow2: boolean): Iterable<Diagnostic> {
  const { schedule } = document;
  yield* zone(document.timezone, ["timezone"]);
  yield* dates(document, isAirflow2);
  if (schedule) yield* [...ownOptions(schedule, ["schedule"]), ...assetOptions(schedule)];
  const continuous = schedule?.type === "preset" && schedule.preset === "@continuous";
  if (continuous && document.max_active_runs !== 1) {
    yield error("schedule", ["schedule"], "@continuous needs max_active_runs: 1.");
  }
}
