import type { GitSettings, ReviewSettings } from "../../spec/git-settings.ts";
import type { Forge, PullRequest, RequestText } from "../forges/forge.ts";
import { openForge } from "../forges/open.ts";
import { type Listing, TargetError } from "../target.ts";
import { blobId } from "./plumbing.ts";
import type { Repository } from "./repository.ts";
import { type ReviewBranch, ReviewBranches } from "./review-branches.ts";
import { type BranchDraft, type Files, ReviewCommits } from "./review-commits.ts";
import { MergeQueue } from "./review-merges.ts";
import { branchPrefix, markerFor, WITHDRAWN } from "./review-names.ts";

const MARKER_ROOM = 100;
const NO_MERGE = "It cannot merge by itself:";

/** An open pull request of ours. */
export interface Proposal extends ReviewBranch {
  request: PullRequest;
}

/** What one group's request should become. With no files, it is withdrawn. */
export interface Draft extends BranchDraft {
  text: RequestText;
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
  readonly #merges = new MergeQueue();

  constructor(
    readonly repository: Repository,
    readonly settings: ReviewSettings,
    publisherId: string,
  ) {
    const { branch, path } = repository.settings;
    this.#branches = new ReviewBranches(repository, branchPrefix(publisherId, branch, path));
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
      const closed = request?.state === "closed" && !request.body.includes(WITHDRAWN);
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
    const commits = new ReviewCommits(this.#branches, this.#base, this.open);
    if (await commits.push(drafts, signal)) this.pushedAt = Date.now();
  }

  /** Opens, updates or withdraws the request of a draft that has been pushed. */
  async request(
    { group, files, text }: Draft,
    signal: AbortSignal,
  ): Promise<PullRequest | undefined> {
    const forge = await this.#api();
    const known = this.open.get(group)?.request;
    if (files.size === 0) {
      const body = `${WITHDRAWN}\n\nThe change is no longer wanted, or has arrived by another way.`;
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

  /** Asks for a round of merges, less the groups that are about to change. Says whether one happened. */
  autoMerge(outdated: ReadonlySet<string>, signal: AbortSignal): Promise<boolean> {
    // Others' commits must not ride into a protected branch on our credentials.
    const mayMerge = ({ untouched }: Proposal, group: string): boolean =>
      untouched && !outdated.has(group);
    return this.#merges.round(this.open, mayMerge, async ({ request, head }) => {
      const forge = await this.#api();
      const result = await this.#mayBeRefused(request, NO_MERGE, () =>
        forge.autoMerge(request, head, signal),
      );
      if (result && this.troubles.get(request.id)?.startsWith(NO_MERGE))
        this.troubles.delete(request.id);
      return result ?? "later";
    });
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
}
