// Graphviz stands the boxes in columns, and lays an arrow out anew in each column that it passes.
import { inOrder } from "../spec/dependencies.ts";
import { append } from "../spec/graph.ts";
import { type Link, linksOf } from "./dot.ts";
import type { Picture } from "./picture.ts";

/** Each box as early as it can be, and then as late where that shortens its arrows. */
function columnsOf(links: Link[]): (key: string) => number {
  const [into, outOf] = [new Map<string, Link[]>(), new Map<string, Link[]>()];
  for (const link of links) {
    append(into, link.head, link);
    append(outOf, link.tail, link);
  }
  const columns = new Map<string, number>();
  const column = (key: string): number => columns.get(key) ?? 0;
  const keys = inOrder([...into.keys()], (key) => (into.get(key) ?? []).map(({ tail }) => tail));
  for (const key of keys) {
    for (const { tail, length } of into.get(key) ?? [])
      columns.set(key, Math.max(column(key), column(tail) + length));
  }
  for (const key of keys.reverse()) {
    const onward = outOf.get(key) ?? [];
    if (onward.length < (into.get(key)?.length ?? 0)) continue;
    const limits = onward.map(({ head, length }) => column(head) - length);
    columns.set(
      key,
      limits.reduce((a, b) => Math.min(a, b)),
    );
  }
  return column;
}

/** The arrows, times the columns that they pass in all. A layout's time grows in step with this. */
export function tangleOf(picture: Picture): number {
  const links = linksOf(picture);
  const column = columnsOf(links);
  const passed = links.reduce(
    (sum, { tail, head }) => sum + Math.max(Math.abs(column(head) - column(tail)) - 1, 0),
    0,
  );
  return links.length * passed;
}
