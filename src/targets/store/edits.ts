import pMap from "p-map";
import { groupBy } from "../../spec/group-by.ts";
import type { Change, Versions } from "../target.ts";
import { type Bucket, CONCURRENCY } from "./bucket.ts";
import { stale } from "./failures.ts";
import { type Applied, History, historyPath } from "./history.ts";
import { pad, unpad } from "./padding.ts";

/** The most DAGs, and about the most bytes, under one claim. */
const MAX_DAGS = 100;
const MAX_BYTES = 8 * 2 ** 20;

/** One object's change, with all that is needed to make it or to take it back. */
export interface Edit {
  path: string;
  /** Undefined for a shared file. */
  dagId?: string | undefined;
  before?: Buffer | undefined;
  after?: Buffer | undefined;
  /** The version of `before`. */
  version?: string | undefined;
}

/** A file comes after all that it needs, and goes before it. */
function rankOf({ role, content }: Change): number {
  const rank = ["shared", "document", "data", "dag"].indexOf(role);
  return content ? rank : 10 - rank;
}

/** Splits a large write into parts that each land whole. A part is a list of each DAG's changes. */
export function partsOf(changes: Change[]): Change[][][] {
  const ordered = changes.toSorted((a, b) => rankOf(a) - rankOf(b));
  const parts: Change[][][] = [];
  let size = 0;
  for (const group of groupBy(ordered, (change) => change.dagId ?? change)) {
    if ((parts.at(-1)?.length ?? MAX_DAGS) >= MAX_DAGS || size > MAX_BYTES) {
      parts.push([]);
      size = 0;
    }
    parts.at(-1)?.push(group);
    for (const { content } of group) size += content?.length ?? 0;
  }
  return parts;
}

/** The edits for a part, each DAG's history first. It reads what they replace, and writes nothing. */
export async function editsFor(
  part: Change[][],
  bucket: Bucket,
  seen: Versions,
  signal: AbortSignal,
): Promise<Edit[]> {
  const read = async (path: string): Promise<Buffer | undefined> => {
    if (!seen.has(path)) return undefined;
    const stored = await bucket.get(path, signal);
    if (stored?.version !== seen.get(path)) throw stale();
    return stored?.content;
  };
  const apply = async (change: Change, history?: History): Promise<Applied> => {
    const { path, content } = change;
    const before = await read(path);
    if (before && content?.equals(unpad(path, before))) return { ...change, before, after: before };
    const sizes = [...(history?.sizesOf(path) ?? []), before?.length ?? -1];
    return { ...change, before, after: content && pad(path, content, sizes) };
  };
  const editsOf = async (group: Change[]): Promise<Edit[]> => {
    const dagId = group[0]?.dagId;
    const past = dagId === undefined ? undefined : await read(historyPath(dagId));
    const history = dagId === undefined ? undefined : new History(dagId, past);
    const applied = await pMap(group, (change) => apply(change, history), { concurrency: 1 });
    const edits = applied.filter(({ before, after }) => before !== after);
    if (dagId === undefined || edits.length === 0) return edits;
    const after = history?.with(applied, bucket.settings.historyLimit);
    return [{ path: historyPath(dagId), dagId, before: past, after }, ...edits];
  };
  const edits = await pMap(part, editsOf, { concurrency: CONCURRENCY });
  return edits.flat().map((edit) => ({ ...edit, version: seen.get(edit.path) }));
}
