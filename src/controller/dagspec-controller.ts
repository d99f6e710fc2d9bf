import { type Claim, HOLD, type Outcome } from "../reconcile/claim.ts";
import { decide, decideDeletion } from "../reconcile/decide.ts";
import type { Decision, Resource, Targets, Waiting } from "../reconcile/decider.ts";
import { storedEntries, targetsToStore } from "../reconcile/new-targets.ts";
import type { PublishLoop } from "../reconcile/publish-loop.ts";
import type { Namespace } from "../reconcile/selection.ts";
import { dagSpecStatus, readyOf } from "../reconcile/status.ts";
import { turn } from "../reconcile/turns.ts";
import { ANNOTATIONS, FINALIZER, GROUP } from "../spec/dag-spec.ts";
import type { DagSpecStatus, TargetEntry } from "../spec/status.ts";
import type { DagSpec } from "./cluster.ts";
import { hasCode } from "./kube-client.ts";
import { API, keyOf, type KubeObject, statusPatch } from "./objects.ts";
import type { Services, TargetController } from "./target-controller.ts";

/** A publish that takes less than this writes status once, with no `Progressing` before it. */
const PATIENCE_MS = 15_000;
const CRD_PATH = `/apis/apiextensions.k8s.io/v1/customresourcedefinitions/dagspecs.${GROUP}`;

type Change = Partial<Pick<DagSpec, "finalizers" | "newTargets" | "status">>;

/** What a pass has learnt that status may not say yet. */
interface Memory {
  uid: string;
  entries?: TargetEntry[];
  crdIsGoing?: boolean;
  notices?: Set<string>;
}

function waitingOn(loop: PublishLoop, owner: string): Waiting & { remainingMs?: number } {
  if (loop.publisher.settings.suspend) {
    return {
      reason: "Waiting",
      state: { reason: "Suspended", message: "The DagTarget is suspended." },
    };
  }
  if (loop.failure) return { reason: "Waiting", state: loop.failure };
  const remainingMs = loop.waitingSince(owner) + PATIENCE_MS - Date.now();
  if (remainingMs > 0) return { reason: "Waiting", state: undefined, remainingMs };
  return { reason: "Waiting", state: { reason: "Progressing", message: "Waiting to be written." } };
}

/** Turns each DagSpec into claims on targets, and their outcomes into status. */
export class DagSpecController {
  readonly #memory = new Map<string, Memory>();

  constructor(
    readonly services: Services,
    readonly targets: TargetController,
  ) {}

  changed(key: string, now: DagSpec | undefined, before: DagSpec | undefined): void {
    if (now && before && now.reconcileAt !== before.reconcileAt) {
      for (const { name } of now.status?.targets ?? []) this.targets.checkNow(name);
    }
    this.services.dagSpecQueue.add(key);
  }

  namespaceChanged(namespace: string): void {
    const { cluster, dagSpecQueue } = this.services;
    for (const key of cluster.dagSpecs.keys())
      if (key.startsWith(`${namespace}/`)) dagSpecQueue.add(key);
  }

  async reconcile(key: string): Promise<number | undefined> {
    const object = this.services.cluster.dagSpecs.get(key);
    if (!object || (object.deletionTimestamp && !object.finalizers?.includes(FINALIZER))) {
      this.#memory.delete(key);
      this.targets.withdraw(key, new Set());
      return undefined;
    }
    try {
      return await this.#pass(object);
    } catch (failure) {
      // A newer version, or the deletion, is on its way through the watch.
      if (hasCode(failure, 404, 409)) return 1000;
      // One resource that cannot be written must not keep a new publisher waiting.
      for (const { loop } of this.targets.known) {
        if (loop?.awaited.has(key)) loop.submit(key, HOLD);
      }
      throw failure;
    }
  }

  async #pass(object: DagSpec): Promise<number | undefined> {
    const key = keyOf(object);
    const known = this.#memory.get(key);
    const memory = known?.uid === object.uid ? known : { uid: object.uid };
    this.#memory.set(key, memory);
    if (object.deletionTimestamp) memory.crdIsGoing ??= await this.#crdIsGoing();

