import * as z from "zod";
import { asset } from "./assets.ts";
import * as f from "./fields.ts";
import { optional } from "./fields.ts";
import { asTagged, keywordValues, value, valueMap } from "./values.ts";

export const callback = z.strictObject({
  notifier: f.importPath.describe("The notifier's class path."),
  params: optional(keywordValues, "The notifier's arguments."),
});

const callable = value.refine(
  (given) => /^(import|function|object)$/.test(asTagged(given)?.$type ?? ""),
  "Expected a $type of import, function or object.\tWrite {$type: import, path: …}.",
);

const listener = z
  .strictObject({
    notifier: optional(f.importPath, "The notifier's class path."),
    params: callback.shape.params,
    callable: optional(callable, "Instead of a notifier: a $type of import, function or object."),
  })
  .refine((one) => (one.notifier === undefined) !== (one.callable === undefined), {
    error: "Give exactly one of notifier and callable.",
  })
  .refine((one) => one.callable === undefined || one.params === undefined, {
    path: ["params"],
    error: "Only a notifier takes params.",
  });

const notifiers = z.array(listener);

export const callbacks = z.strictObject({
  on_success: optional(notifiers, "Notified after success."),
  on_failure: optional(notifiers, "Notified after the final failure."),
  on_retry: optional(notifiers, "Notified before a retry. Tasks only."),
  on_execute: optional(notifiers, "Notified at the start. Tasks only."),
  on_skipped: optional(notifiers, "Notified when skipped. Tasks only."),
});

export const lineage = optional(
  z.enum(["inherit", "enabled", "disabled"]),
  "Switches OpenLineage on or off. Default: inherit.",
);

const retryAction = z.enum(["retry", "fail", "default"]);

const retryRule = z.strictObject({
  exception: f.importPath.describe("The exception's class path."),
  action: optional(retryAction, "What to do about it. Default: retry."),
  retry_delay_seconds: optional(f.seconds, "The wait before this retry."),
  reason: optional(f.text, "Logged when the rule applies."),
  match_subclasses: optional(f.flag, "Whether subclasses match. Default: true."),
});

const retryPolicy = z.strictObject({
  rules: z.array(retryRule).min(1).describe("The first rule that matches decides."),
  default: optional(retryAction, "What to do when no rule matches."),
});

const mapping = z
  .strictObject({
    expand: optional(keywordValues, "Arguments to map over: lists or XComs."),
    expand_kwargs: optional(value, "A list of argument maps, or an XCom that holds one."),
    map_index_template: optional(f.text, "A Jinja template that names each mapped task."),
  })
  .refine(
    ({ expand = {}, expand_kwargs }) => Object.keys(expand).length > 0 === (expand_kwargs == null),
    "Give exactly one of expand and expand_kwargs.",
  );

const templateRef = z.strictObject({
  id: f.matching(/^[a-z0-9][a-z0-9_-]*$/, "a lowercase id", 81).describe("The template's id."),
  version: optional(f.text.max(40), "The template's version."),
});

const triggerRule = z.enum([
  "all_success",
  "all_failed",
  "all_done",
  "all_done_min_one_success",
  "all_done_setup_success",
  "all_skipped",
  "one_success",
  "one_done",
  "one_failed",
  "none_failed",
  "none_failed_min_one_success",
  "none_skipped",
  "always",
]);

/** The settings that go to Airflow as keywords of the same name, durations aside. */
export const plainSettings = {
  task_display_name: optional(f.text, "The name that Airflow shows."),
  trigger_rule: optional(triggerRule, "Which upstream states let the task run."),
  owner: optional(f.text, "Who owns the task."),
  retries: optional(f.integer(0), "How often to try again after a failure."),
  retry_delay_seconds: optional(f.seconds, "The wait before a retry."),
  execution_timeout_seconds: optional(f.positiveSeconds, "The longest that one try may run."),
  depends_on_past: optional(f.flag, "Wait until the task succeeded in the previous run."),
  pool: optional(f.text, "The pool that limits how many such tasks run."),
  queue: optional(f.text, "The executor queue."),
  pool_slots: optional(f.integer(1), "How many of the pool's slots the task takes."),
  priority_weight: optional(f.numeric(z.int()), "Higher runs first."),
  weight_rule: optional(z.enum(["downstream", "upstream", "absolute"]), "How priorities add up."),
  max_active_tis_per_dagrun: optional(f.integer(1), "The most instances at once in a run."),
  executor: optional(f.text, "The executor, where several are configured."),
  executor_config: optional(valueMap, "Settings for the executor."),
  doc_md: optional(f.text, "The task's documentation, in Markdown."),
};

const structuredSettings = {
  retry_exponential_backoff: optional(
    f.numeric(z.number().min(0)),
    "Multiplies the delay at each retry; 0 is off.",
  ),
  retry_policy: optional(retryPolicy, "Retries by exception."),
};

const taskCallbacks = optional(callbacks, "Notifiers and functions for a task's events.");

const sharedSettings = z
  .object({ ...plainSettings, ...structuredSettings, callbacks: taskCallbacks })
  .omit({ task_display_name: true });

export type Settings = z.infer<typeof sharedSettings>;

/** The fields that a task and `default_args` both have. Other defaults are tasks' arguments. */
export const SHARED_SETTINGS: ReadonlySet<string> = new Set(Object.keys(sharedSettings.shape));

export const defaultArgs = sharedSettings
  .extend({
    email: optional(z.array(f.text), "Who gets alert mails."),
    email_on_failure: optional(f.flag, "Send a mail when a task fails."),
  })
  .catchall(value);

export const disabled = optional(f.flag, "Keep the node in the document but out of the DAG.");

export const taskFields = {
  task_id: f.key.describe("The task's id in Airflow, without its groups' prefix."),
  ...plainSettings,
  ...structuredSettings,
  inlets: optional(z.array(asset), "Assets that the task reads."),
  outlets: optional(z.array(asset), "Assets that the task updates."),
  mapping: optional(mapping, "Runs the task once per item."),
  is_setup: optional(f.flag, "Marks a setup task."),
  is_teardown: optional(f.flag, "Marks a teardown task."),
  callbacks: taskCallbacks,
  disabled,
  lineage,
  template_ref: optional(templateRef, "The operator template that the task was made from."),
};

export type DefaultArgs = z.infer<typeof defaultArgs>;
export type Callbacks = z.infer<typeof callbacks>;
