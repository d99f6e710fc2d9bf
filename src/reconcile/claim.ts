import { ANNOTATIONS } from "../spec/dag-spec.ts";
import { printable, truncate } from "../spec/diagnostics.ts";
import type { Note } from "../targets/target.ts";
import type { DagFiles, Rendered } from "./files.ts";

/** The files that a DagSpec wants in one target. Only their hashes stay in memory for long. */
export interface Output {
  dags: DagFiles[];
  digest: string;
  render: () => Rendered[];
  /** Lets go of the text, as no write is near. `render` can make it again. */
  forget?: () => void;
}

/** What status says about a DagSpec in one target. */
export interface Recorded {
  digest?: string | undefined;
  paths?: string[] | undefined;
  observedGeneration?: number | undefined;
  driftDigest?: string | undefined;
  pullRequest?: string | undefined;
  proposal?: InReview["proposal"] | undefined;
}

export type Origin = Pick<Note, "message" | "sourceRevision">;

/** What a resource's annotations say about its last change, each as one bounded line. */
export function originOf(annotations: Record<string, string>): Origin | undefined {
  const [message, sourceRevision] = [ANNOTATIONS.message, ANNOTATIONS.sourceRevision].map(
    (name) =>
      truncate(printable(annotations[name]?.trim().replace(/\s+/g, " ") ?? ""), 500) || undefined,
  );
  return (message ?? sourceRevision) ? { message, sourceRevision } : undefined;
}

export interface PublishClaim {
  origin?: Origin | undefined;
  intent: "publish";
  output: Output;
  generation: number;
  /** When two claim a free dag_id at once, the older wins. */
  createdAt: string;
  /** The digest of drifted files that a person has agreed to lose. */
  overwrite: string | undefined;
}

/** What a DagSpec asks of one target. */
export type Claim = {
  /** Two claims with the same key ask for the same. */
  key: string;
  recorded: Recorded;
} & (
  | PublishClaim
  /** Leave the files as they are, and keep them from others. */
  | { intent: "hold" }
  | { intent: "remove"; requestedAt: number }
  | { intent: "retain" }
  | { intent: "prune"; digest: string; salt: string }
);

/** Stands in for an owner, for the claim by which a person prunes the orphans. */
export const PRUNER = "(orphans)";

export interface Blocked {
  reason: "InvalidSpec" | "DagIdConflict" | "ForeignFile" | "Drifted";
  message: string;
  driftDigest?: string;
}

export interface InReview {
  reason: "AwaitingMerge" | "PullRequestClosed";
  message: string;
  pullRequest: string;
  /** Which output went into which request. */
  proposal: { number: number; digest: string };
}

/** What a plan decides for one claim, should its write succeed. */
export type Verdict =
  | { reason: "Published"; wrote: boolean }
  /** The claim is over. The message tells of files that stay behind as orphans. */
  | { reason: "Released"; message?: string | undefined; pullRequest?: string }
  | InReview
  | Blocked;

export interface Failure {
  reason: "TargetUnavailable" | "PushRejected";
  message: string;
}

export type Outcome = (Verdict | Failure) & { revision?: string | undefined };

export function wants(claim: Claim | undefined, dagId: string): boolean {
  return claim?.intent === "publish" && claim.output.dags.some((dag) => dag.dagId === dagId);
}

/** The claim that a target's prune-orphans annotation makes. */
export function pruneClaim(digest: string | undefined, salt = ""): Claim | undefined {
  return digest ? { intent: "prune", key: digest, recorded: {}, digest, salt } : undefined;
}

export const HOLD: Claim = { intent: "hold", key: "hold", recorded: {} };
export const RETAIN = { intent: "retain", key: "retain", recorded: {} } satisfies Claim;
