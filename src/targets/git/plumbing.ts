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

/** A command's input or output is one buffer, which for thousands of files would double their memory. */
const BYTES_PER_COMMAND = 4 * 2 ** 20;

/** Shares files out among git commands. */
export function perCommand<File>(files: File[], sizeOf: (file: File) => number): File[][] {
  const shares: File[][] = [];
  let room = 0;
  for (const file of files) {
    if (room <= 0) {
      shares.push([]);
      room = BYTES_PER_COMMAND;
    }
    shares.at(-1)?.push(file);
    room -= sizeOf(file);
  }
  return shares;
}

function data(before: string, content: Buffer): Buffer[] {
  return [Buffer.from(`${before}data ${content.length}\n`), content];
}

/** The input for `git fast-import` that stores blobs, and then makes a commit and prints its id. */
export function importStream(blobs: Buffer[], commit?: Commit): Buffer {
  const stored = blobs.flatMap((content) => data("blob\n", content));
  return Buffer.concat([
    ...stored,
    ...(commit ? commitCommands(commit) : []),
    Buffer.from("done\n"),
  ]);
}

function commitCommands({ parent, author, message, changes }: Commit): Buffer[] {
  const committer = `committer ${author.name} <${author.email}> now`;
  const edits = changes.map(({ path, content }) =>
    content ? `M 100644 ${blobId(content)} ${path}\n` : `D ${path}\n`,
  );
  return [
    ...data(`commit refs/dagspec/next\nmark :1\n${committer}\n`, Buffer.from(message)),
    Buffer.from(`${parent ? `from ${parent}\n` : ""}${edits.join("")}\nget-mark :1\n`),
  ];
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
