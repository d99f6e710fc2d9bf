import { pMapIterable } from "p-map";
import type { Versions } from "../target.ts";
import { perCommand } from "./plumbing.ts";
import type { Repository } from "./repository.ts";
import { SUBMODULE } from "./tree.ts";

function linesOf(ids: Iterable<string>): Buffer {
  return Buffer.from([...ids].map((id) => `${id}\n`).join(""));
}

/** The sizes of those of the blobs that the cache holds. */
async function sizesOf(
  repository: Repository,
  ids: Set<string>,
  signal: AbortSignal,
): Promise<Map<string, number>> {
  const check = ["cat-file", "--batch-check", "--buffer"];
  const output = await repository.local(check, signal, linesOf(ids));
  const found = output.toString().matchAll(/^(\w+) blob (\d+)$/gm);
  return new Map(Array.from(found, ([, id = "", size]) => [id, Number(size)]));
}

/** Fetches what the cache lacks, all at once. */
async function obtain(
  repository: Repository,
  ids: Set<string>,
  signal: AbortSignal,
): Promise<Map<string, number>> {
  const held = await sizesOf(repository, ids, signal);
  if (held.size === ids.size) return held;
  await repository.fetchBlobs(linesOf([...ids].filter((id) => !held.has(id))), signal);
  const sizes = await sizesOf(repository, ids, signal);
  if (sizes.size < ids.size) throw await repository.damaged("a file is missing");
  return sizes;
}

type Blob = [path: string, id: string];

async function readBatch(
  repository: Repository,
  batch: Blob[],
  sizes: Map<string, number>,
  signal: AbortSignal,
): Promise<[string, Buffer][]> {
  const input = linesOf(batch.map(([, id]) => id));
  const output = await repository.local(["cat-file", "--batch", "--buffer"], signal, input);
  const files: [string, Buffer][] = [];
  let end = -1;
  for (const [path, id] of batch) {
    const start = output.indexOf("\n", end + 1) + 1;
    if (!output.toString("latin1", end + 1, start).startsWith(`${id} blob `))
      throw await repository.damaged("a file is missing");
    end = start + (sizes.get(id) ?? 0);
    files.push([path, output.subarray(start, end)]);
  }
  return files;
}

/** Files' contents, with a few megabytes in memory at a time. */
export async function* readBlobs(
  repository: Repository,
  files: Versions,
  signal: AbortSignal,
): AsyncIterable<[string, Buffer]> {
  for (const [path, id] of files) if (id === SUBMODULE) yield [path, Buffer.alloc(0)];
  const blobs = [...files].filter(([, id]) => id !== SUBMODULE);
  if (blobs.length === 0) return;
  const sizes = await obtain(repository, new Set(blobs.map(([, id]) => id)), signal);
  const read = (batch: Blob[]): Promise<[string, Buffer][]> =>
    readBatch(repository, batch, sizes, signal);
  const batches = perCommand(blobs, ([, id]) => sizes.get(id) ?? 0);
  // Git unpacks the next batch while the caller hashes this one.
  for await (const batch of pMapIterable(batches, read, { concurrency: 2 })) yield* batch;
}
