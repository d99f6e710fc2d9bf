import type { TargetSettings } from "../spec/dag-target.ts";
import type { PullRequest } from "../targets/forges/forge.ts";
import type { Files } from "../targets/git/review-commits.ts";
import { branchPart } from "../targets/git/review-names.ts";
import type { Draft } from "../targets/git/reviews.ts";
import type { Note } from "../targets/target.ts";
import { changesFor, messageFor, noteOf } from "./changes.ts";
import { type Claim, type InReview, PRUNER, type Verdict } from "./claim.ts";
import { isShared, namespaceOf } from "./files.ts";
import type { OpenRequests } from "./open-requests.ts";
import type { Step } from "./plan.ts";
import { proposalText } from "./proposal-text.ts";

/** Forges limit how fast requests may be made. The other groups wait for the next push. */
const GROUPS_PER_PUSH = 10;

type Request = Pick<PullRequest, "id" | "url">;
type Conclude = (reason: InReview["reason"], steps: Step[], request: Request) => void;

export interface Submitted {
  /** The steps whose requests were changed, or undefined if none was. */
  pushed: Step[] | undefined;
  /** Owners who must be decided again. */
  deferred: string[];
}

function inReview(
  reason: InReview["reason"],
  { write }: Step,
  { id, url }: Request,
  trouble = "",
): Verdict {
  // No finalizer waits for a person.
  if (!write) return { reason: "Released", pullRequest: url };
  const message =
    reason === "AwaitingMerge"
      ? `Waiting for the merge of ${url} ${trouble}`.trim()
      : `${url} was closed without a merge. Reopen it, or edit the spec to propose again.`;
  return {
    reason,
    message,
    pullRequest: url,
    proposal: { number: id, digest: write.output.digest },
  };
}

/**
 * With a record in status, a closed request of the same files is an earlier one: a spec has changed
 * and changed back, a resource has come back and is deleted again, or a person prunes again.
 */
function hasRecord(claim: Claim | undefined): boolean {
  return Boolean(claim?.intent === "prune" ? claim.salt : claim?.recorded.digest);
}

/**
 * Carries out plans through pull requests. A batch replaces its own owners' part of each request
 * and leaves the rest, so a removal stays proposed after its resource has gone.
 */
export class Proposals {
  readonly #notes = new Map<string, Note>();
  /** Newer than what status has recorded. */
  readonly #verdicts = new Map<string, Verdict>();

  constructor(
    readonly settings: TargetSettings,
    readonly requests: OpenRequests,
    readonly claimOf: (owner: string) => Claim | undefined,
  ) {}

  forget(owner: string): void {
    this.#verdicts.delete(owner);
    this.#notes.delete(owner);
  }