    await turn();
    const marks = this.#missingMarks(object);
    if (marks) return this.#pass(await this.#patch(object, marks));
    const { decision, recheckMs } = this.#decide(object, memory);
    memory.entries = decision.entries;
    for (const notice of decision.notices.filter((one) => !memory.notices?.has(one))) {
      memory.notices = new Set(memory.notices).add(notice);
      this.services.events.record({ ...object, kind: "DagSpec" }, "Warning", "Orphaned", notice);
    }
    if (decision.pending) return recheckMs;
    for (const name of decision.unmarked) await this.targets.retainLater(name, key);
    if (object.deletionTimestamp && decision.entries.length === 0) {
      await this.#patch(object, {
        finalizers: object.finalizers?.filter((one) => one !== FINALIZER),
      });
    } else await this.#writeStatus(object, decision);
    return undefined;
  }

  /** Nothing is published before the finalizer is on, and each target is on record. */
  #missingMarks(object: DagSpec): Change | undefined {
    if (object.deletionTimestamp) return undefined;
    const { finalizers = [] } = object;
    const newTargets = targetsToStore(object, this.#namespaceOf(object), this.targets.known);
    const marks = newTargets && { newTargets };
    if (finalizers.includes(FINALIZER)) return marks;
    return { finalizers: [...finalizers, FINALIZER], ...marks };
  }

  #namespaceOf({ namespace: name = "", deletionTimestamp }: DagSpec): Namespace {
    const labels = this.services.cluster.namespaceLabels.get(name);
    // Without them, a stricter policy for this namespace could be missed.
    if (!labels && !deletionTimestamp) throw new Error(`Namespace ${name} has not been seen yet`);
    return { name, labels };
  }

  #decide(object: DagSpec, memory: Memory): { decision: Decision; recheckMs: number } {
    const key = keyOf(object);
    const { deletionTimestamp } = object;
    const resource: Resource = {
      ...object,
      createdAt: object.creationTimestamp,
      namespace: this.#namespaceOf(object),
      entries: memory.entries ?? storedEntries(object),
    };
    const claimed = new Set<string>();
    let recheckMs = PATIENCE_MS;
    const claim = (target: string, wanted: Claim): Outcome | Waiting => {
      const loop = this.targets.get(target)?.loop;
      if (!loop) return { reason: "Waiting", state: undefined };
      claimed.add(target);
      loop.submit(key, wanted);
      const waiting = waitingOn(loop, key);
      recheckMs = Math.min(recheckMs, waiting.remainingMs ?? recheckMs);
      return loop.publisher.claims.outcomeOf(key) ?? waiting;
    };
    const asked = new Set<string>();
    const ask: Targets["ask"] = (target, question) => {
      asked.add(target);
      return this.targets.get(target)?.watch?.ask(key, question);
    };
    // Deleting the CRD deletes every resource, and must leave every file: it acts on no target.
    const targets: Targets = { known: memory.crdIsGoing ? [] : this.targets.known, claim, ask };
    const decision = deletionTimestamp
      ? decideDeletion(resource, targets, Date.parse(deletionTimestamp))
      : decide(resource, targets);
    this.targets.withdraw(key, claimed, asked);
    return { decision, recheckMs };
  }

  /** The CRD is marked before any of its resources is, so this cannot come too early. */
  async #crdIsGoing(): Promise<boolean> {
    const crd = await this.services.cluster.client.json<KubeObject>(CRD_PATH, {
      metadataOnly: true,
    });
    return crd.metadata.deletionTimestamp !== undefined;
  }

  async #writeStatus(object: DagSpec, decision: Decision): Promise<void> {
    const status = dagSpecStatus(object, decision, new Date());
    if (!statusPatch(object.status, status)) return;
    await this.#patch(object, { status });
    this.services.metrics.targets.statusWritten(object, status);

    const { events } = this.services;
    const regarding = {
      kind: "DagSpec",
      name: object.name,
      namespace: object.namespace,
      uid: object.uid,
    } as const;
    const ready = readyOf(status);
    const revisions = (one: DagSpecStatus | undefined): string =>
      (one?.targets ?? []).map(({ name, revision }) => `${name} at ${revision}`).join(", ");
    if (events.readyChanged(regarding, readyOf(object.status), ready)) return;
    if (ready?.status === "True" && revisions(status) !== revisions(object.status)) {
      events.record(regarding, "Normal", "Published", `Published to ${revisions(status)}.`);
    }
  }

  /** Applies only to the version that was decided on, so it cannot undo another writer's change. */
  async #patch(object: DagSpec, change: Change): Promise<DagSpec> {
    const { client, dagSpecs } = this.services.cluster;
    const { finalizers, newTargets, status } = change;
    const annotations = newTargets && { [ANNOTATIONS.newTargets]: JSON.stringify(newTargets) };
    const path = `${API}/namespaces/${object.namespace}/dagspecs/${object.name}`;
    const resourceVersion = await client.patch(status ? `${path}/status` : path, {
      metadata: { finalizers, annotations, resourceVersion: object.resourceVersion },
      status: status && statusPatch(object.status, status),
    });
    const written = { ...object, ...change, resourceVersion };
    dagSpecs.wrote(keyOf(object), object, resourceVersion, written);
    return written;
  }
}
