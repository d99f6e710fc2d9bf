// A live DAG's tasks, groups and dependencies as nodes and edges.
import { type DataMap, present, valueAt, walk } from "../../spec/data.ts";
import { quote } from "../../spec/diagnostics.ts";
import type { Facts, GroupRecipe, LiveMap, Recipe } from "../../spec/live.ts";
import { idStem } from "../values.ts";
import { defaultArgsOf, type Tools } from "./settings.ts";
import { taskOf } from "./tasks.ts";
import { asFunction, at, bodyOf, Unconvertible } from "./values.ts";

/** A task's or a group's id without the prefix that its group gives it. */
function localId(id: string, { group }: LiveMap, { groups }: Facts): string {
  const isPrefixed = typeof group === "string" && groups[group]?.prefix_group_id === true;
  return isPrefixed ? id.slice(group.length + 1) : id;
}

/** The id of the node for each task and group. */
export function nodeIds(facts: Facts): Map<string, string> {
  const all = [...Object.entries(facts.groups), ...Object.entries(facts.tasks)];
  const uses = new Map<string, number>();
  const locals = all.map(([id, one]) => localId(id, one, facts));
  for (const local of locals) uses.set(local, (uses.get(local) ?? 0) + 1);
  const taken = new Set<string>();
  return new Map(
    all.map(([id, { group }], index) => {
      const local = locals[index] ?? id;
      const outer = facts.groups[group as string]?.group_id as string | undefined;
      const stem = idStem(outer && uses.get(local) !== 1 ? `${outer}_${local}` : local);
      let name = stem;
      for (let number = 2; taken.has(name); number++) name = `${stem}_${number}`;
      taken.add(name);
      return [id, name];
    }),
  );
}

function loopOf(state: LiveMap, recipe: Recipe): DataMap | undefined {
  if (state.gate_task_id === undefined) return undefined;
  const given = recipe.tasks.find(({ id }) => id === state.gate_task_id)?.given.until;
  const until = given ? asFunction(given) : undefined;
  return present({
    max_iterations: state.max_iterations as number,
    until_code: until && bodyOf(until),
    until_name: until?.name,
  });
}

function groupOf(group: GroupRecipe, state: LiveMap, recipe: Recipe, tools: Tools): DataMap {
  if (state.expand_input) throw new Unconvertible("a group cannot be mapped");
  return present({
    kind: "task_group",
    tooltip: (state.tooltip as string) || undefined,
    doc_md: (state.doc_md as string | null) ?? undefined,
    prefix_group_id: state.prefix_group_id === true ? undefined : false,
    default_args: defaultArgsOf(group.given.default_args, tools),
    loop: loopOf(state, recipe),
  });
}

/** Each as `producer consumer`, by the ids of their nodes. */
function xcomLinks(nodes: DataMap[]): Set<string> {
  const links = new Set<string>();
  for (const node of nodes) {
    walk(node, (value) => {
      if (valueAt(value, ["$type"]) === "xcom")
        links.add(`${valueAt(value, ["node"]) as string} ${node.id as string}`);
    });
  }
  return links;
}

export class GraphReader {
  readonly #gates: Map<string, string>;

  constructor(
    readonly facts: Facts,
    readonly recipe: Recipe,
    readonly ids: Map<string, string>,
  ) {
    const loops = Object.entries(facts.groups).filter(([, one]) => one.gate_task_id);
    this.#gates = new Map(loops.map(([id, one]) => [one.gate_task_id as string, id]));
  }

  nodes(tools: Tools): DataMap[] {
    const { facts, recipe, ids } = this;
    const node = (id: string, kind: string, read: (state: LiveMap) => DataMap): DataMap => {
      const state = (kind === "Task" ? facts.tasks : facts.groups)[id] ?? {};
      return present({
        id: ids.get(id),
        [`${kind.toLowerCase()}_id`]: localId(id, state, facts),
        ...at(`${kind} ${quote(id)}`, () => read(state)),
        parent_group: ids.get(state.group as string),
      });
    };
    return [
      ...recipe.groups.map((one) =>
        node(one.id, "Group", (state) => groupOf(one, state, recipe, tools)),
      ),
      ...recipe.tasks
        .filter(({ id }) => !this.#gates.has(id))
        .map((one) => node(one.id, "Task", (state) => taskOf(one, state, tools))),
    ];
  }

  /** Edges to and from whole groups where the file had those, and none that an XCom implies. */
  edges(nodes: DataMap[]): DataMap[] {
    const { facts, ids } = this;
    const left = new Map(
      Object.entries(facts.tasks).map(([id, one]) => [
        id,
        new Set(one.downstream_task_ids as string[]),
      ]),
    );
    const labelOf = (source: string, target: string): string | undefined =>
      valueAt(facts.labels, [source, target]) as string | undefined;
    const edge = (source: string, target: string, label: string | undefined): DataMap =>
      present({ source: ids.get(source), target: ids.get(target), label });
    const groups = new Map(this.recipe.groups.map((group) => [group.id, group]));
    const edges: DataMap[] = [];
    for (const [source, target] of this.#groupLinks()) {
      const pairs = (groups.get(source)?.last ?? [source]).flatMap((from) =>
        (groups.get(target)?.first ?? [target]).map((to) => [from, to] as const),
      );
      const [label, ...otherLabels] = new Set(pairs.map(([from, to]) => labelOf(from, to)));
      const isWhole = pairs.length > 0 && pairs.every(([from, to]) => left.get(from)?.has(to));
      if (!isWhole || otherLabels.length > 0) continue;
      for (const [from, to] of pairs) left.get(from)?.delete(to);
      edges.push(edge(source, target, label));
    }
    const implied = xcomLinks(nodes);
    const single = ([source, targets]: [string, Set<string>]): DataMap[] =>
      [...targets].flatMap((target) => {
        const label = labelOf(source, target);
        const isImplied = !label && implied.has(`${ids.get(source)} ${ids.get(target)}`);
        if (isImplied || this.#gates.has(target)) return [];
        return [edge(this.#gates.get(source) ?? source, target, label)];
      });
    return [...edges, ...[...left].flatMap(single)];
  }

  #groupLinks(): [string, string][] {
    // With these, a group's last tasks depend on the order in which the edges are made.
    if (Object.values(this.facts.tasks).some((one) => one.is_setup || one.is_teardown)) return [];
    const links = this.recipe.groups.flatMap(({ id, before, after }): [string, string][] => [
      ...before.map((other): [string, string] => [other, id]),
      ...after.map((other): [string, string] => [id, other]),
    ]);
    const size = (link: string[]): number => link.filter((id) => id in this.facts.groups).length;
    return links.sort((a, b) => size(b) - size(a));
  }
}
