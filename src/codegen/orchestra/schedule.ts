import type { AssetExpression } from "../../spec/assets.ts";
import { parseCron, PRESETS } from "../../spec/cron.ts";
import { instantOf, parseIsoDate } from "../../spec/dates.ts";
import { type Path, quote } from "../../spec/diagnostics.ts";
import type { Document } from "../../spec/document.ts";
import type { Schedule } from "../../spec/schedule.ts";
import { changingHours } from "./clock-changes.ts";
import { entriesOf, type Entry, mayCoincide, shortestGap, valuesOf } from "./cron.ts";
import type { Losses } from "./losses.ts";

/** Stands where only the user can give a pipeline's UUID. It matches no pipeline. */
export const NO_PIPELINE = "00000000-0000-0000-0000-000000000000";

const UNSCHEDULED = "No run is scheduled for it.";

/** Beyond this many entries, they are not compared pair by pair. */
const MAX_COMPARED = 200;

interface Tick {
  cron: string;
  timezone: string;
}

/** What starts the pipeline. */
export class Triggers {
  readonly events: { type: "pipeline"; pipeline_id: string }[] = [];
  readonly #ticks = new Map<string, Tick>();
  readonly #entries = new Map<string, Entry>();

  constructor(
    readonly document: Document,
    readonly losses: Losses,
  ) {
    if (document.schedule) this.#add(document.schedule, ["schedule"]);
    const entries = [...this.#entries.values()];
    const overlaps = (one: Entry, at: number): boolean =>
      entries.slice(0, at).some((other) => mayCoincide(one, other));
    if (entries.length > MAX_COMPARED || entries.some(overlaps)) {
      const message = "This takes several entries. When two match at once, two runs may start.";
      losses.add(["schedule"], message);
    }
  }

  get ticks(): Tick[] {
    return [...this.#ticks.values()];
  }

  /** The cron entry, if nothing else starts the pipeline, and its least distance in minutes. */
  get only(): { tick: Tick; gap: number } | undefined {
    const [[tick], [entry]] = [this.ticks, this.#entries.values()];
    const isAlone = this.#ticks.size + this.events.length === 1;
    return tick && entry && isAlone ? { tick, gap: shortestGap(entry) } : undefined;
  }

  #add(schedule: Schedule, path: Path): void {
    const handled = [
      "type",
      "preset",
      "expression",
      "expressions",
      "timezone",
      "seconds",
      "dates",
      "time",
    ];
    this.losses.rest(schedule, handled, (field) => [...path, field]);
    const own = "timezone" in schedule ? schedule.timezone : undefined;
    const zone = own || this.document.timezone || "UTC";
    const at = [...path, "expression"];
    switch (schedule.type) {
      case "none":
        return;
      case "preset":
        return this.#preset(schedule.preset, path);
      case "cron":
        return this.#cron(schedule.expression, zone, at);
      case "partitioned_cron":
        this.losses.add(path, "Orchestra has no partitions: runs get no partition key.");
        return this.#cron(schedule.expression, own || "UTC", at);
      case "multi_cron":
        return schedule.expressions.forEach((one, index) =>
          this.#cron(one, zone, [...path, "expressions", index]),
        );
      case "interval":
        return this.#interval(schedule.seconds, [...path, "seconds"]);
      case "events":
        return schedule.dates.forEach((date, index) =>
          this.#date(date, zone, [...path, "dates", index]),
        );
      case "assets":
        return this.#assets(schedule.expression, at);
      case "assets_or_time":
        this.#assets(schedule.expression, at);
        return this.#add(schedule.time, [...path, "time"]);
      case "assets_and_time":
      case "partitioned_assets":
      case "timetable":
        return this.losses.add(path, `Orchestra has no schedule of this type. ${UNSCHEDULED}`);
    }
  }

  #tick(cron: string, timezone: string): void {
    this.#ticks.set(`${cron} ${timezone}`, { cron, timezone });
  }

  #cron(expression: string, zone: string, path: Path): void {
    const cron = parseCron(expression);
    const entries = typeof cron === "string" ? cron : entriesOf(cron);
    if (typeof cron === "string" || typeof entries === "string")
      return this.losses.add(path, `${entries as string} ${UNSCHEDULED}`);
    if (valuesOf(cron.fields[5]).some((second) => second > 0))
      this.losses.add(path, "Orchestra has no seconds: one run starts in each matching minute.");
    for (const entry of entries) {
      this.#entries.set(entry.cron, entry);
      this.#tick(entry.cron, zone);
      this.#checkClock(entry, zone, path);
    }
  }

