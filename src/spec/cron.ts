// Cron as croniter reads it, which differs from other readers: seconds come last, ranges wrap
// around, and the last Friday is L5.
import { quote } from "./diagnostics.ts";

/** The presets of Airflow that stand for an expression. */
export const PRESETS = new Map([
  ["@hourly", "0 * * * *"],
  ["@daily", "0 0 * * *"],
  ["@weekly", "0 0 * * 0"],
  ["@monthly", "0 0 1 * *"],
  ["@quarterly", "0 0 1 */3 *"],
  ["@yearly", "0 0 1 1 *"],
]);

/** The timetables of Airflow 3.2 know every preset but this one. */
export function forTimetable(expression: string): string {
  return (expression === "@quarterly" && PRESETS.get(expression)) || expression;
}

interface Field {
  title: string;
  min: number;
  max: number;
  names?: Map<string, number>;
}

function numbered(names: string, first: number): Map<string, number> {
  return new Map(names.split(" ").map((name, index) => [name, first + index]));
}

const MONTHS = numbered("jan feb mar apr may jun jul aug sep oct nov dec", 1);
const WEEKDAYS = numbered("sun mon tue wed thu fri sat", 0);

const DAY: Field = { title: "day of the month", min: 1, max: 31 };
const MONTH: Field = { title: "month", min: 1, max: 12, names: MONTHS };
const WEEKDAY: Field = { title: "day of the week", min: 0, max: 6, names: WEEKDAYS };
const FIELDS: Field[] = [
  { title: "minute", min: 0, max: 59 },
  { title: "hour", min: 0, max: 23 },
  DAY,
  MONTH,
  WEEKDAY,
  { title: "second", min: 0, max: 59 },
];

export const LAST = -1;
const RANDOM = /^r(?:\((\d+)-(\d+)\))?(?:\/0*[1-9]\d*)?$/i;
const WILDCARD = /^\?$|(^|,)\*(,|$)/;
const NEAREST_WEEKDAY = /^(\d+w|w\d+)$/;

/** A value that a field admits. For a weekday, `week` says which one of the month. */
export interface Choice {
  value: number;
  week?: number;
}

function valueOf(text: string, field: Field): number | undefined {
  const value = /^\d+$/.test(text) ? Number(text) : field.names?.get(text);
  if (field === WEEKDAY && value === 7) return 0;
  return value !== undefined && value >= field.min && value <= field.max ? value : undefined;
}

function span(from: number, to: number, step: number, { min, max }: Field): Choice[] {
  const size = max - min + 1;
  const count = Math.floor(((to - from + size) % size) / step) + 1;
  const found: Choice[] = [];
  for (let at = 0; at < count; at++) found.push({ value: min + ((from - min + at * step) % size) });
  return found;
}

function range(item: string, field: Field): Choice[] | undefined {
  const [, first = "", last, by] = /^(\*(?!-)|\w+)(?:-(\w+))?(?:\/(\d+))?$/.exec(item) ?? [];
  const from = first === "*" ? field.min : valueOf(first, field);
  const step = Math.min(Number(by ?? 1), 100);
  if (from === undefined || step === 0) return undefined;
  if (last === undefined) return span(from, by || first === "*" ? field.max : from, step, field);
  if (field === DAY && last === "l") return span(from, field.max, step, field);
  const to = valueOf(last, field);
  if (to === undefined) return undefined;
  // A range from a value to itself goes all the way round.
  return from === to ? span(field.min, field.max, step, field) : span(from, to, step, field);
}

function itemChoices(item: string, field: Field): Choice[] | undefined {
  if (field === DAY && item === "l") return [{ value: LAST }];
  const match = field === WEEKDAY && /^(?:l(\d+)|(\w+(?:-\w+)?)#0*([1-5]))$/.exec(item);
  if (!match) return range(item, field);
  const [, last, days = "", week = LAST] = match;
  return range(last ?? days, field)?.map(({ value }) => ({ value, week: Number(week) }));
}

function choices(text: string, field: Field): Choice[] | undefined {
  if (text === "?" && (field === DAY || field === WEEKDAY)) return range("*", field);
  if (field === DAY && NEAREST_WEEKDAY.test(text)) return range(text.replace("w", ""), field);
  const random = RANDOM.exec(text);
  if (random) {
    const [, from = field.min, to = field.max] = random;
    return +from < +to ? range(`${from}-${to}`, field) : undefined;
  }
  return listChoices(text, field);
}

function listChoices(text: string, field: Field): Choice[] | undefined {
  const items = text.split(",").map((item) => itemChoices(item, field));
  if (!items.every((item) => item !== undefined)) return undefined;
  const all = items.length === 1 ? (items[0] ?? []) : items.flat();
  const counted = all.filter(({ week }) => week !== undefined);
  if (counted.length === 0) return all;
  // croniter cannot mix "the second Monday" with "every Tuesday".
  const plain = text
    .split(",")
    .flatMap((item, at) => (/^\*$|#|^l/.test(item) ? [] : (items[at] ?? [])));
  return plain.length === 0 ||
    (new Set(all.map(({ value }) => value)).size === 7 && !text.includes("*"))
    ? counted
    : undefined;
}

export interface Cron {
  /** What each field admits, from the minute on. */
  fields: Choice[][];
  /** Whether the field of days, or of weekdays, leaves the choice to the other. */
  anyDay: boolean;
  anyWeekday: boolean;
  /** The day stands for the nearest one from Monday to Friday. */
  nearest: boolean;
  /** Some field is picked by chance from what it admits. */
  isRandom: boolean;
}

/** An expression's meaning, or a sentence on why it has none. */
export function parseCron(expression: string): Cron | string {
  const given = expression.trim().split(/\s+/);
  if (given.length < 5 || given.length > 6) return "A cron expression has five or six fields.";
  const texts = given.map((text) => text.toLowerCase());
  const fields: Choice[][] = [];
  for (const [index, field] of FIELDS.slice(0, texts.length).entries()) {
    const found = choices(texts[index] ?? "", field);
    if (!found) {
      const bounds = `${field.min} to ${field === WEEKDAY ? 7 : field.max}`;
      return `Cron cannot read ${quote(given[index] ?? "")} as the ${field.title} (${bounds}).`;
    }
    fields.push(found);
  }
  const [, , day = "", , weekday = ""] = texts;
  return {
    fields,
    anyDay: WILDCARD.test(day),
    anyWeekday: WILDCARD.test(weekday),
    nearest: NEAREST_WEEKDAY.test(day),
    isRandom: texts.some((text) => RANDOM.test(text)),
  };
}
