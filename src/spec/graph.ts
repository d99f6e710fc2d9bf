import type { Path } from "./diagnostics.ts";
import type { Document } from "./document.ts";
import { type Edge, type GroupNode, isTask, type Node } from "./nodes.ts";
import type { DefaultArgs, Settings } from "./task.ts";
import { eachTagged, type Tagged } from "./values.ts";

interface XComReference {
  producer: string;
  /** Within the node that reads it. */
  path: Path;
}

/** The `default_args` of the DAG or of a group. */
export interface Defaults {
  args: DefaultArgs;
  path: Path;
  group?: GroupNode;
}

export function append<K, V>(lists: Map<K, V[]>, key: K, value: V): void {
  const list = lists.get(key);
  if (list) list.push(value);
  else lists.set(key, [value]);
}

/** The id that a task, group or step has within its group. */
export function localId(node: Node): string | undefined {
  if (isTask(node)) return node.task_id;
  if (node.kind === "task_group") return node.group_id;
  return node.kind === "blueprint" ? node.step_id : undefined;
}

export function isDisabled(node: Node): boolean {
  return "disabled" in node && node.disabled === true;
}

/** How a document's nodes relate. It answers for any parsed document, valid or not. */
export class Graph {
  readonly nodes: Node[];
  readonly edges: Edge[];
  /** Every `default_args`, by its group. The DAG's has none. */
  readonly defaults = new Map<GroupNode | undefined, Defaults>();
  readonly #byId = new Map<string, Node>();
  readonly #indexes = new Map<Node, number>();
  readonly #tagged = new Map<Node, { value: Tagged; path: Path }[]>();
  readonly #xcoms = new Map<Node, XComReference[]>();
  readonly #ancestors = new Map<Node, GroupNode[]>();

  constructor({ nodes = [], edges = [], default_args }: Document) {
    this.nodes = nodes;
    this.edges = edges;
    if (default_args) this.defaults.set(undefined, { args: default_args, path: ["default_args"] });
    nodes.forEach((node, index) => {
      if (!this.#byId.has(node.id)) this.#byId.set(node.id, node);
      this.#indexes.set(node, index);
      if (node.kind === "task_group" && node.default_args) {
        const path = ["nodes", index, "default_args"];
        this.defaults.set(node, { args: node.default_args, path, group: node });
      }
      if (!isTask(node)) return;
      eachTagged(node, (value, path) => {
        append(this.#tagged, node, { value, path });
        if (value.$type === "xcom") append(this.#xcoms, node, { producer: value.node, path });
      });
    });
  }

  get(id: string | undefined): Node | undefined {
    return id === undefined ? undefined : this.#byId.get(id);
  }

  pathOf(node: Node, ...within: Path): Path {
    return ["nodes", this.#indexes.get(node) ?? -1, ...within];
  }

  /** A task's `$type` values, each with its path within the node. */
  tagged(node: Node): { value: Tagged; path: Path }[] {
    return this.#tagged.get(node) ?? [];
  }

  xcoms(node: Node): XComReference[] {
    return this.#xcoms.get(node) ?? [];
  }

  parent(node: Node): GroupNode | undefined {
    const parent = this.get(node.parent_group);
    return parent?.kind === "task_group" ? parent : undefined;
  }

  /** The groups around a node, innermost first. It ends at a repeat, or just past the limit. */
  ancestors(node: Node): GroupNode[] {
    const known = this.#ancestors.get(node);
    if (known) return known;
    const chain: GroupNode[] = [];
    let group = this.parent(node);
    while (group && chain.length <= MAX_GROUP_DEPTH && !chain.includes(group)) {
      chain.push(group);
      group = this.parent(group);
    }
    this.#ancestors.set(node, chain);
    return chain;
  }

  /** The defaults that reach a node, innermost first. */
  defaultsAround(node: Node): Defaults[] {
    const around = [...this.ancestors(node), undefined].map((group) => this.defaults.get(group));
    return around.filter((one) => one !== undefined);
  }

  /** Each task and each `default_args`, for checks of settings where they are written. */
  *settings(): Iterable<[Settings, Path]> {
    for (const { args, path } of this.defaults.values()) yield [args, path];
    for (const node of this.nodes) if (isTask(node)) yield [node, this.pathOf(node)];
  }

  /** The id in Airflow, which stops adding prefixes at the first group that turns them off. */
  fullId(node: Node): string {
    let id = localId(node) ?? node.id;
    for (const group of this.ancestors(node)) {
      if (group.prefix_group_id === false) break;
      id = `${group.group_id}.${id}`;
    }
    return id;
  }
}

export const MAX_GROUP_DEPTH = 32;
