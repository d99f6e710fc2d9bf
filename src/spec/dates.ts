export interface IsoDate {
  /** Year, month, day, hour, minute, second and microsecond. */
  parts: number[];
  /** `+03:00`, or undefined for a wall-clock time. */
  offset: string | undefined;
  /** Milliseconds since 1970, taking a wall-clock time as UTC. */
  instant: number;
  /** The full form: `2026-01-01T00:00:00+03:00`. */
  text: string;
}

const ISO_DATE =
  /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(?:(:\d\d)(\.\d{1,6})?)? ?(?:(Z)|([+-]\d\d):?(\d\d)?)?)?$/i;

export function parseIsoDate(input: string): IsoDate | undefined {
  const match = ISO_DATE.exec(input);
  if (!match) return undefined;
  const [, day, time = "00:00", seconds = ":00", fraction = "", utc, hours, minutes = "00"] = match;
  const wallClock = `${day}T${time}${seconds}`;
  const offset = utc ? "+00:00" : hours && `${hours}:${minutes}`;
  const parts = [...wallClock.split(/\D/).map(Number), Math.round(Number(`0${fraction}`) * 1e6)];
  const instant = Date.parse(wallClock + fraction + (offset ?? "Z"));
  // JavaScript rolls 30 February over into March, and Python cannot convert the first and last year.
  const exists = new Date(`${wallClock}Z`).getUTCDate() === parts[2];
  if (!exists || Number.isNaN(instant) || /^(000[01]|9999-12-31)/.test(wallClock)) return undefined;
  return {
    parts,
    offset,
    instant,
    text: wallClock + (fraction && fraction.padEnd(7, "0")) + (offset ?? ""),
  };
}
