import { activeNodes, dependencies } from "./dependencies.ts";
import { append, type Graph } from "./graph.ts";
import { isTask, type Node } from "./nodes.ts";

export function isTeardown(node: Node): boolean {
  return isTask(node) && node.is_teardown === true;
}

/** The links that reach Airflow, from edges and from XComs. */
export class Flow {
  readonly active: Set<Node>;
  readonly #next = new Map<Node, Node[]>();
  readonly #previous = new Map<Node, Node[]>();
  readonly #members = new Map<Node, Node[]>();
  readonly #entries = new Map<Node, Node[]>();

  constructor(readonly graph: Graph) {
    this.active = activeNodes(graph);
    const link = (source: Node | undefined, target: Node): void => {
      if (!source) return;
      append(this.#next, source, target);
      append(this.#previous, target, source);
    };
    for (const { source, target } of dependencies(graph)) link(source, target);
    for (const node of this.active) {
      for (const { producer } of graph.xcoms(node)) link(graph.get(producer), node);
      const parent = graph.parent(node);
      if (parent) append(this.#members, parent, node);
    }
  }

  next(node: Node): Node[] {
    return this.#next.get(node) ?? [];
  }

  previous(node: Node): Node[] {
    return this.#previous.get(node) ?? [];
  }

  members(group: Node): Node[] {
    return this.#members.get(group) ?? [];
  }

  /** The tasks that an edge to this node reaches. */
  entries(node: Node): Node[] {
    if (node.kind !== "task_group") return [node];
    const known = this.#entries.get(node);
    if (known) return known;
    const isInside = (other: Node): boolean => this.graph.ancestors(other).includes(node);
    const isFirst = (member: Node): boolean => !this.previous(member).some(isInside);
    const entries = this.members(node)
      .filter(isFirst)
      .flatMap((member) => this.entries(member))
      .filter(isFirst);
    this.#entries.set(node, entries);
    return entries;
  }

  /** The tasks that follow a task directly: by its own edges, and those of groups that it ends. */
  followers(node: Node): Node[] {
    const exits: Node[] = [node];
    for (const group of this.graph.ancestors(node)) {
      const goesOn = exits
        .flatMap((exit) => this.next(exit))
        .some((next) => !isTeardown(next) && this.graph.ancestors(next).includes(group));
      if (goesOn) break;
      exits.push(group);
    }
    return exits.flatMap((exit) => this.next(exit)).flatMap((target) => this.entries(target));
  }

  /** Whether a group has a task that Airflow would lead an edge on from. */
  hasWork(node: Node): boolean {
    if (node.kind === "task_group")
      return this.members(node).some((member) => this.hasWork(member));
    return (
      !isTeardown(node) && !(isTask(node) && node.is_setup && this.next(node).some(isTeardown))
    );
  }
}
