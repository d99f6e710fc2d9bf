import type { GitSettings, ReviewSettings } from "../../spec/git-settings.ts";
import { sha256 } from "../../spec/sha256.ts";
import type { Forge, PullRequest, RequestText } from "../forges/forge.ts";
import { openForge } from "../forges/open.ts";
import { type Listing, TargetError } from "../target.ts";
import { blobId, type FileEdit } from "./plumbing.ts";
import type { BranchUpdate, Repository } from "./repository.ts";
import { OPENS, type ReviewBranch, ReviewBranches } from "./review-branches.ts";

const MERGES_PER_ROUND = 10;
const LONGEST_NAME = 100;
const MARKER_ROOM = 100;
const NO_MERGE = "It cannot merge by itself:";
const WITHDRAWN = "withdrawn";
const RESET = "Reset the generated files, to propose them anew\n";

/** An open pull request of ours. */
export interface Proposal extends ReviewBranch {
  request: PullRequest;
}

/** Files by path. Undefined removes one. */
export type Files = Map<string, Buffer | undefined>;

/** What one group's request should become. With no files, it is withdrawn. */
export interface Draft {
  group: string;
  /** All that differs from the base. */
  files: Files;
  message: string;
  text: RequestText;
}

function short(text: string, length: number): string {
  return sha256(text).slice(0, length);
}

/** Text as one part of a branch's name. */
export function branchPart(text: string): string {
  const safe = text.replace(/[^\w-]/g, "+");
  return safe.length <= LONGEST_NAME ? safe : `${safe.slice(0, LONGEST_NAME)}+${short(text, 8)}`;
}

/** Markdown shows nothing for this line. It tells which content a body describes. */
function marker(token: string): string {
  return `[//]: # (dagspec ${token})`;
}

function markerFor(versions: [string, string | undefined][]): string {
  return marker(
    short(
      versions
        .map((pair) => pair.join(" "))
        .sort()
        .join("\n"),
      20,
    ),
  );
}

function versionsOf(files: Files): [string, string | undefined][] {
  return [...files].map(([path, content]) => [path, content && blobId(content)]);
}

/** The pull requests of one target: one branch, and at most one open request, for each group. */
export class Reviews {
  /** By group, as of the last list. */
  open = new Map<string, Proposal>();
  /** By request, what the forge refused to do for it. */
  readonly troubles = new Map<number, string>();
  pushedAt = 0;
  readonly #branches: ReviewBranches;
  #forge: Promise<Forge> | undefined;
  #base: Listing = { revision: undefined, files: new Map() };
  readonly #declined = new Map<number, boolean>();
  /** Groups whose request may have been opened without its labels and reviewers. */
  readonly #undecorated = new Set<string>();
  /** For each head that we asked to have merged: when, or never again once that is scheduled. */
  #mergeAsked = new Map<string, number>();

  constructor(
    readonly repository: Repository,
    readonly settings: ReviewSettings,
    publisherId: string,
  ) {
    const { branch, path } = repository.settings;
    const prefix = `dagspec/${branchPart(publisherId)}-${short(`${branch} ${path}`, 6)}/`;
    this.#branches = new ReviewBranches(repository, prefix);
  }

