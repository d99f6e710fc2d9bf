import type { Logger } from "pino";
import type { AirflowWatch } from "../reconcile/airflow-watch.ts";
import { describeStep } from "../reconcile/changes.ts";
import { pruneClaim, PRUNER, RETAIN } from "../reconcile/claim.ts";
import { PublishLoop } from "../reconcile/publish-loop.ts";
import { Publisher, type PublisherHooks } from "../reconcile/publisher.ts";
import type { State } from "../reconcile/reasons.ts";
import { dagTargetStatus, invalid, readyOf } from "../reconcile/status.ts";
import type { TargetSettings } from "../spec/dag-target.ts";
import { openTarget, usesSecret } from "../targets/open.ts";
import { decodeSecret } from "../targets/secret.ts";
import { TargetError } from "../targets/target.ts";
import { connectionFacts, reportConnection, watchAirflow } from "./airflow.ts";
import { catalogVersion } from "./catalogs.ts";
import type { Cluster, DagTarget } from "./cluster.ts";
import type { Events } from "./events.ts";
import type { KnownTargets, ResolvedTarget } from "./known-targets.ts";
import { hasCode } from "./kube-client.ts";
import type { Metrics } from "./metrics.ts";
import { API, statusPatch } from "./objects.ts";
import type { WorkQueue } from "./work-queue.ts";

export interface Services {
  cluster: Cluster;
  targets: KnownTargets;
  events: Events;
  metrics: Metrics;
  log: Logger;
  cacheDir: string;
  dagSpecQueue: WorkQueue;
  dagTargetQueue: WorkQueue;
}

/** A valid target has a loop. */
interface RunningTarget extends ResolvedTarget {
  loop: PublishLoop | undefined;
  /** Where the target names Airflow's API. */
  watch: AirflowWatch | undefined;
  stop: () => Promise<void>;
}

function stateOf({ settings, diagnostics, loop }: RunningTarget): State | undefined {
  if (!settings || !loop) return invalid(diagnostics);
  if (settings.suspend) return { reason: "Suspended", message: "This target is suspended." };
  if (loop.failure) return loop.failure;
  if (!loop.isSettled) return undefined;
  return { reason: "Available", message: "The target can be read, and no write is failing." };
}

type Runner = Pick<PublishLoop, "run">;

/** The old publisher ends before the new one starts, so that older claims cannot land last. */
async function succeed(
  previous: RunningTarget | undefined,
  loop: PublishLoop | undefined,
): Promise<void> {
  await previous?.stop();
  // Status, as the watch has brought it so far, may lack the old one's last wave.
  if (loop && previous?.loop) loop.publisher.guard.waves = previous.loop.publisher.guard.waves;
}

/** Gives what stops them. No closure here may see the previous target, or all would stay in memory. */
function startAfter(ready: Promise<void>, runners: (Runner | undefined)[]): RunningTarget["stop"] {
  const halt = new AbortController();
  const running = ready.then(async () => {
    await Promise.all(runners.flatMap((one) => one?.run(halt.signal) ?? []));
  });
  return () => (halt.abort(), running);
}

/** Keeps a publisher running for each DagTarget, and writes the targets' status. */
export class TargetController {
  known: RunningTarget[] = [];

  constructor(readonly services: Services) {}

  get(name: string): RunningTarget | undefined {
    return this.known.find((target) => target.name === name);
  }

