import { posix } from "node:path";
import { SPEC_SUFFIX } from "../spec/document.ts";
import { sha256 } from "../spec/sha256.ts";
import type { Change, Listing, Target, Versions } from "../targets/target.ts";
import {
  beside,
  canAccompany,
  couldBeOurs,
  type DagFiles,
  dagIdOf,
  dagPath,
  isDagPath,
  isShared,
} from "./files.ts";
import { type ReadHeader, readHeader } from "./header.ts";
import { MultiMap } from "./multimap.ts";

export interface HeldDag extends DagFiles {
  header: ReadHeader | undefined;
}

export interface OwnedDag extends HeldDag {
  header: ReadHeader;
}

interface HeldFile {
  version: string;
  /** Known only for a file that could be ours. */
  hash?: string;
  header?: ReadHeader | undefined;
}

const FILE_LIKE_FOLDER = /^(.*?\.(?:py|yaml|json))\//;

function describe(path: string, version: string, content: Buffer): HeldFile {
  const header = isDagPath(path) ? readHeader(content) : undefined;
  // A copy under another name or in another folder belongs to whoever made it.
  const inPlace = (["Flat", "Namespace"] as const).some(
    (layout) =>
      header && dagPath(layout, header.owner, header.dagId + posix.extname(path)) === path,
  );
  return { version, hash: sha256(content), header: inPlace ? header : undefined };
}

/** What a target holds, as far as plans need it: hashes and headers, but no content. */
export class Holdings {
  revision: string | undefined;
  loaded = false;
  readonly #files = new Map<string, HeldFile>();
  /** For each folder that could be mistaken for one of our files, what lies in it. */
  readonly #folders = new MultiMap<string, string>();
  readonly #byDagId = new MultiMap<string, string>();
  readonly #users = new MultiMap<string, string>();
  readonly #byOwner = new MultiMap<string, string>();

  constructor(readonly publisherId: string) {}

  /** Catches up with the target, reading only what changed. Says whether anything did. */
  async refresh(target: Target, signal: AbortSignal): Promise<boolean> {
    const listing = await target.list(signal);
    if (!listing) return false;
    const updates = new Map<string, HeldFile | undefined>();
    const unread: Versions = new Map();
    for (const path of this.#files.keys())
      if (!listing.files.has(path)) updates.set(path, undefined);
    for (const [path, version] of listing.files) {
      if (this.#files.get(path)?.version === version) continue;
      if (couldBeOurs(path)) unread.set(path, version);
      // Any other file matters only by being in the way.
      else if (!this.#files.has(path) && (!path.includes("/") || FILE_LIKE_FOLDER.test(path)))
        updates.set(path, { version });
    }
    for await (const [path, content] of target.read(unread, signal)) {
      updates.set(path, describe(path, unread.get(path) ?? "", content));
    }
    for (const [path, file] of updates) this.#set(path, file);
    const changed = updates.size > 0 || !this.loaded;
    [this.revision, this.loaded] = [listing.revision, true];
    return changed;
  }

  /** Takes note of a write of our own. */
  apply(changes: Change[], { revision, files }: Listing): void {
    for (const { path, content } of changes) {
      const version = files.get(path) ?? "";
      this.#set(path, content && describe(path, version, content));
    }
    this.revision = revision;
  }

  versionOf(path: string): string | undefined {
    return this.#files.get(path)?.version;
  }

  /** The versions of those of these files that exist. */
  versionsOf(paths: Iterable<string>): Versions {
    const versions: Versions = new Map();
    for (const path of paths) {
      const version = this.versionOf(path);
      if (version !== undefined) versions.set(path, version);
    }
    return versions;
  }

  hashOf(path: string): string | undefined {
    return this.#files.get(path)?.hash;
  }

  /** A folder where this file should go, or a file where its folder should. */
  obstacleTo(path: string): string | undefined {
    if (this.#folders.get(path).size > 0) return path;
    return this.#files.has(posix.dirname(path)) ? posix.dirname(path) : undefined;
  }

  dagAt(path: string): HeldDag | undefined {
    const { hash, header } = this.#files.get(path) ?? {};
    if (hash === undefined) return undefined;
    const dagId = header?.dagId ?? dagIdOf(path) ?? "";
    const names = header?.companions.map(([name]) => name) ?? [dagId + SPEC_SUFFIX];
    const companions = names
      .filter((name) => canAccompany(dagId, name))
      .map((name) => ({ path: beside(path, name), hash: this.hashOf(beside(path, name)) }));
    return { dagId, path, hash, companions, header };
  }

  /** The files whose header, of any publisher, gives this dag_id. */
  withDagId(dagId: string): OwnedDag[] {
    return this.#owned(this.#byDagId.get(dagId));
  }

  /** This publisher's files for one owner. */
  ownedBy(owner: string): OwnedDag[] {
    return this.#owned(this.#byOwner.get(owner));
  }

  /** The DAG files, of any publisher, that need a shared file. */
  usersOf(path: string): string[] {
    return [...this.#users.get(path)];
  }

  owners(): Iterable<string> {
    return this.#byOwner.keys();
  }

  #owned(paths: Iterable<string>): OwnedDag[] {
    return [...paths].map((path) => this.dagAt(path) as OwnedDag);
  }

  #set(path: string, file: HeldFile | undefined): void {
    this.#index("delete", path, this.#files.get(path));
    if (file) this.#files.set(path, file);
    else this.#files.delete(path);
    this.#index("add", path, file);
  }

  #index(action: "add" | "delete", path: string, file: HeldFile | undefined): void {
    if (!file) return;
    const folder = FILE_LIKE_FOLDER.exec(path)?.[1];
    if (folder) this.#folders[action](folder, path);
    for (const [name] of file.header?.companions ?? []) {
      if (isShared(name)) this.#users[action](beside(path, name), path);
    }
    if (file.header) this.#byDagId[action](file.header.dagId, path);
    if (file.header?.publisher === this.publisherId) this.#byOwner[action](file.header.owner, path);
  }
}
