import { ANNOTATIONS } from "../spec/dag-spec.ts";
import { type Blocked, type Claim, type PublishClaim, wants } from "./claim.ts";
import { type DagFiles, digestOf, namespaceOf, pathsOf } from "./files.ts";
import type { HeldDag, Holdings, OwnedDag } from "./holdings.ts";

export type Publishing = Claim & PublishClaim;

/** All that a plan is made from. */
export interface World {
  holdings: Holdings;
  claimOf: (owner: string) => Claim | undefined;
  /** The digest that this process last saw in place for an owner. */
  confirmed: (owner: string) => string | undefined;
  /** Who has a dag_id in an open pull request, or in another target of the same Airflow. */
  elsewhere: (dagId: string) => { owner: string; target: string }[];
  /** Whether someone would take over a dag_id, had the remote not refused their files. */
  hasRefusedHeir: (dagId: string) => boolean;
  /** Whether an open pull request changes a file for an owner. */
  proposes: (owner: string, path: string) => boolean;
  /** Whether an open pull request removes it, with no successor. */
  proposesRemoval: (owner: string, path: string) => boolean;
  adopts: (path: string) => boolean;
  onDrift: "Hold" | "Restore";
}

/** What the plan has settled so far. */
export interface Batch {
  /** The owners whose claims go ahead, and who thereby give up the DAGs that they no longer want. */
  moving: ReadonlySet<string>;
  /** The owner that each dag_id is being written for. */
  taken: ReadonlyMap<string, string>;
}

export function isOurs(file: HeldDag, { holdings }: World): file is OwnedDag {
  return file.header?.publisher === holdings.publisherId;
}

/** The file of a DAG that someone edited, if any. A missing companion is no edit. */
export function editedPath(file: OwnedDag, wanted: DagFiles[] = []): string | undefined {
  if (!file.header.intact) return file.path;
  const written = file.header.companions.map(([, hash]) => hash);
  const expected = [
    undefined,
    ...written,
    ...wanted.flatMap((dag) => dag.companions.map(({ hash }) => hash)),
  ];
  return file.companions.find(({ hash }) => !expected.includes(hash))?.path;
}

function conflict(dagId: string, owner: string, where = ""): Blocked {
  const message = `dag_id ${dagId} belongs to ${owner}${where}. Rename one DAG, or delete one resource.`;
  return { reason: "DagIdConflict", message };
}

function foreign(path: string, whose = "was not written by this operator"): Blocked {
  const message = `${path} ${whose}. Remove it, or list it in the target's adopt to replace it.`;
  return { reason: "ForeignFile", message };
}

/** Why an owner may not replace a file of another owner of ours. */
function handoverFault(
  file: OwnedDag,
  owner: string,
  world: World,
  batch: Batch,
): Blocked | undefined {
  const { owner: holder, retained } = file.header;
  const claim = world.claimOf(holder);
  if (wants(claim, file.dagId)) return conflict(file.dagId, holder);
  if (claim && claim.intent !== "retain" && !retained) {
    const departing = claim.intent === "remove" || batch.moving.has(holder);
    return departing ? undefined : conflict(file.dagId, holder);
  }
  const mayClaim = namespaceOf(holder) === namespaceOf(owner) || world.adopts(file.path);
  // A handover that is in review was agreed while the holder was still there.
  if (mayClaim || world.proposes(owner, file.path)) return undefined;
  const message = `${file.path} was left by ${holder}, of another namespace. List it in the target's adopt to take it over.`;
  return { reason: "DagIdConflict", message };
}

function fileFault(file: HeldDag, owner: string, world: World, batch: Batch): Blocked | undefined {
  if (isOurs(file, world)) {
    return file.header.owner === owner ? undefined : handoverFault(file, owner, world, batch);
  }
  if (world.adopts(file.path)) return undefined;
  return foreign(file.path, file.header && `belongs to publisher ${file.header.publisher}`);
}

/** Why a DAG's files cannot stand where they should, if the files that it replaces may go. */
function placeFault(
  dag: DagFiles,
  replaced: HeldDag[],
  claim: Publishing,
  world: World,
): Blocked | undefined {
  const { holdings } = world;
  const [obstacle] = pathsOf([dag]).flatMap((path) => holdings.obstacleTo(path) ?? []);
  if (obstacle)
    return { reason: "ForeignFile", message: `${obstacle} is in the way of ${dag.path}. Move it.` };
  // A companion has no header. It is ours if a header of ours names it, if status does, or if it
  // is what we would write.
  const known = [...pathsOf(replaced), ...(claim.recorded.paths ?? [])];
  const stranger = dag.companions.find(({ path, hash }) => {
    const held = holdings.hashOf(path) ?? hash;
    return held !== hash && !known.includes(path) && !world.adopts(path);
  });
  return stranger && !world.adopts(dag.path) ? foreign(stranger.path) : undefined;
}

