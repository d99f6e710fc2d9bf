import type { GitSettings } from "../../spec/git-settings.ts";
import {
  type Change,
  type Listing,
  type SecretSource,
  type Target,
  TargetError,
  type Version,
  type Versions,
} from "../target.ts";
import { gitHistory } from "./history.ts";
import { blobId } from "./plumbing.ts";
import { Repository } from "./repository.ts";
import { Reviews } from "./reviews.ts";
import { EMPTY_TREE } from "./tree.ts";

const BASE_REF = "refs/dagspec/base";
/** A forge keeps a ref for each pull request that there has ever been. */
const MANY_REFS = 1000;

/** A branch of a git remote. */
export class GitTarget implements Target {
  readonly writesPerMinute: number;
  readonly reviews: Reviews | undefined;
  readonly #repository: Repository;
  /** A second cache, with every commit. */
  readonly #archive: Repository;
  /** A commit in the cache that the branch is probably still at. */
  #cached: string | undefined;
  #hasManyRefs = false;
  /** What the caller knows. */
  #seen: { head: string | undefined } | undefined;

  constructor(
    readonly settings: GitSettings,
    secrets: SecretSource,
    cacheParent: string,
    publisherId: string,
  ) {
    this.writesPerMinute = settings.pushesPerMinute;
    this.#repository = new Repository(settings, secrets, cacheParent);
    this.#archive = new Repository(settings, secrets, cacheParent);
    this.reviews =
      settings.pullRequest && new Reviews(this.#repository, settings.pullRequest, publisherId);
  }

  async list(signal: AbortSignal): Promise<Listing | undefined> {
    const readBase = async (): Promise<Listing> =>
      this.#listingAt(await this.#head(signal), signal);
    const base = await this.reviews?.list(readBase, signal);
    const head = base ? base.revision : await this.#head(signal);
    if (this.#seen && this.#seen.head === head) return undefined;
    const listing = base ?? (await this.#listingAt(head, signal));
    this.#seen = { head };
    return listing;
  }

  async *read(files: Versions, signal: AbortSignal): AsyncIterable<[string, Buffer]> {
    // Until the caller has read all, it cannot be said to know this listing.
    const seen = this.#seen;
    this.#seen = undefined;
    yield* this.#repository.read(files, signal);
    this.#seen = seen;
  }

  async write(changes: Change[], message: string, signal: AbortSignal): Promise<Listing> {
    if (this.#repository.isOverdue) throw new TargetError("stale", "The local cache is worn.");
    const from = this.#seen?.head;
    this.#cached = undefined;
    // The commit is a child of the leased one, so nothing is ever forced.
    const to = await this.#repository.commit(from, changes, message, signal);
    await this.#repository.push([{ branch: this.settings.branch, from, to }], signal);
    this.#seen = { head: to };
    this.#cached = to;
    const files: Versions = new Map();
    for (const { path, content } of changes)
      if (content !== undefined) files.set(path, blobId(content));
    return { revision: to, files };
  }

  history(dagId: string, signal: AbortSignal): Promise<Version[]> {
    return gitHistory(this.#archive, dagId, signal);
  }

  async close(): Promise<void> {
    await this.#archive.close();
    await this.#repository.close();
  }

  /** The branch's head, which is then in the cache. */
  async #head(signal: AbortSignal): Promise<string | undefined> {
    const repository = this.#repository;
    const ref = `refs/heads/${this.settings.branch}`;
    if (await repository.prepare(signal)) this.#cached = undefined;
    if (this.#cached && this.#cached === (await this.#remoteHead(ref, signal))) return this.#cached;
    this.#cached = undefined;
    if (await repository.fetch([`+${ref}:${BASE_REF}`], 1, signal))
      this.#cached = await repository.resolve(BASE_REF, signal);
    return this.#cached;
  }

  /** The first protocol answers in one request, but with every ref. The second takes two. */
  async #remoteHead(ref: string, signal: AbortSignal): Promise<string | undefined> {
    const refs = this.#hasManyRefs
      ? await this.#repository.refs(["--heads"], signal)
      : await this.#repository.refs([], signal, { config: [["protocol.version", "0"]] });
    this.#hasManyRefs ||= refs.size > MANY_REFS;
    return refs.get(ref);
  }

  async #listingAt(revision: string | undefined, signal: AbortSignal): Promise<Listing> {
    const files = revision ? await this.#repository.filesAt(revision, signal) : EMPTY_TREE.files;
    return { revision, files };
  }
}