  /** Starts, replaces and stops publishers to match the cluster. Any change wakes every DagSpec. */
  sync(): void {
    const { cluster, dagSpecQueue, dagTargetQueue, metrics } = this.services;
    const next = this.services.targets.current().map((target) => this.#ensure(target));
    for (const gone of this.known.filter(({ name }) => !cluster.dagTargets.get(name))) {
      void gone.stop();
    }
    this.known = next;
    metrics.targets.follow(next.map(({ name }) => name));
    for (const { name, loop } of next) {
      loop?.publisher.retryConflicts();
      dagTargetQueue.add(name);
    }
    for (const key of cluster.dagSpecs.keys()) dagSpecQueue.add(key);
  }

  changed(name: string, now: DagTarget | undefined, before: DagTarget | undefined): void {
    if (!now || now.uid !== before?.uid || now.generation !== before.generation) return this.sync();
    if (now.reconcileAt !== before.reconcileAt) this.checkNow(name);
    if (now.pruneOrphans !== before.pruneOrphans) requestPrune(this.get(name)?.loop, now);
    this.services.dagTargetQueue.add(name);
  }

  checkNow(name: string): void {
    this.get(name)?.loop?.checkNow();
    this.get(name)?.watch?.checkNow();
  }

  checkCatalogs(): void {
    const { cluster } = this.services;
    if (
      this.known.some(({ catalog }) => catalogVersion(catalog.source, cluster) !== catalog.version)
    )
      this.sync();
  }

  secretChanged(name: string): void {
    for (const { settings, loop, watch } of this.known) {
      if (settings && usesSecret(settings, name)) loop?.checkNow();
      if (settings?.airflow.api?.secretName === name) watch?.checkNow();
    }
  }

  /** Ends an owner's claims on all other targets than these. A claim to retain outlives it. */
  withdraw(owner: string, except: Set<string>, asked = except): void {
    for (const { name, loop, watch } of this.known) {
      if (!asked.has(name)) watch?.forget(owner);
      if (except.has(name)) continue;
      const retaining = this.services.cluster.dagTargets.get(name)?.status?.retaining?.[owner];
      loop?.submit(owner, retaining ? RETAIN : undefined);
    }
  }

  /** Stores that an owner's files are to be marked, for when the target can be written again. */
  async retainLater(name: string, owner: string): Promise<void> {
    await this.#patchStatus(name, { retaining: { [owner]: true } });
  }

  async stop(): Promise<void> {
    await Promise.all(this.known.map((target) => target.stop()));
  }

  async reconcile(name: string): Promise<undefined> {
    const { cluster, events } = this.services;
    const [object, target] = [cluster.dagTargets.get(name), this.get(name)];
    if (!object || !target || (await this.#markRetained(object, target.loop))) return;
    const state = stateOf(target);
    if (!state) return;
    const publisher = target.loop?.isSettled ? target.loop.publisher : undefined;
    const contents = publisher && {
      revision: publisher.holdings.revision,
      orphans: publisher.orphans(),
    };
    const report = {
      state,
      contents,
      diagnostics: target.diagnostics,
      pruneRequest: object.pruneOrphans,
      facts: connectionFacts(target.watch, object),
    };
    const status = dagTargetStatus(object, report, new Date());
    const patch = statusPatch(object.status, status);
    const resourceVersion = patch && (await this.#patchStatus(name, patch, object.resourceVersion));
    if (!resourceVersion) return;
    cluster.dagTargets.wrote(name, object, resourceVersion, { ...object, status, resourceVersion });
    events.readyChanged({ ...object, kind: "DagTarget" }, readyOf(object.status), readyOf(status));
    reportConnection(events, object, status);
  }

  /** Works off `status.retaining`, and says whether it wrote status. */
  async #markRetained(
    { name, status }: DagTarget,
    loop: PublishLoop | undefined,
  ): Promise<boolean> {
    const done = Object.keys(status?.retaining ?? {}).filter((owner) => {
      const resource = this.services.cluster.dagSpecs.get(owner);
      if (resource) return !resource.deletionTimestamp;
      loop?.submit(owner, RETAIN);
      if (loop?.publisher.claims.outcomeOf(owner)?.reason !== "Released") return false;
      loop.submit(owner, undefined);
      return true;
    });
    if (done.length === 0) return false;
    await this.#patchStatus(name, {
      retaining: Object.fromEntries(done.map((owner) => [owner, null])),
    });
    return true;
  }

  /** Gives the new version, or none if the target is gone or its change will bring another pass. */
  async #patchStatus(
    name: string,
    status: object,
    resourceVersion?: string,
  ): Promise<string | undefined> {
    const body = { metadata: { resourceVersion }, status };
    try {
      return await this.services.cluster.client.patch(`${API}/dagtargets/${name}/status`, body);
    } catch (failure) {
      if (hasCode(failure, 404, 409)) return undefined;
      throw failure;
    }
  }

