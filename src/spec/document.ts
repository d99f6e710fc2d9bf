import * as z from "zod";
import * as f from "./fields.ts";
import { optional } from "./fields.ts";
import { edge, node } from "./nodes.ts";
import { schedule } from "./schedule.ts";
import { callback, callbacks, defaultArgs, lineage } from "./task.ts";
import { data, value, valueMap } from "./values.ts";

export const SPEC_VERSION = 3;
/** The longest tag that Airflow stores. */
export const MAX_TAG = 100;

export const DAG_SUFFIXES = [".py", ".yaml"] as const;
export const SPEC_SUFFIX = ".autoair.json";
export const DATA_SUFFIX = ".dagspec.json";
export const RUNTIME_PREFIX = "_dagspec_";

const MAX_FILE_NAME = 255;
const MAX_CODE = 2_000_000;

const dagId = f.key
  .max(MAX_FILE_NAME - SPEC_SUFFIX.length, {
    error: `With ${SPEC_SUFFIX}, this makes a file name of more than ${MAX_FILE_NAME} bytes.`,
  })
  .refine((id) => !id.startsWith("."), "A dag_id cannot start with a dot.")
  .refine(
    (id) => !id.startsWith(RUNTIME_PREFIX),
    `Names that start with ${RUNTIME_PREFIX} are reserved.`,
  );

const PARAM_TYPES = ["string", "number", "integer", "boolean", "array", "object", "null"] as const;
const paramTypeName = z.enum(PARAM_TYPES);

const param = z.strictObject({
  default: optional(value, "The value when a run gives none."),
  type: optional(
    z.union([paramTypeName, z.array(paramTypeName).min(1)], {
      error: `Expected one or a list of: ${PARAM_TYPES.join(", ")}. Put "null" in quotes.`,
    }),
    "The JSON type, or a list of them.",
  ),
  title: optional(f.text, "The label in the trigger form."),
  description: optional(f.text, "Help in plain text."),
  description_md: optional(f.text, "Help in Markdown."),
  section: optional(f.text, "The form section."),
  format: optional(f.text, "A string format such as date or multiline."),
  enum: optional(z.array(value), "The only values allowed."),
  values_display: optional(z.record(f.text, f.text), "A label for each choice."),
  examples: optional(z.array(value), "Values to propose."),
  const: optional(value, "The one value allowed."),
  minimum: optional(f.number, "The smallest number allowed."),
  maximum: optional(f.number, "The largest number allowed."),
  min_length: optional(f.integer(0), "The shortest string allowed."),
  max_length: optional(f.integer(0), "The longest string allowed."),
  pattern: optional(f.text, "A regular expression that a string must match."),
  items: optional(valueMap, "The JSON Schema of a list's items."),
  order: optional(f.numeric(z.int()), "The place in the form. Default: after those with one."),
});

const deadline = z
  .strictObject({
    name: optional(f.text, "The alert's name."),
    reference: optional(
      z.enum(["dagrun_queued_at", "dagrun_logical_date", "fixed_datetime", "average_runtime"]),
      "The moment to count from. Default: dagrun_queued_at.",
    ),
    interval_seconds: f.signedSeconds.describe("How long after that moment; negative is before."),
    fixed_datetime: optional(f.dateTime, "The moment, for fixed_datetime."),
    average_max_runs: optional(f.integer(1), "How many runs to average, for average_runtime."),
    callback: callback.describe("Notified when the deadline is missed."),
    synchronous: optional(f.flag, "Notify from an executor instead of the triggerer."),
  })
  .refine((alert) => alert.reference !== "fixed_datetime" || alert.fixed_datetime !== undefined, {
    path: ["fixed_datetime"],
    error: "This reference needs a fixed_datetime.",
  });

/** The fields that an environment replaces whole. */
export const replaceable = {
  schedule: optional(schedule, "When the DAG runs. Default: only when triggered."),
  tags: optional(z.array(f.text), "Tags to filter by in Airflow."),
  max_active_runs: optional(f.integer(1), "The most runs at once."),
  is_paused_upon_creation: optional(f.flag, "Whether a new DAG starts paused."),
  default_args: optional(defaultArgs, "Settings for each task that does not give its own."),
};

