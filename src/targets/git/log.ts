import { printable } from "../../spec/diagnostics.ts";
import { parseDiff } from "./plumbing.ts";
import type { Repository } from "./repository.ts";

export interface Logged {
  id: string;
  parents: string[];
  time: Date;
  author: string;
  message: string;
}

/** A commit of the branch itself, and the one that the branch was at before. */
export interface Landed extends Logged {
  previous: string | undefined;
  /** The new blob of each path that changed, or undefined for a removal. */
  files: Map<string, string | undefined>;
}

/** Those paths that match a glob and are included. */
export interface Paths {
  globs: string[];
  includes: (path: string) => boolean;
}

const FORMAT = "--format=%H%n%P%n%ct%n%an <%ae>%n%B";

/** Commits, newest first. */
export async function readLog(
  repository: Repository,
  selection: string[],
  signal: AbortSignal,
): Promise<Logged[]> {
  const log = ["log", "-z", "--no-show-signature", "--encoding=UTF-8", FORMAT, ...selection];
  const records = (await repository.local(log, signal)).toString().split("\0").filter(Boolean);
  return records.map((record) => {
    const [id = "", parents = "", seconds, author = "", ...lines] = record.split("\n");
    return {
      id,
      parents: parents.split(" ").filter(Boolean),
      time: new Date(Number(seconds) * 1000),
      author: printable(author),
      message: lines.join("\n"),
    };
  });
}

/** The first parent, unless someone merged the branch into their own work and pushed that. */
function previousOf({ parents, message }: Logged, branch: string): string | undefined {
  const [, tracking, merged = "", rest = ""] =
    /^Merge (remote-tracking )?branch '(.+?)'(.*)/.exec(message) ?? [];
  const name = tracking ? merged.slice(merged.indexOf("/") + 1) : merged;
  // GitLab words a merge request from a fork's branch of the same name like this.
  const isPull = name === branch && !rest.startsWith(" into '");
  return (isPull ? parents[1] : undefined) ?? parents[0];
}

/** The commits that the branch has been at and that changed the paths, oldest first. It reads no blob. */
export async function landings(
  repository: Repository,
  ref: string,
  { globs, includes }: Paths,
  signal: AbortSignal,
): Promise<Landed[]> {
  const all = await readLog(repository, [ref, "--"], signal);
  const byId = new Map<string | undefined, Logged>(all.map((commit) => [commit.id, commit]));
  const line = new Map<string, Landed>();
  for (let commit = all[0]; commit;) {
    const previous = previousOf(commit, repository.settings.branch);
    line.set(commit.id, { ...commit, previous, files: new Map() });
    commit = byId.get(previous);
  }
  const pairs = [...line.values()].map(({ id, previous }) => [id, previous].join(" ").trim());
  const pathspecs = globs.map((glob) => `:(glob)${glob}`);
  const diff = ["diff-tree", "--stdin", "--root", "-r", "-z", "--no-renames", "--", ...pathspecs];
  const output = await repository.local(diff, signal, Buffer.from(`${pairs.join("\n")}\n`));
  for (const { commit = "", path, mode, now } of parseDiff(output))
    if (includes(path)) line.get(commit)?.files.set(path, mode.startsWith("100") ? now : undefined);
  return [...line.values()].filter(({ files }) => files.size > 0).reverse();
}
