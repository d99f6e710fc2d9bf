import type { Listing } from "../target.ts";
import { blobId, type FileEdit } from "./plumbing.ts";
import type { BranchUpdate } from "./repository.ts";
import { OPENS, type ReviewBranch, type ReviewBranches } from "./review-branches.ts";

const RESET = "Reset the generated files, to propose them anew\n";

/** Files by path. Undefined removes one. */
export type Files = Map<string, Buffer | undefined>;

/** What one group's branch should become. */
export interface BranchDraft {
  group: string;
  /** All that differs from the base. */
  files: Files;
  message: string;
}

/** Writes the branches that carry our pull requests, and loses no reviewer's commit. */
export class ReviewCommits {
  constructor(
    readonly branches: ReviewBranches,
    readonly base: Listing,
    /** By group, the branches of open requests. */
    readonly open: ReadonlyMap<string, ReviewBranch>,
  ) {}

  /** Says whether any branch needed a commit. */
  async push(drafts: BranchDraft[], signal: AbortSignal): Promise<boolean> {
    const { repository, prefix, heads } = this.branches;
    const updates: BranchUpdate[] = [];
    const live = drafts.filter(({ files }) => files.size > 0);
    for (const draft of live) {
      const to = await this.#commit(draft, signal);
      const from = this.open.get(draft.group)?.head ?? heads.get(draft.group);
      if (to) updates.push({ branch: prefix + draft.group, from, to });
    }
    if (updates.length === 0) return false;
    await this.#rescue(
      live.map(({ group }) => group).filter((group) => !this.open.has(group)),
      signal,
    );
    await repository.push(updates, signal);
    return true;
  }

  /** The branch's next commit, if it needs one. It starts anew only where no one else has built on it. */
  async #commit(
    { group, files, message }: BranchDraft,
    signal: AbortSignal,
  ): Promise<string | undefined> {
    const opening = `${message}${OPENS}: ${group}\n`;
    const proposal = this.open.get(group);
    const all = [...files].map(([path, content]) => ({ path, content }));
    if (!proposal || (await this.#conflicts(proposal, [...files.keys()], signal)))
      return this.branches.repository.commit(this.base.revision, all, opening, signal);
    if (!proposal.fork) {
      // Someone has rewritten our first commit. A new one must show all that we change.
      const resets = await this.#asInBase([...files.keys()], signal);
      const reset = await this.branches.repository.commit(proposal.head, resets, RESET, signal);
      return this.branches.repository.commit(reset, all, opening, signal);
    }
    const edits = await this.#editsOn(proposal, files, signal);
    if (edits.length === 0) return undefined;
    return this.branches.repository.commit(proposal.head, edits, message, signal);
  }

  async #conflicts(
    { untouched, fork, files }: ReviewBranch,
    paths: string[],
    signal: AbortSignal,
  ): Promise<boolean> {
    if (!untouched || !fork || fork === this.base.revision) return false;
    const atFork = await this.branches.repository.filesAt(fork, signal);
    const differs = (path: string): boolean => {
      const version = this.base.files.get(path);
      return (
        atFork.get(path) !== version && (paths.includes(path) || files.get(path)?.now !== version)
      );
    };
    return [...paths, ...files.keys()].some(differs);
  }

  async #editsOn(
    { files: proposed }: ReviewBranch,
    files: Files,
    signal: AbortSignal,
  ): Promise<FileEdit[]> {
    const edits = [...files]
      .filter(
        ([path, content]) =>
          !proposed.has(path) || proposed.get(path)?.now !== (content && blobId(content)),
      )
      .map(([path, content]) => ({ path, content }));
    const unwanted = [...proposed].flatMap(([path, { now }]) =>
      files.has(path) || now === this.base.files.get(path) ? [] : path,
    );
    return [...edits, ...(await this.#asInBase(unwanted, signal))];
  }

  async #asInBase(paths: string[], signal: AbortSignal): Promise<FileEdit[]> {
    const versions = new Map<string, string>();
    const edits: FileEdit[] = [];
    for (const path of paths) {
      const version = this.base.files.get(path);
      if (version) versions.set(path, version);
      else edits.push({ path, content: undefined });
    }
    for await (const [path, content] of this.branches.repository.read(versions, signal))
      edits.push({ path, content });
    return edits;
  }

  /** Before a branch starts anew, reviewers' commits on it get a branch of their own. */
  async #rescue(groups: string[], signal: AbortSignal): Promise<void> {
    const { prefix, heads } = this.branches;
    const updates = [...(await this.branches.describe(groups, signal))].flatMap(
      ([, { head, untouched }]) => {
        const name = `kept/${head.slice(0, 12)}`;
        return untouched || heads.has(name)
          ? []
          : [{ branch: prefix + name, from: undefined, to: head }];
      },
    );
    if (updates.length > 0) await this.branches.repository.push(updates, signal);
  }
}
