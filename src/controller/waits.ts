import { type Reason, REASONS } from "../reconcile/reasons.ts";
import { readyOf } from "../reconcile/status.ts";
import { FINALIZER } from "../spec/dag-spec.ts";
import type { Condition } from "../spec/status.ts";
import type { DagSpec } from "./cluster.ts";
import type { Metadata } from "./objects.ts";

/** Who has to act before a DagSpec is Ready. */
type Party = "platform" | "airflow" | "reviewer" | "author" | "nobody";

export interface Wait {
  reason: string;
  party: Party;
  /** The target that gives the reason, if one does. */
  target: string;
  /** Undefined for a resource that is Ready. */
  since: number | undefined;
}

function partyFor(reason: string): Party {
  if (reason === "AwaitingMerge") return "reviewer";
  if (reason === "AwaitingAirflow") return "airflow";
  const phase = REASONS[reason as Reason];
  if (phase === "Resting") return "nobody";
  return phase === "Stalled" ? "author" : "platform";
}

/** When the spec was edited. Edits that status has not told apart count from the first. */
export function editTime(metadata: Metadata, previous: DagSpec | undefined): number {
  const now = Date.now();
  if (previous) {
    const reported = readyOf(previous.status)?.observedGeneration === previous.generation;
    return reported && previous.generation !== metadata.generation ? now : previous.editedAt;
  }
  const stamps = (metadata.managedFields ?? []).flatMap(({ time, fieldsV1 = {} }) =>
    time && "f:spec" in fieldsV1 ? [time] : [],
  );
  const stamp = metadata.generation === 1 ? metadata.creationTimestamp : stamps.sort().at(-1);
  // Kubernetes rounds its times down to the second.
  return stamp ? Math.min(now, Date.parse(stamp) + 1000) : now;
}

/** It rests on what Kubernetes stores, so a new leader gives the same answer as the last. */
function waitingSince({
  status,
  generation,
  editedAt,
  deletionTimestamp,
}: DagSpec): number | undefined {
  if (deletionTimestamp) return Date.parse(deletionTimestamp);
  const ready = readyOf(status);
  const find = (type: string): Condition | undefined =>
    status?.conditions?.find((one) => one.type === type);
  const busy = find("Reconciling");
  const busySince = busy ? Date.parse(busy.lastTransitionTime) : Infinity;
  if (ready?.observedGeneration !== generation) {
    // A further edit does not end a wait for the platform.
    return busy && partyFor(busy.reason) === "platform" ? Math.min(editedAt, busySince) : editedAt;
  }
  if (ready.status === "True") return undefined;
  const unreadySince = Date.parse(ready.lastTransitionTime);
  const published = find("Published");
  // What is left is Airflow's verdict, which could not come before the files did.
  if (published?.status === "True")
    return Math.max(unreadySince, Date.parse(published.lastTransitionTime));
  if (!busy) return unreadySince;
  // The operator may have been down when the edit came, and have written the condition later.
  const landed = status?.targets?.some((entry) => entry.observedGeneration === generation);
  return landed ? busySince : Math.min(editedAt, busySince);
}

/** Undefined for a deleted resource that only others' finalizers keep. */
export function waitOf(object: DagSpec, isBroken: (target: string) => boolean): Wait | undefined {
  const { status, generation, deletionTimestamp, finalizers } = object;
  if (deletionTimestamp && !finalizers?.includes(FINALIZER)) return undefined;
  const ready = readyOf(status);
  const unreported = deletionTimestamp ? "Deleting" : "Progressing";
  const reason = ready?.observedGeneration === generation ? ready.reason : unreported;
  const target = status?.targets?.find((entry) => entry.reason === reason)?.name ?? "";
  // A target that takes other writes has refused this one for its content.
  const party = reason === "PushRejected" && !isBroken(target) ? "author" : partyFor(reason);
  return { reason, party, target, since: waitingSince(object) };
}