/** Preserved code is published as it is, so an edit to the nodes alone would change nothing. */
function unreflectedEdit(
  { preserves: [code, model] = ["", ""] }: DagFiles,
  files: HeldDag[],
): Blocked | undefined {
  const stale = files.some(
    ({ header }) => header?.preserves?.[0] === code && header.preserves[1] !== model,
  );
  const message =
    "The document has changed and source.code has not. Make the same edit there, or set source.policy to generate.";
  return stale ? { reason: "InvalidSpec", message } : undefined;
}

/** The files in the target that stand for a wanted DAG, or where it should stand. */
function filesFor(dag: DagFiles, owner: string, world: World): HeldDag[] {
  const atPath = world.holdings.dagAt(dag.path);
  const others = world.holdings.withDagId(dag.dagId).filter(({ path }) => path !== dag.path);
  if (!atPath) return others;
  // An owner that has its file keeps it, whatever has appeared in another folder since.
  const settled = isOurs(atPath, world) && atPath.header.owner === owner;
  return settled ? [atPath] : [atPath, ...others];
}

function dagFault(
  dag: DagFiles,
  owner: string,
  claim: Publishing,
  world: World,
  batch: Batch,
): Blocked | undefined {
  const taker = batch.taken.get(dag.dagId);
  if (taker !== undefined) return conflict(dag.dagId, taker);
  const files = filesFor(dag, owner, world);
  for (const file of files) {
    const fault = fileFault(file, owner, world, batch);
    if (fault) return fault;
  }
  const holdsIt = files.some((file) => isOurs(file, world) && file.header.owner === owner);
  const rival = holdsIt ? undefined : world.elsewhere(dag.dagId).find((one) => one.owner !== owner);
  if (rival) return conflict(dag.dagId, rival.owner, ` in target ${rival.target}`);
  return unreflectedEdit(dag, files) ?? placeFault(dag, files, claim, world);
}

/** The files that publishing a claim would replace or remove, or that are already right. */
export function affectedFiles(owner: string, { output }: Publishing, world: World): HeldDag[] {
  const own = world.holdings.ownedBy(owner);
  const files = [
    ...output.dags.flatMap((dag) => filesFor(dag, owner, world)),
    ...own.filter((file) => !file.header.retained),
  ];
  return [...new Map(files.map((file) => [file.path, file])).values()];
}

/** Whether an older file of ours has come back, as `git revert` does, over this very output. */
function isReverted(owner: string, claim: Publishing, files: OwnedDag[], world: World): boolean {
  const { output, recorded } = claim;
  const own = files.filter(({ header }) => header.owner === owner && !header.retained);
  const stale = own.filter(
    (file) => !output.dags.some((dag) => dag.path === file.path && dag.hash === file.hash),
  );
  if (stale.length === 0) return false;
  if (world.confirmed(owner) === output.digest) return true;
  if (recorded.digest !== output.digest) return false;
  if (recorded.driftDigest === digestOf(files)) return true;
  // We may have written the file ourselves and crashed before saying so: for another generation,
  // or from the same document under other target settings.
  const otherDocument = stale.some(
    ({ header }) =>
      !output.dags.some((dag) => dag.companions[0]?.hash === header.companions[0]?.[1]),
  );
  return recorded.observedGeneration === claim.generation && otherDocument;
}

function driftFault(owner: string, claim: Publishing, world: World): Blocked | undefined {
  if (world.onDrift === "Restore") return undefined;
  const files = affectedFiles(owner, claim, world).filter((file) => isOurs(file, world));
  const [edited] = files.flatMap((file) => editedPath(file, claim.output.dags) ?? []);
  if (!edited && !isReverted(owner, claim, files, world)) return undefined;
  const driftDigest = digestOf(files);
  if (claim.overwrite === driftDigest) return undefined;
  const path = edited ?? files[0]?.path;
  const what = edited
    ? "was edited in the target"
    : "was set back to another version in the target";
  const message = `${path} ${what}. To replace it, annotate this resource with ${ANNOTATIONS.overwrite}=${driftDigest}`;
  return { reason: "Drifted", message, driftDigest };
}

/** Why a claim may not be published, if it may not. */
export function publishFault(
  owner: string,
  claim: Publishing,
  world: World,
  batch: Batch,
): Blocked | undefined {
  for (const dag of claim.output.dags) {
    const fault = dagFault(dag, owner, claim, world, batch);
    if (fault) return fault;
  }
  return driftFault(owner, claim, world);
}