  /** Proposes a batch's steps, withdraws what its other owners had proposed, and amends the verdicts. */
  async submit(
    batch: Set<string>,
    steps: Step[],
    verdicts: Map<string, Verdict>,
    signal: AbortSignal,
  ): Promise<Submitted> {
    const { reviews } = this.requests;
    const conclude: Conclude = (reason, some, request) => {
      const trouble = reviews.troubles.get(request.id);
      for (const step of some)
        verdicts.set(step.owner, {
          ...verdicts.get(step.owner),
          ...inReview(reason, step, request, trouble),
        });
    };
    const wanted: Step[] = [];
    for (const step of steps) {
      if (step.write?.origin) this.#notes.set(step.owner, noteOf(step));
      else this.#notes.delete(step.owner);
      const declined = await this.#declined(step, signal);
      if (declined) conclude("PullRequestClosed", [step], declined);
      else wanted.push(step);
    }
    const { drafts, deferred } = await this.#drafts(
      wanted,
      this.#decided(batch, verdicts),
      conclude,
      signal,
    );
    await reviews.push([...drafts.keys()], signal);
    for (const [draft, own] of drafts) {
      const request = await reviews.request(draft, signal);
      this.requests.sent(
        draft.group,
        own.map(({ owner }) => owner),
      );
      if (request) conclude("AwaitingMerge", own, request);
    }
    for (const owner of deferred) verdicts.delete(owner);
    for (const [owner, verdict] of verdicts) {
      if (verdict.reason === "Released") this.forget(owner);
      else this.#verdicts.set(owner, verdict);
    }
    return { pushed: drafts.size > 0 ? [...drafts.values()].flat() : undefined, deferred };
  }

  /** A held owner's last proposal stays for a person to judge, but must not merge by itself. */
  #decided(batch: Set<string>, verdicts: Map<string, Verdict>): Set<string> {
    const held = [...batch].filter((owner) => this.claimOf(owner)?.intent === "hold");
    return new Set([...verdicts.keys(), ...(this.requests.reviews.settings.autoMerge ? held : [])]);
  }

  /** The requests to change, each with its steps. The steps of the others are concluded or deferred. */
  async #drafts(
    steps: Step[],
    decided: Set<string>,
    conclude: Conclude,
    signal: AbortSignal,
  ): Promise<{ drafts: Map<Draft, Step[]>; deferred: string[] }> {
    const drafts = new Map<Draft, Step[]>();
    const deferred: string[] = [];
    const { reviews } = this.requests;
    for (const [group, own] of this.#byGroup(steps, decided)) {
      if (drafts.size >= GROUPS_PER_PUSH && this.#canWait(group, own, decided)) {
        deferred.push(...own.map(({ owner }) => owner));
        continue;
      }
      const draft = await this.#draft(group, own, decided, signal);
      const open = reviews.open.get(group)?.request;
      const closed = draft && !open ? await reviews.declinedAs(draft, signal) : undefined;
      if (closed && !own.some(({ owner }) => hasRecord(this.claimOf(owner))))
        conclude("PullRequestClosed", own, closed);
      else if (draft) drafts.set(draft, own);
      else if (open) conclude("AwaitingMerge", own, open);
    }
    return { drafts, deferred };
  }

  /** A removal, a handover or a withdrawal ends a claim, so no later batch would make up for it. */
  #canWait(group: string, steps: Step[], decided: Set<string>): boolean {
    const writers = new Set(steps.map(({ owner }) => owner));
    const withdraws = (owner: string): boolean => decided.has(owner) && !writers.has(owner);
    return (
      steps.every(({ write, verb }) => write && verb !== "hand over") &&
      !this.requests.ownersIn(group).some(withdraws)
    );
  }

  #groupOf(owner: string): string {
    const { groupBy } = this.requests.reviews.settings;
    if (owner === PRUNER) return "orphans";
    if (groupBy === "Target") return "all";
    return groupBy === "Dag"
      ? `dag/${owner.split("/").map(branchPart).join("/")}`
      : `namespace/${namespaceOf(owner)}`;
  }

  /** Each group that this batch bears on. Open ones come first, since most need nothing. */
  #byGroup(steps: Step[], decided: Set<string>): Map<string, Step[]> {
    const open = this.requests.groupsOf(decided);
    const groups = new Map<string, Step[]>(open.map((group) => [group, []]));
    for (const step of steps) {
      const group = this.#groupOf(step.owner);
      groups.set(group, [...(groups.get(group) ?? []), step]);
    }
    return groups;
  }

  /** The request in which a person has declined this very output. */
  async #declined({ owner, write }: Step, signal: AbortSignal): Promise<Request | undefined> {
    const last = this.#verdicts.get(owner) ?? write?.recorded;
    if (!write || !last || !("proposal" in last) || last.proposal?.digest !== write.output.digest)
      return undefined;
    const request = { id: last.proposal.number, url: last.pullRequest ?? "" };
    return (await this.requests.reviews.wasDeclined(request.id, signal)) ? request : undefined;
  }

  /** What a group's request should become, unless it is that already. */
  async #draft(
    group: string,
    steps: Step[],
    decided: Set<string>,
    signal: AbortSignal,
  ): Promise<Draft | undefined> {
    const { settings, requests } = this;
    const { target, holdings, reviews } = requests;
    const files: Files = new Map();
    const versions = requests.othersPart(group, decided);
    for (const { path, content, role } of await changesFor(steps, holdings, target, signal)) {
      const version = content && reviews.versionOf(content);
      // Another request may be about to need a shared file.
      if (version === holdings.versionOf(path) || (role === "shared" && !content))
        versions.delete(path);
      else {
        files.set(path, content);
        versions.set(path, version);
      }
    }
    if (steps.length === 0 && [...versions.keys()].every(isShared)) versions.clear();
    if (versions.size > 0 ? reviews.holds(group, versions) : !reviews.open.has(group))
      return undefined;

    const unread = new Map<string, string>();
    for (const [path, version] of versions) {
      if (!version) files.set(path, undefined);
      else if (!files.has(path)) unread.set(path, version);
    }
    for await (const [path, content] of target.read(unread, signal)) files.set(path, content);
    const notes = this.#notesFor(group, steps, decided);
    const context = {
      target,
      holdings,
      notes,
      name: settings.name,
      maxBody: await reviews.maxBody(),
    };
    const text = await proposalText(files, context, signal);
    return { group, files, text, message: messageFor(steps, settings.publisherId) };
  }

  #notesFor(group: string, steps: Step[], decided: Set<string>): Note[] {
    const stay = this.requests.ownersIn(group).filter((owner) => !decided.has(owner));
    const owners = new Set([...steps.map(({ owner }) => owner), ...stay]);
    return [...owners].flatMap((owner) => this.#notes.get(owner) ?? []);
  }
}
