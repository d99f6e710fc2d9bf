import * as z from "zod";
import { document } from "./document.ts";
import * as f from "./fields.ts";
import { optional } from "./fields.ts";
import { airflowVersion } from "./versions.ts";
import { data } from "./values.ts";

export const GROUP = "dagspec.dev";
export const VERSION = "v1alpha1";
export const API_VERSION = `${GROUP}/${VERSION}`;
export const FINALIZER = `${GROUP}/finalizer`;

export const ANNOTATIONS = {
  reconcileAt: `${GROUP}/reconcile-at`,
  overwrite: `${GROUP}/overwrite`,
  message: `${GROUP}/message`,
  sourceRevision: `${GROUP}/source-revision`,
  pruneOrphans: `${GROUP}/prune-orphans`,
  newTargets: `${GROUP}/new-targets`,
} as const;

export const resourceName = f.matching(
  /^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$/,
  "a Kubernetes name: lowercase letters, digits, . and -",
  253,
);

export const namespaceName = f.matching(
  /^[a-z0-9]([a-z0-9-]*[a-z0-9])?$/,
  "a namespace: lowercase letters, digits and -",
  63,
);

const sourceFormat = z.enum(["DagSpec", "AirflowYaml", "DagFactory", "Fluid"]);

export type SourceFormat = z.infer<typeof sourceFormat>;

const from = z.strictObject({
  format: sourceFormat.describe("The file's format."),
  path: f.text.describe(
    "The key in files to read. For Fluid, also the contract's path at run time.",
  ),
  airflowVersion: optional(
    airflowVersion,
    "The Airflow that the file has run on. Default: the target's.",
  ),
});

export const dagSpecSpec = z.strictObject({
  dag: optional(document, "The DAG."),
  from: optional(from, "Reads the DAGs from one of the files, instead of dag."),
  files: optional(z.record(f.text, f.text), "Text files by path, for includes and from."),
  targets: optional(
    z
      .array(z.strictObject({ name: resourceName.describe("The DagTarget's name.") }))
      .min(1, "List at least one target, or leave the field out."),
    "Where to publish. Default: the targets that list the DAG's team, else the default ones.",
  ),
  deletionPolicy: optional(
    z.enum(["Delete", "Retain"]),
    "What deleting this resource does to its files. Default: Delete.",
  ),
  suspend: optional(f.flag, "Stop publishing this resource."),
  paused: optional(f.flag, "Keeps the DAG paused or resumed in Airflow. Default: left alone."),
});

/** The spec with its document unread, so that a faulty document still has targets and a policy. */
export const envelope = dagSpecSpec.extend({ dag: data.optional() });

export type Envelope = z.infer<typeof envelope>;
