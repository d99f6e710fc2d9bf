// Airflow finds a group's first and last tasks at the moment that an edge to the group is made.
import { type Diagnostic, error } from "./diagnostics.ts";
import { append } from "./graph.ts";

export type Link = [source: string, target: string];

interface Wiring {
  /** The edges between tasks that the links stand for. */
  meant: Link[];
  /** Those that exist only because a link was made before the edges within its group. */
  early: Link[];
}

/** An edge between two groups stands for one between each pair of their ends. */
export const MAX_WAITS = 250_000;
export const TOO_MANY_WAITS = `With groups resolved, tasks wait for each other more than ${MAX_WAITS} times.`;
export const FEWER_WAITS = "Put an EmptyOperator between large groups.";

export function tooManyWaits(): Diagnostic {
  return error("limit", ["edges"], TOO_MANY_WAITS, FEWER_WAITS);
}

type Members = ReadonlyMap<string, ReadonlySet<string>>;

/** Each group's first and last tasks, by the edges that are made so far. */
class Ends {
  readonly #groupsOf = new Map<string, string[]>();
  readonly #firsts = new Map<string, Set<string>>();
  readonly #lasts = new Map<string, Set<string>>();

  constructor(readonly members: Members) {
    for (const [group, tasks] of members) {
      this.#firsts.set(group, new Set(tasks));
      this.#lasts.set(group, new Set(tasks));
      for (const task of tasks) append(this.#groupsOf, task, group);
    }
  }

  count([source, target]: Link): number {
    return (this.#lasts.get(source)?.size ?? 1) * (this.#firsts.get(target)?.size ?? 1);
  }

  pairs([source, target]: Link): Link[] {
    const firsts = [...(this.#firsts.get(target) ?? [target])];
    const lasts = [...(this.#lasts.get(source) ?? [source])];
    return lasts.flatMap((last) => firsts.map((first): Link => [last, first]));
  }

  add([source, target]: Link): void {
    for (const group of this.#groupsOf.get(source) ?? []) {
      if (!this.members.get(group)?.has(target)) continue;
      this.#lasts.get(group)?.delete(source);
      this.#firsts.get(group)?.delete(target);
    }
  }
}

/** Makes links in their order, unless they are too many. `members` has all tasks within each group. */
export function wire(links: Link[], members: Members): Wiring | undefined {
  const ends = new Ends(members);
  const made: Link[] = [];
  for (const link of links) {
    if (made.length + ends.count(link) > MAX_WAITS) return undefined;
    for (const pair of ends.pairs(link)) {
      ends.add(pair);
      made.push(pair);
    }
  }
  const meant = new Map(
    links.flatMap((link) => ends.pairs(link)).map((pair) => [pair.join(" "), pair]),
  );
  return { meant: [...meant.values()], early: made.filter((pair) => !meant.has(pair.join(" "))) };
}
