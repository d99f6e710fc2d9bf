// The DAG as single tasks and the edges between them, with groups and disabled nodes resolved.
import type { Catalog, ClassEntry } from "../../catalog/catalog.ts";
import { type Heir, heirOf } from "../../catalog/inheritance.ts";
import type { DataMap } from "../../spec/data.ts";
import { inOrder } from "../../spec/dependencies.ts";
import type { Path } from "../../spec/diagnostics.ts";
import { Flow } from "../../spec/flow.ts";
import type { Graph } from "../../spec/graph.ts";
import {
  type GroupNode,
  isTask,
  keywordsField,
  keywordsOf,
  type Node,
  type TaskNode,
} from "../../spec/nodes.ts";
import { MAX_WAITS } from "../../spec/wiring.ts";
import { Ids } from "./ids.ts";
import { className } from "../../spec/fields.ts";

export type Rule = NonNullable<TaskNode["trigger_rule"]>;

export interface Step {
  node: Node;
  /** The node with what it inherits. A blueprint has none. */
  task: TaskNode | undefined;
  entry: ClassEntry | undefined;
  /** A provider's class by its name, or a decorator as `@name`. */
  type: string;
  keywords: DataMap;
  pathOf: Heir["pathOf"];
  keywordPath: (name: string) => Path;
  /** The ids in Airflow and in Orchestra. */
  name: string;
  id: string;
  /** Innermost first. */
  groups: GroupNode[];
  rule: Rule;
  upstream: Set<Step>;
  downstream: Set<Step>;
  /** Greater than that of everything upstream. */
  rank: number;
}

function typeOf(node: Node): string {
  if (node.kind === "python_task") return `@${node.decorator ?? "task"}`;
  if (node.kind !== "operator") return node.kind;
  // Somebody's own class may share a name with a provider's, and do something else.
  return /^(airflow|cosmos|fivetran_provider\w*)\./.test(node.operator)
    ? className(node.operator)
    : node.operator;
}

function stepOf(node: Node, graph: Graph, catalog: Catalog, ids: Ids): Step {
  const heir = isTask(node) ? heirOf(node, graph, catalog) : undefined;
  const task = heir?.task;
  const pathOf = heir?.pathOf ?? ((...within: Path) => graph.pathOf(node, ...within));
  const name = graph.fullId(node);
  return {
    ...{ node, task, pathOf, name },
    entry: task && catalog.entryOf(task),
    type: typeOf(node),
    keywords: (task && keywordsOf(task)) ?? {},
    keywordPath: (keyword) => pathOf(task ? keywordsField(task) : "config", keyword),
    id: ids.claim(name),
    groups: graph.ancestors(node),
    rule: task?.is_teardown ? "all_done_setup_success" : (task?.trigger_rule ?? "all_success"),
    ...{ upstream: new Set(), downstream: new Set(), rank: 0 },
  };
}

function link(source: Step, target: Step): void {
  source.downstream.add(target);
  target.upstream.add(source);
}

/** Undefined if there are too many edges between them. */
export function stepsOf(graph: Graph, catalog: Catalog): Step[] | undefined {
  const [flow, ids] = [new Flow(graph), new Ids()];
  const nodes = [...flow.active].filter((node) => node.kind !== "task_group");
  const steps = new Map<Node, Step>(nodes.map((node) => [node, stepOf(node, graph, catalog, ids)]));
  let waits = 0;
  for (const [node, step] of steps) {
    // An edge from a group does not leave its setups and teardowns.
    const followers = flow.hasWork(node)
      ? flow.followers(node)
      : flow.next(node).flatMap((next) => flow.entries(next));
    for (const follower of followers.flatMap((one) => steps.get(one) ?? [])) link(step, follower);
    if ((waits += followers.length) > MAX_WAITS) return undefined;
  }
  const ordered = inOrder([...steps.values()], ({ upstream }) => [...upstream]);
  return ordered.map((step, rank) => Object.assign(step, { rank }));
}

/** Takes a step out, so that what followed it follows what it followed. */
export function bridge(step: Step): void {
  for (const source of step.upstream) source.downstream.delete(step);
  for (const target of step.downstream) {
    target.upstream.delete(step);
    for (const source of step.upstream) link(source, target);
  }
}

/** What is upstream of a step, near or far, looking only beyond the steps that pass. */
export function ancestry(step: Step, passes: (one: Step) => boolean): Set<Step> {
  const found = new Set(step.upstream);
  for (const one of found) if (passes(one)) for (const earlier of one.upstream) found.add(earlier);
  return found;
}
