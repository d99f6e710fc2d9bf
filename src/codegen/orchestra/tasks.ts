import { quote } from "../../spec/diagnostics.ts";
import { type Alert, taskAlerts } from "./alerts.ts";
import { Arguments, type Job } from "./arguments.ts";
import { isBranch, isShortCircuit } from "./conditions.ts";
import { type Configuration, configurationOf, CONFIGURED } from "./configuration.ts";
import type { Context } from "./context.ts";
import type { Losses } from "./losses.ts";
import { type Matrix, matrixOf } from "./matrix.ts";
import { operatorJob } from "./operators.ts";
import { placeholder, pythonJob, script } from "./python.ts";
import type { Step } from "./steps.ts";
import { isPython } from "./templates.ts";

/** What places a node on a canvas or in a group has no bearing on a run. */
export const PLACEMENT = ["kind", "id", "parent_group", "label", "icon", "position"];

const HANDLED = [
  ...PLACEMENT,
  ...CONFIGURED,
  ...["task_id", "operator", "params", "template_ref", "trigger_rule", "callbacks", "mapping"],
  ...[
    "decorator",
    "decorator_kwargs",
    "function_name",
    "arguments",
    "extra_parameters",
    "code",
    "python_callable",
    "is_async",
    "multiple_outputs",
  ],
];

/** An empty task that saves more edges than this stays. */
const MAX_BRIDGED = 1000;

export interface Task {
  job: Job;
  configuration: Configuration;
  alerts: Alert[];
  matrix: Matrix | undefined;
}

export function reportSettings({ task, pathOf }: Step, losses: Losses): void {
  const handled = task?.mapping ? [...HANDLED, "max_active_tis_per_dagrun"] : HANDLED;
  losses.rest(task ?? {}, handled, pathOf);
}

function doesNothing({ type }: Step): boolean {
  return /^(Empty|Dummy|LatestOnly)Operator$/.test(type);
}

/** Whether nothing changes when a step that does nothing is left out. */
export function isRedundant(step: Step): boolean {
  const { task, upstream, downstream } = step;
  const { on_success = [], on_skipped = [] } = task?.callbacks ?? {};
  return (
    doesNothing(step) &&
    !task?.mapping &&
    upstream.size * downstream.size <= MAX_BRIDGED &&
    on_success.length + on_skipped.length === 0 &&
    [step, ...downstream].every(({ rule }) => rule === "all_success") &&
    ![...upstream].some((one) => isBranch(one) || isShortCircuit(one))
  );
}

export function reportIdle(step: Step, context: Context): void {
  const args = new Arguments(step, context);
  if (step.type === "LatestOnlyOperator")
    args.note(undefined, "Orchestra has no past runs to skip: what follows always runs.");
  args.reportUnread();
}

function jobOf(step: Step, matrix: Matrix | undefined, context: Context): Job | undefined {
  if (doesNothing(step)) {
    reportIdle(step, context);
    return script("pass\n");
  }
  const args = new Arguments(step, context, matrix?.arguments);
  const job = isPython(step) ? pythonJob(args, matrix) : operatorJob(args);
  if (job) args.reportUnread();
  return job;
}

function whyNot({ type }: Step): string {
  if (/sensor$/i.test(type))
    return "Orchestra cannot wait within a pipeline, and this sensor cannot start it.";
  if (type === "SQLExecuteQueryOperator")
    return "The connection's name does not say which of Orchestra's databases this is for.";
  return `Orchestra has no job for ${quote(type)} with these arguments.`;
}

/** Tasks must be made last to first, so that each knows which outputs the later ones read. */
export function taskOf(step: Step, context: Context): Task {
  const { losses } = context;
  const { task, pathOf } = step;
  const decides = isBranch(step) || isShortCircuit(step);
  const matrix = task?.mapping && !decides ? matrixOf(step, context) : undefined;
  const isUnmappable = task?.mapping && !matrix;
  const job = isUnmappable ? undefined : jobOf(step, matrix, context);
  const instead = "A task that fails stands in its place.";
  if (isUnmappable)
    losses.add(pathOf("mapping"), `This cannot be a matrix over one list. ${instead}`);
  else if (!job) losses.add(pathOf(), `${whyNot(step)} ${instead}`);
  reportSettings(step, losses);
  return {
    job: job ?? placeholder(step),
    configuration: configurationOf(task ?? {}, pathOf, losses),
    alerts: taskAlerts(step, context),
    matrix: matrix || undefined,
  };
}
