import * as z from "zod";

const text = (description: string): z.ZodString => z.string().describe(description);
const count = (description: string): z.ZodInt => z.int().describe(description);

const condition = z.object({
  type: text("Ready, Reconciling, Stalled, or the name of one step, such as Published."),
  status: z.enum(["True", "False", "Unknown"]).describe("Whether the condition holds."),
  reason: text("The cause, in one word."),
  message: text("The cause and what to do, for people."),
  observedGeneration: count("The generation that this is about."),
  lastTransitionTime: text("When the status last changed.").meta({ format: "date-time" }),
});

const common = {
  observedGeneration: count("The last generation that was published or stalled.").default(-1),
  conditions: z.array(condition).optional().describe("The state, by kstatus conventions."),
  diagnostics: z
    .array(
      z.object({
        severity: z.enum(["error", "warning"]).describe("Only an error stops publishing."),
        code: text("The kind of finding."),
        path: text("The field."),
        message: text("What is wrong, and the fix."),
      }),
    )
    .optional()
    .describe("What validation found, errors first."),
  lastHandledReconcileAt: text("The last reconcile-at annotation that was acted on.").optional(),
};

const airflowVerdict = z.object({
  reason: z
    .enum(["Loaded", "AwaitingAirflow", "ImportError", "OtherFile"])
    .describe("As for Loaded."),
  message: text("The same, for people."),
  digest: text("The digest of the files that this is about."),
  url: text("The Airflow that was asked."),
  files: z.array(z.string()).optional().describe("Where Airflow loaded each DAG from."),
  error: text(
    "Identifies the import error, or one that earlier content may have caused.",
  ).optional(),
  paused: z.boolean().optional().describe("The value of spec.paused, once Airflow has it."),
});

const targetEntry = z.object({
  name: text("The DagTarget."),
  reason: text("The state of publishing in this target; as for Ready."),
  selectedBy: text("Why this target: name, default or team/<team>."),
  observedGeneration: count("The generation last published here.").optional(),
  digest: text("The digest of the files last published here.").optional(),
  revision: text("A revision that holds those files.").optional(),
  paths: z.array(z.string()).optional().describe("Those files, below the target's path."),
  pullRequest: text(
    "The pull request that holds the newest change, until it is merged.",
  ).optional(),
  proposal: z
    .object({
      number: count("The request's number."),
      digest: text("The digest of the files in it."),
    })
    .optional()
    .describe("What that request was given, so that one which is closed stays closed."),
  driftDigest: text("The value that the overwrite annotation needs.").optional(),
  airflow: airflowVerdict.optional().describe("What the target's Airflow made of those files."),
});

export const dagSpecStatus = z.object({
  ...common,
  targets: z.array(targetEntry).optional().describe("The state in each target."),
  lastHandledNewTargets: text(
    "The id of the last new-targets annotation that targets accounts for.",
  ).optional(),
});

const orphan = z.object({ path: text("The DAG file."), owner: text("Its last owner.") });

const deletionWave = z.object({
  time: text("When the wave was decided.").meta({ format: "date-time" }),
  count: count("How many DAGs it had."),
  removing: text("One of its files, until the write is known to have landed.").optional(),
});

export const dagTargetStatus = z.object({
  ...common,
  revision: text("The revision that was last seen.").optional(),
  orphanCount: count("How many DAG files of ours no DagSpec claims.").optional(),
  orphanDigest: text("The value that the prune-orphans annotation needs.").optional(),
  orphans: z.array(orphan).optional().describe("The first of those files."),
  lastHandledPrune: text("The last prune-orphans annotation that was acted on.").optional(),
  retaining: z
    .record(z.string(), z.boolean())
    .optional()
    .describe("Deleted DagSpecs whose files are yet to be marked as retained."),
  recentDeletions: z.array(deletionWave).optional().describe("What the deletion guard counts."),
});

export type Condition = z.infer<typeof condition>;
export type AirflowVerdict = z.infer<typeof airflowVerdict>;
export type TargetEntry = z.infer<typeof targetEntry>;
export type DeletionWave = z.infer<typeof deletionWave>;
export type DagSpecStatus = z.infer<typeof dagSpecStatus>;
export type DagTargetStatus = z.infer<typeof dagTargetStatus>;
