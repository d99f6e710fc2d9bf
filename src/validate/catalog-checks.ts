import type { Catalog } from "../catalog/catalog.ts";
import { heirOf, located } from "../catalog/inheritance.ts";
import { readExecutorConfig } from "../catalog/pod-values.ts";
import { type Diagnostic, error, type Path, under } from "../spec/diagnostics.ts";
import type { Document } from "../spec/document.ts";
import type { Graph } from "../spec/graph.ts";
import { isTask, type OperatorNode, type PythonNode, type TaskNode } from "../spec/nodes.ts";
import type { Settings } from "../spec/task.ts";
import type { Tagged } from "../spec/values.ts";
import { checkBlueprint } from "./catalog-blueprints.ts";
import { missingProvider } from "./catalog-classes.ts";
import { checkCallbacks, checkNotifier } from "./catalog-notifiers.ts";
import { checkDecorator, OperatorChecker } from "./catalog-operators.ts";
import { checkExpressionWatchers, checkLineage, checkWatchers } from "./catalog-providers.ts";
import { checkTemplate } from "./catalog-templates.ts";
import { checkDefaults } from "./defaults.ts";
import { eachTaggedIn } from "./python-sources.ts";
import { flatMap } from "../spec/quick.ts";

function* checkDag(document: Document, catalog: Catalog): Iterable<Diagnostic> {
  const { callbacks = {}, deadlines = [], schedule } = document;
  yield* checkCallbacks(callbacks, catalog);
  for (const [index, { callback }] of deadlines.entries()) {
    yield* under(["deadlines", index, "callback"], checkNotifier(callback, catalog));
  }
  if (schedule && "expression" in schedule && typeof schedule.expression !== "string") {
    yield* under(["schedule", "expression"], checkExpressionWatchers(schedule.expression, catalog));
  }
  yield* checkLineage(document.lineage, catalog);
}

function* checkSettings(settings: Settings, catalog: Catalog): Iterable<Diagnostic> {
  if (settings.callbacks) yield* checkCallbacks(settings.callbacks, catalog);
  const pod = readExecutorConfig(settings.executor_config);
  if (!pod) return;
  yield* pod.diagnostics;
  if (catalog.hasProvider("cncf-kubernetes")) return;
  const complaint = missingProvider("pod_override", "cncf-kubernetes", catalog);
  yield error("pod", ["executor_config", "pod_override"], ...complaint);
}

function checkTask<T extends TaskNode>(
  node: T,
  whole: T,
  catalog: Catalog,
  operators: OperatorChecker,
): Diagnostic[] {
  // A custom node that is still here is faulty, and was reported when it failed to expand.
  if (node.kind === "custom") return [];
  const found =
    node.kind === "operator"
      ? operators.check(node, whole as OperatorNode)
      : checkDecorator(node, whole as PythonNode, catalog);
  if (node.callbacks ?? node.executor_config) found.push(...checkSettings(node, catalog));
  if (node.lineage) found.push(...checkLineage(node.lineage, catalog));
  if (node.template_ref) found.push(...checkTemplate(whole, catalog));
  for (const side of ["inlets", "outlets"] as const) {
    node[side]?.forEach((one, at) => found.push(...under([side, at], checkWatchers(one, catalog))));
  }
  return found;
}

/** An operator adds itself to the DAG when it is made, past every check of tasks. */
function hiddenTasks(document: Document, graph: Graph, catalog: Catalog): Diagnostic[] {
  const found: Diagnostic[] = [];
  const check = (value: Tagged, path: Path): void => {
    if (value.$type !== "object") return;
    if (!catalog.operator(value.class) && !/Operator$|^airflow\..*Sensor$/.test(value.class))
      return;
    const message = "This would add a task that the document does not show.";
    found.push(error("object", [...path, "class"], message, "Use an operator node."));
  };
  eachTaggedIn(document, graph, check);
  return found;
}

/** Every finding that depends on what is installed. Custom nodes are expanded before this. */
export function checkAgainstCatalog(
  document: Document,
  graph: Graph,
  catalog: Catalog,
): Diagnostic[] {
  const operators = new OperatorChecker(catalog);
  const ofNodes = flatMap(graph.nodes, (node) => {
    if (isTask(node)) {
      const heir = heirOf(node, graph, catalog);
      return located(heir, checkTask(node, heir.task, catalog, operators));
    }
    if (node.kind !== "blueprint") return [];
    return under(graph.pathOf(node), [...checkBlueprint(node, catalog)]);
  });
  const ofDefaults = [...graph.defaults.values()].flatMap(({ args, path }) =>
    under(path, [...checkSettings(args, catalog)]),
  );
  return [
    ...checkDag(document, catalog),
    ...ofDefaults,
    ...checkDefaults(graph, catalog),
    ...ofNodes,
    ...hiddenTasks(document, graph, catalog),
  ];
}
