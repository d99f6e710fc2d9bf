export const DURATION = /^-?(\d+(\.\d+)?(w|d|h|ms|m|s) ?)+$/;
const UNIT_MS = { w: 604_800_000, d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000, ms: 1 };

/** The seconds in a text such as `1h30m`. */
export function durationSeconds(text: unknown): number | undefined {
  if (typeof text !== "string" || text.length > 100 || !DURATION.test(text)) return undefined;
  const ms = [...text.matchAll(/([\d.]+)([a-z]+)/g)].reduce(
    (total, [, count, unit]) => total + Number(count) * UNIT_MS[unit as keyof typeof UNIT_MS],
    0,
  );
  return (text.startsWith("-") ? -ms : ms) / 1000;
}

/** The shortest text for so many seconds, if they are whole milliseconds. */
export function durationText(seconds: number): string | undefined {
  let rest = Math.abs(seconds) * 1000;
  const parts = Object.entries(UNIT_MS)
    .slice(1)
    .map(([unit, ms]) => {
      const count = Math.floor(rest / ms);
      rest -= count * ms;
      return count > 0 ? `${count}${unit}` : "";
    });
  const text = (seconds < 0 ? "-" : "") + (parts.join("") || "0s");
  return durationSeconds(text) === seconds ? text : undefined;
}
