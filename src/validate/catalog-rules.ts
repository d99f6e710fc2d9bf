import type { ClassEntry } from "../catalog/catalog.ts";
import { approximate, type Data, type DataMap } from "../spec/data.ts";
import { type Diagnostic, error, quote } from "../spec/diagnostics.ts";
import { asTagged } from "../spec/values.ts";

// What Airflow's own constructors refuse at import, beyond what their signatures say.

type Rule = (params: DataMap) => Diagnostic | undefined;

function isSet(value: Data | undefined): boolean {
  return value != null && asTagged(value)?.$type !== "none";
}

function exclusive(...names: string[]): Rule {
  return (params) => {
    const [first, second] = names.filter((name) => isSet(params[name]));
    if (second === undefined) return undefined;
    return error("param", [second], `Give only one of ${first} and ${second}.`);
  };
}

function someOf(...names: string[]): Rule {
  return (params) => {
    if (names.some((name) => isSet(params[name]))) return undefined;
    return error("param", [], `Give at least one of ${names.join(" and ")}.`);
  };
}

function notNegative(name: string): Rule {
  return ({ [name]: given }) => {
    const value = approximate(given);
    const isWrong = typeof value === "string" || (typeof value === "number" && value < 0);
    return isWrong ? error("param", [name], "Expected a number of at least 0.") : undefined;
  };
}

function among(name: string, allowed: string[], spell = (text: string) => text): Rule {
  return ({ [name]: value }) => {
    const given = (Array.isArray(value) ? value : [value]).filter((one) => typeof one === "string");
    const wrong = given.find((one) => !allowed.includes(spell(one)));
    if (wrong === undefined) return undefined;
    const fix = `Use one of: ${allowed.join(", ")}.`;
    return error("param", [name], `${quote(wrong)} is not allowed here.`, fix);
  };
}

function notEmpty(name: string): Rule {
  return ({ [name]: value }) =>
    Array.isArray(value) && value.length === 0
      ? error("param", [name], "Expected at least 1 item.")
      : undefined;
}

const defaultsAreOptions: Rule = (params) => {
  const { options } = params;
  const isLiteral = Array.isArray(options) && options.every((one) => typeof one === "string");
  return isLiteral ? among("defaults", options.map(quote), quote)(params) : undefined;
};

/** Airflow 3 reads a number here as minutes. Airflow 2 loads it, and then fails each run. */
const deltaIsTagged: Rule = ({ delta }) =>
  asTagged(delta)
    ? undefined
    : error(
        "param",
        ["delta"],
        "Airflow 2 takes only a timedelta here.",
        "Write {$type: timedelta, seconds: …}.",
      );

const RUN_STATES = ["queued", "running", "success", "failed"];
const WEEK = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

const WEEKDAY = [among("week_day", WEEK, (day) => day.toLowerCase())];
const SENSOR = [
  among("mode", ["poke", "reschedule"]),
  notNegative("poke_interval"),
  notNegative("timeout"),
];

const STANDARD = new Map<string, Rule[]>([
  ["BranchDateTimeOperator", [someOf("target_lower", "target_upper")]],
  ["BranchDayOfWeekOperator", WEEKDAY],
  ["DayOfWeekSensor", WEEKDAY],
  [
    "ExternalTaskSensor",
    [
      exclusive("external_task_id", "external_task_ids", "external_task_group_id"),
      exclusive("execution_delta", "execution_date_fn"),
    ],
  ],
  ["HITLOperator", [notEmpty("options"), defaultsAreOptions]],
  ["HITLBranchOperator", [notEmpty("options"), defaultsAreOptions]],
  [
    "TriggerDagRunOperator",
    [among("allowed_states", RUN_STATES), among("failed_states", RUN_STATES)],
  ],
]);

const STANDARD_PATH = /^airflow\.(providers\.standard|operators|sensors)\./;

const rulesByEntry = new WeakMap<ClassEntry, Rule[]>();

function rulesOf(entry: ClassEntry): Rule[] {
  if (entry.path.startsWith("airflow.sensors.time_delta.TimeDelta"))
    return [...SENSOR, deltaIsTagged];
  const isSensor = entry.params.has("soft_fail") && entry.params.has("exponential_backoff");
  const own = STANDARD_PATH.test(entry.path) ? STANDARD.get(entry.name) : undefined;
  return [...(isSensor ? SENSOR : []), ...(own ?? [])];
}

/** Paths start at the keyword. */
export function checkConstructorRules(entry: ClassEntry, params: DataMap): Diagnostic[] {
  let rules = rulesByEntry.get(entry);
  if (!rules) rulesByEntry.set(entry, (rules = rulesOf(entry)));
  return rules.map((rule) => rule(params)).filter((found) => found !== undefined);
}
