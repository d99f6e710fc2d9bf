// What people write who come from Airflow's Python or from dag-factory, and what it is here.
import { didYouMean } from "./diagnostics.ts";

const UNDER_DAG = "The DAG's own fields belong under spec.dag.";

/** The habit, a field that shows it to be the place for this advice, and the advice. */
const FIELD_HABITS: [habit: RegExp, beside: string, advice: string][] = [
  [/^(dag_id|nodes|tasks|schedule|default_args)$/, "dag", UNDER_DAG],
  [/^tasks$/, "nodes", 'Tasks are listed under "nodes".'],
  [/^task_groups$/, "nodes", 'A group is one of the "nodes", with a group_id.'],
  [/^(nodes|tasks)$/, "group_id", "List a group's tasks beside it, each with a parent_group."],
  [/^(dependencies|depends_on|upstream\w*|after)$/, "needs", 'Did you mean "needs"?'],
  [/^(task_group|task_group_name|group)$/, "parent_group", 'Did you mean "parent_group"?'],
  [/^(expand|expand_kwargs)$/, "mapping", 'Put it under "mapping".'],
  [/^(op_kwargs|kwargs|args|inputs)$/, "arguments", 'Did you mean "arguments"?'],
];

/** What to write in place of an unknown field. */
export function fieldAdvice(key: string, known: string[]): string | undefined {
  const habit = FIELD_HABITS.find(([keys, beside]) => keys.test(key) && known.includes(beside));
  return habit?.[2] ?? didYouMean(key, known);
}

/** Operators that Airflow's providers have removed, and the one that does their work. */
const SUCCESSORS: [old: RegExp, name: string][] = [
  [/^DummyOperator$/, "EmptyOperator"],
  [
    /^(Postgres|MySql|MsSql|Oracle|Sqlite|Snowflake|Trino|Jdbc|RedshiftSQL)Operator$/,
    "SQLExecuteQueryOperator",
  ],
];

const ENDING = /(Operator|Sensor|Notifier)$/;

/** What to write in place of an unknown class name. */
export function classAdvice(name: string, known: string[]): string | undefined {
  const successor = SUCCESSORS.find(([old]) => old.test(name))?.[1];
  if (successor) return didYouMean(successor, known);
  if (!ENDING.test(name)) return didYouMean(name, known);
  // Nearly all names end alike, so only the rest tells whether two are close.
  const stem = name.replace(ENDING, "");
  return didYouMean(
    name,
    known.filter((one) => didYouMean(stem, [one.replace(ENDING, "")])),
  );
}
