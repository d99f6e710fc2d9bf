import * as z from "zod";
import * as f from "./fields.ts";
import { optional } from "./fields.ts";
import { data } from "./values.ts";

/** A policy's regular expression, which must match the whole text. */
export function fullMatch(pattern: string): RegExp {
  // Compiled alone first, since `a)(b` would pass once it is wrapped.
  return new RegExp(`^(?:${new RegExp(pattern, "u").source})$`, "u");
}

function isPattern(text: string): boolean {
  try {
    fullMatch(text);
    return true;
  } catch {
    return false;
  }
}

const pattern = f.text.max(500).refine(isPattern, "Expected a JavaScript regular expression.");
const name = f.text.min(1).max(500);
const names = z.array(name);

const condition = z.strictObject({
  name: name.describe("The field; dots lead into maps, as in default_args.pool."),
  required: optional(f.flag, "Whether it must be set. Default: true."),
  equals: optional(data, "The one value allowed."),
  oneOf: optional(z.array(data), "The only values allowed."),
  noneOf: optional(z.array(data), "Values that are not allowed."),
  pattern: optional(pattern, "A regular expression that the whole value must match."),
  min: optional(f.number, "The smallest number allowed."),
  max: optional(f.number, "The largest number allowed."),
});

const match = z.strictObject({
  environments: optional(names, "Globs for the target's environment."),
  teams: optional(names, "Globs for the document's team."),
  dagIds: optional(names, "Globs for the dag_id."),
  tags: optional(names, "Globs, of which some tag must match one."),
  schedule: optional(names, "Globs for the schedule's type, such as cron or none."),
  operators: optional(names, "Globs for class paths. The rule then covers only such tasks."),
  params: optional(z.record(f.text, data), "The rule covers only tasks with these arguments."),
});

const check = z
  .strictObject({
    forbid: optional(f.flag, "Refuse whatever matches."),
    requireOwner: optional(f.flag, "Each task needs an owner."),
    minRetries: optional(f.integer(0), "The fewest retries that a task may have."),
    catchup: optional(f.flag, "What catchup must be."),
    tagsInclude: optional(names, "Tags that the DAG must have."),
    requireDescription: optional(f.flag, "The DAG needs a description or doc_md."),
    maxTasks: optional(f.integer(0), "The most tasks that may match."),
    requireParam: optional(names, "Arguments that each task must be given."),
    param: optional(condition, "A condition on an argument of each task."),
    dagField: optional(condition, "A condition on a field of the document."),
    taskField: optional(condition, "A condition on a field of each task, or of default_args."),
  })
  .refine((checks) => Object.values(checks).some((one) => one !== undefined), "Give a check.");

const rule = z.strictObject({
  id: f.key.describe("The name that findings give for this rule."),
  severity: optional(z.enum(["error", "warning"]), "Only an error blocks. Default: error."),
  enabled: optional(f.flag, "Whether the rule applies. Default: true."),
  message: optional(f.text.max(500), "Tells authors what to do about a finding."),
  match: optional(match, "What the rule covers; every part must hold. Default: everything."),
  check: check.describe("What must hold."),
});

export const policy = z.strictObject({
  allowPythonCode: optional(
    f.flag,
    "Allow Python tasks, until_code, whole files, and import, object, function and file values. Default: true.",
  ),
  pythonRefAllow: optional(names, "Globs for what a document may import by path. Default: all."),
  allowPrivilegedOperators: optional(f.flag, "Allow the privilegedOperators. Default: true."),
  privilegedOperators: optional(names, "Globs. Default: BashOperator and BashSensor."),
  operatorAllow: optional(names, "Globs for the operators that may be used. Default: all."),
  operatorDeny: optional(names, "Globs for exceptions to operatorAllow."),
  forbiddenOperators: optional(names, "Globs for operators that are refused."),
  requiredTags: optional(names, "Tags that every DAG must have."),
  requireOwner: optional(f.flag, "Each task needs an owner, its own or from default_args."),
  requireDescription: optional(f.flag, "Each DAG needs a description or doc_md."),
  teamDagIdPrefix: optional(f.flag, "Each DAG needs a team, and a dag_id that starts <team>_."),
  minRetries: optional(f.integer(0), "The fewest retries that a task may have."),
  maxTasks: optional(f.integer(0), "The most enabled tasks in a DAG."),
  dagIdPrefix: optional(name, "What every dag_id must start with."),
  dagIdPattern: optional(pattern, "A regular expression that the whole dag_id must match."),
  taskIdPattern: optional(pattern, "A regular expression that each whole task_id must match."),
  secretScan: optional(f.flag, "Warn of secrets written in a document. Default: true."),
  secretKeys: optional(
    names,
    "Words that mark a key as secret. Default: password, token and such.",
  ),
  secretIgnoreSuffixes: optional(names, "Endings of harmless keys. Default: _id, _name and such."),
  secretMinLength: optional(f.integer(1), "The shortest text that may be a secret. Default: 6."),
  jinjaNamesExtra: optional(z.array(f.identifier), "More names that templates may use."),
  rules: optional(z.array(rule), "Rules of your own."),
});

export type Policy = z.infer<typeof policy>;
export type PolicyRule = z.infer<typeof rule>;
export type PolicyCondition = z.infer<typeof condition>;
