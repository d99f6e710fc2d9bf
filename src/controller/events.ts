import { hostname } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "pino";
import { isReady, REASONS, type Reason } from "../reconcile/reasons.ts";
import { API_VERSION, GROUP } from "../spec/dag-spec.ts";
import type { Condition } from "../spec/status.ts";
import type { KubeClient } from "./kube-client.ts";
import { type Metadata, microTime } from "./objects.ts";

const MAX_WAITING = 5000;
const MAX_NOTE_BYTES = 1000;
const BUSY_PAUSE_MS = 250;

type Regarding = Pick<Metadata, "name" | "namespace" | "uid"> & {
  kind: "DagSpec" | "DagTarget";
};

interface Waiting {
  regarding: Regarding;
  type: "Normal" | "Warning";
  reason: string;
  note: string;
  time: Date;
}

/** Logs what happens to resources, and writes it as Events when that delays no status. */
export class Events {
  readonly #waiting: Waiting[] = [];
  #sending: Promise<void> | undefined;

  constructor(
    readonly client: KubeClient,
    readonly log: Logger,
    readonly isBusy: () => boolean,
  ) {}

  record(regarding: Regarding, type: Waiting["type"], reason: string, note: string): void {
    const { kind, namespace, name } = regarding;
    this.log[type === "Normal" ? "info" : "warn"]({ kind, namespace, name, reason, note }, "event");
    if (this.#waiting.length >= MAX_WAITING) this.#waiting.shift();
    this.#waiting.push({ regarding, type, reason, note, time: new Date() });
    this.#sending ??= this.#send().finally(() => (this.#sending = undefined));
  }

  /** Reports a new problem or a recovery, and says whether there was one. */
  readyChanged(
    regarding: Regarding,
    before: Condition | undefined,
    now: Condition | undefined,
  ): boolean {
    if (!now || now.reason === "Progressing") return false;
    const stalled = REASONS[now.reason as Reason] === "Stalled";
    if (before?.reason === now.reason && !(stalled && before.message !== now.message)) return false;
    const normal = isReady(now.reason) || /^(Suspended|Deleting|Awaiting\w+)$/.test(now.reason);
    this.record(regarding, normal ? "Normal" : "Warning", now.reason, now.message);
    return true;
  }

  async flush(): Promise<void> {
    await this.#sending;
  }

  async #send(): Promise<void> {
    while (this.#waiting.length > 0 && !this.client.signal.aborted) {
      if (this.isBusy()) await sleep(BUSY_PAUSE_MS);
      const next = this.#waiting.shift();
      if (next) await this.#create(next);
    }
  }

  async #create({ regarding, type, reason, note, time }: Waiting): Promise<void> {
    const { kind, name, namespace, uid } = regarding;
    const body = {
      metadata: { generateName: `${name.slice(0, 50).replace(/[.-]+$/, "")}-` },
      eventTime: microTime(time),
      reportingController: `${GROUP}/operator`,
      reportingInstance: hostname().slice(0, 128),
      action: "Reconcile",
      regarding: { apiVersion: API_VERSION, kind, name, namespace, uid },
      type,
      reason,
      note: Buffer.from(note).toString("utf8", 0, MAX_NOTE_BYTES),
    };
    // Kubernetes keeps the Events of cluster-scoped objects in `default`.
    const path = `/apis/events.k8s.io/v1/namespaces/${namespace ?? "default"}/events`;
    await this.client.json(path, { method: "POST", body }).catch((error: Error) => {
      this.log.debug({ kind, namespace, name, error: error.message }, "event not written");
    });
  }
}
