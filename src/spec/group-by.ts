import { append } from "./graph.ts";

/** Items with equal keys, in the order of each group's first. */
export function groupBy<T, K>(items: T[], keyOf: (item: T) => K): [T, ...T[]][] {
  const groups = new Map<K, T[]>();
  for (const item of items) append(groups, keyOf(item), item);
  return [...groups.values()] as [T, ...T[]][];
}
