import type { Code } from "../spec/codes.ts";
import {
  type Diagnostic,
  didYouMean,
  error,
  type Path,
  quote,
  warning,
} from "../spec/diagnostics.ts";
import { type Graph, isDisabled, localId, MAX_GROUP_DEPTH } from "../spec/graph.ts";
import { isTask, type Node } from "../spec/nodes.ts";

const MAX_AIRFLOW_ID = 250;
/** Each suggestion compares against every node, so a document full of faults gets only some. */
const MAX_SUGGESTIONS = 100;
const ENDS = ["source", "target"] as const;
const XCOM_FIELDS = ["params", "arguments", "decorator_kwargs", "config", "mapping"];

type UnknownNode = (code: Code, path: Path, id: string) => Diagnostic;

function unknownNodeReporter(graph: Graph): UnknownNode {
  let suggestions = 0;
  const suggest = (id: string): string | undefined => {
    const named = graph.nodes.find((node) => localId(node) === id);
    if (named) return `Use the node's id, ${quote(named.id)}, and not its id in Airflow.`;
    return didYouMean(
      id,
      graph.nodes.map((node) => node.id),
    );
  };
  return (code, path, id) => {
    const fix = suggestions++ < MAX_SUGGESTIONS ? suggest(id) : undefined;
    return error(code, path, `No node has the id ${quote(id)}.`, fix);
  };
}

function* ids(graph: Graph): Iterable<Diagnostic> {
  const holders = new Map<string, Node>();
  for (const node of graph.nodes) {
    if (graph.get(node.id) !== node) {
      const message = `Another node has the id ${quote(node.id)}.`;
      yield error("duplicate_node", graph.pathOf(node, "id"), message);
    }
    if (node.kind === "note" || isDisabled(node)) continue;
    const field = isTask(node) ? "task_id" : node.kind === "task_group" ? "group_id" : "step_id";
    const id = graph.fullId(node);
    const holder = holders.get(id);
    if (node.kind === "task_group" && !/^[\w-]{1,200}$/.test(node.group_id)) {
      yield error(
        "group_id",
        graph.pathOf(node, field),
        "Airflow allows no dot in a group_id, and at most 200 characters.",
      );
    } else if (/(^|\.)(up|down)stream_join_id$/.test(id)) {
      yield error(
        "duplicate_task_id",
        graph.pathOf(node, field),
        "Airflow keeps this id for drawing groups.",
      );
    } else if (holder) {
      const message = `Node ${quote(holder.id)} is also ${quote(id)} in Airflow.`;
      yield error("duplicate_task_id", graph.pathOf(node, field), message);
    } else if (id.length > MAX_AIRFLOW_ID) {
      const message = `With its groups' ids, this is longer than ${MAX_AIRFLOW_ID} characters.`;
      yield error("id_length", graph.pathOf(node, field), message);
    }
    holders.set(id, node);
  }
}

function* parents(graph: Graph, unknownNode: UnknownNode): Iterable<Diagnostic> {
  for (const node of graph.nodes) {
    if (node.parent_group === undefined) continue;
    const path = graph.pathOf(node, "parent_group");
    const ancestors: Node[] = graph.ancestors(node);
    if (!graph.get(node.parent_group)) yield unknownNode("bad_parent", path, node.parent_group);
    else if (!graph.parent(node)) {
      yield error("bad_parent", path, `Node ${quote(node.parent_group)} is not a task_group.`);
    } else if (ancestors.includes(node)) {
      yield error("group_cycle", path, "This group lies within itself.");
    } else if (ancestors.length > MAX_GROUP_DEPTH) {
      yield error("limit", path, `Groups are nested more than ${MAX_GROUP_DEPTH} deep.`);
    }
  }
}

function contains(graph: Graph, outer: Node, inner: Node): boolean {
  return outer.kind === "task_group" && graph.ancestors(inner).includes(outer);
}

/** Whether an edge between two nodes could mean anything. */
export function canLink(graph: Graph, a: Node, b: Node): boolean {
  return a !== b && !contains(graph, a, b) && !contains(graph, b, a);
}

function* edges(graph: Graph, unknownNode: UnknownNode): Iterable<Diagnostic> {
  const seen = new Set<string>();
  for (const [index, edge] of graph.edges.entries()) {
    for (const end of ENDS) {
      const kind = graph.get(edge[end])?.kind;
      if (!kind) yield unknownNode("edge_unknown_node", ["edges", index, end], edge[end]);
      else if (kind === "note")
        yield error("note_edge", ["edges", index, end], "A note cannot have edges.");
    }
    const [source, target] = [graph.get(edge.source), graph.get(edge.target)];
    const [path, pair] = [["edges", index], `${edge.source} ${edge.target}`];
    if (!source || !target) continue;
    if (source === target) yield error("self_loop", path, "A node cannot follow itself.");
    else if (!canLink(graph, source, target)) {
      yield error("group_edge", path, "A group cannot be linked to a node within it.");
    } else if (seen.has(pair)) yield warning("duplicate_edge", path, "This edge is given twice.");
    seen.add(pair);
  }
}

/** Why a node cannot give this reader an XCom, as a code and a message. */
function xcomFault(reader: Node, producer: Node): [Code, string] | undefined {
  if (producer === reader) return ["xcom_self", "A task cannot read its own XCom."];
  if (!isTask(producer)) {
    const kind = producer.kind === "task_group" ? "group" : producer.kind;
    return [`xcom_${kind}`, `Node ${quote(producer.id)} is a ${kind}, which has no XCom.`];
  }
  if (!isDisabled(producer) || isDisabled(reader)) return undefined;
  return ["xcom_disabled", `Node ${quote(producer.id)} is disabled, so it has no XCom.`];
}

export function misplacedXCom(path: Path): Diagnostic {
  const fix = `An XCom can stand only in a task's ${XCOM_FIELDS.join(", ")}.`;
  return error("xcom_place", path, "Airflow would not resolve an XCom here.", fix);
}

function* xcoms(graph: Graph, unknownNode: UnknownNode): Iterable<Diagnostic> {
  for (const reader of graph.nodes) {
    for (const reference of graph.xcoms(reader)) {
      const path = graph.pathOf(reader, ...reference.path, "node");
      const producer = graph.get(reference.producer);
      const fault = producer && xcomFault(reader, producer);
      if (!XCOM_FIELDS.includes(String(reference.path[0]))) yield misplacedXCom(path.slice(0, -1));
      else if (!producer) yield unknownNode("xcom_unknown", path, reference.producer);
      else if (fault) yield error(fault[0], path, fault[1]);
    }
  }
}

/** Checks that ids are unique and that every reference to a node makes sense. */
export function* checkStructure(graph: Graph): Iterable<Diagnostic> {
  const unknownNode = unknownNodeReporter(graph);
  yield* ids(graph);
  yield* parents(graph, unknownNode);
  yield* edges(graph, unknownNode);
  yield* xcoms(graph, unknownNode);
}
