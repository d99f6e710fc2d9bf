import { sha256 } from "../../spec/sha256.ts";
import type { Listing, Versions } from "../target.ts";
import { PRIVATE_FOLDER } from "./drivers/driver.ts";

/** A target in a folder below ours has bookkeeping too. */
function isFile(path: string): boolean {
  return !`/${path}`.includes(`/${PRIVATE_FOLDER}`);
}

function hashOf(path: string, version: string | undefined): bigint {
  if (version === undefined) return 0n;
  return BigInt(`0x${sha256(`${path} ${version}`).slice(0, 16)}`);
}

/** The objects in a store, and a revision of its files that costs one hash for each change. */
export class Inventory {
  readonly objects: Versions = new Map();
  #hash = 0n;

  get revision(): string | undefined {
    return this.#hash === 0n ? undefined : this.#hash.toString(16).padStart(16, "0");
  }

  listing(): Listing {
    const files = new Map([...this.objects].filter(([path]) => isFile(path)));
    return { revision: this.revision, files };
  }

  set(path: string, version: string | undefined): void {
    const before = this.objects.get(path);
    if (before === version) return;
    if (isFile(path)) this.#hash ^= hashOf(path, before) ^ hashOf(path, version);
    if (version === undefined) this.objects.delete(path);
    else this.objects.set(path, version);
  }

  replace(objects: Versions): this {
    for (const path of this.objects.keys()) if (!objects.has(path)) this.set(path, undefined);
    for (const [path, version] of objects) this.set(path, version);
    return this;
  }
}
