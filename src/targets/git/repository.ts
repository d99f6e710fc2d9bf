import { readdir, stat } from "node:fs/promises";
import { join, posix } from "node:path";
import pMap from "p-map";
import type { GitSettings } from "../../spec/git-settings.ts";
import { makeScratch, removeFolder } from "../scratch.ts";
import { type SecretSource, TargetError, type Versions } from "../target.ts";
import { type Access, accessFor } from "./access.ts";
import { readBlobs } from "./blobs.ts";
import { explain, isCacheDamaged, pushFailure } from "./failures.ts";
import { type FileEdit, importStream, parseRefs, perCommand } from "./plumbing.ts";
import { type GitResult, runGit } from "./run.ts";
import { Signer } from "./signing.ts";
import { EMPTY_TREE, type Tree, treeAt } from "./tree.ts";

/** After so many packs, or so much growth, the cache is cloned anew. That costs less than repacking. */
const PACKS_PER_CACHE = 200;
const GROWTH_PER_CACHE = 64 * 2 ** 20;
/** Repeated failures may come from damage that we do not recognise. */
const FAILURES_PER_CACHE = 3;
/** A server may leave blobs out, and yet not send them when asked. Then we take them all. */
const MAX_BLOB_FAILURES = 2;

const FAST_IMPORT = ["fast-import", "--quiet", "--force", "--done", "--date-format=now"];

interface Cache {
  /** Holds the repository, and the key files that git reads. */
  root: string;
  repository: string;
  /** Each commit and each fetch adds one. */
  packs: number;
  failures: number;
  /** Its size when it was first measured. */
  bytes?: number;
  /** The one that was last read. */
  tree: Tree;
}

interface RemoteOptions {
  config?: Access["config"];
  input?: Buffer;
  /** Whether a refused token is replaced, for a second try. */
  mayRenew?: boolean;
}

async function packBytes({ repository }: Cache): Promise<number> {
  const folder = join(repository, "objects", "pack");
  const files = await Promise.all((await readdir(folder)).map((name) => stat(join(folder, name))));
  return files.reduce((sum, { size }) => sum + size, 0);
}

async function isWorn(cache: Cache): Promise<boolean> {
  if (cache.packs >= PACKS_PER_CACHE || cache.failures >= FAILURES_PER_CACHE) return true;
  const bytes = await packBytes(cache).catch(() => NaN);
  cache.bytes ||= bytes;
  return Number.isNaN(bytes) || bytes > 2 * cache.bytes + GROWTH_PER_CACHE;
}

/** Moves a remote branch from one commit to another. Undefined stands for no branch. */
export interface BranchUpdate {
  branch: string;
  from: string | undefined;
  to: string | undefined;
}

/**
 * A bare cache of a remote. It holds only the blobs that have been read, unless the server knows no
 * filters and sends all. Paths lie below the target's folder.
 */
export class Repository {
  #cache: Cache | undefined;
  #blobFailures = 0;
  readonly #signer = new Signer();

  constructor(
    readonly settings: GitSettings,
    readonly secrets: SecretSource,
    readonly cacheParent: string,
  ) {}

