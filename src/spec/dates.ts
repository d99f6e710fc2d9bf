export interface IsoDate {
  /** Year, month, day, hour, minute, second and microsecond. */
  parts: number[];
  /** `+03:00`, or undefined for a wall-clock time. */
  offset: string | undefined;
  /** The full form: `2026-01-01T00:00:00+03:00`. */
  text: string;
}

const ISO_DATE =
  /^(\d{4})-(\d\d)-(\d\d)(?:[T ]([01]\d|2[0-3]):([0-5]\d)(?::([0-5]\d)(\.\d{1,6})?)? ?(?:(Z)|([+-](?:[01]\d|2[0-3])):?([0-5]\d)?)?)?$/i;
const DAYS_IN_MONTH = [31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];

function exists([year = 0, month = 0, day = 0]: number[]): boolean {
  const isLeap = year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0);
  const length = month === 2 && !isLeap ? 28 : (DAYS_IN_MONTH[month - 1] ?? 0);
  // Python cannot convert the first year, or the last day, to another zone.
  return day >= 1 && day <= length && year > 1 && !(year === 9999 && month === 12 && day === 31);
}

export function parseIsoDate(input: string): IsoDate | undefined {
  const match = ISO_DATE.exec(input);
  if (!match) return undefined;
  const [, year, month, day, hour = "00", minute = "00", second = "00", fraction = ""] = match;
  const parts = [year, month, day, hour, minute, second, fraction.slice(1).padEnd(6, "0")].map(
    Number,
  );
  if (!exists(parts)) return undefined;
  const offset = match[8] ? "+00:00" : match[9] && `${match[9]}:${match[10] ?? "00"}`;
  const wallClock = `${year}-${month}-${day}T${hour}:${minute}:${second}${fraction && fraction.padEnd(7, "0")}`;
  return { parts, offset, text: wallClock + (offset ?? "") };
}

/** Milliseconds since 1970, taking a wall-clock time as UTC. */
export function instantOf({ text, offset }: IsoDate): number {
  return Date.parse(offset ? text : `${text}Z`);
}

/** How far an offset such as `+01:00` is ahead of UTC. */
export function offsetMs(offset: string): number {
  return -Date.parse(`1970-01-01T00:00:00${offset}`);
}

const zoneFormats = new Map<string, Intl.DateTimeFormat>();

/** A zone's offset at an instant. */
export function offsetIn(timeZone: string, instant: number): string {
  const format =
    zoneFormats.get(timeZone) ??
    new Intl.DateTimeFormat("en", { timeZone, timeZoneName: "longOffset" });
  zoneFormats.set(timeZone, format);
  return /GMT([+-]\d\d:\d\d)/.exec(format.format(instant))?.[1] ?? "+00:00";
}
