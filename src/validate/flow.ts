// Checks that depend on what comes before and after a task.
import type { Catalog } from "../catalog/catalog.ts";
import { heirOf } from "../catalog/inheritance.ts";
import { type Diagnostic, error, quote, warning } from "../spec/diagnostics.ts";
import { Flow, isTeardown } from "../spec/flow.ts";
import { append, type Graph } from "../spec/graph.ts";
import { type GroupNode, isTask, type Node, type PythonNode } from "../spec/nodes.ts";
import { literalOf, statementsOf } from "../spec/python-tokens.ts";

/** The string literals that a body returns on their own. */
function returnedLiterals({ code }: PythonNode): string[] {
  return statementsOf(code).flatMap(
    ({ tokens }) => (tokens.at(-2) === "return" && literalOf(tokens.at(-1))) || [],
  );
}

function* branch(node: Node, flow: Flow): Iterable<Diagnostic> {
  const { graph } = flow;
  const followers = flow.followers(node);
  if (followers.length === 0)
    yield error(
      "branch",
      graph.pathOf(node),
      "A branch needs an edge to each task that it may choose.",
    );
  if (followers.length === 0 || node.kind !== "python_task" || node.decorator === "llm_branch")
    return;
  const ids = [...followers, ...flow.next(node)].map((one) => graph.fullId(one));
  const allowed = new Set(ids);
  for (const literal of returnedLiterals(node).filter((id) => !allowed.has(id))) {
    const fix = `It may return: ${ids.slice(0, 10).join(", ")}.`;
    yield warning(
      "branch",
      graph.pathOf(node, "code"),
      `${quote(literal)} does not follow this task directly.`,
      fix,
    );
  }
}

function* setupAndTeardown(node: Node, flow: Flow, catalog: Catalog): Iterable<Diagnostic> {
  if (!isTask(node)) return;
  const { graph } = flow;
  for (const next of node.is_setup ? flow.followers(node) : []) {
    if (!isTask(next) || next.is_teardown) continue;
    const { task, pathOf } = heirOf(next, graph, catalog);
    if ((task.trigger_rule ?? "all_success") === "all_success") continue;
    yield error(
      "setup",
      pathOf("trigger_rule"),
      `After the setup task ${quote(node.id)}, Airflow allows only all_success.`,
    );
  }
  if (node.is_teardown && !flow.previous(node).some((one) => isTask(one) && one.is_setup)) {
    yield warning(
      "teardown",
      graph.pathOf(node, "is_teardown"),
      "No setup task has an edge to this teardown.",
    );
  }
}

function* loop(group: GroupNode, flow: Flow, children: Node[]): Iterable<Diagnostic> {
  const { graph } = flow;
  const members = flow.members(group);
  const isMember = (node: Node): boolean => graph.parent(node) === group;
  for (const node of children) {
    if (node.kind === "task_group")
      yield error("loop", graph.pathOf(node, "parent_group"), "A loop cannot hold a group.");
    if (node.kind === "blueprint")
      yield error(
        "blueprint_loop",
        graph.pathOf(node, "parent_group"),
        "A loop cannot hold a blueprint.",
      );
  }
  const isWork = (node: Node): boolean => isMember(node) && !isTeardown(node);
  const ends = members.filter((node) => isWork(node) && !flow.next(node).some(isWork));
  if (ends.length !== 1) {
    yield error(
      "loop",
      graph.pathOf(group, "loop"),
      `A loop needs exactly one last task, and this has ${ends.length}.`,
    );
  }
}

function* loopBoundaries(graph: Graph): Iterable<Diagnostic> {
  const loopOf = (node: Node | undefined): Node | undefined =>
    node && graph.ancestors(node).find((group) => group.loop);
  for (const [index, { source, target }] of graph.edges.entries()) {
    if (loopOf(graph.get(source)) === loopOf(graph.get(target))) continue;
    yield error(
      "loop",
      ["edges", index],
      "An edge cannot cross a loop's boundary.",
      "Link the loop's group instead.",
    );
  }
  for (const node of graph.nodes) {
    for (const { producer, path } of graph.xcoms(node)) {
      const inside = loopOf(graph.get(producer));
      if (inside && inside !== loopOf(node))
        yield error("loop", graph.pathOf(node, ...path), "An XCom cannot leave its loop.");
    }
    if (node.kind === "python_task" && node.uses_loop_context && !loopOf(node)) {
      yield warning(
        "loop",
        graph.pathOf(node, "uses_loop_context"),
        "This task is in no loop, so loop is None.",
      );
    }
  }
}

/** Checks branches, setups, teardowns and loops. The graph must be free of cycles. */
export function* checkFlow(graph: Graph, catalog: Catalog): Iterable<Diagnostic> {
  const isBranch = (node: Node): boolean | undefined =>
    node.kind === "operator"
      ? catalog.operator(node.operator)?.isBranch
      : node.kind === "python_task" && node.decorator?.includes("branch");
  const isLoop = (node: Node): node is GroupNode =>
    node.kind === "task_group" && node.loop !== undefined;
  const hasRole = (node: Node): unknown => isTask(node) && (node.is_setup || node.is_teardown);
  const usesLoop = (node: Node): unknown =>
    isLoop(node) || (node.kind === "python_task" && node.uses_loop_context);
  const concerned = graph.nodes.filter((node) => isBranch(node) || hasRole(node) || usesLoop(node));
  if (concerned.length === 0) return;

  const flow = new Flow(graph);
  if (concerned.some(usesLoop)) yield* loopBoundaries(graph);
  for (const group of new Set(
    concerned.filter(isTeardown).flatMap((node) => graph.ancestors(node)),
  )) {
    if (flow.next(group).length === 0 || flow.hasWork(group)) continue;
    const message = "Airflow leads no edge on from a group that holds only setups and teardowns.";
    yield error("teardown", graph.pathOf(group), message, "Start the edge at one of its tasks.");
  }
  const children = new Map<Node | undefined, Node[]>();
  for (const node of graph.nodes) append(children, graph.parent(node), node);
  for (const node of concerned) {
    if (isLoop(node)) yield* loop(node, flow, children.get(node) ?? []);
    if (!flow.active.has(node)) continue;
    if (isBranch(node)) yield* branch(node, flow);
    yield* setupAndTeardown(node, flow, catalog);
  }
}