  #checkClock({ months, hours }: Pick<Entry, "months" | "hours">, zone: string, path: Path): void {
    if (
      !changingHours(zone).some(({ month, hour }) => months.includes(month) && hours.includes(hour))
    )
      return;
    const message = `When the clocks of ${zone} change, Orchestra skips a time that does not exist, and runs a repeated one once.`;
    this.losses.add(path, `${message} Airflow may differ on those days.`);
  }

  /** Without a time zone, a DAG takes the offset of its start date. */
  #preset(preset: string, path: Path): void {
    const expression = PRESETS.get(preset);
    if (!expression) return this.losses.add(path, `Orchestra has no ${preset}. ${UNSCHEDULED}`);
    const { timezone, start_date = "" } = this.document;
    const offset = (!timezone && path.length === 1 && parseIsoDate(start_date)?.offset) || "+00:00";
    const hours = Number(offset.slice(0, 3));
    if (!offset.endsWith(":00") || hours < -12 || hours > 14)
      return this.losses.add(path, `No time zone stands for the offset ${offset}. ${UNSCHEDULED}`);
    // The signs in these names are reversed.
    const implied = hours === 0 ? "UTC" : `Etc/GMT${hours > 0 ? "-" : "+"}${Math.abs(hours)}`;
    this.#cron(expression, timezone || implied, path);
  }

  #interval(seconds: number, path: Path): void {
    const [minutes, hours] = [seconds / 60, seconds / 3600];
    let expression: string;
    if (Number.isInteger(minutes) && 60 % minutes === 0) expression = `*/${minutes} * * * *`;
    else if (Number.isInteger(hours) && 24 % hours === 0) expression = `0 */${hours} * * *`;
    else if (hours === 7 * 24) expression = "0 0 * * 0";
    else
      return this.losses.add(path, `Cron cannot repeat every ${seconds} seconds. ${UNSCHEDULED}`);
    this.#cron(expression, "UTC", path);
    this.losses.add(
      path,
      "Runs are as far apart, but count from midnight UTC and not from the DAG's first run.",
    );
  }

  #date(text: string, zone: string, path: Path): void {
    const given = parseIsoDate(text);
    const [date, offset] = [new Date(given ? instantOf(given) : 0), given?.offset];
    const [year, month, hour] = [date.getUTCFullYear(), date.getUTCMonth() + 1, date.getUTCHours()];
    if (year < 1970 || year > 2199)
      return this.losses.add(path, `Orchestra's years are 1970 to 2199. ${UNSCHEDULED}`);
    if (date.getTime() % 60_000 !== 0) this.losses.add(path, "Orchestra has no seconds.");
    if (!offset) this.#checkClock({ months: [month], hours: [hour] }, zone, path);
    this.#tick(
      `${date.getUTCMinutes()} ${hour} ${date.getUTCDate()} ${month} ? ${year}`,
      offset ? "UTC" : zone,
    );
  }

  #assets(condition: AssetExpression, path: Path): void {
    if (!("items" in condition)) {
      const name =
        condition.op === "alias" ? condition.name : condition.asset.name || condition.asset.uri;
      const entry = `trigger_events[${this.events.length}]`;
      this.events.push({ type: "pipeline", pipeline_id: NO_PIPELINE });
      this.losses.add(
        path,
        `Orchestra has no assets. Put the UUID of the pipeline that updates ${quote(name ?? "")} in ${entry}.`,
      );
    } else if (condition.op === "all" && condition.items.length > 1) {
      this.losses.add(path, `Orchestra cannot wait for all of several events. ${UNSCHEDULED}`);
    } else condition.items.forEach((item, index) => this.#assets(item, [...path, "items", index]));
  }
}
