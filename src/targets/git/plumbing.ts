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

/** Input for `git fast-import` that makes one commit and prints its id. */
export function importStream({ parent, author, message, changes }: Commit): Buffer {
  const data = (before: string, content: Buffer): Buffer[] => [
    Buffer.from(`${before}data ${content.length}\n`),
    content,
  ];
  const committer = `committer ${author.name} <${author.email}> now`;
  return Buffer.concat([
    ...data(`commit refs/dagspec/next\nmark :1\n${committer}\n`, Buffer.from(message)),
    Buffer.from(parent ? `from ${parent}\n` : ""),
    ...changes.flatMap(({ path, content }) =>
      content ? data(`M 100644 inline ${path}\n`, content) : [Buffer.from(`D ${path}\n`)],
    ),
    Buffer.from("\nget-mark :1\ndone\n"),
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
