import { posix } from "node:path";
import { printable, truncate } from "../../spec/diagnostics.ts";
import { DAG_SUFFIXES, DATA_SUFFIX, SPEC_SUFFIX } from "../../spec/document.ts";
import type { Note, Version } from "../target.ts";
import { type Landed, landings, type Paths, readLog } from "./log.ts";
import { readNote } from "./notes.ts";
import type { Repository } from "./repository.ts";

const REF = "refs/dagspec/history";
const ID_LENGTH = 12;
const MAX_SUMMARY = 200;
const HEADER_OWNER = /^# dagspec: v1 publisher=\S+ owner=([a-z0-9-]+\/[\w.-]+) /m;

/** The blobs of a DAG that is whole. */
interface Blobs {
  dag: string;
  document: string;
}

interface State {
  commit: Landed;
  /** After a removal, those that were removed. */
  blobs: Blobs;
  isRemoval: boolean;
}

/** The DAG's files in either layout. Git tries each glob on each file of each commit, so they are few. */
function filesOf(folder: string, dagId: string): Paths {
  const literal = (text: string): string => text.replace(/[*?[\\]/g, "\\$&");
  const names = [...DAG_SUFFIXES, SPEC_SUFFIX, DATA_SUFFIX].map((suffix) => dagId + suffix);
  return {
    globs: ["", "*"].map((below) => posix.join(literal(folder), below, `${literal(dagId)}.*`)),
    includes: (path) => names.includes(posix.basename(path)),
  };
}

/** Replays the commits. A file of the same name with no document beside it is someone else's. */
function statesOf(commits: Landed[], dagId: string): State[] {
  const files = new Map<string, string | undefined>();
  const whole = new Map<string, Blobs>();
  return commits.flatMap((commit) => {
    for (const [path, blob] of commit.files) files.set(path, blob);
    let touched: Blobs | undefined;
    for (const folder of new Set([...commit.files.keys()].map((path) => posix.dirname(path)))) {
      const blobOf = (suffix: string): string | undefined =>
        files.get(posix.join(folder, dagId + suffix));
      const [dag, document] = [DAG_SUFFIXES.map(blobOf).find(Boolean), blobOf(SPEC_SUFFIX)];
      const now = dag && document ? { dag, document } : undefined;
      touched = now ?? whole.get(folder) ?? touched;
      // Set anew, so that the folder that was last written comes last.
      whole.delete(folder);
      if (now) whole.set(folder, now);
    }
    const present = [...whole.values()].at(-1);
    return touched ? { commit, blobs: present ?? touched, isRemoval: !present } : [];
  });
}

/** A true merge may say nothing itself, and then the commits that it brought in do. */
async function noteOf(
  repository: Repository,
  { id, parents, previous, message }: Landed,
  dagId: string,
  signal: AbortSignal,
): Promise<Note | undefined> {
  const own = readNote(message, dagId);
  if (parents.length < 2) return own;
  const brought = await readLog(repository, ["--topo-order", `${previous}..${id}`, "--"], signal);
  const notes = brought.slice(1).map((commit) => readNote(commit.message, dagId));
  return notes.find(Boolean) ?? own;
}

async function download(
  repository: Repository,
  blobs: string[],
  signal: AbortSignal,
): Promise<Map<string, Buffer>> {
  const wanted = new Map(blobs.map((blob) => [blob, blob]));
  const contents = new Map<string, Buffer>();

  for await (const [blob, content] of repository.read(wanted, signal)) contents.set(blob, content);
  return contents;
}

/** A DAG's versions on the base branch, newest first. Documents can be read until the repository closes. */
export async function gitHistory(
  repository: Repository,
  dagId: string,
  signal: AbortSignal,
): Promise<Version[]> {
  await repository.prepare(signal);
  const { branch, path } = repository.settings;
  if (!(await repository.fetch([`+refs/heads/${branch}:${REF}`], Infinity, signal))) return [];
  const commits = await landings(repository, REF, filesOf(path, dagId), signal);
  const states: (State & { note: Note | undefined })[] = [];
  for (const state of statesOf(commits, dagId).reverse())
    states.push({ ...state, note: await noteOf(repository, state.commit, dagId, signal) });
  const unnamed = states.filter(({ note }) => !note).map(({ blobs }) => blobs.dag);
  const dagFiles = await download(repository, unnamed, signal);
  return states.map(({ commit, blobs, isRemoval, note }) => ({
    id: commit.id.slice(0, ID_LENGTH),
    time: commit.time,
    author: commit.author,
    ...(note ?? {
      owner: HEADER_OWNER.exec(String(dagFiles.get(blobs.dag)))?.[1],
      summary: printable(truncate(commit.message.split("\n", 1).join().trim(), MAX_SUMMARY)),
    }),
    document: async () =>
      isRemoval
        ? undefined
        : (await download(repository, [blobs.document], signal)).get(blobs.document),
  }));
}
