import { type Blocked, type Claim, type Verdict } from "./claim.ts";
import { type DagFiles, dagIdOf, digestOf, isDagPath, pathsOf } from "./files.ts";
import type { HeldDag, OwnedDag } from "./holdings.ts";
import {
  affectedFiles,
  editedPath,
  isOurs,
  type Publishing,
  publishFault,
  type World,
} from "./ownership.ts";

export type Verb =
  | "add"
  | "update"
  | "rename"
  | "move"
  | "restore"
  | "adopt"
  | "hand over"
  | "remove"
  | "retain"
  | "prune";

/** One owner's part of a write. It lands whole or not at all. */
export interface Step {
  owner: string;
  verb: Verb;
  dagIds: string[];
  /** The claim whose files are to be written. */
  write?: Publishing;
  remove: string[];
  markRetained: string[];
}

export interface Plan {
  steps: Step[];
  /** An owner without a verdict has to wait, or asks for nothing. */
  verdicts: Map<string, Verdict>;
  /** The deletions that the guard should count, and unless it held them, the first file to go. */
  wave: { count: number; firstFile: string | undefined } | undefined;
}

/** How many DAGs may be deleted now, or undefined while deletions are still gathering. */
export type Allowance = number | undefined;

type Claimed<T> = [owner: string, claim: T][];
type Taken = ReadonlyMap<string, string>;

/** One who has published a DAG goes before one who has not, and then the older goes first. */
function bySeniority([a, first]: [string, Publishing], [b, second]: [string, Publishing]): number {
  const rank = (owner: string, { output, recorded, createdAt }: Publishing): string => {
    const returning = output.dags.some(({ path }) => recorded.paths?.includes(path));
    return `${returning ? 0 : 1} ${createdAt} ${owner}`;
  };
  return rank(a, first) < rank(b, second) ? -1 : 1;
}

/**
 * Finds who is blocked. A rename frees the old dag_id only if the rename itself goes ahead, so
 * this starts from all going ahead and repeats until no more renames turn out to be blocked.
 */
function settle(
  claims: Claimed<Publishing>,
  world: World,
): { faults: Map<string, Blocked>; taken: Taken } {
  const renames = ([owner, { output }]: [string, Publishing]): boolean =>
    world.holdings
      .ownedBy(owner)
      .some((file) => !output.dags.some((dag) => dag.dagId === file.dagId));
  const moving = new Set(claims.filter(renames).map(([owner]) => owner));
  const stuck = new Map<string, Blocked>();
  for (;;) {
    const [faults, taken] = [new Map(stuck), new Map<string, string>()];
    for (const [owner, claim] of claims) {
      const fault = stuck.get(owner) ?? publishFault(owner, claim, world, { moving, taken });
      if (fault) faults.set(owner, fault);
      else for (const { dagId } of claim.output.dags) taken.set(dagId, owner);
    }
    const stopped = [...faults].filter(([owner]) => moving.delete(owner));
    if (stopped.length === 0) return { faults, taken };
    for (const [owner, fault] of stopped) stuck.set(owner, fault);
  }
}

/** Companions that status says we wrote, and whose DAG files someone has removed. */
function strayDocuments({ recorded: { paths = [] } }: Claim, { holdings }: World): string[] {
  const gone = paths.filter((path) => isDagPath(path) && !holdings.dagAt(path)).map(dagIdOf);
  return paths.filter(
    (path) => gone.includes(dagIdOf(path)) && holdings.hashOf(path) !== undefined,
  );
}

function verbFor(owner: string, claim: Publishing, files: HeldDag[], world: World): Verb {
  const { dags, digest } = claim.output;
  if (files.some((file) => !isOurs(file, world))) return "adopt";
  if (files.some((file) => file.header?.owner !== owner)) return "hand over";
  if (files.some((file) => !dags.some((dag) => dag.dagId === file.dagId))) return "rename";
  if (files.some((file) => !dags.some((dag) => dag.path === file.path))) return "move";
  if (claim.recorded.digest === digest) return "restore";
  return files.length === 0 ? "add" : "update";
}

function publishStep(owner: string, claim: Publishing, world: World): Step | undefined {
  const { dags } = claim.output;
  const files = affectedFiles(owner, claim, world);
  if (digestOf(files) === digestOf(dags)) return undefined;
  const wanted = pathsOf(dags);
  const remove = [...pathsOf(files), ...strayDocuments(claim, world)].filter(
    (path) => !wanted.includes(path),
  );
  const dagIds = [...new Set([...files, ...dags].map(({ dagId }) => dagId))];
  return {
    owner,
    verb: verbFor(owner, claim, files, world),
    dagIds,
    write: claim,
    remove,
    markRetained: [],
  };
}

