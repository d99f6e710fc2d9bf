import { activeNodes, dependencies, edgeRank } from "../../spec/dependencies.ts";
import { append, type Graph } from "../../spec/graph.ts";
import type { Node } from "../../spec/nodes.ts";
import { MAX_WAITS } from "../../spec/wiring.ts";

function add(sets: Map<Node, Set<Node>>, key: Node, value: Node): void {
  sets.set(key, (sets.get(key) ?? new Set<Node>()).add(value));
}

/**
 * Each task's upstream tasks, with an edge to a group led to its first tasks and from its last.
 * Undefined if they are too many.
 */
export function needsOf(graph: Graph): Map<Node, Set<Node>> | undefined {
  const tasks = [...activeNodes(graph)].filter(({ kind }) => kind !== "task_group");
  const members = new Map<Node, Node[]>();
  // For each task, the groups within which something runs before it, and after it.
  const [followsIn, leadsIn] = [new Map<Node, Set<Node>>(), new Map<Node, Set<Node>>()];
  const link = (source: Node, target: Node): void => {
    for (const group of graph.ancestors(source)) {
      if (!graph.ancestors(target).includes(group)) continue;
      add(leadsIn, source, group);
      add(followsIn, target, group);
    }
  };
  for (const task of tasks) {
    for (const group of graph.ancestors(task)) append(members, group, task);
    for (const { producer } of graph.xcoms(task)) link(graph.get(producer) ?? task, task);
  }
  const ends = (node: Node, inner: Map<Node, Set<Node>>): Node[] =>
    members.get(node)?.filter((task) => !inner.get(task)?.has(node)) ?? [node];

  const needs = new Map<Node, Set<Node>>();
  const edges = dependencies(graph).map((edge) => ({ ...edge, rank: edgeRank(edge, graph) }));
  let waits = 0;
  for (const edge of edges.sort((a, b) => (a.rank === b.rank ? 0 : b.rank - a.rank))) {
    const [sources, targets] = [ends(edge.source, leadsIn), ends(edge.target, followsIn)];
    if ((waits += sources.length * targets.length) > MAX_WAITS) return undefined;
    for (const source of sources) {
      for (const target of targets) {
        link(source, target);
        add(needs, target, source);
      }
    }
  }
  return needs;
}
