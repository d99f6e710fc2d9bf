import picomatch from "picomatch/posix.js";
import type { TargetSettings } from "../spec/dag-target.ts";
import type { DeletionWave } from "../spec/status.ts";
import { type Target, TargetError } from "../targets/target.ts";
import { changesFor, messageFor } from "./changes.ts";
import { type Claim, type Outcome, wants } from "./claim.ts";
import { Claims } from "./claims.ts";
import { DeletionGuard } from "./deletion-guard.ts";
import { Holdings } from "./holdings.ts";
import { OpenRequests } from "./open-requests.ts";
import type { World } from "./ownership.ts";
import { Pacing } from "./pacing.ts";
import { orphansOf, type Plan, plan, type Step } from "./plan.ts";
import { Proposals } from "./proposals.ts";
import { Rejections } from "./rejections.ts";

export interface PublisherHooks {
  /** May throw, to stop a write. */
  beforeWrite?(): void;
  /** An owner's outcome has changed. */
  concluded(owner: string): void;
  wrote(steps: Step[], revision: string | undefined): void;
  /** No file is removed, and no resource released, until its wave is stored. */
  storeWaves(waves: DeletionWave[]): Promise<void>;
  heldWave(count: number): void;
  /** The publishers of the other targets of the same Airflow. */
  siblings(): Publisher[];
}

/** Reconciles all the claims on one target, a batch at a time. `PublishLoop` says when. */
export class Publisher {
  readonly holdings: Holdings;
  readonly claims = new Claims();
  readonly pacing: Pacing;
  readonly guard: DeletionGuard;
  /** Called when there may be new work. */
  onWork: () => void = () => undefined;

  readonly #rejections = new Rejections();
  readonly #world: World;
  readonly #requests: OpenRequests | undefined;
  readonly #proposals: Proposals | undefined;
  /** Owners that the next batch must decide. */
  readonly #dirty = new Set<string>();
  /** Owners that were last found to want a dag_id that someone else has. */
  readonly #conflicted = new Set<string>();
  #suspectsTurn = false;
  readonly #confirmed = new Map<string, string>();
  /** The dag_ids of a write whose result we have not seen, with their owners. */
  #inFlight = new Map<string, string>();

