import { isUtf8 } from "node:buffer";
import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { dirname, join, relative, resolve, sep } from "node:path";
import { buffer } from "node:stream/consumers";
import { valueAt } from "../spec/data.ts";
import { error, printable, quote } from "../spec/diagnostics.ts";
import { readYaml, refusedText, type YamlDocument } from "../spec/read-yaml.ts";
import type { Files } from "../spec/short/context.ts";

const MAX_FILE_BYTES = 32 * 1024 * 1024;
const TOO_LARGE = { fault: "The file is larger than 32 MiB." };

export interface InputFile {
  name: string;
  /** Found in a folder, where files of other kinds may lie too. */
  isFound: boolean;
}

function* walkFolder(folder: string, kind: RegExp): Iterable<InputFile> {
  const entries = readdirSync(folder, { withFileTypes: true });
  for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
    if (entry.name.startsWith(".") || entry.name === "node_modules") continue;
    const name = join(folder, entry.name);
    if (entry.isDirectory()) yield* walkFolder(name, kind);
    else if (kind.test(entry.name)) yield { name, isFound: true };
  }
}

export function filesBeside(name: string): Files {
  return filesUnder(dirname(name));
}

/** A file that a manifest's `from` reads is no spec of its own, though it lies in the folder. */
export function sourceFilter(
  manifests: { file: string; spec: unknown }[],
): (file: InputFile) => boolean {
  const sources = new Set(
    manifests.flatMap(({ file, spec }) => {
      const path = valueAt(spec, ["from", "path"]);
      const source = typeof path === "string" && resolve(dirname(file), path);
      return source && source !== resolve(file) ? source : [];
    }),
  );
  return ({ name, isFound }) => isFound && sources.has(resolve(name));
}

/** The files that paths stand for, each once. */
export function listFiles(paths: string[], kind = /\.(ya?ml|json)$/i): InputFile[] {
  const files = paths.flatMap((name) => {
    const stats = name === "-" ? undefined : statSync(name, { throwIfNoEntry: false });
    if (!stats && name !== "-") throw new Error(`${printable(name)}: no such file or folder.`);
    return stats?.isDirectory() ? [...walkFolder(name, kind)] : [{ name, isFound: false }];
  });
  return [...new Map(files.map((file) => [resolve(file.name), file])).values()];
}

export function unreadable(message: string): YamlDocument[] {
  return refusedText(error("file", [], message));
}

function textOf(bytes: Buffer): ReturnType<Files> {
  if (bytes.length > MAX_FILE_BYTES) return TOO_LARGE;
  if (!isUtf8(bytes)) return { fault: "The file is not UTF-8. Save it as UTF-8." };
  return { text: new TextDecoder().decode(bytes) };
}

export async function readText(name: string): Promise<ReturnType<Files>> {
  return textOf(name === "-" ? await buffer(process.stdin) : readFileSync(name));
}

export async function readDocuments(name: string): Promise<YamlDocument[]> {
  const file = await readText(name);
  return "text" in file ? readYaml(file.text) : unreadable(file.fault);
}

/** The files in and below a folder. Hidden ones, such as those in `.git`, hold no one's SQL. */
export function filesUnder(folder: string): Files {
  return (path) => {
    const root = realpathSync(folder);
    if (!existsSync(join(root, path)))
      return { fault: `There is no file ${quote(path)} beside this spec.`, isMissing: true };
    const real = realpathSync(join(root, path));
    const steps = relative(root, real).split(sep);
    if (steps[0] === "..")
      return { fault: `${quote(path)} is a link that leaves the spec's folder.` };
    if (steps.some((step) => /^\.[^.]/.test(step)))
      return { fault: `${quote(path)} is hidden, and so cannot be included.` };
    const stats = statSync(real);
    if (!stats.isFile()) return { fault: `${quote(path)} is not a file.` };
    return stats.size > MAX_FILE_BYTES ? TOO_LARGE : textOf(readFileSync(real));
  };
}
