import { TargetError, type Versions } from "../target.ts";
import { parseDiff, parseRefs } from "./plumbing.ts";
import type { Repository } from "./repository.ts";

const LOCAL = "refs/dagspec/review/";
/** Marks a request's first commit, since a shallow cache cannot find where a branch forked. */
export const OPENS = "Dagspec-Opens";
/** Most requests have a few commits. */
const DEPTHS = [8, 1000];

/** A file's version where the branch forked, and as we last wrote it. Undefined is no file. */
export interface ProposedFile {
  was: string | undefined;
  now: string | undefined;
}

export interface ReviewBranch {
  head: string;
  /** The base's commit that it starts from, unless someone has rewritten our first commit. */
  fork: string | undefined;
  /** Whether every commit is ours, as we made it. */
  untouched: boolean;
  /** What our commits changed. Reviewers' changes are not in it, and so are never undone. */
  files: Map<string, ProposedFile>;
}

function below(prefix: string, refs: Versions): Versions {
  const found = [...refs].filter(([ref]) => ref.startsWith(prefix));
  return new Map(found.map(([ref, id]) => [ref.slice(prefix.length), id]));
}

/** Reads the branches that carry our pull requests. Each is named by what follows the prefix. */
export class ReviewBranches {
  /** As of the last `read`. */
  heads: Versions = new Map();
  #byHead = new Map<string, ReviewBranch>();

  constructor(
    readonly repository: Repository,
    readonly prefix: string,
  ) {}

  /** Learns every branch's head, and describes those of these names that exist. */
  async read(names: string[], signal: AbortSignal): Promise<Map<string, ReviewBranch>> {
    const refs = await this.repository.refs(["--heads"], signal);
    this.heads = below(`refs/heads/${this.prefix}`, refs);
    const branches = await this.describe(names, signal);
    this.#byHead = new Map([...branches.values()].map((branch) => [branch.head, branch]));
    return branches;
  }

  async describe(names: string[], signal: AbortSignal): Promise<Map<string, ReviewBranch>> {
    const branches = new Map<string, ReviewBranch>();
    const existing = names.filter((name) => this.heads.has(name));
    if (existing.length === 0) return branches;
    const cached = await this.#localHeads(signal);
    const isKnown = (name: string): boolean =>
      cached.get(name) === this.heads.get(name) && this.#byHead.has(cached.get(name) ?? "");
    for (const name of existing.filter(isKnown))
      branches.set(name, this.#byHead.get(cached.get(name) ?? "") as ReviewBranch);
    let unknown = existing.filter((name) => !isKnown(name));
    for (const depth of DEPTHS) {
      if (unknown.length === 0) break;
      const refspecs = unknown.map((name) => `+refs/heads/${this.prefix}${name}:${LOCAL}${name}`);
      if (!(await this.repository.fetch(refspecs, depth, signal)))
        throw new TargetError("stale", "A review branch has just been deleted.");
      for (const name of unknown) branches.set(name, await this.#inspect(name, signal));
      unknown = unknown.filter((name) => !branches.get(name)?.fork);
    }
    return branches;
  }

  async #localHeads(signal: AbortSignal): Promise<Versions> {
    const list = ["for-each-ref", "--format=%(objectname)%09%(refname)", LOCAL];
    return below(LOCAL, parseRefs(await this.repository.local(list, signal)));
  }

  async #inspect(name: string, signal: AbortSignal): Promise<ReviewBranch> {
    const { email } = this.repository.settings.author;
    const trailers = ["Dagspec-Publisher", OPENS].map(
      (key) => `%(trailers:key=${key},valueonly,separator=%x20)`,
    );
    const format = ["%H", "%P", "%ae", "%ce", ...trailers].join("%x09");
    const log = [
      "rev-list",
      "--first-parent",
      "--no-commit-header",
      `--format=${format}`,
      LOCAL + name,
    ];
    const lines = (await this.repository.local(log, signal)).toString().split("\n").filter(Boolean);
    const commits = lines.map((line) => {
      const [id = "", parent = "", author, committer, publisher, opens] = line.split("\t");
      const ours = author === email && !!publisher && /^\w+$/.test(parent);
      return { id, parent, ours, asMade: ours && committer === email, opens: ours && !!opens };
    });
    const own = commits.slice(0, commits.findIndex(({ opens }) => opens) + 1).reverse();
    return {
      head: commits[0]?.id ?? "",
      fork: own[0]?.parent,
      untouched: own.length > 0 && own.every(({ asMade }) => asMade),
      files: await this.#changedBy(
        own.filter(({ ours }) => ours).map(({ id }) => id),
        signal,
      ),
    };
  }

  async #changedBy(oldestFirst: string[], signal: AbortSignal): Promise<ReviewBranch["files"]> {
    const files: ReviewBranch["files"] = new Map();
    if (oldestFirst.length === 0) return files;
    const { path: folder } = this.repository.settings;
    const prefix = folder && `${folder}/`;
    const input = Buffer.from(`${oldestFirst.join("\n")}\n`);
    const diff = ["diff-tree", "--stdin", "-r", "-z", "--no-commit-id", "--no-renames"];
    const output = await this.repository.local(diff, signal, input);
    for (const { path: fullPath, was: before, now } of parseDiff(output)) {
      if (!fullPath.startsWith(prefix)) continue;
      const path = fullPath.slice(prefix.length);
      const { was } = files.get(path) ?? { was: before };
      if (was === now) files.delete(path);
      else files.set(path, { was, now });
    }
    return files;
  }
}