function stepFor(owner: string, verb: Verb, paths: string[]): Step[] {
  const dagIds = [...new Set(paths.flatMap((path) => dagIdOf(path) ?? []))];
  const [remove, markRetained] = verb === "retain" ? [[], paths] : [paths, []];
  return paths.length > 0 ? [{ owner, verb, dagIds, remove, markRetained }] : [];
}

/** The files that an owner leaves, less those that someone takes over in this write. */
function leftBy(owner: string, world: World, taken: Taken): OwnedDag[] {
  return world.holdings
    .ownedBy(owner)
    .filter((file) => !file.header.retained && !taken.has(file.dagId));
}

function orphaned(files: DagFiles[], why: string): Verdict {
  const names = files.map(({ path }) => path).join(", ");
  return { reason: "Released", message: names ? `${names} stays as an orphan: ${why}` : undefined };
}

function planRemovals(
  claims: Claimed<Claim>,
  world: World,
  taken: Taken,
  allowance: Allowance,
): Plan {
  const plan: Plan = { steps: [], verdicts: new Map(), wave: undefined };
  const removals = claims.map(([owner, claim]) => {
    const files = leftBy(owner, world, taken);
    const reverted = claim.recorded.driftDigest === digestOf(files);
    const removable = reverted
      ? []
      : files.filter((file) => !editedPath(file) && !world.hasRefusedHeir(file.dagId));
    const strays = strayDocuments(claim, world).filter((path) => !taken.has(dagIdOf(path) ?? ""));
    return { owner, files, removable, paths: [...pathsOf(removable), ...strays] };
  });
  // A removal that is in review has been counted.
  const going = removals.flatMap(({ owner, removable }) =>
    removable.filter(({ path }) => !world.proposesRemoval(owner, path)),
  );
  const count = going.length;
  const held = count > 0 && count > (allowance ?? Infinity);
  if (count > 0 && allowance !== undefined)
    plan.wave = { count, firstFile: held ? undefined : going[0]?.path };
  for (const { owner, files, removable, paths } of removals) {
    if (files.length > 0 && allowance === undefined) continue;
    if (!held) plan.steps.push(...stepFor(owner, "remove", paths));
    const kept = held ? files : files.filter((file) => !removable.includes(file));
    const why = held
      ? "the deletion guard held this wave of deletions."
      : "it had drifted, or the remote refused its successor.";
    plan.verdicts.set(owner, orphaned(kept, why));
  }
  return plan;
}

/** Our files that no DagSpec claims and that are neither retained nor on their way out, in order of path. */
export function orphansOf({ holdings, claimOf, proposes }: World): OwnedDag[] {
  return [...holdings.owners()]
    .flatMap((owner) => (claimOf(owner) ? [] : holdings.ownedBy(owner)))
    .filter(({ header, path }) => !header.retained && !proposes(header.owner, path))
    .sort((a, b) => (a.path < b.path ? -1 : 1));
}

function finalSteps(owner: string, claim: Claim, world: World, taken: Taken): Step[] {
  if (claim.intent !== "prune") {
    return stepFor(
      owner,
      "retain",
      leftBy(owner, world, taken).map(({ path }) => path),
    );
  }
  const orphans = orphansOf(world);
  if (digestOf(orphans, claim.salt) !== claim.digest) return [];
  return stepFor(owner, "prune", pathsOf(orphans.filter((file) => !taken.has(file.dagId))));
}

/** Decides, with no side effect, what one write should do for these owners. */
export function plan(owners: Iterable<string>, world: World, allowance: Allowance): Plan {
  const claims = [...owners].map((owner) => [owner, world.claimOf(owner)] as const);
  const withIntent = <T extends Claim>(...intents: T["intent"][]): Claimed<T> =>
    claims.filter((entry): entry is [string, T] => intents.some((one) => one === entry[1]?.intent));

  const publishing = withIntent<Publishing>("publish").sort(bySeniority);
  const { faults, taken } = settle(publishing, world);
  const result = planRemovals(withIntent("remove"), world, taken, allowance);
  for (const [owner, claim] of publishing) {
    const fault = faults.get(owner);
    const step = fault ? undefined : publishStep(owner, claim, world);
    if (step) result.steps.push(step);
    result.verdicts.set(owner, fault ?? { reason: "Published", wrote: step !== undefined });
  }
  for (const [owner, claim] of withIntent("retain", "prune")) {
    result.steps.push(...finalSteps(owner, claim, world, taken));
    result.verdicts.set(owner, { reason: "Released" });
  }
  return result;
}
