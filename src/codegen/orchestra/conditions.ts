// Trigger rules, branches and short circuits as Orchestra's conditions.
import type { Losses } from "./losses.ts";
import { ancestry, type Rule, type Step } from "./steps.ts";

const SUCCEEDED = "in ['SUCCEEDED', 'WARNING']";

/** Rules for which it matters whether a task was skipped, or could not run after a failure. */
const TELLS_SKIPS = /failed|skipped|min_one/;

export function isBranch({ type }: Step): boolean {
  return /^@branch|^Branch(?=\w*Python)\w*Operator$/.test(type);
}

export function isShortCircuit({ type }: Step): boolean {
  return type === "@short_circuit" || type === "ShortCircuitOperator";
}

/** The output by which a branch or a short circuit lets a step run. */
export function gateOutput(decider: Step, follower: Step): string {
  return isBranch(decider) ? `run_${follower.id}` : "proceed";
}

/** A mapped step is alone in a stage of its own id. */
function status(step: Step, quantifier: "all" | "any"): string {
  return step.task?.mapping
    ? `task_groups['${step.id}'].${quantifier}().status`
    : `tasks['${step.id}'].status`;
}

function all(steps: Step[], test: string): string[] {
  return steps.map((step) => `${status(step, "all")} ${test}`);
}

function any(steps: Step[], test: string): string[] {
  const terms = steps.map((step) => `${status(step, "any")} ${test}`);
  return terms.length > 1 ? [`(${terms.join(" or ")})`] : terms;
}

/** The terms that must all hold. A condition is tested once everything upstream has ended. */
const RULES: Record<Rule, (upstream: Step[]) => string[]> = {
  all_success: (steps) => all(steps, SUCCEEDED),
  all_failed: (steps) => all(steps, "== 'FAILED'"),
  all_skipped: (steps) => all(steps, "== 'SKIPPED'"),
  all_done: () => [],
  always: () => [],
  all_done_min_one_success: (steps) => [...all(steps, "!= 'SKIPPED'"), ...any(steps, SUCCEEDED)],
  all_done_setup_success: (steps) =>
    any(
      steps.filter(({ task }) => task?.is_setup),
      SUCCEEDED,
    ),
  one_success: (steps) => any(steps, SUCCEEDED),
  one_failed: (steps) => any(steps, "== 'FAILED'"),
  one_done: (steps) => any(steps, "in ['SUCCEEDED', 'WARNING', 'FAILED']"),
  none_failed: (steps) => all(steps, "!= 'FAILED'"),
  none_skipped: (steps) => all(steps, "!= 'SKIPPED'"),
  none_failed_min_one_success: (steps) => [...all(steps, "!= 'FAILED'"), ...any(steps, SUCCEEDED)],
};

function reportDifferences({ rule, upstream, pathOf }: Step, losses: Losses): void {
  const path = pathOf("trigger_rule");
  const steps = [...upstream];
  const isSeveral = steps.length > 1 || steps.some(({ task }) => task?.mapping);
  if (rule === "always" || (rule.startsWith("one_") && isSeveral))
    losses.add(path, `Orchestra waits for all upstream tasks to end, where ${rule} starts sooner.`);
  if (TELLS_SKIPS.test(rule) && steps.some((step) => step.upstream.size > 0)) {
    const message = `Orchestra has no upstream_failed: to ${rule}, a failure further upstream looks like a skip.`;
    losses.add(path, message);
  }
}

/** The steps that can skip this one, whatever its rule. */
function decidersOf(step: Step, hasCircuits: boolean): Step[] {
  if (step.task?.is_teardown) return [];
  const direct = [...step.upstream].filter((one) => isBranch(one) || isShortCircuit(one));
  if (!hasCircuits || step.rule === "all_success") return direct;
  const distant = [...ancestry(step, () => true)].filter(
    (one) => isShortCircuit(one) && one.keywords.ignore_downstream_trigger_rules !== false,
  );
  return [...new Set([...direct, ...distant])];
}

/** The condition of each step for which Orchestra's default, that all upstream succeeded, is wrong. */
export function conditionsOf(steps: Step[], losses: Losses): Map<Step, string> {
  const conditions = new Map<Step, string>();
  const hasCircuits = steps.some(isShortCircuit);
  for (const step of steps.filter(({ upstream }) => upstream.size > 0)) {
    const gates = decidersOf(step, hasCircuits).map((decider) => {
      const gate = `tasks['${decider.id}'].outputs['${gateOutput(decider, step)}'] == True`;
      return step.rule === "all_success"
        ? gate
        : `(tasks['${decider.id}'].status != 'SUCCEEDED' or ${gate})`;
    });
    if (step.rule === "all_success" && gates.length === 0) continue;
    reportDifferences(step, losses);
    conditions.set(
      step,
      [...RULES[step.rule]([...step.upstream]), ...gates].join(" and ") || "True",
    );
  }
  return conditions;
}
