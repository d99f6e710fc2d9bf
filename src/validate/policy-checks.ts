// What a policy's own settings and its rules can both ask of a DAG and its tasks.
import type { Catalog } from "../catalog/catalog.ts";
import { heirOf } from "../catalog/inheritance.ts";
import { podArgumentType } from "../catalog/pods.ts";
import { approximate, type Data, isMap, Tag, toJson, valueAt } from "../spec/data.ts";
import { type Path, printable, quote } from "../spec/diagnostics.ts";
import type { Document } from "../spec/document.ts";
import type { Graph } from "../spec/graph.ts";
import { keywordsField, keywordsOf, type TaskNode } from "../spec/nodes.ts";
import { fullMatch, type PolicyCondition, type PolicyRule } from "../spec/policy.ts";
import { SHARED_SETTINGS } from "../spec/task.ts";

type Checks = PolicyRule["check"];

export interface Breach {
  path: Path;
  /** Follows "requires". */
  need: string;
}

export interface Subject {
  document: Document;
  graph: Graph;
  catalog: Catalog;
  tasks: TaskNode[];
}

/** Equal as JSON, whatever the order of keys or the spelling of numbers. */
export function isSame(a: unknown, b: unknown): boolean {
  const [left, right] = [a, b].map((one) =>
    one instanceof Tag ? (one.fields as Data) : approximate(one),
  );
  if (Array.isArray(left) && Array.isArray(right)) {
    return left.length === right.length && left.every((item, at) => isSame(item, right[at]));
  }
  if (!isMap(left) || !isMap(right)) return (left ?? null) === (right ?? null);
  return Object.keys({ ...left, ...right }).every((key) => isSame(left[key], right[key]));
}

/** Kubernetes YAML has two spellings of a field, and an `object` value is a third way to give it. */
function partOf(root: unknown, path: Path): unknown {
  const squash = (key: string | number): string => String(key).replaceAll("_", "").toLowerCase();
  return path.reduce((value, step) => {
    const fields = valueAt(value, value instanceof Tag ? ["kwargs"] : []);
    const keys = isMap(fields) ? Object.keys(fields) : [];
    const key = keys.find((one) => squash(one) === squash(step) && valueAt(fields, [one]) != null);
    return valueAt(value, [step]) ?? (key && valueAt(fields, [key]));
  }, root);
}

/** Each value that an argument takes, which for a mapped task is one per item. */
export function argumentValues(
  node: TaskNode,
  name: string,
  { graph, catalog }: Subject,
): unknown[] {
  const { task } = heirOf(node, graph, catalog);
  const [first = "", ...rest] = name.split(".");
  const { expand, expand_kwargs } = task.mapping ?? {};
  const keyword =
    valueAt(keywordsOf(task), [first]) ?? valueAt(keywordsOf(task), ["default_args", first]);
  const given =
    (task.kind === "python_task" ? valueAt(task.arguments, [first]) : undefined) ?? keyword;
  const mapped = valueAt(expand, [first]);
  let values = [given];
  if (mapped !== undefined) values = Array.isArray(mapped) ? mapped : [mapped];
  else if (Array.isArray(expand_kwargs)) {
    values = expand_kwargs.map((item) => valueAt(item, [first]) ?? given);
  }
  // A function's parameter does not replace its decorator's argument of the same name.
  if (task.kind === "python_task" && keyword !== undefined) values = [...values, keyword];
  const isPod = podArgumentType(catalog.entryOf(task), first) && first !== "env_vars";
  return values.map((value) => (isPod ? partOf : valueAt)(value, rest));
}

function show(value: unknown): string {
  return typeof value === "string" ? quote(value) : printable(toJson(value).replace(/\n */g, " "));
}

function isWithin(value: unknown, { min = -Infinity, max = Infinity }: PolicyCondition): boolean {
  const number = approximate(value);
  return typeof number === "number" && number >= min && number <= max;
}

function bounds({ min, max }: PolicyCondition): string {
  const limits = Object.entries({ least: min, most: max }).filter(([, one]) => one !== undefined);
  return limits.map(([side, limit]) => `at ${side} ${limit}`).join(" and ");
}

