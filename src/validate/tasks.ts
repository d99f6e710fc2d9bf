import type { Catalog } from "../catalog/catalog.ts";
import { CONTEXT_NAMES } from "../catalog/context.ts";
import { heirOf, located } from "../catalog/inheritance.ts";
import { type Data, isMap, valueAt } from "../spec/data.ts";
import { type Diagnostic, error, type Path, quote, under, warning } from "../spec/diagnostics.ts";
import type { Document } from "../spec/document.ts";
import type { Graph } from "../spec/graph.ts";
import { atLeast } from "../spec/versions.ts";
import {
  hasOneOutput,
  isTask,
  keywordsField,
  keywordsOf,
  parametersOf,
  type PythonNode,
  type TaskNode,
} from "../spec/nodes.ts";
import { literalOf, tokensOf } from "../spec/python-tokens.ts";
import { asTagged, eachTagged, type Tagged } from "../spec/values.ts";

const REQUIRED_KWARGS: [decorator: RegExp, kwarg: string][] = [
  [/external_python/, "python"],
  [/docker|kubernetes/, "image"],
  [/llm|agent/, "llm_conn_id"],
];

function* mappedValue(value: Data, path: Path): Iterable<Diagnostic> {
  const tagged = asTagged(value);
  if (tagged?.$type !== "xcom") {
    if (!Array.isArray(value))
      yield error("mapping", path, "Expected a list or an XCom to map over.");
  } else if (tagged.key !== undefined && tagged.key !== "return_value") {
    yield error("mapping", [...path, "key"], "Airflow maps only over a task's return value.");
  }
}

function* mappedArguments(node: TaskNode, items: Data[]): Iterable<Diagnostic> {
  const known = node.kind === "python_task" ? parametersOf(node) : undefined;
  const fixed =
    node.kind === "python_task" ? node.arguments : node.kind === "operator" ? node.params : {};
  for (const [index, item] of items.entries()) {
    const path = ["mapping", "expand_kwargs", index];
    if (!isMap(item)) {
      if (asTagged(item)?.$type !== "xcom")
        yield error("mapping", path, "Expected a map of arguments.");
      continue;
    }
    for (const name of Object.keys(item).filter((key) => Object.hasOwn(fixed ?? {}, key))) {
      yield error("mapping", [...path, name], `${quote(name)} also has a fixed value.`);
    }
    for (const name of Object.keys(item).filter((key) => known && !known.includes(key))) {
      yield error(
        "mapping",
        [...path, name],
        `The function has no parameter ${quote(name)}.`,
        "Add it to extra_parameters.",
      );
    }
  }
}

/** An item may override a default, but not what the task itself was `given`. */
function* mapping(node: TaskNode, given: TaskNode): Iterable<Diagnostic> {
  if (!node.mapping) return;
  const { expand = {}, expand_kwargs } = node.mapping;
  for (const [name, value] of Object.entries(expand))
    yield* mappedValue(value, ["mapping", "expand", name]);
  if (expand_kwargs != null) yield* mappedValue(expand_kwargs, ["mapping", "expand_kwargs"]);
  if (Array.isArray(expand_kwargs)) yield* mappedArguments(given, expand_kwargs);
  if (node.kind === "python_task") yield* mappedFunction(node, expand);
}

function* mappedFunction(node: PythonNode, expand: Record<string, Data>): Iterable<Diagnostic> {
  if (node.trigger_rule === "always" && Object.values(expand).some(asTagged)) {
    yield error("mapping", ["trigger_rule"], "A task that maps over an XCom cannot run always.");
  }
  for (const name of Object.keys({ ...node.arguments, ...expand }).filter((key) =>
    CONTEXT_NAMES.has(key),
  )) {
    const path = name in expand ? ["mapping", "expand", name] : ["arguments", name];
    yield error("mapping", path, `In a mapped task, Airflow reserves the name ${name}.`);
  }
}

function* mappedResources(node: TaskNode): Iterable<Diagnostic> {
  if (!node.mapping || keywordsOf(node)?.resources == null) return;
  const message = "Before Airflow 3.1, the scheduler cannot read a mapped task that has resources.";
  yield error("mapping", [keywordsField(node), "resources"], message);
}

