import { setTimeout as sleep } from "node:timers/promises";
import { pMapIterable } from "p-map";
import type { StoreSettings } from "../../spec/store-settings.ts";
import {
  type Change,
  type Listing,
  type SecretSource,
  type Target,
  TargetError,
  type Version,
  type Versions,
} from "../target.ts";
import { Bucket, CONCURRENCY } from "./bucket.ts";
import { editsFor, partsOf } from "./edits.ts";
import { stale } from "./failures.ts";
import { History, historyPath } from "./history.ts";
import { Inventory } from "./inventory.ts";
import { unpad } from "./padding.ts";
import { CLAIM_PATH, Transaction } from "./transaction.ts";

/** How long another writer's claim may stand before we finish its work. */
const PATIENCE_MS = 5000;
const POLL_MS = 200;
const MAX_CLAIMS_AWAITED = 100;

/** A prefix of a bucket, or a folder. */
export class StoreTarget implements Target {
  readonly writesPerMinute: number;
  readonly #bucket: Bucket;
  /** As of the last list or write. */
  readonly #seen = new Inventory();
  /** Whether the caller knows what has been seen. If not, it must list first. */
  #told = false;
  #lastClaim: Buffer | undefined;

  constructor(
    readonly settings: StoreSettings,
    secrets: SecretSource,
  ) {
    // GCS allows one write a second to a name, and each of ours makes and removes the claim.
    this.writesPerMinute = settings.provider === "gs" ? 30 : Infinity;
    this.#bucket = new Bucket(settings, secrets);
  }

  async list(signal: AbortSignal, readOnly = false): Promise<Listing | undefined> {
    await this.#bucket.connect();
    let objects = await this.#bucket.list(signal);
    for (let round = 0; objects.has(CLAIM_PATH); round++) {
      if (round === MAX_CLAIMS_AWAITED) throw stale();
      await this.#outlastClaim(signal, readOnly);
      objects = await this.#bucket.list(signal);
    }
    const { revision } = this.#seen;
    if (this.#seen.replace(objects).revision === revision && this.#told) return undefined;
    this.#told = true;
    return this.#seen.listing();
  }

  async *read(files: Versions, signal: AbortSignal): AsyncIterable<[string, Buffer]> {
    // Until the caller has read all, it cannot be said to know this listing.
    const told = this.#told;
    this.#told = false;
    await this.#bucket.connect();
    const download = async ([path, version]: [string, string]): Promise<[string, Buffer]> => {
      const stored = await this.#bucket.get(path, signal);
      if (stored?.version !== version) throw stale();
      return [path, unpad(path, stored.content)];
    };
    yield* pMapIterable(files, download, { concurrency: CONCURRENCY });
    this.#told = told;
  }

  async write(changes: Change[], _message: string, signal: AbortSignal): Promise<Listing> {
    if (!this.#told) throw stale();
    await this.#bucket.connect();
    // A DAG that we have not seen may need a shared file.
    if (changes.some(({ role, content }) => role === "shared" && !content)) {
      const now = new Inventory().replace(await this.#bucket.list(signal));
      if (now.revision !== this.#seen.revision) throw stale();
    }
    for (const part of partsOf(changes)) {
      await this.#writePart(part, signal);
      // If a later part fails, the caller does not know of this one.
      this.#told = false;
    }
    this.#told = true;
    const { revision, objects } = this.#seen;
    const written = changes.filter(({ content }) => content);
    return { revision, files: new Map(written.map(({ path }) => [path, objects.get(path) ?? ""])) };
  }

  async history(dagId: string, signal: AbortSignal): Promise<Version[]> {
    await this.#bucket.connect();
    const stored = await this.#bucket.get(historyPath(dagId), signal);
    // Not every store tells a missing object from a missing bucket.
    if (!stored) await this.#bucket.list(signal);
    return new History(dagId, stored?.content).versions();
  }

  close(): Promise<void> {
    this.#bucket.close();
    return Promise.resolve();
  }

  async #writePart(part: Change[][], signal: AbortSignal): Promise<void> {
    const edits = await editsFor(part, this.#bucket, this.#seen.objects, signal);
    if (edits.length === 0) return;
    const transaction = Transaction.of(this.#bucket, edits, signal);
    this.#lastClaim = transaction.claim;
    await transaction.commit();
    this.#lastClaim = undefined;
    for (const [path, version] of transaction.results) this.#seen.set(path, version);
  }

  /** Waits for the present claim to go, and finishes its write if that was ours or has stalled. */
  async #outlastClaim(signal: AbortSignal, readOnly: boolean): Promise<void> {
    const bucket = this.#bucket;
    const claim = await bucket.get(CLAIM_PATH, signal);
    if (!claim) return;
    const isOurs = this.#lastClaim?.equals(claim.content);
    const patience = isOurs ? 0 : Math.min(PATIENCE_MS, this.settings.timeoutMs);
    for (let waited = 0; waited < patience; waited += POLL_MS) {
      await sleep(POLL_MS, undefined, { signal });
      if ((await bucket.get(CLAIM_PATH, signal))?.version !== claim.version) return;
    }
    if (readOnly) {
      const message = `A write to ${this.settings.url} was cut short. The next publish finishes it.`;
      throw new TargetError("unavailable", message);
    }
    await Transaction.recover(bucket, claim.content, signal).catch((error: unknown) => {
      // Whatever the cause, nothing may be planned on a half-made write.
      throw error instanceof TargetError ? new TargetError("unavailable", error.message) : error;
    });
  }
}
