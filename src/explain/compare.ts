import { isMap, Tag } from "../spec/data.ts";
import type { Path } from "../spec/diagnostics.ts";
import { append, type Graph, localId } from "../spec/graph.ts";
import type { Node } from "../spec/nodes.ts";
import { asTagged } from "../spec/values.ts";
import { className } from "../spec/fields.ts";

/** One value that differs. Undefined stands for absent. */
export interface Edit {
  path: Path;
  before: unknown;
  after: unknown;
}

interface NodeChange {
  before: Node;
  after: Node;
  renamed: boolean;
  edits: Edit[];
}

export interface NodeComparison {
  added: Node[];
  removed: Node[];
  changed: NodeChange[];
  /** What each earlier node has become. */
  successors: Map<Node, Node>;
}

/** What names a node, or shows only on a canvas. */
const NOT_SETTINGS = new Set(
  "id task_id group_id step_id parent_group label icon position template_ref".split(" "),
);

export function typeOf(node: Node): string {
  switch (node.kind) {
    case "operator":
      return className(node.operator);
    case "python_task":
      return (node.decorator ?? "task") === "task" ? "@task" : `@task.${node.decorator}`;
    case "custom":
      return node.handler;
    case "blueprint":
      return node.blueprint;
    case "task_group":
      return node.loop ? "loop" : "group";
    case "note":
      return "note";
  }
}

/** Equal for equal values, whatever the order of their keys. */
function canonical(value: unknown): string | undefined {
  return JSON.stringify(value, (_, inner: unknown) =>
    isMap(inner)
      ? Object.fromEntries(Object.entries(inner).sort(([a], [b]) => (a < b ? -1 : 1)))
      : inner,
  );
}

/** The differences, looking into maps as far as `depth`. */
export function editsBetween(
  before: unknown,
  after: unknown,
  depth: number,
  path: Path = [],
): Edit[] {
  if (before === after) return [];
  const [old, now] = [before, after].map((side) => (side === undefined ? {} : side));
  if (depth === 0 || !isMap(old) || !isMap(now))
    return canonical(before) === canonical(after) ? [] : [{ path, before, after }];
  const [olds, nows] = [new Map(Object.entries(old)), new Map(Object.entries(now))];
  return [...new Set([...nows.keys(), ...olds.keys()])].flatMap((key) =>
    editsBetween(olds.get(key), nows.get(key), depth - 1, [...path, key]),
  );
}

/** A node's settings, with the nodes that they refer to named by `nameOf`. */
function settingsOf(graph: Graph, node: Node, nameOf: (node: Node) => string): object {
  const named = (value: unknown): unknown => {
    const tagged = asTagged(value);
    const producer = tagged?.$type === "xcom" && graph.get(tagged.node);
    if (producer) return new Tag({ ...tagged, node: nameOf(producer) });
    if (Array.isArray(value)) return value.map(named);
    if (!isMap(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, named(inner)]));
  };
  const parent = graph.parent(node);
  const own = Object.entries(node).filter(([field]) => !NOT_SETTINGS.has(field));
  const settings = { ...Object.fromEntries(own), group: parent && nameOf(parent) };
  return graph.xcoms(node).length > 0 ? (named(settings) as object) : settings;
}

function comparable(graph: Graph): Node[] {
  return graph.nodes.filter(({ kind }) => kind !== "note");
}

/** Pairs nodes by their id in Airflow, then by their id in the document, then by their content. */
function successorsOf(before: Graph, after: Graph): Map<Node, Node> {
  const successors = new Map<Node, Node>();
  const identities: ((graph: Graph, node: Node) => unknown)[] = [
    (graph, node) => graph.fullId(node),
    (_, node) => node.id,
    (graph, node) => canonical(settingsOf(graph, node, () => "")),
  ];
  for (const identity of identities) {
    const alike = (graph: Graph, taken: Set<Node>): Map<string, Node[]> => {
      const lists = new Map<string, Node[]>();
      for (const node of comparable(graph).filter((one) => !taken.has(one)))
        append(lists, `${node.kind === "task_group"} ${String(identity(graph, node))}`, node);
      return lists;
    };
    const candidates = alike(after, new Set(successors.values()));
    for (const [key, olds] of alike(before, new Set(successors.keys()))) {
      const nows = candidates.get(key) ?? [];
      if (olds[0] && nows[0] && olds.length + nows.length === 2) successors.set(olds[0], nows[0]);
    }
  }
  return successors;
}

export function compareNodes(before: Graph, after: Graph): NodeComparison {
  const successors = successorsOf(before, after);
  const nameNow = (node: Node): string => {
    const successor = successors.get(node);
    return successor ? after.fullId(successor) : before.fullId(node);
  };
  const isInPlace = (old: Node, now: Node): boolean => {
    const group = before.parent(old);
    return group !== undefined && successors.get(group) === (after.parent(now) ?? now);
  };
  const changed = [...successors].map(([old, now]) => ({
    before: old,
    after: now,
    // The members of a renamed group have not been renamed themselves.
    renamed:
      before.fullId(old) !== after.fullId(now) &&
      !(isInPlace(old, now) && localId(old) === localId(now)),
    edits: editsBetween(
      settingsOf(before, old, nameNow),
      settingsOf(after, now, (node) => after.fullId(node)),
      2,
    ),
  }));
  const kept = new Set(successors.values());
  return {
    added: comparable(after).filter((node) => !kept.has(node)),
    removed: comparable(before).filter((node) => !successors.has(node)),
    changed: changed.filter(({ renamed, edits }) => renamed || edits.length > 0),
    successors,
  };
}
