import { type Cron, LAST, parseCron } from "../spec/cron.ts";
import { type Diagnostic, error, type Path, warning } from "../spec/diagnostics.ts";
import type { Document } from "../spec/document.ts";
import type { Schedule } from "../spec/schedule.ts";

function weekdayOf(year: number, month: number, day: number): number {
  return new Date(Date.UTC(year, month - 1, day)).getUTCDay();
}

function nearestWeekday(year: number, month: number, day: number, length: number): number {
  const weekday = weekdayOf(year, month, day);
  if (weekday === 6) return day === 1 ? 3 : day - 1;
  if (weekday === 0) return day === length ? day - 2 : day + 1;
  return day;
}

/** Whether some date matches. The calendar repeats after 28 years. */
function everFires({ fields, nearest, anyWeekday }: Cron): boolean {
  const [, , days = [], months = [], weekdays = []] = fields;
  const counted = weekdays.some(({ week }) => week !== undefined);
  // Plain weekdays are an alternative to the days of the month, and every week has them.
  if (!counted && !nearest && !anyWeekday) return true;
  // So does every month have its first 28 days.
  if (!counted && !nearest && days.some(({ value }) => value <= 28)) return true;
  const dayValues = [...new Set(days.map(({ value }) => value))];
  const firesIn = (year: number, month: number): boolean => {
    const length = new Date(Date.UTC(year, month, 0)).getUTCDate();
    return dayValues.some((given) => {
      let day = given === LAST ? length : given;
      if (nearest) day = nearestWeekday(year, month, Math.min(day, length), length);
      if (day > length) return false;
      const [weekday, nth] = [weekdayOf(year, month, day), Math.ceil(day / 7)];
      return weekdays.some(
        ({ value, week }) =>
          value === weekday && (week === LAST ? day > length - 7 : (week ?? nth) === nth),
      );
    });
  };
  for (const month of new Set(months.map(({ value }) => value))) {
    for (let year = 2000; year < 2028; year++) if (firesIn(year, month)) return true;
  }
  return false;
}

/** Why Airflow could not schedule by an expression, as a sentence. */
export function cronFault(expression: string): string | undefined {
  return faultOf(parseCron(expression));
}

function faultOf(cron: Cron | string): string | undefined {
  if (typeof cron === "string") return cron;
  return everFires(cron) ? undefined : "No date ever matches this cron expression.";
}

function* checkExpression(expression: string, path: Path): Iterable<Diagnostic> {
  const cron = parseCron(expression);
  const fault = faultOf(cron);
  if (fault) yield error("schedule", path, fault);
  else if ((cron as Cron).isRandom) {
    const message = "R picks another value each time that Airflow reads the schedule.";
    yield warning("schedule", path, message, "Write a fixed value.");
  }
}

function* checkSchedule(schedule: Schedule, path: Path): Iterable<Diagnostic> {
  if ("time" in schedule) yield* checkSchedule(schedule.time, [...path, "time"]);
  else if (schedule.type === "cron" || schedule.type === "partitioned_cron") {
    yield* checkExpression(schedule.expression, [...path, "expression"]);
  } else if (schedule.type === "multi_cron") {
    for (const [index, expression] of schedule.expressions.entries()) {
      yield* checkExpression(expression, [...path, "expressions", index]);
    }
  }
}

/** Checks every cron expression in the schedule. */
export function checkCron({ schedule }: Document): Iterable<Diagnostic> {
  return schedule ? checkSchedule(schedule, ["schedule"]) : [];
}