  constructor(
    readonly settings: TargetSettings,
    readonly target: Target,
    readonly hooks: PublisherHooks,
    pastWaves: DeletionWave[] = [],
  ) {
    this.holdings = new Holdings(settings.publisherId);
    this.pacing = new Pacing(target.writesPerMinute);
    this.guard = new DeletionGuard(settings.deletionGuard, pastWaves, (waves) =>
      hooks.storeWaves(waves),
    );
    const claimOf: World["claimOf"] = (owner) => this.claims.get(owner);
    this.#requests = target.reviews && new OpenRequests(target, target.reviews, this.holdings);
    this.#proposals = this.#requests && new Proposals(settings, this.#requests, claimOf);
    this.#world = {
      holdings: this.holdings,
      claimOf,
      confirmed: (owner) => this.#confirmed.get(owner),
      elsewhere: (dagId) => [
        ...this.#proposersOf(dagId).map((owner) => ({ owner, target: settings.name })),
        ...hooks.siblings().flatMap((sibling) => sibling.#ownersOf(dagId)),
      ],
      hasRefusedHeir: (dagId) =>
        this.claims.claimants(dagId).some((owner) => this.#rejections.has(owner)),
      proposes: (owner, path) => this.#requests?.proposes(owner, path) ?? false,
      proposesRemoval: (owner, path) => this.#requests?.removes(owner, path) ?? false,
      adopts: picomatch(settings.adopt, { nonegate: true }),
      onDrift: settings.onDrift,
    };
  }

  /** Sets or withdraws an owner's claim. */
  submit(owner: string, claim: Claim | undefined): void {
    // No file ties an owner in review to its rivals; only the claim that is about to go does.
    if (this.#proposals && claim?.key !== this.claims.get(owner)?.key && this.claims.get(owner))
      this.#markDirty(this.claims.related([owner], this.holdings, () => false));
    if (!this.claims.set(owner, claim)) return;
    this.#rejections.forget(owner);
    this.guard.delete(owner);
    if (claim?.intent === "remove") this.guard.add(owner, claim.requestedAt);
    if (!claim) {
      this.#confirmed.delete(owner);
      this.#proposals?.forget(owner);
    }
    this.#dirty.add(owner);
    this.pacing.arrived();
    this.onWork();
  }

  orphans(): ReturnType<typeof orphansOf> {
    return orphansOf(this.#world);
  }

  /** A dag_id may have come free in another target. */
  retryConflicts(): void {
    this.#markDirty(this.#conflicted);
    this.onWork();
  }

  retryRejected(): void {
    this.#rejections.retryNow();
  }

  /** When there is next something to decide. */
  dueAt(): number {
    if (this.#dirty.size > 0) return 0;
    const gathering = this.guard.owners().some((owner) => !this.#rejections.has(owner));
    return Math.min(this.#rejections.dueAt(), gathering ? this.guard.dueAt() : Infinity);
  }

  /** Reads the target. If anything in it has changed, every claim is decided anew. */
  async refresh(signal: AbortSignal): Promise<boolean> {
    const changed = await this.holdings.refresh(this.target, signal);
    if (changed) this.#markDirty(this.claims.owners());
    const reviewed = (await this.#requests?.refresh(signal)) ?? [];
    if (reviewed.length > 0) this.#markDirty([...reviewed, ...this.#conflicted]);
    if (changed || this.#inFlight.size > 0) this.#holdingsSettled();
    return changed;
  }

  /**
   * Decides one batch and writes it. A write succeeds only on top of what we last saw, so it needs
   * no reading first; a batch with nothing to write does, unless the caller has just refreshed.
   */
  async publishBatch(signal: AbortSignal, isFresh: boolean): Promise<void> {
    // Nothing but a reading tells that a request has been merged or closed.
    if (this.#proposals && !isFresh) await this.refresh(signal);
    await this.guard.settle((path) => this.#isRemoved(path));
    const allowance = this.guard.allowance();
    const owners = this.#takeBatch(allowance !== undefined);
    if (owners.size === 0) return;
    for (const owner of owners) this.#dirty.delete(owner);
    const keys = new Map([...owners].map((owner) => [owner, this.claims.get(owner)?.key]));
    const conclude = (owner: string, outcome: Outcome): void => {
      const key = keys.has(owner) ? keys.get(owner) : this.claims.get(owner)?.key;
      this.#conclude(owner, key, outcome);
    };
    const { steps, verdicts, wave } = plan(owners, this.#world, allowance);
    this.#noteConflicts(owners, verdicts);
    try {
      if (wave?.firstFile) await this.guard.record(wave.count, wave.firstFile);
      if (this.#proposals)
        await this.#propose(this.#proposals, owners, { steps, verdicts }, signal);
      else if (steps.length > 0) await this.#write(steps, signal);
      else if (!isFresh && (await this.refresh(signal))) return this.#markDirty(owners);
      await this.#holdWave(wave);
    } catch (error) {
      this.#failed(error, steps, conclude);
      this.#markDirty(owners);
      throw error;
    }
    const { revision } = this.holdings;
    for (const [owner, verdict] of verdicts) conclude(owner, { ...verdict, revision });
    await this.guard.settle(() => true);
  }

  /** Merges what may be merged, unless a newer claim may be about to change it. Says whether any was. */
  async autoMerge(signal: AbortSignal): Promise<boolean> {
    this.hooks.beforeWrite?.();
    const outdated = new Set(this.#requests?.groupsOf(this.#dirty));
    return (await this.target.reviews?.autoMerge(outdated, signal)) ?? false;
  }

  /** New claims and those under suspicion take turns, and never share a batch. */
  #takeBatch(waveIsDue: boolean): Set<string> {
    if (waveIsDue) this.#markDirty(this.guard.owners());
    let seeds = this.#suspectsTurn || this.#dirty.size === 0 ? this.#rejections.take() : [];
    this.#suspectsTurn = seeds.length === 0;
    if (seeds.length === 0) {
      seeds = [...this.#dirty];
      this.#dirty.clear();
      this.pacing.taken();
    }
    return this.claims.related(seeds, this.holdings, (owner) => this.#rejections.has(owner));
  }

  #noteConflicts(owners: Set<string>, verdicts: Plan["verdicts"]): void {
    for (const owner of owners)
      this.#conflicted[verdicts.get(owner)?.reason === "DagIdConflict" ? "add" : "delete"](owner);
  }

  #aboutToWrite(steps: Step[]): void {
    for (const { owner, write } of steps) {
      for (const { dagId } of write?.output.dags ?? []) this.#inFlight.set(dagId, owner);
      // Whether or not we learn that this lands, another version in the target may now be ours.
      if (this.#confirmed.get(owner) !== write?.output.digest) this.#confirmed.delete(owner);
    }
  }

  async #write(steps: Step[], signal: AbortSignal): Promise<void> {
    this.#aboutToWrite(steps);
    const changes = await changesFor(steps, this.holdings, this.target, signal);
    const message = messageFor(steps, this.settings.publisherId);
    this.hooks.beforeWrite?.();
    this.holdings.apply(changes, await this.target.write(changes, message, signal));
    this.#wrote(steps);
  }

  async #propose(
    proposals: Proposals,
    batch: Set<string>,
    { steps, verdicts }: Pick<Plan, "steps" | "verdicts">,
    signal: AbortSignal,
  ): Promise<void> {
    this.#aboutToWrite(steps);
    this.hooks.beforeWrite?.();
    const { pushed, deferred } = await proposals
      .submit(batch, steps, verdicts, signal)
      .catch((error: unknown) => {
        // A refused withdrawal has no owner's content to blame.
        const refused =
          error instanceof TargetError && error.kind !== "stale" && steps.length === 0;
        throw refused ? new TargetError("unavailable", error.message) : error;
      });
    this.#markDirty(deferred);
    if (!pushed) return;
    this.#wrote(pushed);
    await this.refresh(signal);
  }

  #wrote(steps: Step[]): void {
    this.pacing.wrote();
    this.#rejections.landed();
    this.#holdingsSettled();
    this.hooks.wrote(steps, this.holdings.revision);
  }

  async #holdWave(wave: Plan["wave"]): Promise<void> {
    if (!wave || wave.firstFile) return;
    await this.guard.record(wave.count);
    this.hooks.heldWave(wave.count);
  }

  #isRemoved(path: string): boolean {
    const owner = this.holdings.dagAt(path)?.header?.owner;
    return owner === undefined || this.#world.proposesRemoval(owner, path);
  }

  #failed(
    error: unknown,
    steps: Step[],
    conclude: (owner: string, outcome: Outcome) => void,
  ): void {
    if (!(error instanceof TargetError) || error.kind === "stale" || steps.length === 0) return;
    this.pacing.wrote();
    const { kind, message } = error;
    if (kind === "unavailable") {
      for (const { owner } of steps) conclude(owner, { reason: "TargetUnavailable", message });
      return;
    }
    const blamed = this.#rejections.refused(steps, message, kind === "protected");
    for (const owner of blamed) conclude(owner, { reason: "PushRejected", message });
    // An owner that was edited during the write has not been refused yet.
    for (const { owner } of steps) if (this.#dirty.has(owner)) this.#rejections.forget(owner);
    this.#holdingsSettled();
  }

  #conclude(owner: string, key: string | undefined, outcome: Outcome): void {
    const claim = this.claims.get(owner);
    if (claim?.key === key) {
      if (outcome.reason === "Released") this.guard.delete(owner);
      if (outcome.reason === "Published" && claim?.intent === "publish") {
        this.#confirmed.set(owner, claim.output.digest);
      }
    }
    if (this.claims.conclude(owner, key, outcome)) this.hooks.concluded(owner);
  }

  #markDirty(owners: Iterable<string>): void {
    for (const owner of owners) if (!this.#rejections.has(owner)) this.#dirty.add(owner);
  }

  #holdingsSettled(): void {
    this.#inFlight = new Map();
    for (const sibling of this.hooks.siblings()) sibling.retryConflicts();
  }

  /** Who has a dag_id in an open request, and has not given it up. */
  #proposersOf(dagId: string): string[] {
    return (this.#requests?.writersOf(dagId) ?? []).filter((owner) => {
      const claim = this.claims.get(owner);
      return claim?.intent === "hold" || wants(claim, dagId);
    });
  }

  /** Until a target has been read, status is the best account of it; no sibling waits for it. */
  #ownersOf(dagId: string): ReturnType<World["elsewhere"]> {
    const owners = this.holdings.loaded
      ? this.holdings.withDagId(dagId).map(({ header }) => header.owner)
      : this.claims.recordedOwners(dagId);
    const writing = this.#inFlight.get(dagId);
    const inReview = this.claims
      .claimants(dagId)
      .filter((owner) => this.claims.outcomeOf(owner)?.reason === "AwaitingMerge");
    return [...owners, ...inReview, ...(writing ? [writing] : [])].map((owner) => ({
      owner,
      target: this.settings.name,
    }));
  }
}
