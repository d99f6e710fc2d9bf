import type { Catalog } from "../catalog/catalog.ts";
import { type Diagnostic, error, type Path, printable, quote } from "../spec/diagnostics.ts";
import type { Document } from "../spec/document.ts";
import { type Graph, isDisabled } from "../spec/graph.ts";
import { isTask, type TaskNode } from "../spec/nodes.ts";
import { fullMatch, type Policy, type PolicyRule } from "../spec/policy.ts";
import { argumentValues, type Breach, breaches, isSame, type Subject } from "./policy-checks.ts";
import { checkCode } from "./policy-code.ts";
import { matchesAny, matchesClass, operatorOf, pathsIn } from "./policy-operators.ts";
import { pythonSources } from "./python-sources.ts";

interface PolicySettings {
  catalog: Catalog;
  policy: Policy;
  environment: string | undefined;
}

type Match = NonNullable<PolicyRule["match"]>;

function* naming({ document, graph, tasks }: Subject, policy: Policy): Iterable<Breach> {
  const { dag_id, team } = document;
  const { teamDagIdPrefix, dagIdPrefix, dagIdPattern, taskIdPattern } = policy;
  if (teamDagIdPrefix && !team) yield { path: ["team"], need: "a team" };
  for (const prefix of [dagIdPrefix, teamDagIdPrefix && team && `${team}_`]) {
    if (!prefix || dag_id.startsWith(prefix)) continue;
    yield { path: ["dag_id"], need: `a dag_id that starts with ${quote(prefix)}` };
  }
  if (dagIdPattern && !fullMatch(dagIdPattern).test(dag_id)) {
    yield { path: ["dag_id"], need: `a dag_id that matches ${quote(dagIdPattern)}` };
  }
  if (!taskIdPattern) return;
  const pattern = fullMatch(taskIdPattern);
  for (const task of tasks.filter(({ task_id }) => !pattern.test(task_id))) {
    const need = `a task_id that matches ${quote(taskIdPattern)}`;
    yield { path: graph.pathOf(task, "task_id"), need };
  }
}

function coversDag(match: Match, document: Document, environment: string | undefined): boolean {
  const facts: [string[] | undefined, (string | undefined)[]][] = [
    [match.environments, [environment]],
    [match.teams, [document.team]],
    [match.dagIds, [document.dag_id]],
    [match.tags, document.tags ?? []],
    [match.schedule, [document.schedule?.type ?? "none"]],
  ];
  return facts.every(
    ([globs, values]) => !globs || values.some((one) => one && matchesAny(globs, one)),
  );
}

function coversTask({ operators, params = {} }: Match, task: TaskNode, subject: Subject): boolean {
  if (operators && !matchesClass(operators, operatorOf(task) ?? "")) return false;
  return Object.entries(params).every(([name, wanted]) =>
    argumentValues(task, name, subject).some((value) => isSame(value, wanted)),
  );
}

/** The places that a rule with `forbid` refuses. */
function forbidden({ operators, params }: Match, { document, graph, tasks }: Subject): Path[] {
  if (!operators && !params) return [["dag_id"]];
  const paths = tasks.map((task) => graph.pathOf(task));
  if (!operators || params) return paths;
  const inCode = pythonSources(document, graph).filter(({ code }) =>
    [...pathsIn(code).keys()].some((used) => matchesClass(operators, used)),
  );
  return [...paths, ...inCode.map(({ path }) => path)];
}

function* checkRule(rule: PolicyRule, whole: Subject): Iterable<Diagnostic> {
  const { id, severity = "error", match = {}, check } = rule;
  const subject = { ...whole, tasks: whole.tasks.filter((task) => coversTask(match, task, whole)) };
  const fix = rule.message && printable(rule.message);
  const finding = (path: Path, verdict: string): Diagnostic => {
    return { severity, code: "policy_rule", path, message: `The rule ${id} ${verdict}.`, fix };
  };
  if (check.forbid) yield* forbidden(match, subject).map((path) => finding(path, "forbids this"));
  const selectsNothing = (match.operators ?? match.params) && subject.tasks.length === 0;
  if (selectsNothing || whole.document.raw_code) return;
  yield* breaches(check, subject).map(({ path, need }) => finding(path, `requires ${need}`));
}

/** Checks a document against a target's policy. */
export function* checkPolicy(
  document: Document,
  graph: Graph,
  { catalog, policy, environment }: PolicySettings,
): Iterable<Diagnostic> {
  yield* checkCode(document, graph, policy);
  const tasks = graph.nodes.filter(isTask).filter((task) => !isDisabled(task));
  const subject = { document, graph, catalog, tasks };
  const { requireOwner, requireDescription, minRetries, maxTasks, requiredTags } = policy;
  const checks = {
    requireOwner,
    requireDescription,
    minRetries,
    maxTasks,
    tagsInclude: requiredTags,
  };
  // The fields of a document say nothing about the DAG that its raw code makes.
  const lacking = document.raw_code ? [] : breaches(checks, subject);
  for (const { path, need } of [...naming(subject, policy), ...lacking]) {
    yield error("policy", path, `The target's policy requires ${need}.`);
  }
  for (const rule of policy.rules ?? []) {
    if (rule.enabled === false || !coversDag(rule.match ?? {}, document, environment)) continue;
    yield* checkRule(rule, subject);
  }
}
