// A DagSpec's targets are stored before its first write to each, so that files which a crash keeps
// out of status still go when an edit drops the target. An annotation can share the finalizer's write.
import * as z from "zod";
import type { DagSpecStatus, TargetEntry } from "../spec/status.ts";
import { type KnownTarget, type Namespace, selectorOf, selectTargets } from "./selection.ts";
import type { Source } from "./source.ts";

const newTargets = z.object({
  /** The resource and the version that it was written on. Status repeats it once it is spent. */
  id: z.string(),
  /** What selected each. */
  targets: z.record(z.string(), z.string()),
});

export type NewTargets = z.infer<typeof newTargets>;

interface Stored {
  uid: string;
  resourceVersion: string;
  source: Source;
  status: DagSpecStatus | undefined;
  newTargets: NewTargets | undefined;
}

/** An annotation that was copied from another resource, or mangled, says nothing. */
export function readNewTargets(annotation: string | undefined, uid: string): Stored["newTargets"] {
  try {
    const read = annotation ? newTargets.parse(JSON.parse(annotation)) : undefined;
    return read?.id.startsWith(`${uid}/`) ? read : undefined;
  } catch {
    return undefined;
  }
}

function unreported({ newTargets, status }: Stored): NewTargets["targets"] {
  return newTargets && newTargets.id !== status?.lastHandledNewTargets ? newTargets.targets : {};
}

/** Every target that may hold this resource's files, by what Kubernetes stores. */
export function storedEntries(resource: Stored): TargetEntry[] {
  const reported = resource.status?.targets ?? [];
  const others = Object.entries(unreported(resource))
    .filter(([name]) => !reported.some((entry) => entry.name === name))
    .map(([name, selectedBy]) => ({ name, selectedBy, reason: "Progressing" }));
  return [...reported, ...others];
}

/** What must be stored before this resource is published, if anything. */
export function targetsToStore(
  resource: Stored,
  namespace: Namespace,
  known: KnownTarget[],
): NewTargets | undefined {
  const { routing } = resource.source;
  if (!routing) return undefined;
  const stored = new Set(storedEntries(resource).map(({ name }) => name));
  const added = selectTargets(routing, namespace, known)
    .filter((name) => !stored.has(name) && known.some((target) => target.name === name))
    .map((name) => [name, selectorOf(routing)] as const);
  if (added.length === 0) return undefined;
  return {
    id: `${resource.uid}/${resource.resourceVersion}`,
    targets: { ...unreported(resource), ...Object.fromEntries(added) },
  };
}
