import { TargetError, type Versions } from "../target.ts";
import { parseDiff } from "./plumbing.ts";
import type { Repository } from "./repository.ts";

/** The version of a submodule, which has no content here. */
export const SUBMODULE = "submodule";
const SUBMODULE_MODE = "160000";

/** The files below the target's folder at a commit. */
export interface Tree {
  commit: string;
  files: Versions;
}

/** Git knows the empty tree without holding it. */
export const EMPTY_TREE: Tree = {
  commit: "4b825dc642cb6eb9a060e54bf8d69288fbee4904",
  files: new Map(),
};

/** Reads only what differs from a tree that is known. */
export async function treeAt(
  repository: Repository,
  commit: string,
  known: Tree,
  signal: AbortSignal,
): Promise<Tree> {
  if (commit === known.commit) return known;
  const { path: folder } = repository.settings;
  const prefix = folder && `${folder}/`;
  const top = folder ? [`:(literal)${folder.split("/")[0]}`] : [];
  const diff = ["diff-tree", "-r", "-z", "--ignore-submodules=none", known.commit, commit];
  const files = new Map(known.files);
  const output = await repository.local([...diff, "--", ...top], signal);
  for (const { path, mode, now } of parseDiff(output)) {
    if (now && prefix.startsWith(`${path}/`)) {
      const message = `${path} is a file, link or submodule, where git.path needs a folder.`;
      throw new TargetError("unavailable", message);
    }
    if (!path.startsWith(prefix)) continue;
    if (now) files.set(path.slice(prefix.length), mode === SUBMODULE_MODE ? SUBMODULE : now);
    else files.delete(path.slice(prefix.length));
  }
  return { commit, files };
}
