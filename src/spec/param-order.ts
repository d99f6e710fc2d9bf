import { type DataMap, isMap, valueAt } from "./data.ts";

/** Those with an `order` first, and then the others as they are written. */
export function inFormOrder<T>(params: Record<string, T> = {}): [string, T][] {
  const place = ([, one]: [string, T]): number => {
    const order = valueAt(one, ["order"]);
    return typeof order === "number" ? order : Number.MAX_VALUE;
  };
  return Object.entries(params).sort((a, b) => place(a) - place(b));
}

/** Kubernetes sorts keys, and so would reorder the trigger form. */
export function withParamOrder(dag: DataMap): DataMap {
  const params = isMap(dag.params) ? Object.entries(dag.params) : [];
  const orders = params.map(([, param]) => valueAt(param, ["order"]));
  if (orders.filter((order) => order == null).length < 2) return dag;
  const last = Math.max(0, ...orders.filter((order) => typeof order === "number"));
  const ordered = params.map(([name, param], at) => [
    name,
    { ...(isMap(param) ? param : { default: param }), order: orders[at] ?? last + at + 1 },
  ]);
  return { ...dag, params: Object.fromEntries(ordered) as DataMap };
}
