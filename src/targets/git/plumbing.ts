import { createHash } from "node:crypto";
import type { Change } from "../target.ts";

export type FileEdit = Pick<Change, "path" | "content">;

export function blobId(content: Buffer): string {
  return createHash("sha1").update(`blob ${content.length}\0`).update(content).digest("hex");
}

export interface Commit {
  parent: string | undefined;
  author: { name: string; email: string };
  message: string;
  changes: FileEdit[];
}

/** An input is one buffer, which for thousands of files would double their memory. */
const INPUT_BYTES = 4 * 2 ** 20;

/** The inputs for runs of `git fast-import`, of which the last makes one commit and prints its id. */
export function* importStreams({ parent, author, message, changes }: Commit): Iterable<Buffer> {
  const data = (before: string, content: Buffer): Buffer[] => [
    Buffer.from(`${before}data ${content.length}\n`),
    content,
  ];
  let [blobs, size] = [[] as Buffer[], 0];
  for (const { content } of changes) {
    if (!content) continue;
    blobs.push(...data("blob\n", content));
    size += content.length;
    if (size < INPUT_BYTES) continue;
    yield Buffer.concat([...blobs, Buffer.from("done\n")]);
    [blobs, size] = [[], 0];
  }
  const committer = `committer ${author.name} <${author.email}> now`;
  const edits = changes.map(({ path, content }) =>
    content ? `M 100644 ${blobId(content)} ${path}\n` : `D ${path}\n`,
  );
  yield Buffer.concat([
    ...blobs,
    ...data(`commit refs/dagspec/next\nmark :1\n${committer}\n`, Buffer.from(message)),
    Buffer.from(`${parent ? `from ${parent}\n` : ""}${edits.join("")}\nget-mark :1\ndone\n`),
  ]);
}

/** A path's change. Undefined stands for no file. */
export interface Difference {
  /** Where the output names it. */
  commit: string | undefined;
  path: string;
  mode: string;
  was: string | undefined;
  now: string | undefined;
}

/** Reads the output of `git diff-tree -r -z`. */
export function* parseDiff(output: Buffer): Iterable<Difference> {
  const blob = (id = ""): string | undefined => (/^0+$/.test(id) ? undefined : id);
  let commit: string | undefined;
  const entries = output.toString().matchAll(/:\d+ (\d+) (\w+) (\w+) \w\0([^\0]*)\0|(\w+)\0/g);
  for (const [, mode = "", was, now, path = "", id] of entries) {
    if (id) commit = id;
    else yield { commit, path, mode, was: blob(was), now: blob(now) };
  }
}

/** Reads lines of an id, a tab and a ref. */
export function parseRefs(output: Buffer): Map<string, string> {
  const lines = output.toString().matchAll(/^(\w+)\t(.+)$/gm);
  return new Map(Array.from(lines, ([, id = "", ref = ""]) => [ref, id]));
}
