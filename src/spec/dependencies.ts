import { append, type Graph, isDisabled } from "./graph.ts";
import type { Node } from "./nodes.ts";
import { flatMap } from "./quick.ts";

export interface Dependency {
  source: Node;
  target: Node;
  label: string | undefined;
}

/** The tasks and steps that are in the DAG, and the groups that hold any. */
export function activeNodes(graph: Graph): Set<Node> {
  const active = new Set<Node>();
  for (const node of graph.nodes) {
    if (node.kind === "note" || node.kind === "task_group" || isDisabled(node)) continue;
    active.add(node);
    for (const group of graph.ancestors(node)) active.add(group);
  }
  return active;
}

/**
 * The edges as they reach Airflow: each disabled node and empty group is bridged, so that what ran
 * before it still runs before what followed it.
 */
export function dependencies(graph: Graph): Dependency[] {
  const active = activeNodes(graph);
  const outgoing = new Map<Node, Dependency[]>();
  for (const edge of graph.edges) {
    const [source, target] = [graph.get(edge.source), graph.get(edge.target)];
    if (source && target) append(outgoing, source, { source, target, label: edge.label });
  }
  const leftOut = new Map<Node, Node[]>();
  for (const node of graph.nodes.filter((one) => !active.has(one) && outgoing.has(one))) {
    for (const group of graph.ancestors(node)) append(leftOut, group, node);
  }
  const isIn = (group: Node, node: Node): boolean =>
    (graph.ancestors(node) as Node[]).includes(group);
  const from = (node: Node): Dependency[] => outgoing.get(node) ?? [];
  /** The edges that lead on from a node with no active task to carry them. */
  const onward = (source: Node, node: Node): Dependency[] => {
    const fromWithin = (leftOut.get(node) ?? [])
      .flatMap(from)
      .filter(({ target }) => !isIn(node, target));
    if (active.has(node)) return fromWithin;
    const exits = graph.ancestors(node).filter((group) => !isIn(group, source));
    return [...from(node), ...fromWithin, ...exits.flatMap(from)];
  };

  const reachedFrom = (source: Node): Dependency[] => {
    const reached = new Map<Node, Dependency>();
    const pending = [...from(source)];
    for (const { target, label } of pending) {
      const earlier = reached.get(target);
      if (earlier) earlier.label ||= label;
      else reached.set(target, { source, target, label });
      if (earlier || (active.has(target) && !leftOut.has(target))) continue;
      for (const next of onward(source, target))
        pending.push({ ...next, label: next.label || label });
    }
    return [...reached.values()].filter(({ target }) => active.has(target));
  };
  return flatMap(outgoing.keys(), (source) => (active.has(source) ? reachedFrom(source) : []));
}

/**
 * Airflow finds a group's first and last tasks when the statement runs, so every edge within a
 * group must come before any edge to the group. Higher ranks go first.
 */
export function edgeRank({ source, target }: Dependency, graph: Graph): number {
  if (source.kind !== "task_group" && target.kind !== "task_group") return Infinity;
  const around = graph.ancestors(target);
  return graph.ancestors(source).filter((group) => around.includes(group)).length;
}

/** The given order, except that what a node needs comes before it. */
export function inOrder<T>(nodes: T[], needs: (node: T) => (T | undefined)[]): T[] {
  const [entered, done] = [new Set<T>(), new Set<T>()];
  // An explicit stack, since a chain may be thousands long.
  const stack = nodes.toReversed();
  for (let node = stack.pop(); node; node = stack.pop()) {
    if (entered.has(node)) {
      done.add(node);
      continue;
    }
    entered.add(node);
    stack.push(node);
    for (const need of needs(node).reverse()) if (need && !entered.has(need)) stack.push(need);
  }
  return [...done];
}
