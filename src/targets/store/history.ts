import { randomBytes } from "node:crypto";
import * as z from "zod";
import { printable } from "../../spec/diagnostics.ts";
import { SPEC_SUFFIX } from "../../spec/document.ts";
import { sha256 } from "../../spec/sha256.ts";
import { type Change, TargetError, type Version } from "../target.ts";
import { PRIVATE_FOLDER } from "./drivers/driver.ts";
import { unpad } from "./padding.ts";
import { bytes, fromBuffer, pack, toBuffer, unpack } from "./records.ts";

const RECENT_SIZES = 100;
/** Airflow downloads the history too, so a huge DAG keeps fewer versions. */
const MAX_HISTORY_BYTES = 16 * 2 ** 20;

const line = z.string().transform(printable);

const entry = z.object({
  id: z.hex(),
  time: z.iso.datetime(),
  owner: line,
  summary: line,
  message: line.optional(),
  sourceRevision: line.optional(),
  document: bytes.optional(),
  /** By path, what someone else had written and this version replaced. */
  replaced: z.record(z.string(), bytes).optional(),
});

const record = z.object({
  format: z.literal(1),
  /** By path, the hash of what we last wrote, and the sizes that the file has had of late. */
  files: z.record(z.string(), z.object({ hash: z.string(), sizes: z.array(z.number()) })),
  versions: z.array(entry),
});

export function historyPath(dagId: string): string {
  return `${PRIVATE_FOLDER}history/${dagId}.json.gz`;
}

function hashOf(content: Buffer | undefined): string {
  return content ? sha256(content) : "";
}

/** A change, with what the store holds before and after it. */
export interface Applied extends Change {
  before: Buffer | undefined;
  after: Buffer | undefined;
}

/** All that a store remembers of one DAG. */
export class History {
  readonly #record: z.infer<typeof record>;

  constructor(dagId: string, stored: Buffer | undefined) {
    const found = stored ? unpack(record, stored) : { format: 1 as const, files: {}, versions: [] };
    if (!found) {
      const message = `The history of ${dagId}${SPEC_SUFFIX} is damaged. Restore or remove ${historyPath(dagId)}.`;
      throw new TargetError("rejected", message);
    }
    this.#record = found;
  }

  sizesOf(path: string): number[] {
    return this.#record.files[path]?.sizes ?? [];
  }

  versions(): Version[] {
    return this.#record.versions.map(({ time, summary, document, replaced, ...rest }) => ({
      ...rest,
      time: new Date(time),
      summary: replaced
        ? printable(`${summary}; kept the replaced ${Object.keys(replaced).join(", ")}`)
        : summary,
      document: () => Promise.resolve(document === undefined ? undefined : toBuffer(document)),
    }));
  }

  /** The history with one more version. No two results are equal. */
  with(changes: Applied[], limit: number): Buffer {
    const files = { ...this.#record.files };
    for (const { path, content, before, after } of changes) {
      const sizes = [after, before].flatMap((one) => one?.length ?? []).concat(this.sizesOf(path));
      files[path] = { hash: hashOf(content), sizes: [...new Set(sizes)].slice(0, RECENT_SIZES) };
    }
    let size = 0;
    const versions = [this.#entryFor(changes), ...this.#record.versions]
      .slice(0, limit)
      .filter((one, index) => (size += JSON.stringify(one).length) <= MAX_HISTORY_BYTES || !index);
    return pack({ format: 1, files, versions });
  }

  #entryFor(changes: Applied[]): z.infer<typeof entry> {
    const written = changes.filter(({ content }) => content);
    const document = written.find(({ role }) => role === "document")?.content;
    const replaced = changes.flatMap(({ path, before, after }) => {
      if (!before || after?.equals(before)) return [];
      const isOurs = hashOf(unpad(path, before)) === this.#record.files[path]?.hash;
      return isOurs ? [] : [[path, fromBuffer(before)] as const];
    });
    const unchanged = written.length > 0 ? this.#record.versions[0]?.document : undefined;
    return {
      id: randomBytes(6).toString("hex"),
      time: new Date().toISOString(),
      ...((written[0] ?? changes[0]) as Applied).note,
      document: document ? fromBuffer(document) : unchanged,
      replaced: replaced.length > 0 ? Object.fromEntries(replaced) : undefined,
    };
  }
}
