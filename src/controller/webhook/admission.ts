import { isDeepStrictEqual } from "node:util";
import { decide } from "../../reconcile/decide.ts";
import { parseTarget } from "../../spec/dag-target.ts";
import { type Diagnostic, isError, summarize, truncate } from "../../spec/diagnostics.ts";
import type { DagSpecStatus } from "../../spec/status.ts";
import { type Cluster, keepDagSpec } from "../cluster.ts";
import type { KnownTargets } from "../known-targets.ts";
import type { KubeObject } from "../objects.ts";

const MAX_ERROR_CHARACTERS = 16_000;
/** Past 4,096 in all, the API server cuts each warning short, and drops the last ones unsaid. */
const MAX_WARNING_CHARACTERS = 3800;
const MAX_LINE = 1000;

export interface AdmissionRequest {
  uid: string;
  kind: { kind: string };
  subResource?: string;
  object?: KubeObject<DagSpecStatus> | null;
  oldObject?: KubeObject | null;
}

interface AdmissionResponse {
  uid: string;
  allowed: boolean;
  status?: { code: number; message: string };
  warnings?: string[];
}

interface Findings {
  diagnostics: Diagnostic[];
  /** What would stall the resource for now, though it may be applied before its target. */
  notices: string[];
}

/** Suspending, pausing or retaining a resource must stay possible when it has become invalid. */
function substance(object: KubeObject | null | undefined): unknown {
  return (
    object && {
      ...(object.spec as object),
      suspend: undefined,
      paused: undefined,
      deletionPolicy: undefined,
    }
  );
}

function dagSpecFindings(
  object: KubeObject<DagSpecStatus>,
  cluster: Cluster,
  targets: KnownTargets,
): Findings {
  const kept = keepDagSpec(object);
  const { namespace: name = "" } = kept;
  const labels = cluster.namespaceLabels.get(name);
  // Without a new namespace's labels, we cannot know which policy applies.
  if (!labels) return { diagnostics: kept.source.checkAlone(), notices: [] };
  const { diagnostics, states } = decide(
    { ...kept, createdAt: "", namespace: { name, labels }, entries: [] },
    { known: targets.current(), claim: () => ({ reason: "Waiting", state: undefined }) },
  );
  const stalls = states.filter(({ reason }) => reason === "NoTarget" || reason === "NotAllowed");
  return { diagnostics, notices: stalls.map(({ message }) => message) };
}

/** As many as there is room for, and the number of the others. */
function lines(all: string[], room: number): string[] {
  const distinct = [...new Set(all)].map((line) => truncate(line, MAX_LINE));
  let used = 0;
  const shown = distinct.filter(({ length }) => (used += length) <= room);
  const more = distinct.length - shown.length;
  return more > 0 ? [...shown, `And ${more} more.`] : shown;
}

/** Refuses a new or edited spec that the operator would find invalid, and nothing else. */
export function admit(
  request: AdmissionRequest,
  cluster: Cluster,
  targets: KnownTargets,
): AdmissionResponse {
  const { uid, object, oldObject, subResource } = request;
  const untouched = isDeepStrictEqual(substance(object), substance(oldObject));
  if (!object || subResource || object.metadata.deletionTimestamp || untouched)
    return { uid, allowed: true };
  const { diagnostics, notices } =
    request.kind.kind === "DagTarget"
      ? { diagnostics: parseTarget(object.metadata.name, object.spec).diagnostics, notices: [] }
      : dagSpecFindings(object, cluster, targets);
  const errors = lines(diagnostics.filter(isError).map(summarize), MAX_ERROR_CHARACTERS);
  const warnings = lines(
    [...notices, ...diagnostics.filter((one) => !isError(one)).map(summarize)],
    MAX_WARNING_CHARACTERS,
  );
  if (errors.length === 0) return { uid, allowed: true, warnings };
  return {
    uid,
    allowed: false,
    warnings,
    status: { code: 400, message: `\n${errors.join("\n")}` },
  };
}
