import {
  type Diagnostic,
  formatPath,
  isError,
  messageWithFix,
  summarize,
  truncate,
} from "../spec/diagnostics.ts";
import type { Condition, DagSpecStatus, DagTargetStatus, TargetEntry } from "../spec/status.ts";
import { airflowFacts, airflowStates, type Answer } from "./airflow-status.ts";
import { type DagFiles, digestOf } from "./files.ts";
import type { NewTargets } from "./new-targets.ts";
import { isReady, mostPressing, REASONS, type State } from "./reasons.ts";

const MAX_DIAGNOSTICS = 50;
const MAX_ORPHANS = 100;
const MAX_MESSAGE = 1000;

/** What every status is computed against. */
export interface Subject<T> {
  generation: number;
  status: T | undefined;
  reconcileAt: string | undefined;
}

export type Fact = [type: string, holds: boolean, state: { reason: string; message: string }];

export function readyOf(
  status: { conditions?: Condition[] | undefined } | undefined,
): Condition | undefined {
  return status?.conditions?.find(({ type }) => type === "Ready");
}

export function invalid(diagnostics: Diagnostic[]): State {
  const errors = diagnostics.filter(isError);
  const [first, ...others] = errors;
  const denied = errors.every(({ code }) => code.startsWith("policy"));
  const more = others.length > 0 ? ` (${others.length} more in status.diagnostics)` : "";
  return {
    reason: denied ? "PolicyDenied" : "InvalidSpec",
    message: `${first ? summarize(first) : ""}${more}`,
  };
}

function listed(diagnostics: Diagnostic[]): DagSpecStatus["diagnostics"] {
  const distinct = [...new Map(diagnostics.map((found) => [summarize(found), found])).values()];
  const sorted = [...distinct.filter(isError), ...distinct.filter((found) => !isError(found))];
  const shown = sorted.slice(0, MAX_DIAGNOSTICS).map((found) => ({
    severity: found.severity,
    code: found.code,
    path: truncate(formatPath(found.path), MAX_MESSAGE),
    message: truncate(messageWithFix(found), MAX_MESSAGE),
  }));
  return shown.length > 0 ? shown : undefined;
}

function common(
  subject: Subject<DagTargetStatus>,
  state: State,
  more: Fact[],
  now: Date,
): DagSpecStatus {
  const { generation, status: previous } = subject;
  const phase = REASONS[state.reason];
  const facts: Fact[] = [["Ready", isReady(state.reason), state], ...more];
  if (phase !== "Resting") facts.push([phase, true, state]);
  const conditions = facts.map(([type, holds, { reason, message }]): Condition => {
    const status = holds ? "True" : "False";
    const before = previous?.conditions?.find((one) => one.type === type && one.status === status);
    return {
      type,
      status,
      reason,
      message: truncate(message, MAX_MESSAGE),
      observedGeneration: generation,
      lastTransitionTime: before?.lastTransitionTime ?? now.toISOString().replace(/\.\d+/, ""),
    };
  });
  return {
    // While retrying, the generation stays behind, so that no tool takes the work for done.
    observedGeneration: phase === "Reconciling" ? (previous?.observedGeneration ?? -1) : generation,
    conditions,
    lastHandledReconcileAt: subject.reconcileAt ?? previous?.lastHandledReconcileAt,
  };
}

export interface SpecReport {
  /** Each target's state, and any that is about the resource as a whole. */
  states: State[];
  entries: TargetEntry[];
  diagnostics: Diagnostic[];
  answers: Answer[];
}

const VALID = { reason: "Valid", message: "The spec is valid." };

export function dagSpecStatus(
  subject: Subject<DagSpecStatus> & { newTargets: NewTargets | undefined },
  report: SpecReport,
  now: Date,
): DagSpecStatus {
  const { states, entries, diagnostics, answers } = report;
  const valid = !diagnostics.some(isError);
  const everywhere: State = {
    reason: "Published",
    message: `Published to ${entries.map(({ name }) => name).join(", ")}.`,
  };
  const problems = states.filter(({ reason }) => reason !== "Published");
  const state = mostPressing(valid ? problems : [invalid(diagnostics)]) ?? everywhere;
  const facts: Fact[] = [
    ["Validated", valid, valid ? VALID : state],
    ["Published", isReady(state.reason), state],
    ...airflowFacts(answers),
  ];
  const ready = mostPressing([state, ...airflowStates(answers)]) ?? state;
  return {
    ...common(subject, ready, facts, now),
    targets: entries.length > 0 ? entries : undefined,
    diagnostics: listed(diagnostics),
    lastHandledNewTargets: subject.newTargets?.id ?? subject.status?.lastHandledNewTargets,
  };
}

export interface TargetReport {
  state: State;
  diagnostics: Diagnostic[];
  /** Undefined while the target has not been read. */
  contents:
    | { revision: string | undefined; orphans: (DagFiles & { header: { owner: string } })[] }
    | undefined;
  pruneRequest: string | undefined;
  /** Conditions besides those of kstatus. */
  facts: Fact[];
}

export function dagTargetStatus(
  subject: Subject<DagTargetStatus>,
  report: TargetReport,
  now: Date,
): DagTargetStatus {
  const { status: previous } = subject;
  const base = {
    ...previous,
    ...common(subject, report.state, report.facts, now),
    diagnostics: listed(report.diagnostics),
  };
  if (!report.contents) return base;
  const { revision, orphans } = report.contents;
  const none = orphans.length === 0;
  // A spent request salts later digests, so an annotation left behind never matches again.
  const lastHandledPrune = (none ? report.pruneRequest : undefined) ?? previous?.lastHandledPrune;
  const shown = orphans
    .slice(0, MAX_ORPHANS)
    .map(({ path, header }) => ({ path, owner: header.owner }));
  return {
    ...base,
    revision,
    orphanCount: orphans.length,
    orphanDigest: none ? undefined : digestOf(orphans, lastHandledPrune),
    orphans: none ? undefined : shown,
    lastHandledPrune,
  };
}