const aliases = z.record(f.key, f.key);

const overlay = z.strictObject({
  ...replaceable,
  params_defaults: optional(z.record(f.identifier, value), "New defaults for params."),
  connections: optional(aliases, "This environment's id for each connection id."),
  variables: optional(aliases, "This environment's key for each Variable key."),
  nodes: optional(z.record(f.nodeId, z.record(f.text, data)), "Patches for single nodes, by id."),
});

const source = z.strictObject({
  policy: optional(
    z.enum(["auto", "generate", "preserve", "strict-preserve"]),
    "Whether to generate the file or keep the code. Default: auto.",
  ),
  origin: optional(z.enum(["autoair", "python"]), "Whether the DAG began as a Python file."),
  code: optional(f.text.max(MAX_CODE), "The hand-written file."),
  base_sha: optional(f.matching(/^[0-9a-f]{64}$/, "a SHA-256"), "The file that editing began at."),
});

const actions = z.array(f.text);

const grants = z.union([actions, z.record(f.text, actions)], {
  error: "Expected a list of actions, or a map from each resource to such a list.",
});

export const team = f.matching(/^[a-z0-9_-]+$/, "only lowercase letters, digits, _ and -");

export const document = z.strictObject({
  spec_version: optional(f.integer(1), `The format's version, from 1 to ${SPEC_VERSION}.`),
  dag_id: dagId.describe("The DAG's id in Airflow, and the name of its files."),
  output_mode: optional(z.enum(["python", "loader", "yaml"]), "The kind of file. Default: python."),
  display_name: optional(f.text, "The name that Airflow shows."),
  description: optional(f.text, "One line about the DAG."),
  doc_md: optional(f.text, "The DAG's documentation, in Markdown."),
  team: optional(team, "Sends the DAG to the targets that list this team."),
  timezone: optional(f.text, "The IANA time zone of the dates and the schedule."),
  start_date: optional(f.dateTime, "No run is scheduled before this."),
  end_date: optional(f.dateTime, "No run is scheduled after this."),
  catchup: optional(f.flag, "Make up missed runs. Default: false."),
  ...replaceable,
  max_active_tasks: optional(f.integer(1), "The most tasks at once."),
  dagrun_timeout_seconds: optional(f.positiveSeconds, "The longest that a run may take."),
  fail_fast: optional(f.flag, "Stop a run's other tasks when one fails."),
  max_consecutive_failed_dag_runs: optional(f.integer(1), "Pause after so many failed runs."),
  owner_links: optional(z.record(f.text, f.text), "A link for each owner."),
  render_template_as_native_obj: optional(f.flag, "Render templates to Python values."),
  rerun_with_latest_version: optional(f.flag, "Rerun with the newest version of the DAG."),
  template_searchpath: optional(z.array(f.text), "The folders that hold template files."),
  user_defined_macros: optional(z.record(f.identifier, value), "More names for templates."),
  access_control: optional(z.record(f.text, grants), "What each role may do with the DAG."),
  params: optional(z.record(f.identifier, param), "The fields of the trigger form."),
  callbacks: optional(callbacks, "Notifiers and functions for a run's success or failure."),
  deadlines: optional(z.array(deadline), "Alerts for late runs."),
  lineage,
  environments: optional(z.record(f.key, overlay), "What differs in each environment."),
  source: optional(source, "The Python file that the DAG was edited as."),
  raw_code: optional(f.text.max(MAX_CODE), "A whole hand-written DAG file, instead of nodes."),
  nodes: optional(z.array(node), "Tasks, groups and notes."),
  edges: optional(z.array(edge), "Dependencies between nodes."),
});

export type Document = z.infer<typeof document>;
export type Param = z.infer<typeof param>;
export type Overlay = z.infer<typeof overlay>;
