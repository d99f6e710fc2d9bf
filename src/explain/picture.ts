import type { Document } from "../spec/document.ts";
import { append, Graph, isDisabled, localId } from "../spec/graph.ts";
import { isTask, type Node } from "../spec/nodes.ts";
import { compareNodes, typeOf } from "./compare.ts";

type Mark = "added" | "changed";

/** A task, a blueprint's step or a group; on a map, a DAG or an asset. */
export interface Box {
  /** Letters and digits, so it needs no escaping in any format. */
  key: string;
  title: string;
  /** What it runs, such as `BashOperator` or `@task.branch`. */
  type: string;
  mapped?: boolean;
  disabled?: boolean;
  mark?: Mark | undefined;
  /** On a map: an asset, or a DAG that is only referred to. */
  role?: "asset" | "elsewhere";
  /** Undefined for all but a group. */
  members?: Box[] | undefined;
}

export interface Arrow {
  from: string;
  to: string;
  label: string | undefined;
  /** Drawn dashed: one reads from the other or waits for it, and no edge or schedule says so. */
  implied: boolean;
}

/** What to draw, in no format. Titles, types and labels are a user's text. */
export interface Picture {
  boxes: Box[];
  arrows: Arrow[];
}

/** Each box, and those within it. */
export function allBoxes(boxes: Box[]): Box[] {
  return boxes.flatMap((box) => [box, ...allBoxes(box.members ?? [])]);
}

/** What a box's style shows, in words too, for readers who get no colour. */
export function remarksOf({ type, members, mapped, disabled, mark }: Box): string {
  const loop = members && type === "loop" && type;
  const remarks = [loop, mapped && "mapped", disabled && "disabled", mark].filter(Boolean);
  return remarks.length > 0 ? ` (${remarks.join(", ")})` : "";
}

function arrowsOf(graph: Graph, keys: Map<Node, string>): Arrow[] {
  const arrows = new Map<string, Arrow>();
  const add = (source: string, target: string, rest: Omit<Arrow, "from" | "to">): void => {
    const [from, to] = [source, target].map((id) => keys.get(graph.get(id) as Node));
    if (from && to && !arrows.has(`${from} ${to}`))
      arrows.set(`${from} ${to}`, { from, to, ...rest });
  };
  for (const { source, target, label } of graph.edges)
    add(source, target, { label, implied: false });
  for (const node of graph.nodes) {
    for (const { producer } of graph.xcoms(node))
      add(producer, node.id, { label: undefined, implied: true });
  }
  return [...arrows.values()];
}

function marksOf(graph: Graph, before: Document | undefined): Map<Node, Mark> {
  if (!before) return new Map();
  const { added, changed } = compareNodes(new Graph(before), graph);
  return new Map([
    ...added.map((node): [Node, Mark] => [node, "added"]),
    ...changed.map(({ after }): [Node, Mark] => [after, "changed"]),
  ]);
}

/** With `before`, what is new or different since then is marked. */
export function pictureOf(document: Document, before?: Document): Picture {
  const graph = new Graph(document);
  const drawn = graph.nodes.filter(({ kind }) => kind !== "note");
  const keys = new Map(drawn.map((node, index): [Node, string] => [node, `n${index}`]));
  const marks = marksOf(graph, before);
  const members = new Map<Node | undefined, Node[]>();
  for (const node of drawn) {
    // Groups that hold each other, or nest too deep, stand at the top.
    const outermost = graph.ancestors(node).at(-1);
    append(members, outermost && graph.parent(outermost) ? undefined : graph.parent(node), node);
  }
  const boxesIn = (group: Node | undefined): Box[] =>
    (members.get(group) ?? []).map((node) => ({
      key: keys.get(node) ?? "",
      title: localId(node) ?? node.id,
      type: typeOf(node),
      mapped: isTask(node) && node.mapping !== undefined,
      disabled: isDisabled(node),
      mark: marks.get(node),
      members: node.kind === "task_group" ? boxesIn(node) : undefined,
    }));
  return { boxes: boxesIn(undefined), arrows: arrowsOf(graph, keys) };
}
