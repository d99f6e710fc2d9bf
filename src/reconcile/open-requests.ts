import type { Reviews } from "../targets/git/reviews.ts";
import type { Target } from "../targets/target.ts";
import { dagIdOf, isDagPath } from "./files.ts";
import { readHeader } from "./header.ts";
import type { Holdings } from "./holdings.ts";
import { MultiMap } from "./multimap.ts";

/** Whose each part of the open pull requests is, as their files' headers tell. */
export class OpenRequests {
  /** For each group, whose each proposed file is. A shared file is no one's. */
  #owners = new Map<string, Map<string, string | undefined>>();
  #groups = new MultiMap<string, string>();
  #writers = new MultiMap<string, string>();
  #writing = new Set<string | undefined>();
  #ownerOfBlob = new Map<string, string | undefined>();
  #signatures = new Map<string, string>();
  /** The owners in each request that we have changed since the last list. */
  #justSent = new Map<string, string[]>();

  constructor(
    readonly target: Target,
    readonly reviews: Reviews,
    readonly holdings: Holdings,
  ) {}

  /** Whether an open request changes this file for this owner. */
  proposes(owner: string, path: string): boolean {
    return [...this.#groups.get(owner)].some(
      (group) => this.#owners.get(group)?.get(path) === owner,
    );
  }

  /** For whom open requests write this DAG's file. */
  writersOf(dagId: string): string[] {
    return [...this.#writers.get(dagId)];
  }

  /** Whether open requests take this file away, and write nothing for its owner. */
  removes(owner: string, path: string): boolean {
    return this.proposes(owner, path) && !this.#writing.has(owner);
  }

  groupsOf(owners: Iterable<string>): string[] {
    return [...owners].flatMap((owner) => [...this.#groups.get(owner)]);
  }

  ownersIn(group: string): string[] {
    return [...(this.#owners.get(group)?.values() ?? [])].flatMap((owner) => owner ?? []);
  }

  /** Takes note of a change of our own, which is then no news to its owners. */
  sent(group: string, owners: string[]): void {
    this.#justSent.set(group, owners);
  }

  /** Takes in the target's last list, and gives the owners whose requests someone else has changed. */
  async refresh(signal: AbortSignal): Promise<string[]> {
    const [ownersBefore, signaturesBefore, sent] = [this.#owners, this.#signatures, this.#justSent];
    const { open, troubles } = this.reviews;
    await this.#readHeaders(signal);
    this.#writing = new Set(this.#ownerOfBlob.values());
    this.#owners = new Map();
    this.#groups = new MultiMap();
    this.#writers = new MultiMap();
    for (const [group, { files }] of open) {
      const writers = new Map<string | undefined, string | undefined>();
      for (const [path, { now }] of files)
        if (now && isDagPath(path)) writers.set(dagIdOf(path), this.#ownerOfBlob.get(now));
      for (const [dagId, owner] of writers) if (dagId && owner) this.#writers.add(dagId, owner);
      const ownerOf = (dagId = ""): string | undefined =>
        writers.get(dagId) ?? this.holdings.withDagId(dagId)[0]?.header.owner;
      const owners = new Map([...files.keys()].map((path) => [path, ownerOf(dagIdOf(path))]));
      this.#owners.set(group, owners);
      for (const owner of owners.values()) if (owner) this.#groups.add(owner, group);
    }
    this.#signatures = new Map(
      [...open].map(([group, { request, head }]) => [
        group,
        `${request.id} ${head} ${troubles.get(request.id)}`,
      ]),
    );
    this.#justSent = new Map();
    const changed = (group: string): boolean =>
      sent.has(group)
        ? !open.has(group)
        : signaturesBefore.get(group) !== this.#signatures.get(group);
    return [...ownersBefore, ...this.#owners, ...sent]
      .flatMap(([group, owners]) => (changed(group) ? [...owners.values()] : []))
      .flatMap((owner) => owner ?? []);
  }

  /** What a request holds for owners outside this batch. A part that the base has overtaken goes whole. */
  othersPart(group: string, decided: Set<string>): Map<string, string | undefined> {
    const partOf = (path: string): string => this.#owners.get(group)?.get(path) ?? path;
    const pending = [...(this.reviews.open.get(group)?.files ?? [])].filter(
      ([path, { now }]) => !decided.has(partOf(path)) && now !== this.holdings.versionOf(path),
    );
    const overtaken = new Set(
      pending.flatMap(([path, { was }]) =>
        was === this.holdings.versionOf(path) ? [] : partOf(path),
      ),
    );
    const kept = pending.filter(([path]) => !overtaken.has(partOf(path)));
    return new Map(kept.map(([path, { now }]) => [path, now]));
  }

  async #readHeaders(signal: AbortSignal): Promise<void> {
    const blobs = [...this.reviews.open.values()].flatMap(({ files }) =>
      [...files].flatMap(([path, { now }]) => (now && isDagPath(path) ? [now] : [])),
    );
    const owners = new Map(blobs.map((blob) => [blob, this.#ownerOfBlob.get(blob)]));
    const unread = new Map(blobs.filter((blob) => !owners.get(blob)).map((blob) => [blob, blob]));
    for await (const [blob, content] of this.target.read(unread, signal))
      owners.set(blob, readHeader(content)?.owner);
    this.#ownerOfBlob = owners;
  }
}
