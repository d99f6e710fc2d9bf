import { CONTEXT_NAMES } from "../catalog/context.ts";
import { valueAt } from "../spec/data.ts";
import { type Diagnostic, didYouMean, error, quote } from "../spec/diagnostics.ts";
import type { Graph } from "../spec/graph.ts";
import { boundParameters, type Node, parametersOf, type PythonNode } from "../spec/nodes.ts";
import { callbacks, taskFields } from "../spec/task.ts";
import { asTagged } from "../spec/values.ts";

const NOT_KEYWORDS = new Set(["mapping", "callbacks", "disabled", "lineage", "template_ref"]);

/** Airflow's keywords that a node's own fields set, each with that field. */
export const TASK_KEYWORDS = new Map<string, string | undefined>([
  ...Object.keys(taskFields)
    .filter((field) => !NOT_KEYWORDS.has(field))
    .map((field) => [field.replace(/_seconds$/, ""), field] as const),
  ...Object.keys(callbacks.shape).map((event) => [`${event}_callback`, "callbacks"] as const),
  ["task_group", "parent_group"],
  ["dag", undefined],
  ["self", undefined],
]);

/** The format's own fields say only so much of these, so they may also be made of objects. */
const OPEN_TO_OBJECTS = /^(inlets|outlets|retry_policy|weight_rule)$/;

function isMadeOfObjects(node: Node, name: string, given: unknown): boolean {
  const parts = [valueAt(given, [name])].flat();
  const isOpen = OPEN_TO_OBJECTS.test(name) && valueAt(node, [name]) === undefined;
  return isOpen && parts.every((part) => asTagged(part)?.$type === "object");
}

function* reservedKeywords(
  graph: Graph,
  node: Node,
  field: string[],
  given = {},
): Iterable<Diagnostic> {
  for (const name of Object.keys(given).filter((key) => TASK_KEYWORDS.has(key))) {
    if (name === "queue" && node.kind === "python_task" && node.decorator === "stub") continue;
    if (isMadeOfObjects(node, name, given)) continue;
    const instead = TASK_KEYWORDS.get(name);
    const fix = instead && `Use the node's own ${instead} field.`;
    yield error(
      "reserved_param",
      graph.pathOf(node, ...field, name),
      `${name} cannot be set here.`,
      fix,
    );
  }
}

function* functionParameters(graph: Graph, node: PythonNode): Iterable<Diagnostic> {
  const { mapping, extra_parameters } = node;
  const bound = boundParameters(node);
  if (parametersOf({ mapping, extra_parameters }).includes("self")) {
    yield error("reserved_arg", graph.pathOf(node), "Airflow reserves the argument name self.");
  }
  for (const name of Object.keys(node.arguments ?? {}).filter(
    (key) => key === "self" || key === "context",
  )) {
    const message = `Airflow reserves the argument name ${name}.`;
    yield error("reserved_arg", graph.pathOf(node, "arguments", name), message);
  }
  if (node.context_parameter && parametersOf(node).includes(node.context_parameter)) {
    const path = graph.pathOf(node, "context_parameter");
    yield error("param", path, "Another parameter has this name.");
  }
  for (const [index, name] of (node.extra_parameters ?? []).entries()) {
    if (CONTEXT_NAMES.has(name) || bound.includes(name) || node.mapping?.expand_kwargs != null)
      continue;
    const fix = didYouMean(name, CONTEXT_NAMES) ?? "Give it a value under arguments.";
    const path = graph.pathOf(node, "extra_parameters", index);
    yield error("param", path, `Nothing gives ${quote(name)} a value.`, fix);
  }
}

/** Checks the names of what is passed to operators and functions. */
export function* checkArguments(graph: Graph): Iterable<Diagnostic> {
  for (const node of graph.nodes) {
    if (node.kind === "operator") {
      yield* reservedKeywords(graph, node, ["params"], node.params);
      if (node.mapping)
        yield* reservedKeywords(graph, node, ["mapping", "expand"], node.mapping.expand);
    }
    if (node.kind !== "python_task") continue;
    yield* reservedKeywords(graph, node, ["decorator_kwargs"], node.decorator_kwargs);
    yield* functionParameters(graph, node);
    for (const field of node.python_callable
      ? (["code", "is_result", "is_async", "context_parameter"] as const)
      : []) {
      if (node[field])
        yield error("schema", graph.pathOf(node, field), `python_callable excludes ${field}.`);
    }
  }
}
