import type { Forge } from "../forges/forge.ts";

/** Forges limit how fast requests may be made. */
const MERGES_PER_ROUND = 10;

type MergeResult = Awaited<ReturnType<Forge["autoMerge"]>>;

/** Gives open requests their turns to merge. One that is new, pushed to or failing jumps no other. */
export class MergeQueue {
  /** The groups in order of turn, each with the head that needs no more asking. */
  readonly #line = new Map<string, string | undefined>();

  /** Asks for the merges that have waited longest, and says whether one has happened. */
  async round<T extends { head: string }>(
    open: ReadonlyMap<string, T>,
    mayMerge: (request: T, group: string) => boolean,
    ask: (request: T) => Promise<MergeResult>,
  ): Promise<boolean> {
    for (const group of this.#line.keys()) if (!open.has(group)) this.#line.delete(group);
    for (const group of open.keys()) if (!this.#line.has(group)) this.#line.set(group, undefined);
    const due = [...this.#line].flatMap(([group, settled]) => {
      const request = open.get(group) as T;
      return request.head !== settled && mayMerge(request, group) ? { group, request } : [];
    });
    let merged = false;
    for (const { group, request } of due.slice(0, MERGES_PER_ROUND)) {
      // To the back first, since the call may throw.
      this.#line.delete(group);
      this.#line.set(group, undefined);
      const result = await ask(request);
      if (result !== "later") this.#line.set(group, request.head);
      merged ||= result === "merged";
    }
    return merged;
  }
}