  /** Makes the cache if there is none, or the old one is worn. Says whether it did. */
  async prepare(signal: AbortSignal): Promise<boolean> {
    if (this.#cache && !(await isWorn(this.#cache))) return false;
    await this.close();
    const root = await makeScratch(this.cacheParent);
    const repository = join(root, "repository");
    this.#cache = { root, repository, packs: 0, failures: 0, tree: EMPTY_TREE };
    await this.local(["init", "--bare", "--initial-branch=main", "--object-format=sha1"], signal);
    return true;
  }

  /** Whether `prepare` has not been called for too many commits. */
  get isOverdue(): boolean {
    return this.#usable.packs >= 2 * PACKS_PER_CACHE;
  }

  /** The remote's refs, by full name. */
  async refs(args: string[], signal: AbortSignal, options?: RemoteOptions): Promise<Versions> {
    const result = await this.#remote(["ls-remote", ...args], [], signal, options);
    if (!result.ok)
      throw new TargetError("unavailable", `git ls-remote failed: ${explain(result)}`);
    return parseRefs(result.stdout);
  }

  /** Gets commits and trees. Says whether the remote has the branches. */
  fetch(refspecs: string[], depth: number, signal: AbortSignal): Promise<boolean> {
    return this.#fetch(depth < Infinity ? [`--depth=${depth}`] : [], refspecs, signal);
  }

  /** Takes an id on each line. */
  async fetchBlobs(input: Buffer, signal: AbortSignal): Promise<void> {
    // A server that is told which commits we have takes it that we have their blobs.
    const config: Access["config"] = [["fetch.negotiationAlgorithm", "noop"]];
    await this.#fetch(["--stdin"], [], signal, { config, input });
  }

  async #fetch(
    args: string[],
    refspecs: string[],
    signal: AbortSignal,
    { config = [], input }: RemoteOptions = {},
  ): Promise<boolean> {
    const { url } = this.settings;
    // Git would store these, and then any command would go to the network for a missing blob.
    const partial: Access["config"] = [
      [`remote.${url}.promisor`, "true"],
      [`remote.${url}.partialCloneFilter`, "blob:none"],
    ];
    const fetch = ["fetch", "--verbose", "--no-tags", "--no-write-fetch-head", ...args];
    const options = {
      config: [...(this.#blobFailures < MAX_BLOB_FAILURES ? partial : []), ...config],
      input,
    };
    const result = await this.#remote(fetch, refspecs, signal, options);
    if (input) this.#blobFailures = result.ok ? 0 : this.#blobFailures + 1;
    if (input && !result.ok) {
      await this.close();
      throw new TargetError("stale", `git fetch failed: ${explain(result)}`);
    }
    if (result.ok) this.#usable.packs++;
    if (result.ok || result.stderr.includes("fatal: couldn't find remote ref")) return result.ok;
    this.#usable.failures++;
    throw new TargetError("unavailable", `git fetch failed: ${explain(result)}`);
  }

  async resolve(revision: string, signal: AbortSignal): Promise<string> {
    return (await this.local(["rev-parse", revision], signal)).toString().trim();
  }

  async filesAt(commit: string, signal: AbortSignal): Promise<Versions> {
    const cache = this.#usable;
    cache.tree = await treeAt(this, commit, cache.tree, signal);
    return cache.tree.files;
  }

  read(files: Versions, signal: AbortSignal): AsyncIterable<[string, Buffer]> {
    return readBlobs(this, files, signal);
  }

  /** Makes a commit in the cache, signed if the target has a key, and gives its id. */
  async commit(
    parent: string | undefined,
    edits: FileEdit[],
    message: string,
    signal: AbortSignal,
  ): Promise<string> {
    const { path, author, signingSecretName } = this.settings;
    const changes = edits.map((edit) => ({ ...edit, path: posix.join(path, edit.path) }));
    const contents = edits.flatMap(({ content }) => content ?? []);
    const shares = perCommand(contents, ({ length }) => length);
    const last = importStream(shares.pop() ?? [], { parent, author, message, changes });
    await pMap(shares, (blobs) => this.local(FAST_IMPORT, signal, importStream(blobs)), {
      concurrency: 2,
    });
    const commit = (await this.local(FAST_IMPORT, signal, last)).toString().trim();
    this.#usable.packs++;
    return signingSecretName === undefined ? commit : this.#sign(commit, signingSecretName, signal);
  }

  async #sign(unsigned: string, secretName: string, signal: AbortSignal): Promise<string> {
    const object = await this.local(["cat-file", "commit", unsigned], signal);
    const input = await this.#signer.signed(object, secretName, this.secrets(secretName));
    const store = ["hash-object", "-t", "commit", "-w", "--stdin"];
    const commit = (await this.local(store, signal, input)).toString().trim();
    // With a ref, the next fetch tells the remote that we have it.
    await this.local(["update-ref", "refs/dagspec/next", commit], signal);
    return commit;
  }

  /** Each update is a compare-and-swap. A plain push would bring back commits that someone has just removed. */
  async push(updates: BranchUpdate[], signal: AbortSignal): Promise<void> {
    const leases = updates.map(
      ({ branch, from = "" }) => `--force-with-lease=refs/heads/${branch}:${from}`,
    );
    const refspecs = updates.map(({ branch, to = "" }) => `${to}:refs/heads/${branch}`);
    const push = ["push", "--porcelain", "--no-verify", ...leases];
    const failure = pushFailure(await this.#remote(push, refspecs, signal));
    if (failure) throw failure;
  }

  async close(): Promise<void> {
    const root = this.#cache?.root;
    this.#cache = undefined;
    if (root) await removeFolder(root);
  }

  /** The output of a git command that fails only if the cache is damaged. */
  async local(args: string[], signal: AbortSignal, input?: Buffer): Promise<Buffer> {
    const { timeoutMs } = this.settings;
    const result = await runGit(args, {
      folder: this.#usable.repository,
      timeoutMs,
      signal,
      input,
    });
    if (!result.ok) throw await this.damaged(explain(result));
    return result.stdout;
  }

  async #remote(
    args: string[],
    refspecs: string[],
    signal: AbortSignal,
    { mayRenew = true, ...options }: RemoteOptions = {},
  ): Promise<GitResult> {
    const { url, timeoutMs } = this.settings;
    const { root, repository: folder } = this.#usable;
    const access = await accessFor(this.settings, this.secrets, root, signal).catch(
      async (error: Error) => {
        throw error instanceof TargetError ? error : await this.damaged(error.message);
      },
    );
    const result = await runGit([...args, "--", url, ...refspecs], {
      folder,
      timeoutMs,
      signal,
      input: options.input,
      access: { ...access, config: [...access.config, ...(options.config ?? [])] },
    });
    if (!result.ok && access.renewAfter?.(result.stderr) && mayRenew)
      return this.#remote(args, refspecs, signal, { ...options, mayRenew: false });
    if (!result.ok && isCacheDamaged(result)) throw await this.damaged(explain(result));
    return result;
  }

  get #usable(): Cache {
    if (!this.#cache) throw new TargetError("stale", "The local cache is gone.");
    return this.#cache;
  }

  /** Discards the cache, and gives the error to throw. */
  async damaged(cause: string): Promise<TargetError> {
    await this.close();
    return new TargetError("stale", `git failed in its local cache: ${cause}`);
  }
}
