import * as z from "zod";
import { type DataMap, isMap } from "./data.ts";
import * as f from "./fields.ts";
import { optional } from "./fields.ts";
import { defaultArgs, disabled, taskFields } from "./task.ts";
import { data, keywordValues, valueMap } from "./values.ts";

/** kubectl reads an unquoted key `y` as a boolean, and stores it as "true". */
function restoreY(position: unknown): unknown {
  if (!isMap(position) || !("true" in position) || "y" in position) return position;
  const { true: y, ...rest } = position;
  return { ...rest, y };
}

const size = f.numeric(z.number().positive());

const position = z.preprocess(
  restoreY,
  z.strictObject({
    x: optional(f.number, "From the left."),
    y: optional(f.number, "From the top."),
    width: optional(size, "The node's width."),
    height: optional(size, "The node's height."),
  }),
);

const icon = f.matching(/^(builtin|custom|package):[a-z0-9][a-z0-9-]{0,80}$/, "e.g. builtin:aws");

const id = f.nodeId.describe("The name that edges, XComs and parent_group use for this node.");

const placement = {
  parent_group: optional(f.nodeId, "The id of the task_group node that holds this one."),
  label: optional(f.text.max(200), "The node's caption on a canvas."),
  icon: optional(icon, "The node's icon on a canvas."),
  position: optional(position, "The node's place on a canvas. It has no effect on the DAG."),
};

const operator = z.strictObject({
  kind: z.literal("operator").describe("What the node is."),
  id,
  ...taskFields,
  operator: f.importPath.describe("The operator's class path."),
  params: optional(keywordValues, "The operator's arguments."),
  ...placement,
});

const decorator = z.enum([
  "task",
  "branch",
  "short_circuit",
  "virtualenv",
  "external_python",
  "branch_virtualenv",
  "branch_external_python",
  "sensor",
  "bash",
  "docker",
  "kubernetes",
  "stub",
  "llm",
  "agent",
  "llm_branch",
  "llm_sql",
]);

const pythonTask = z.strictObject({
  kind: z.literal("python_task"),
  id,
  ...taskFields,
  decorator: optional(decorator, "The TaskFlow decorator. Default: task."),
  decorator_kwargs: optional(keywordValues, "The decorator's arguments."),
  function_name: f.codeName.describe("The name of the task's function."),
  arguments: optional(keywordValues, "The function's parameters, with their values."),
  extra_parameters: optional(z.array(f.codeName), "Parameters that Airflow fills, such as ds."),
  context_parameter: optional(f.codeName, "A ** parameter that takes the rest of the context."),
  is_async: optional(f.flag, "Make the function a coroutine."),
  code: f.text.describe("The function's body. What it returns becomes an XCom."),
  python_callable: optional(f.importPath, "Instead of code: a function that Airflow can import."),
  multiple_outputs: optional(f.flag, "Make each key of a returned dict its own XCom."),
  is_result: optional(f.flag, "Make the return value the DAG's result."),
  uses_loop_context: optional(f.flag, "Pass the enclosing loop's context as loop."),
  ...placement,
});

const custom = z.strictObject({
  kind: z.literal("custom"),
  id,
  ...taskFields,
  handler: f.matching(/^[a-z0-9_.-]+$/, "a lowercase name").describe("The custom node kind."),
  config: optional(valueMap, "The settings that the node kind takes."),
  ...placement,
});

const loop = z.strictObject({
  max_iterations: f.numeric(z.int().min(1).max(10_000)).describe("The most rounds."),
  until_code: optional(f.text, "A function body that returns true to stop."),
  until_name: optional(f.codeName, "That function's name. Default: until_done."),
});

const taskGroup = z.strictObject({
  kind: z.literal("task_group"),
  id,
  group_id: f.key.describe("The group's id in Airflow."),
  tooltip: optional(f.text, "The group's tooltip."),
  doc_md: optional(f.text, "The group's documentation, in Markdown."),
  prefix_group_id: optional(f.flag, "Put the group's id before its members' ids. Default: true."),
  default_args: optional(defaultArgs, "Settings for each task that does not give its own."),
  loop: optional(loop, "Repeats the group."),
  ...placement,
});

const blueprint = z.strictObject({
  kind: z.literal("blueprint"),
  id,
  step_id: f.key.describe("The id that the blueprint renders under."),
  blueprint: f.matching(/^[a-z][a-z0-9_]*$/, "a snake_case name", 100).describe("Its name."),
  version: optional(f.integer(1), "The blueprint's version. Default: 1."),
  class_path: f.importPath.max(300).describe("The blueprint's class path."),
  config_class: optional(f.codeName, "Its config model, in the same module."),
  config: optional(z.record(f.text, data), "The settings that the blueprint takes."),
  disabled,
  ...placement,
});

const note = z.strictObject({
  kind: z.literal("note"),
  id,
  text: optional(f.text.max(20_000), "The note's text."),
  color: optional(f.matching(/^([a-z]+|#[0-9A-Fa-f]{6})$/, "a colour name or #rrggbb"), "Colour."),
  include_in_docs: optional(f.flag, "Add the note to the DAG's documentation."),
  ...placement,
});

export const node = z.discriminatedUnion("kind", [
  operator,
  pythonTask,
  custom,
  taskGroup,
  blueprint,
  note,
]);

export const edge = z.strictObject({
  id: optional(f.text, "The edge's name on a canvas."),
  source: f.nodeId.describe("The id of the node that runs first."),
  target: f.nodeId.describe("The id of the node that follows."),
  label: optional(f.text.max(200), "The edge's caption in Airflow's graph."),
});

export type Node = z.infer<typeof node>;
export type Edge = z.infer<typeof edge>;
export type OperatorNode = z.infer<typeof operator>;
export type PythonNode = z.infer<typeof pythonTask>;
export type GroupNode = z.infer<typeof taskGroup>;
export type BlueprintNode = z.infer<typeof blueprint>;
export type TaskNode = OperatorNode | PythonNode | z.infer<typeof custom>;

export function isTask(candidate: Node): candidate is TaskNode {
  return "task_id" in candidate;
}

/** The field that holds what a task's operator or decorator is given. */
export function keywordsField({ kind }: TaskNode): "params" | "decorator_kwargs" | "config" {
  return kind === "operator" ? "params" : kind === "python_task" ? "decorator_kwargs" : "config";
}

export function keywordsOf(task: TaskNode): DataMap | undefined {
  if (task.kind === "operator") return task.params;
  return task.kind === "python_task" ? task.decorator_kwargs : task.config;
}

export function hasOneOutput({ decorator = "task" }: PythonNode): boolean {
  return /sensor|bash|llm|agent/.test(decorator);
}

/** The names that a Python task's function takes. */
export function parametersOf({
  arguments: bound,
  mapping,
  extra_parameters,
  uses_loop_context,
}: Pick<PythonNode, "arguments" | "mapping" | "extra_parameters" | "uses_loop_context">): string[] {
  const names = bound ? Object.keys(bound) : [];
  if (!mapping && !extra_parameters && !uses_loop_context) return names;
  const mapped = Object.keys(mapping?.expand ?? {});
  const loop = uses_loop_context ? ["loop"] : [];
  return [...new Set([...names, ...mapped, ...(extra_parameters ?? []), ...loop])];
}

/** Those that the document gives a value. */
export function boundParameters({
  arguments: given,
  mapping,
  uses_loop_context,
}: PythonNode): string[] {
  return parametersOf({ arguments: given, mapping, uses_loop_context });
}
