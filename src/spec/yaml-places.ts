// Where a path of a value stands in the YAML that it was read from.
import * as yaml from "yaml";
import type { Diagnostic, Path } from "./diagnostics.ts";

export type Anchors = Map<yaml.Alias, unknown>;

/** Resolves all aliases in one pass; the library searches the whole document for each. */
export function findAnchors(document: yaml.Document): Anchors {
  const byName = new Map<string, unknown>();
  const anchors: Anchors = new Map();
  yaml.visit(document, {
    Node(_, node) {
      if (yaml.isAlias(node)) anchors.set(node, byName.get(node.source));
      else if (node.anchor) byName.set(node.anchor, node);
    },
  });
  return anchors;
}

export function offsetOf(node: unknown): number {
  return (yaml.isNode(node) ? node.range?.[0] : 0) ?? 0;
}

/** The key or item that a path ends at, and its value. */
export function nodeAt(
  root: unknown,
  path: Path,
  anchors: Anchors,
): [found: unknown, value: unknown] {
  let [found, inside] = [root, root];
  for (const step of path) {
    if (yaml.isAlias(inside)) inside = anchors.get(inside);
    const next = yaml.isMap(inside)
      ? inside.items.find(({ key }) => yaml.isScalar(key) && key.source === step)
      : yaml.isSeq(inside) && typeof step === "number" && inside.items[step];
    if (!next) return [found, undefined];
    [found, inside] = yaml.isPair(next) ? [next.key, next.value] : [next, next];
  }
  return [found, yaml.isAlias(inside) ? anchors.get(inside) : inside];
}

/** The offset of a place in a string, where the string is typed line for line as it is read. */
export function offsetWithin(
  node: unknown,
  { line, column = 1 }: NonNullable<Diagnostic["within"]>,
  text: string,
): number | undefined {
  if (!yaml.isScalar(node) || !node.range) return undefined;
  const [start, end] = node.range;
  const [typed, read] = [text.slice(start, end), String(node.source).split("\n")[line - 1]];
  if (node.type !== "BLOCK_LITERAL") {
    const at = read && !String(node.source).includes("\n") ? typed.indexOf(read) : -1;
    return at < 0 ? undefined : start + at + column - 1;
  }
  const lines = typed.split("\n");
  if (read === undefined || lines[line] === undefined) return undefined;
  const indent = lines[line].replace(/\r$/, "").length - read.length;
  return start + lines.slice(0, line).join("\n").length + 1 + indent + column - 1;
}
