import { createInterface } from "node:readline";
import { setImmediate, setTimeout as sleep } from "node:timers/promises";
import { backOff } from "../reconcile/pacing.ts";
import { ApiError, hasCode, type KubeClient } from "./kube-client.ts";
import { keyOf, type KubeObject } from "./objects.ts";

const PAGE_SIZE = 250;
/** The server ends each watch after this long, so one that stays silent for longer is dead. */
const WATCH_SECONDS = 25;
const GRACE_MS = 5000;
const SHORTEST_HEALTHY_WATCH_MS = 1000;

interface InformerOptions<Raw, Kept> {
  path: string;
  query?: Record<string, string>;
  /** Reduces an object to what is worth keeping in memory. */
  keep: (object: Raw, previous: Kept | undefined) => Kept;
  changed: (key: string, now: Kept | undefined, before: Kept | undefined) => void;
  watchSeconds?: number;
}

interface Page<Raw> {
  metadata: { resourceVersion: string; continue?: string };
  items: Raw[];
}

type WatchEvent<Raw> =
  | { type: "ADDED" | "MODIFIED" | "DELETED" | "BOOKMARK"; object: Raw }
  | { type: "ERROR"; object: { code: number; message: string } };

interface Entry<Kept> {
  uid: string;
  version: string;
  value: Kept;
}

/** A cache of one kind of object that lists, watches, and outlives any failure of either. */
export class Informer<Raw extends KubeObject, Kept> {
  /** Settles when the first complete list is in. */
  readonly synced: Promise<void>;
  /** Who waits for a list that has yet to begin. */
  #awaitingList: (() => void)[] = [];
  #endWatch: () => void = () => undefined;
  #entries = new Map<string, Entry<Kept>>();
  /** Where a watch resumes. Without one, the next step is a list. */
  #version: string | undefined;

  constructor(
    readonly client: KubeClient,
    readonly log: Record<"debug" | "warn", (facts: { error: string }, message: string) => void>,
    readonly options: InformerOptions<Raw, Kept>,
  ) {
    this.synced = this.relist();
  }

  /** Settles once the cache is at least as new as the cluster is now, which a watch cannot promise. */
  relist(): Promise<void> {
    this.#endWatch();
    return new Promise((resolve) => this.#awaitingList.push(resolve));
  }

  get(key: string): Kept | undefined {
    return this.#entries.get(key)?.value;
  }

  keys(): string[] {
    return [...this.#entries.keys()];
  }

  values(): Kept[] {
    return [...this.#entries.values()].map(({ value }) => value);
  }

  /** Takes in our own write, so that the next pass does not act on the state from before it. */
  wrote(key: string, before: Kept, version: string, now: Kept): void {
    const entry = this.#entries.get(key);
    if (entry?.value === before) this.#entries.set(key, { uid: entry.uid, version, value: now });
  }

  async run(signal: AbortSignal): Promise<void> {
    let failures = 0;
    while (!signal.aborted) {
      try {
        if (this.#version === undefined || this.#awaitingList.length > 0) await this.#list();
        const started = Date.now();
        await this.#watch();
        const brief = Date.now() - started < SHORTEST_HEALTHY_WATCH_MS;
        failures = brief && this.#awaitingList.length === 0 ? failures + 1 : 0;
      } catch (error) {
        if (signal.aborted) return;
        failures++;
        // An outage may be a restore of etcd, and a watch from a future version just stays silent.
        if (failures > 1 || hasCode(error, 404, 410, 504)) this.#version = undefined;
        const facts = { path: this.options.path, error: (error as Error).message };
        this.log[hasCode(error, 410) ? "debug" : "warn"](facts, "watch failed; retrying");
      }
      const delay = failures && backOff(failures, 200, 8000) * (0.5 + Math.random() / 2);
      await sleep(delay, undefined, { signal }).catch(() => undefined);
    }
  }

  #url(parameters: Record<string, string>): string {
    return `${this.options.path}?${new URLSearchParams({ ...this.options.query, ...parameters }).toString()}`;
  }

  /** The cache changes only once every page is in, so a partial list removes nothing. */
  async #list(): Promise<void> {
    const waiting = this.#awaitingList.length;
    const listed = new Map<string, Entry<Kept>>();
    const pageAfter = (token = ""): Promise<Page<Raw>> =>
      this.client.json(this.#url({ limit: String(PAGE_SIZE), continue: token }));
    let next: Promise<Page<Raw>> | undefined = pageAfter();
    let version: string | undefined;
    while (next) {
      const { metadata, items }: Page<Raw> = await next;
      // The server reads the next page while we take in this one.
      next = metadata.continue ? pageAfter(metadata.continue) : undefined;
      next?.catch(() => undefined);
      await setImmediate();
      for (const object of items) listed.set(keyOf(object.metadata), this.#entryFor(object));
      version = metadata.resourceVersion;
    }

    const before = this.#entries;
    [this.#entries, this.#version] = [listed, version];
    for (const key of new Set([...before.keys(), ...listed.keys()])) {
      const [now, old] = [listed.get(key), before.get(key)];
      if (now !== old) this.options.changed(key, now?.value, old?.value);
    }
    for (const resolve of this.#awaitingList.splice(0, waiting)) resolve();
  }

  async #watch(): Promise<void> {
    const seconds = this.options.watchSeconds ?? WATCH_SECONDS;
    const url = this.#url({
      watch: "true",
      allowWatchBookmarks: "true",
      resourceVersion: this.#version ?? "",
      timeoutSeconds: String(seconds),
    });
    const input = await this.client.open(url, { deadlineMs: seconds * 1000 + GRACE_MS });
    const lines = createInterface({ input });
    this.#endWatch = () => lines.close();
    try {
      if (this.#awaitingList.length > 0) return;
      for await (const line of lines) this.#handle(JSON.parse(line) as WatchEvent<Raw>);
    } finally {
      input.destroy();
    }
  }

  #handle({ type, object }: WatchEvent<Raw>): void {
    if (type === "ERROR") throw new ApiError(object.code, object.message);
    const key = keyOf(object.metadata);
    if (type === "DELETED") {
      const before = this.get(key);
      if (this.#entries.delete(key)) this.options.changed(key, undefined, before);
    } else if (type !== "BOOKMARK") this.#update(key, object);
    this.#version = object.metadata.resourceVersion;
  }

  #update(key: string, object: Raw): void {
    const before = this.#entries.get(key);
    // The watch repeats our own writes, and may do so after a later one is already in.
    if (before && BigInt(before.version) >= BigInt(object.metadata.resourceVersion)) return;
    const entry = this.#entryFor(object);
    this.#entries.set(key, entry);
    this.options.changed(key, entry.value, before?.value);
  }

  #entryFor(object: Raw): Entry<Kept> {
    const { uid, resourceVersion: version } = object.metadata;
    const known = this.#entries.get(keyOf(object.metadata));
    const same = known?.uid === uid ? known : undefined;
    if (same?.version === version) return same;
    return { uid, version, value: this.options.keep(object, same?.value) };
  }
}
