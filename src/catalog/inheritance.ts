// What a task takes from the `default_args` of its groups and of the DAG.
import { type Data, valueAt } from "../spec/data.ts";
import type { Diagnostic, Path } from "../spec/diagnostics.ts";
import type { Defaults, Graph } from "../spec/graph.ts";
import { type GroupNode, keywordsField, keywordsOf, type TaskNode } from "../spec/nodes.ts";
import { type Callbacks, SHARED_SETTINGS } from "../spec/task.ts";
import type { Catalog, ClassEntry } from "./catalog.ts";
import { extended } from "../spec/quick.ts";

/** One default as one class takes it. Its tasks share the object, so it can be handled once. */
export interface InheritedArgument {
  name: string;
  value: Data;
  from: Defaults;
  entry: ClassEntry;
}

/** A task as Airflow makes it. */
export interface Heir<T extends TaskNode = TaskNode> {
  /** With what it inherits filled in: settings as fields, and arguments among its own. */
  task: T;
  arguments: InheritedArgument[];
  /** Where a part of `task` is written in the document. */
  pathOf: (...within: Path) => Path;
}

/** The defaults that are tasks' arguments, and no fields of a node. */
export function defaultArguments({ args }: Defaults): [string, Data][] {
  const entries = Object.entries(args) as [string, Data | undefined][];
  return entries.filter(
    (entry): entry is [string, Data] => entry[1] !== undefined && !SHARED_SETTINGS.has(entry[0]),
  );
}

function memo<K, V>(known: Map<K, V>, key: K, make: () => V): V {
  let value = known.get(key);
  if (value === undefined) known.set(key, (value = make()));
  return value;
}

/** An argument that the task gives itself, in any of the places that Airflow reads. */
function gives(task: TaskNode, name: string): boolean {
  const own = keywordsOf(task);
  const mapped = task.kind === "operator" ? task.mapping?.expand : undefined;
  const field = name === "multiple_outputs" ? task : undefined;
  return [own, own?.default_args, mapped, field].some((one) => valueAt(one, [name]) !== undefined);
}

/** Each event has its own default. */
function mergedCallbacks(nearestFirst: (Callbacks | undefined)[]): Callbacks {
  const events = nearestFirst.toReversed().flatMap((one) => Object.entries(one ?? {}));
  return Object.fromEntries(events.filter(([, list]) => list !== undefined));
}

interface Scope {
  around: Defaults[];
  settings: Map<string, unknown>;
  arguments: Map<ClassEntry, InheritedArgument[]>;
}

class Inheritance {
  readonly #heirs = new Map<TaskNode, Heir>();
  readonly #scopes = new Map<GroupNode | undefined, Scope>();
  readonly #offered = new Map<Defaults, Map<ClassEntry, InheritedArgument[]>>();

  constructor(
    readonly graph: Graph,
    readonly catalog: Catalog,
  ) {}

  of(node: TaskNode): Heir {
    return memo(this.#heirs, node, () => this.#heir(node));
  }

  #scope(node: TaskNode): Scope {
    return memo(this.#scopes, this.graph.parent(node), () => {
      const around = this.graph.defaultsAround(node);
      const settings = new Map<string, unknown>();
      for (const { args } of around.toReversed()) {
        for (const [field, value] of Object.entries(args))
          if (value !== undefined && SHARED_SETTINGS.has(field)) settings.set(field, value);
      }
      return { around, settings, arguments: new Map() };
    });
  }

  /** Airflow passes a default only to a constructor that names it. */
  #offeredBy(from: Defaults, entry: ClassEntry): InheritedArgument[] {
    const byEntry = memo(this.#offered, from, () => new Map<ClassEntry, InheritedArgument[]>());
    return memo(byEntry, entry, () =>
      defaultArguments(from)
        .filter(([name]) => entry.params.has(name))
        .map(([name, value]) => ({ name, value, from, entry })),
    );
  }

  #arguments(node: TaskNode, scope: Scope): InheritedArgument[] {
    const entry = scope.around.length > 0 && this.catalog.entryOf(node);
    if (!entry) return [];
    return memo(scope.arguments, entry, () => {
      const all = scope.around.toReversed().flatMap((from) => this.#offeredBy(from, entry));
      return [...new Map(all.map((one) => [one.name, one])).values()];
    }).filter(({ name }) => !gives(node, name));
  }

  #heir(node: TaskNode): Heir {
    const scope = this.#scope(node);
    const taken = this.#arguments(node, scope);
    const field = keywordsField(node);
    const filled: Record<string, unknown> = {};
    for (const [name, value] of scope.settings) {
      if (name === "callbacks") {
        filled[name] = mergedCallbacks(
          [node, ...scope.around.map(({ args }) => args)].map((one) => one.callbacks),
        );
      } else if (Reflect.get(node, name) === undefined && keywordsOf(node)?.[name] === undefined) {
        filled[name] = value;
      }
    }
    if (taken.length > 0) {
      const inherited = Object.fromEntries(taken.map(({ name, value }) => [name, value]));
      filled[field] = { ...inherited, ...keywordsOf(node) };
    }
    const pathOf = (...within: Path): Path => {
      const [first = "", second] = within;
      const argument = first === field && taken.find(({ name }) => name === second);
      if (argument) return [...argument.from.path, ...within.slice(1)];
      const head = within.slice(0, first === "callbacks" ? 2 : 1);
      const isInherited = first !== field && first in filled && valueAt(node, head) === undefined;
      const from =
        isInherited && scope.around.find(({ args }) => valueAt(args, head) !== undefined);
      return from ? [...from.path, ...within] : this.graph.pathOf(node, ...within);
    };
    const task =
      scope.settings.size + taken.length > 0 ? (extended(node, filled) as TaskNode) : node;
    return { task, arguments: taken, pathOf };
  }
}

/** Moves findings whose paths start at a task to where each part is written. */
export function located(heir: Heir, findings: Diagnostic[]): Diagnostic[] {
  return findings.map((found) => ({ ...found, path: heir.pathOf(...found.path) }));
}

const known = new WeakMap<Graph, Inheritance>();

/** The innermost `default_args` wins, and the task's own fields win over all. */
export function heirOf<T extends TaskNode>(node: T, graph: Graph, catalog: Catalog): Heir<T> {
  let inheritance = known.get(graph);
  if (inheritance?.catalog !== catalog)
    known.set(graph, (inheritance = new Inheritance(graph, catalog)));
  return inheritance.of(node) as Heir<T>;
}