  #ensure(target: ResolvedTarget): RunningTarget {
    const { name, identity, settings } = target;
    const previous = this.get(name);
    if (previous?.identity === identity) return previous;
    const object = this.services.cluster.dagTargets.get(name);
    const loop = settings && object && this.#loopFor(object, settings);
    const airflow =
      loop &&
      watchAirflow(loop.publisher.settings, this.services, loop, (one) => this.#secret(one));
    const stop = startAfter(succeed(previous, loop), [loop, airflow]);
    return { ...target, loop, watch: airflow?.watch, stop };
  }

  #loopFor(object: DagTarget, settings: TargetSettings): PublishLoop {
    const { cluster, cacheDir, metrics, log, dagSpecQueue, dagTargetQueue } = this.services;
    const { name } = object;
    const target = openTarget(settings, (secret) => this.#secret(secret), cacheDir);
    const publisher = new Publisher(
      settings,
      target,
      this.#hooks(object, settings),
      object.status?.recentDeletions,
    );
    let reported: string | undefined;
    const loop = new PublishLoop(publisher, new Set(cluster.dagSpecs.keys()), (failure) => {
      if (failure) {
        metrics.targets.failed(name, failure);
        log.warn({ target: name, ...failure }, "target failed");
      }
      if (loop.failure?.message !== reported) {
        reported = loop.failure?.message;
        for (const owner of publisher.claims.owners()) dagSpecQueue.add(owner);
      }
      dagTargetQueue.add(name);
    });
    requestPrune(loop, object);
    return loop;
  }

  #hooks(object: DagTarget, settings: TargetSettings): PublisherHooks {
    const { events, metrics, log, dagSpecQueue } = this.services;
    const { name } = object;
    const regarding = { ...object, kind: "DagTarget" } as const;
    const { instance } = settings.airflow;
    return {
      beforeWrite: () => this.services.cluster.client.beforeWrite(),
      concluded: (owner) => dagSpecQueue.add(owner),
      wrote: (steps, revision) => {
        metrics.targets.wrote(name, steps);
        log.info({ target: name, revision, changes: steps.length }, "published");
        const pruned = steps.find(({ verb }) => verb === "prune");
        if (pruned) events.record(regarding, "Normal", "Pruned", describeStep(pruned));
      },
      storeWaves: async (recentDeletions) => {
        await this.#patchStatus(name, { recentDeletions });
      },
      heldWave: (count) => {
        metrics.targets.heldDeletions(name, count);
        const note = `The files of ${count} deleted DAGs stay as orphans: more than ${settings.deletionGuard.max} were deleted within ten minutes.`;
        events.record(regarding, "Warning", "DeletionsHeld", note);
      },
      siblings: () =>
        this.known
          .filter(
            (other) =>
              instance && other.name !== name && other.settings?.airflow.instance === instance,
          )
          .flatMap(({ loop }) => loop?.publisher ?? []),
    };
  }

  #secret(name: string): Record<string, string> {
    const { secrets, namespace } = this.services.cluster;
    const data = secrets.get(`${namespace}/${name}`);
    if (data) return decodeSecret({ data });
    throw new TargetError("unavailable", `There is no Secret ${name} in namespace ${namespace}.`);
  }
}

function requestPrune(loop: PublishLoop | undefined, { pruneOrphans, status }: DagTarget): void {
  loop?.submit(PRUNER, pruneClaim(pruneOrphans, status?.lastHandledPrune));
}
