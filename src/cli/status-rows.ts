// What a resource's status comes to, for a person.
import type { KubeObject } from "../controller/objects.ts";
import { dagIdOf, isDagPath } from "../reconcile/files.ts";
import { isReady } from "../reconcile/reasons.ts";
import { readyOf } from "../reconcile/status.ts";
import { valueAt } from "../spec/data.ts";
import type { DagSpecStatus, DagTargetStatus, TargetEntry } from "../spec/status.ts";

interface Said {
  reason: string;
  message: string;
}

/** One DagSpec in one target. */
export interface Row extends Said {
  namespace: string;
  name: string;
  /** Undefined if it has none, or none has been chosen yet. */
  target: string | undefined;
  dagIds: string[];
}

export interface TargetRow extends Said {
  name: string;
  orphans: number;
}

const UNSEEN = { reason: "Progressing", message: "The operator has not acted on the latest edit." };
const DELETING = { reason: "Deleting", message: "The operator has not acted on the deletion." };

/** A condition about an earlier generation says nothing about this one. */
function stateOf({ metadata, status }: KubeObject<DagSpecStatus | DagTargetStatus>): Said {
  const ready = readyOf(status);
  if (ready && ready.observedGeneration === metadata.generation)
    return { reason: ready.reason, message: ready.message };
  return metadata.deletionTimestamp ? DELETING : UNSEEN;
}

function reasonIn({ reason, airflow }: TargetEntry, overall: Said): string {
  const counts = airflow?.reason === "ImportError" || airflow?.reason === overall.reason;
  return isReady(reason) && airflow && counts ? airflow.reason : reason;
}

function targetsOf(
  { spec, status }: KubeObject<DagSpecStatus>,
  state: Said,
): Partial<TargetEntry>[] {
  const entries = status?.targets ?? [];
  const asked = state === UNSEEN && valueAt(spec, ["targets"]);
  const names = Array.isArray(asked) ? asked.map((one) => valueAt(one, ["name"])) : [];
  const newcomers = [...new Set(names)]
    .filter((name) => typeof name === "string")
    .filter((name) => !entries.some((entry) => entry.name === name));
  const all = [...entries, ...newcomers.map((name) => ({ name }))];
  return all.length > 0 ? all : [{}];
}

export function rowsOf(object: KubeObject<DagSpecStatus>): Row[] {
  const { namespace = "", name } = object.metadata;
  const state = stateOf(object);
  const entries = state === UNSEEN || state === DELETING ? [] : (object.status?.targets ?? []);
  const reasons = new Map(entries.map((entry) => [entry.name, reasonIn(entry, state)]));
  // Ready tells of the most pressing target only. If it is about none, it is about all.
  const isPerTarget = [...reasons.values()].includes(state.reason);
  const asked = valueAt(object.spec, ["dag", "dag_id"]);
  return targetsOf(object, state).map(({ name: target, paths = [] }) => {
    const reason = (isPerTarget ? reasons.get(target ?? "") : undefined) ?? state.reason;
    const published = paths.filter(isDagPath).flatMap((path) => dagIdOf(path) ?? []);
    const message = reason === state.reason && !isReady(reason) ? state.message : "";
    const dagIds = typeof asked === "string" ? [asked] : published;
    return { namespace, name, target, dagIds, reason, message };
  });
}

export function targetRowOf(object: KubeObject<DagTargetStatus>): TargetRow {
  const { reason, message } = stateOf(object);
  const orphans = object.status?.orphanCount ?? 0;
  return { name: object.metadata.name, orphans, reason, message: isReady(reason) ? "" : message };
}

/** A DagSpec that the operator has yet to route may belong to any target. */
export function isFor(row: Row, target: string | undefined): boolean {
  if (target === undefined || row.target === target) return true;
  return row.target === undefined && row.reason === UNSEEN.reason;
}
