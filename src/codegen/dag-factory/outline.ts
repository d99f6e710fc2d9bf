// Which nodes an export holds, and what each waits for.
import { activeNodes, dependencies } from "../../spec/dependencies.ts";
import { quote } from "../../spec/diagnostics.ts";
import { append, type Graph, localId } from "../../spec/graph.ts";
import { isTask, type Node } from "../../spec/nodes.ts";
import { FEWER_WAITS, type Link, TOO_MANY_WAITS, wire } from "../../spec/wiring.ts";
import type { Writer } from "./values.ts";

/** Tasks and then groups, which is the order in which dag-factory makes their edges. */
export function membersOf(writer: Writer): Node[] {
  const { graph } = writer.input;
  const active = activeNodes(graph);
  const nodes = graph.nodes.filter((node) => active.has(node));
  const names = new Set<string | undefined>();
  for (const node of nodes) {
    const at = graph.pathOf(node);
    if (node.kind === "blueprint") writer.refuse(at, "dag-factory has no blueprints.");
    if (node.kind === "task_group" && node.loop)
      writer.refuse([...at, "loop"], "dag-factory has no loops.");
    if (names.size === names.add(localId(node)).size) {
      const message = `dag-factory takes the name ${quote(localId(node) ?? "")} only once, whatever the group.`;
      writer.refuse(at, message, "Rename one of them.");
    }
  }
  return [...nodes.filter(isTask), ...nodes.filter((node) => node.kind === "task_group")];
}

function tasksByGroup(graph: Graph, members: Node[]): Map<string, Set<string>> {
  const groups = new Map<string, Set<string>>();
  for (const task of members.filter(isTask))
    for (const { id } of graph.ancestors(task))
      groups.set(id, (groups.get(id) ?? new Set<string>()).add(task.id));
  return groups;
}

/** The names that each member lists under `dependencies`, by its id. */
export function dependenciesOf(members: Node[], writer: Writer): Map<string, string[]> {
  const { graph } = writer.input;
  for (const [index, { label }] of graph.edges.entries())
    if (label) writer.lose(["edges", index, "label"], "dag-factory has no edge labels.");
  const incoming = new Map<string, Link[]>();
  for (const node of members)
    for (const { producer } of graph.xcoms(node)) append(incoming, node.id, [producer, node.id]);
  for (const { source, target } of dependencies(graph))
    append(incoming, target.id, [source.id, target.id]);
  const written = members.flatMap(({ id }) => incoming.get(id) ?? []);
  const wiring = wire(written, tasksByGroup(graph, members));
  if (!wiring) writer.refuse(["edges"], TOO_MANY_WAITS, FEWER_WAITS);
  const { meant = [], early = [] } = wiring ?? {};
  const names = new Map<string, string[]>();
  // Where dag-factory's order would add edges, the groups' are spelled out between tasks.
  for (const [from, to] of early.length > 0 ? meant : written) {
    const [source, target] = [graph.get(from), graph.get(to)] as [Node, Node];
    append(names, to, localId(source) ?? from);
    const unprefixed = [source, target].find(
      (node) => isTask(node) && graph.parent(node)?.prefix_group_id === false,
    );
    if (unprefixed)
      writer.refuse(
        graph.pathOf(unprefixed),
        "dag-factory cannot give an edge to a task whose group has prefix_group_id: false.",
      );
  }
  return new Map([...names].map(([id, list]) => [id, [...new Set(list)]]));
}