  /** Requests are read before the base, so that one which has gone by a merge shows in the base. */
  async list(readBase: () => Promise<Listing>, signal: AbortSignal): Promise<Listing> {
    const { prefix } = this.#branches;
    const requests = await (await this.#api()).listOpen(prefix, signal);
    this.#base = await readBase();
    if (!this.#base.revision) {
      const { branch } = this.repository.settings;
      throw new TargetError(
        "unavailable",
        `Branch ${branch} must exist before a pull request can.`,
      );
    }
    const byGroup = new Map(requests.map((one) => [one.branch.slice(prefix.length), one]));
    const branches = await this.#branches.read([...byGroup.keys()], signal);
    this.open = new Map(
      [...branches].map(([group, branch]) => [
        group,
        { ...branch, request: byGroup.get(group) as PullRequest },
      ]),
    );
    const ids = new Set(requests.map(({ id }) => id));
    for (const id of ids) this.#declined.delete(id);
    for (const id of this.troubles.keys()) if (!ids.has(id)) this.troubles.delete(id);
    return this.#base;
  }

  async maxBody(): Promise<number> {
    return (await this.#api()).maxBody - MARKER_ROOM;
  }

  versionOf(content: Buffer): string {
    return blobId(content);
  }

  /** Whether a group's open request holds exactly these files, says so, and can be merged. */
  holds(group: string, versions: Map<string, string | undefined>): boolean {
    const proposal = this.open.get(group);
    if (!proposal || this.#undecorated.has(group)) return false;
    const pending = [...proposal.files].filter(
      ([path, { now }]) => now !== this.#base.files.get(path),
    );
    const conflicts = pending.some(([path, { was }]) => was !== this.#base.files.get(path));
    const expected = markerFor([...versions]);
    return (
      !(conflicts && proposal.untouched) &&
      markerFor(pending.map(([path, { now }]) => [path, now])) === expected &&
      proposal.request.body.includes(expected)
    );
  }

  /** Whether a person closed this request without merging it. */
  async wasDeclined(id: number, signal: AbortSignal): Promise<boolean> {
    if ([...this.open.values()].some(({ request }) => request.id === id)) return false;
    if (!this.#declined.has(id)) {
      const request = await (await this.#api()).get(id, signal);
      this.#expectEnded(request);
      const closed = request?.state === "closed" && !request.body.includes(marker(WITHDRAWN));
      this.#declined.set(id, closed || !request);
    }
    return this.#declined.get(id) ?? false;
  }

  /** The group's last request, if it held these very files and a person closed it. */
  async declinedAs({ group, files }: Draft, signal: AbortSignal): Promise<PullRequest | undefined> {
    const last = await (await this.#api()).latest(this.#branches.prefix + group, signal);
    this.#expectEnded(last);
    return last?.state === "closed" && last.body.includes(markerFor(versionsOf(files)))
      ? last
      : undefined;
  }

  /** Brings the drafts' branches up to date in one push. */
  async push(drafts: Draft[], signal: AbortSignal): Promise<void> {
    const updates: BranchUpdate[] = [];
    const live = drafts.filter(({ files }) => files.size > 0);
    for (const draft of live) {
      const to = await this.#commit(draft, signal);
      const from = (this.open.get(draft.group) ?? { head: this.#branches.heads.get(draft.group) })
        .head;
      if (to) updates.push({ branch: this.#branches.prefix + draft.group, from, to });
    }
    if (updates.length === 0) return;
    await this.#rescue(
      live.map(({ group }) => group).filter((group) => !this.open.has(group)),
      signal,
    );
    await this.repository.push(updates, signal);
    this.pushedAt = Date.now();
  }

  /** Opens, updates or withdraws the request of a draft that has been pushed. */
  async request(
    { group, files, text }: Draft,
    signal: AbortSignal,
  ): Promise<PullRequest | undefined> {
    const forge = await this.#api();
    const known = this.open.get(group)?.request;
    if (files.size === 0) {
      const body = `${marker(WITHDRAWN)}\n\nThe change is no longer wanted, or has arrived by another way.`;
      if (known) await forge.close(known, { title: text.title, body }, signal);
      return undefined;
    }
    const marked = { ...text, body: `${markerFor(versionsOf(files))}\n\n${text.body}` };
    if (!known) this.#undecorated.add(group);
    const request = await (known
      ? forge.update(known, marked, signal)
      : forge.open(this.#branches.prefix + group, marked, signal));
    // It ended before our push, and so never held the new files.
    if (request.state !== "open")
      throw new TargetError("stale", "The pull request has just ended.");
    if (this.#undecorated.has(group))
      await this.#mayBeRefused(request, "Labels or reviewers were refused:", () =>
        forge.decorate(request, signal),
      );
    this.#undecorated.delete(group);
    return request;
  }

  /** Asks for the merges that have waited longest, and says whether one has happened. */
  async autoMerge(signal: AbortSignal): Promise<boolean> {
    // Others' commits must not ride into a protected branch on our credentials.
    const ours = [...this.open.values()].filter(
      ({ untouched }) => untouched && this.settings.autoMerge,
    );
    const askedAt = ({ head }: Proposal): number => this.#mergeAsked.get(head) ?? 0;
    this.#mergeAsked = new Map(ours.map((proposal) => [proposal.head, askedAt(proposal)]));
    const due = ours
      .filter((one) => askedAt(one) < Infinity)
      .sort((a, b) => askedAt(a) - askedAt(b));
    let merged = false;
    for (const { request, head } of due.slice(0, MERGES_PER_ROUND)) {
      const forge = await this.#api();
      const result = await this.#mayBeRefused(request, NO_MERGE, () =>
        forge.autoMerge(request, head, signal),
      );
      if (result && this.troubles.get(request.id)?.startsWith(NO_MERGE))
        this.troubles.delete(request.id);
      this.#mergeAsked.set(
        head,
        result === "scheduled" || result === "merged" ? Infinity : Date.now(),
      );
      merged ||= result === "merged";
    }
    return merged;
  }

  #api(): Promise<Forge> {
    const settings = this.repository.settings as GitSettings & { pullRequest: ReviewSettings };
    return (this.#forge ??= openForge(settings, this.repository.secrets));
  }

  #expectEnded(request: PullRequest | undefined): void {
    const listed =
      request && this.#branches.heads.has(request.branch.slice(this.#branches.prefix.length));
    if (request?.state === "open" && listed)
      throw new TargetError("stale", "The forge's list of open pull requests is behind.");
  }

  /** A label that does not exist must not hold back the change. */
  async #mayBeRefused<T>(
    { id }: PullRequest,
    what: string,
    call: () => Promise<T>,
  ): Promise<T | undefined> {
    try {
      return await call();
    } catch (error) {
      if (!(error instanceof TargetError) || error.kind !== "rejected") throw error;
      this.troubles.set(id, `${what} ${error.message}`);
      return undefined;
    }
  }

  /** The branch's next commit, if it needs one. It starts anew only where no one else has built on it. */
  async #commit(
    { group, files, message }: Draft,
    signal: AbortSignal,
  ): Promise<string | undefined> {
    const opening = `${message}${OPENS}: ${group}\n`;
    const proposal = this.open.get(group);
    const all = [...files].map(([path, content]) => ({ path, content }));
    if (!proposal || (await this.#conflicts(proposal, [...files.keys()], signal)))
      return this.repository.commit(this.#base.revision, all, opening, signal);
    if (!proposal.fork) {
      // Someone has rewritten our first commit. A new one must show all that we change.
      const resets = await this.#asInBase([...files.keys()], signal);
      const reset = await this.repository.commit(proposal.head, resets, RESET, signal);
      return this.repository.commit(reset, all, opening, signal);
    }
    const edits = await this.#editsOn(proposal, files, signal);
    if (edits.length === 0) return undefined;
    return this.repository.commit(proposal.head, edits, message, signal);
  }

  async #conflicts(
    { untouched, fork, files }: Proposal,
    paths: string[],
    signal: AbortSignal,
  ): Promise<boolean> {
    if (!untouched || !fork || fork === this.#base.revision) return false;
    const atFork = await this.repository.filesAt(fork, signal);
    const differs = (path: string): boolean => {
      const version = this.#base.files.get(path);
      return (
        atFork.get(path) !== version && (paths.includes(path) || files.get(path)?.now !== version)
      );
    };
    return [...paths, ...files.keys()].some(differs);
  }

  async #editsOn(
    { files: proposed }: Proposal,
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
      files.has(path) || now === this.#base.files.get(path) ? [] : path,
    );
    return [...edits, ...(await this.#asInBase(unwanted, signal))];
  }

  async #asInBase(paths: string[], signal: AbortSignal): Promise<FileEdit[]> {
    const versions = new Map<string, string>();
    const edits: FileEdit[] = [];
    for (const path of paths) {
      const version = this.#base.files.get(path);
      if (version) versions.set(path, version);
      else edits.push({ path, content: undefined });
    }
    for await (const [path, content] of this.repository.read(versions, signal))
      edits.push({ path, content });
    return edits;
  }

  /** Before a branch starts anew, reviewers' commits on it get a branch of their own. */
  async #rescue(groups: string[], signal: AbortSignal): Promise<void> {
    const { prefix, heads } = this.#branches;
    const updates = [...(await this.#branches.describe(groups, signal))].flatMap(
      ([, { head, untouched }]) => {
        const name = `kept/${head.slice(0, 12)}`;
        return untouched || heads.has(name)
          ? []
          : [{ branch: prefix + name, from: undefined, to: head }];
      },
    );
    if (updates.length > 0) await this.repository.push(updates, signal);
  }
}