/** What a condition asks that a value does not give. It never shows the value. */
function unmet(condition: PolicyCondition, value: unknown): string | undefined {
  const { required = true, equals, noneOf, pattern } = condition;
  const oneOf = equals === undefined ? condition.oneOf : [equals];
  if (value == null) return required ? "be set" : undefined;
  const isAmong = (list: Data[]): boolean => list.some((one) => isSame(one, value));
  if (oneOf && !isAmong(oneOf)) return `be ${oneOf.map(show).join(" or ")}`;
  if (noneOf && isAmong(noneOf)) return `be none of ${noneOf.map(show).join(", ")}`;
  if (pattern && !fullMatch(pattern).test(typeof value === "string" ? value : toJson(value))) {
    return `match ${quote(pattern)}`;
  }
  return bounds(condition) && !isWithin(value, condition) ? `be ${bounds(condition)}` : undefined;
}

function* meets(condition: PolicyCondition, values: unknown[], path: Path): Iterable<Breach> {
  const need = values.map((value) => unmet(condition, value)).find(Boolean);
  if (need) yield { path, need: `${quote(condition.name)} to ${need}` };
}

function* dagBreaches(checks: Checks, { document, tasks }: Subject): Iterable<Breach> {
  const { tags = [], catchup = false, description, doc_md } = document;
  for (const tag of checks.tagsInclude ?? []) {
    if (!tags.includes(tag)) yield { path: ["tags"], need: `the tag ${quote(tag)}` };
  }
  if (checks.requireDescription && ![description, doc_md].some((text) => text?.trim())) {
    yield { path: ["description"], need: "a description or doc_md" };
  }
  if (catchup !== (checks.catchup ?? catchup)) {
    yield { path: ["catchup"], need: `catchup: ${!catchup}` };
  }
  if (tasks.length > (checks.maxTasks ?? Infinity)) {
    yield {
      path: ["nodes"],
      need: `at most ${checks.maxTasks} tasks, and there are ${tasks.length}`,
    };
  }
  if (checks.dagField) {
    const path = checks.dagField.name.split(".");
    yield* meets(checks.dagField, [valueAt(document, path)], path);
  }
}

/** Where a task's setting comes from, so that one finding covers all that share a default. */
function setting({ graph, catalog }: Subject, node: TaskNode, field: Path): [unknown, Path] {
  const { task, pathOf } = heirOf(node, graph, catalog);
  const [first = "", second] = field;
  const isUnset = SHARED_SETTINGS.has(String(first)) && valueAt(task, [first]) === undefined;
  const value = (second === "pod_override" ? partOf : valueAt)(task, field);
  return [value, isUnset ? ["default_args", ...field] : pathOf(...field)];
}

function* taskBreaches(checks: Checks, subject: Subject, task: TaskNode): Iterable<Breach> {
  const { requireOwner, minRetries, requireParam = [], param, taskField } = checks;
  if (requireOwner) {
    const [owner, path] = setting(subject, task, ["owner"]);
    if (typeof owner !== "string" || !owner.trim()) yield { path, need: "an owner" };
  }
  if (minRetries) {
    const [retries = 0, path] = setting(subject, task, ["retries"]);
    if (Number(retries) < minRetries) yield { path, need: `retries of at least ${minRetries}` };
  }
  if (taskField) {
    const [value, path] = setting(subject, task, taskField.name.split("."));
    yield* meets(taskField, [value], path);
  }
  for (const condition of [...requireParam.map((name) => ({ name })), ...(param ? [param] : [])]) {
    const heir = heirOf(task, subject.graph, subject.catalog);
    const steps = condition.name.split(".");
    const isKeyword =
      task.kind === "operator" || keywordsOf(heir.task)?.[steps[0] ?? ""] !== undefined;
    const path = isKeyword ? heir.pathOf(keywordsField(task), ...steps) : heir.pathOf();
    yield* meets(condition, argumentValues(task, condition.name, subject), path);
  }
}

/** Everything that the checks ask and the subject lacks, once each. `forbid` is the caller's. */
export function breaches(checks: Checks, subject: Subject): Breach[] {
  const found = [...dagBreaches(checks, subject)];
  const { requireOwner, minRetries, requireParam, param, taskField } = checks;
  if ([requireOwner, minRetries, requireParam, param, taskField].some(Boolean)) {
    for (const task of subject.tasks) found.push(...taskBreaches(checks, subject, task));
  }
  return [...new Map(found.map((one) => [JSON.stringify(one), one])).values()];
}