function* stub(node: PythonNode): Iterable<Diagnostic> {
  if (!node.queue === !node.decorator_kwargs?.queue) {
    yield error(
      "decorator",
      ["queue"],
      "A stub needs one queue, which picks the runtime that runs it.",
    );
  }
  if (
    tokensOf(node.code).some(
      (token) => token !== "pass" && token !== "." && literalOf(token) === undefined,
    )
  ) {
    yield error("decorator", ["code"], "A stub's code must be empty.");
  }
  if (node.retry_policy)
    yield error("retry_policy", ["retry_policy"], "A stub cannot have a retry policy.");
}

function* decorator(node: PythonNode): Iterable<Diagnostic> {
  const { decorator: kind = "task", decorator_kwargs: given = {} } = node;
  if (kind === "task") return;
  for (const [, kwarg] of REQUIRED_KWARGS.filter(
    ([pattern, name]) => pattern.test(kind) && !given[name],
  )) {
    yield error("decorator", ["decorator_kwargs", kwarg], `The ${kind} decorator needs ${kwarg}.`);
  }
  if (node.is_result)
    yield error("result", ["is_result"], "Only a plain task can be the DAG's result.");
  if (node.multiple_outputs && hasOneOutput(node)) {
    yield error("decorator", ["multiple_outputs"], `The ${kind} decorator has one output.`);
  }
  if (kind === "stub") yield* stub(node);
}

function* triggering(node: TaskNode, { fail_fast }: Document): Iterable<Diagnostic> {
  const { trigger_rule: rule, is_setup, is_teardown } = node;
  if (is_setup && is_teardown)
    yield error("teardown", ["is_teardown"], "A task cannot be both setup and teardown.");
  const forTeardown = rule === undefined || rule === "all_done_setup_success";
  if (is_teardown && !forTeardown) {
    const message = "Airflow gives a teardown its own trigger rule, all_done_setup_success.";
    yield (rule === "always" ? error : warning)("teardown", ["trigger_rule"], message);
  }
  if (fail_fast && !node.disabled && !forTeardown && rule !== "all_success") {
    yield error(
      "fail_fast",
      ["trigger_rule"],
      "With fail_fast, every task's trigger rule must be all_success.",
    );
  }
  if (node.retry_policy && node.retries === 0) {
    yield warning("retry_policy", ["retry_policy"], "With retries: 0, no rule can retry.");
  }
}

function* checkTagged(value: Tagged, path: Path, holder: object): Iterable<Diagnostic> {
  if (value.$type === "toolset" && value.kind === "sql" && value.allow_writes) {
    const message = "The model may change data in this database.";
    yield warning("toolset", [...path, "allow_writes"], message);
  }
  for (const [index, { name }] of (value.$type === "output_model" ? value.fields : []).entries()) {
    if (!/^(_|model_(config|fields|dump|validate))/.test(name)) continue;
    yield error("output_model", [...path, "fields", index, "name"], "Pydantic reserves this name.");
  }
  if (
    value.$type === "xcom" &&
    path.some((_, at) => asTagged(valueAt(holder, path.slice(0, at))))
  ) {
    const message =
      "Airflow waits for an XCom in an object, and resolves it, only if the class has it in template_fields.";
    yield warning("xcom_place", path, message);
  }
}

/** Checks each task's settings, inherited ones included. */
export function* checkTasks(
  document: Document,
  graph: Graph,
  catalog: Catalog,
): Iterable<Diagnostic> {
  for (const { args, path: prefix } of graph.defaults.values()) {
    const found: Diagnostic[] = [];
    eachTagged(args, (value, path) => found.push(...checkTagged(value, path, args)));
    yield* under(prefix, found);
  }
  for (const node of graph.nodes) {
    if (!isTask(node)) continue;
    const heir = heirOf(node, graph, catalog);
    const { task } = heir;
    const found = task.mapping ? [...mapping(task, node)] : [];
    if (task.kind === "python_task") found.push(...decorator(task));
    found.push(...triggering(task, document));
    if (task.mapping && !atLeast(catalog.version, "3.1")) found.push(...mappedResources(task));
    for (const { value, path } of graph.tagged(node)) found.push(...checkTagged(value, path, node));
    if (found.length > 0) yield* located(heir, found);
  }
}
