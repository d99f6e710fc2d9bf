import { isDeepStrictEqual } from "node:util";
import type { Logger } from "pino";
import { type Origin, originOf } from "../reconcile/claim.ts";
import { type NewTargets, readNewTargets } from "../reconcile/new-targets.ts";
import { Source } from "../reconcile/source.ts";
import { ANNOTATIONS } from "../spec/dag-spec.ts";
import { type Data, valueAt } from "../spec/data.ts";
import { withDroppedNulls } from "../spec/nulls.ts";
import type { DagSpecStatus, DagTargetStatus } from "../spec/status.ts";
import { Informer } from "./informer.ts";
import type { KubeClient } from "./kube-client.ts";
import { API, keyOf, type KubeObject, type Metadata } from "./objects.ts";
import { editTime } from "./waits.ts";

const LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration";

/** The metadata that the controllers read. Managed fields and the like would double the memory. */
export interface Kept<Status> extends Omit<
  Metadata,
  "labels" | "annotations" | "generation" | "managedFields"
> {
  generation: number;
  reconcileAt: string | undefined;
  overwrite: string | undefined;
  origin: Origin | undefined;
  pruneOrphans: string | undefined;
  status: Status | undefined;
}

export interface DagSpec extends Kept<DagSpecStatus> {
  source: Source;
  editedAt: number;
  newTargets: NewTargets | undefined;
}

export type DagTarget = Kept<DagTargetStatus> & { spec: unknown };
type Strings = Record<string, string>;
type ConfigMap = { version: string; data: Strings };

function kept<Status>({ metadata, status }: KubeObject<Status>): Kept<Status> {
  const { name, namespace, uid, resourceVersion, generation = 0, annotations = {} } = metadata;
  const { creationTimestamp, deletionTimestamp, finalizers } = metadata;
  return {
    ...{ name, namespace, uid, resourceVersion, generation, status },
    ...{ creationTimestamp, deletionTimestamp, finalizers },
    reconcileAt: annotations[ANNOTATIONS.reconcileAt],
    overwrite: annotations[ANNOTATIONS.overwrite],
    origin: originOf(annotations),
    pruneOrphans: annotations[ANNOTATIONS.pruneOrphans],
  };
}

export function keepDagSpec(object: KubeObject<DagSpecStatus>, previous?: DagSpec): DagSpec {
  const { metadata, spec = {} } = object;
  const applied = withDroppedNulls(
    metadata.annotations?.[LAST_APPLIED],
    valueAt(spec, ["dag"]) as Data,
  );
  const unchanged =
    previous && previous.generation === metadata.generation && previous.source.applied === applied;
  return {
    ...kept(object),
    source: unchanged ? previous.source : new Source(keyOf(metadata), spec, applied),
    editedAt: editTime(metadata, previous),
    newTargets: readNewTargets(metadata.annotations?.[ANNOTATIONS.newTargets], metadata.uid),
  };
}

interface ClusterListeners {
  dagSpec(key: string, now: DagSpec | undefined, before: DagSpec | undefined): void;
  dagTarget(name: string, now: DagTarget | undefined, before: DagTarget | undefined): void;
  secret(name: string): void;
  configMap(): void;
  namespaceLabels(name: string): void;
}

/** The operator's view of the cluster. */
export class Cluster {
  readonly dagSpecs: Informer<KubeObject<DagSpecStatus>, DagSpec>;
  readonly dagTargets: Informer<KubeObject<DagTargetStatus>, DagTarget>;
  /** Base64 data by key, of the operator's own namespace only. */
  readonly secrets: Informer<KubeObject & { data?: Strings }, Strings>;
  readonly #configMaps: Informer<KubeObject & { data?: Strings }, ConfigMap>;
  readonly namespaceLabels: Informer<KubeObject, Strings>;
  /** Set once the caches are synced, so that nothing acts on a part of the cluster. */
  listeners: ClusterListeners | undefined;

  constructor(
    readonly client: KubeClient,
    log: Logger,
    readonly namespace: string,
    /** The label selector of this shard's DagSpecs and DagTargets. */
    labelSelector: string,
  ) {
    this.dagSpecs = new Informer(client, log, {
      path: `${API}/dagspecs`,
      query: { labelSelector },
      keep: keepDagSpec,
      changed: (key, now, before) => this.listeners?.dagSpec(key, now, before),
    });
    this.dagTargets = new Informer(client, log, {
      path: `${API}/dagtargets`,
      query: { labelSelector },
      keep: (object): DagTarget => ({ ...kept(object), spec: object.spec }),
      changed: (name, now, before) => this.listeners?.dagTarget(name, now, before),
    });
    this.secrets = new Informer(client, log, {
      path: `/api/v1/namespaces/${namespace}/secrets`,
      query: { fieldSelector: "type!=helm.sh/release.v1" },
      keep: ({ data }: KubeObject & { data?: Strings }): Strings => data ?? {},
      changed: (key) => this.listeners?.secret(key.slice(namespace.length + 1)),
    });
    this.#configMaps = new Informer(client, log, {
      path: `/api/v1/namespaces/${namespace}/configmaps`,
      keep: ({ metadata, data = {} }: KubeObject & { data?: Strings }): ConfigMap => ({
        version: metadata.resourceVersion,
        data,
      }),
      changed: () => this.listeners?.configMap(),
    });
    this.namespaceLabels = new Informer(client, log, {
      path: "/api/v1/namespaces",
      keep: ({ metadata }): Strings => metadata.labels ?? {},
      changed: (name, now, before) => {
        if (!isDeepStrictEqual(now, before)) this.listeners?.namespaceLabels(name);
      },
    });
  }

  configMap(name: string): ConfigMap | undefined {
    return this.#configMaps.get(`${this.namespace}/${name}`);
  }

  get informers(): Pick<Informer<KubeObject, unknown>, "run" | "synced" | "relist">[] {
    return [this.dagSpecs, this.dagTargets, this.secrets, this.#configMaps, this.namespaceLabels];
  }
}
