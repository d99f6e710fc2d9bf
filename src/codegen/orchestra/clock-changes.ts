import { offsetIn, offsetMs } from "../../spec/dates.ts";
import { range } from "./cron.ts";

interface WallHour {
  month: number;
  hour: number;
}

const QUARTER_HOUR = 900_000;

/** A fixed year, since the output must not depend on the day that it is made. */
const YEAR = 2026;

const known = new Map<string, WallHour[]>();

function find(timeZone: string): WallHour[] {
  const offsetAt = (time: number): number => offsetMs(offsetIn(timeZone, time));
  return range(0, 11).flatMap((month) => {
    let [from, to] = [Date.UTC(YEAR, month), Date.UTC(YEAR, month + 1)];
    const offsets = [offsetAt(from), offsetAt(to)];
    if (offsets[0] === offsets[1]) return [];
    while (to - from > 1) {
      const middle = Math.floor((from + to) / 2);
      if (offsetAt(middle) === offsets[0]) from = middle;
      else to = middle;
    }
    return range(to + Math.min(...offsets), to + Math.max(...offsets) - 1, QUARTER_HOUR)
      .map((time) => new Date(time))
      .map((wall) => ({ month: wall.getUTCMonth() + 1, hour: wall.getUTCHours() }));
  });
}

/** The hours that a zone's clocks skip or repeat. */
export function changingHours(zone: string): WallHour[] {
  const hours = known.get(zone) ?? (zone === "UTC" ? [] : find(zone));
  known.set(zone, hours);
  return hours;
}
