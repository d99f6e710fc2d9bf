// A store changes one object at a time. So a writer first stores all its edits in one object, the
// claim, which keeps other writers out and lets anyone finish the work if the writer dies.
import { randomUUID } from "node:crypto";
import pMap from "p-map";
import * as z from "zod";
import { groupBy } from "../../spec/group-by.ts";
import { TargetError } from "../target.ts";
import { type Bucket, CONCURRENCY } from "./bucket.ts";
import { STATE_FOLDER } from "./drivers/driver.ts";
import type { Edit } from "./edits.ts";
import { isStale, NoAnswer, stale } from "./failures.ts";
import { bytes, fromBuffer, pack, toBuffer, unpack } from "./records.ts";

export const CLAIM_PATH = `${STATE_FOLDER}claim.json.gz`;

const content = bytes.transform(toBuffer).optional();

const claimRecord = z.object({
  format: z.literal(1),
  edits: z.array(
    z.object({
      path: z.string().regex(/^((\.autoair\/history|[a-z0-9-]+)\/)?[\w.-]+\.\w+$/),
      dagId: z.string().optional(),
      before: content,
      after: content,
      version: z.string().optional(),
    }),
  ),
});

function same(a: Buffer | undefined, b: Buffer | undefined): boolean {
  return a && b ? a.equals(b) : a === b;
}

function reverse({ path, dagId, before, after }: Edit): Edit {
  return { path, dagId, before: after, after: before };
}

/** Shared files, then DAGs, then removals. A stage's lanes, one for each DAG, run side by side. */
function stagesOf(edits: Edit[]): Edit[][][] {
  const stageOf = ({ dagId, after }: Edit): number =>
    after ? Number(dagId !== undefined) : 2 + Number(dagId === undefined);
  return [0, 1, 2, 3].map((stage) =>
    groupBy(
      edits.filter((edit) => stageOf(edit) === stage),
      ({ dagId }) => dagId,
    ),
  );
}

/** Stops at the first failure, but only once no request is in flight. */
async function runLanes(lanes: Edit[][], act: (edit: Edit) => Promise<unknown>): Promise<void> {
  const errors: unknown[] = [];
  const run = async (lane: Edit[]): Promise<void> => {
    for (const edit of lane)
      if (errors.length === 0) await act(edit).catch((error: unknown) => errors.push(error));
  };
  await pMap(lanes, run, { concurrency: CONCURRENCY });
  if (errors.length > 0) throw errors.find((error) => error instanceof NoAnswer) ?? errors[0];
}

/** Edits that land together or not at all. */
export class Transaction {
  /** The version of each object that was edited, or undefined for one that is gone. */
  readonly results = new Map<string, string | undefined>();
  /** The paths that this process is known to have written. */
  readonly #written = new Set<string>();
  /** Another attempt has made some of the edits, so each is looked at before it is tried. */
  #isResumed = false;

  private constructor(
    readonly bucket: Bucket,
    readonly edits: Edit[],
    readonly claim: Buffer,
    readonly signal: AbortSignal,
  ) {}

  static of(bucket: Bucket, edits: Edit[], signal: AbortSignal): Transaction {
    const stored = edits.map(({ path, dagId, before, after, version }) => ({
      ...{ path, dagId, version },
      before: before && fromBuffer(before),
      after: after && fromBuffer(after),
    }));
    const claim = pack({ format: 1, id: randomUUID(), edits: stored });
    return new Transaction(bucket, edits, claim, signal);
  }

  /** Finishes the write that a claim describes, or takes it back if it can no longer be made. */
  static async recover(bucket: Bucket, claim: Buffer, signal: AbortSignal): Promise<void> {
    const { edits } = unpack(claimRecord, claim) ?? {};
    if (!edits) throw new TargetError("unavailable", `${CLAIM_PATH} is damaged. Remove it.`);
    const transaction = new Transaction(bucket, edits, claim, signal);
    transaction.#isResumed = true;
    await transaction.#settle();
  }

  async commit(): Promise<void> {
    await this.#make({ path: CLAIM_PATH, after: this.claim });
    const failure = await this.#settle();
    if (failure) throw failure;
  }

  /** Gives the reason if the edits were taken back. If it throws, the claim stays for `recover`. */
  async #settle(): Promise<TargetError | undefined> {
    let failure: TargetError | undefined;
    try {
      for (const lanes of stagesOf(this.edits))
        await runLanes(lanes, (edit) => this.#advance(edit));
    } catch (error) {
      // An unanswered request could land after its undoing.
      if (!(error instanceof TargetError) || error instanceof NoAnswer) throw error;
      failure = error;
      if (await this.#holds(CLAIM_PATH, this.claim)) await this.#undo();
    }
    await this.#takeBack({ path: CLAIM_PATH, after: this.claim });
    return failure;
  }

  async #advance(edit: Edit): Promise<void> {
    try {
      this.results.set(edit.path, await this.#make(edit));
    } catch (error) {
      if (!(error instanceof TargetError) || error.kind !== "protected") throw error;
      // The claim could be written, so this is about one file and not the whole prefix.
      throw new TargetError("rejected", `${edit.path}: ${error.message}`);
    }
  }

  /** Makes an edit unless it has been made, and gives the object's version. */
  async #make(edit: Edit): Promise<string | undefined> {
    const { path, before, after, version } = edit;
    if (after && !this.#isResumed && (!before || version !== undefined)) {
      try {
        return await this.#put(path, after, version);
      } catch (error) {
        if (!isStale(error)) throw error;
      }
    }
    return this.#makeAfterReading(edit);
  }

  async #makeAfterReading({ path, before, after }: Edit): Promise<string | undefined> {
    const { bucket, signal } = this;
    const found = await bucket.get(path, signal);
    if (same(found?.content, after)) return found?.version;
    if (!same(found?.content, before)) throw stale();
    if (!after) return void (await bucket.delete(path, found?.version ?? "", signal));
    return this.#put(path, after, found?.version);
  }

  async #put(path: string, content: Buffer, over: string | undefined): Promise<string> {
    const made = await this.bucket.put(path, content, over, this.signal);
    this.#written.add(path);
    return made;
  }

  /** An object that someone else has changed since stays as it is. */
  async #takeBack(edit: Edit): Promise<void> {
    await this.#make(reverse(edit)).catch((error: unknown) => {
      if (!isStale(error)) throw error;
    });
  }

  async #holds(path: string, expected: Buffer | undefined): Promise<boolean> {
    return same((await this.bucket.get(path, this.signal))?.content, expected);
  }

  /** Another writer's file may equal ours. A DAG's first edit, its history, cannot. */
  async #undo(): Promise<void> {
    const begun = new Set<string | undefined>();
    const dags = groupBy(this.edits, ({ dagId }) => dagId).map((edits) => edits.slice(0, 1));
    await runLanes(dags, async ({ path, dagId, after }) => {
      if (await this.#holds(path, after)) begun.add(dagId);
    });
    const ours = this.edits.filter(({ path, dagId, after }) =>
      dagId === undefined ? !after || this.#written.has(path) : begun.has(dagId),
    );
    for (const lanes of stagesOf(ours).reverse()) {
      const backwards = lanes.map((lane) => lane.toReversed());
      await runLanes(backwards, (edit) => this.#takeBack(edit));
    }
  }
}
