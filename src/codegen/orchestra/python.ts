// Python tasks as inline scripts. Values reach a script through its environment, never its code.
import { CONTEXT_NAMES } from "../../catalog/context.ts";
import { type Data, type DataMap, ExactNumber, isMap, toJson } from "../../spec/data.ts";
import type { Path } from "../../spec/diagnostics.ts";
import { hasJinja } from "../../spec/jinja-tags.ts";
import { boundParameters, parametersOf, type PythonNode } from "../../spec/nodes.ts";
import { reindent } from "../../spec/python-source.ts";
import { definedName, topLevel } from "../../spec/python-tokens.ts";
import { asTagged } from "../../spec/values.ts";
import { stringLiteral } from "../python/strings.ts";
import { type Arguments, type Job, UNESCAPED } from "./arguments.ts";
import { gateOutput, isBranch, isShortCircuit } from "./conditions.ts";
import { expression, literal } from "./ids.ts";
import { ITEM, type Matrix } from "./matrix.ts";
import { buildCommand, reportNeeds } from "./python-needs.ts";
import { ancestry, type Step } from "./steps.ts";
import { resultCode } from "./templates.ts";

/** Orchestra pastes outputs in unescaped, so between scripts they travel as JSON in Base64. */
const HELPERS = {
  _encode:
    "def _encode(value):\n    return base64.b64encode(json.dumps(value).encode()).decode()\n",
  _decode: "def _decode(text):\n    return json.loads(base64.b64decode(text))\n",
};

const VERSIONS = ["3.11", "3.12"];

export function script(code: string, more: Job["parameters"] = {}): Job {
  return {
    integration: "PYTHON",
    integration_job: "PYTHON_EXECUTE_SCRIPT",
    parameters: {
      source: "INLINE",
      code: literal(code),
      python_version: "3.12",
      package_manager: "PIP",
      ...more,
    },
  };
}

/** A task that fails, so that nothing which depends on it runs as if its work were done. */
export function placeholder({ name }: Step): Job {
  return script(`raise NotImplementedError(${stringLiteral(`Port the task ${name} by hand.`)})\n`);
}

class Script {
  readonly environment: DataMap = {};
  #count = 0;

  constructor(readonly args: Arguments) {}

  /** The code that reads a text with expressions in it. */
  read(text: string): string {
    const name = `DAGSPEC_VALUE_${++this.#count}`;
    this.environment[name] = text;
    return `os.environ["${name}"]`;
  }

  value(value: Data, path: Path, isRendered = true): string {
    const inner = (item: Data, step: string | number): string =>
      this.value(item, isRendered ? [...path, step] : path, isRendered);
    if (typeof value === "string")
      return isRendered && hasJinja(value) ? this.#translated(value, path) : stringLiteral(value);
    if (typeof value === "boolean") return value ? "True" : "False";
    if (typeof value === "number") return String(value);
    if (value instanceof ExactNumber) return value.text;
    if (Array.isArray(value)) return `[${value.map(inner).join(", ")}]`;
    if (isMap(value))
      return `{${Object.entries(value)
        .map(([key, item]) => `${stringLiteral(key)}: ${inner(item, key)}`)
        .join(", ")}}`;
    const tag = asTagged(value);
    const { context } = this.args;
    const producer = tag?.$type === "xcom" && context.byNodeId.get(tag.node);
    const code = producer && resultCode(producer, tag.key);
    if (!code) return this.#translated(value, path);
    const output = context.output(producer, "encoded", "_encode(result)");
    return `_decode(${this.read(expression(output))})${code.slice("result".length)}`;
  }

  #translated(value: Data, path: Path): string {
    const text = this.args.templates.value(value, path, true);
    if (typeof text !== "string") return "None";
    if (/\$\{\{ (inputs|ORCHESTRA\.PIPELINE_RUN_TASKS)/.test(text))
      this.args.context.losses.add(path, UNESCAPED);
    return this.read(text);
  }
}

/** A function, where it is written, and the arguments to call it with. */
interface Call {
  source: string;
  path: Path;
  name: string;
  given: string[];
  isAsync?: boolean | undefined;
}

function importOf(path: string): string {
  return `from ${path.replace(/\.(?=[^.]+$)/, " import ")} as run_task\n`;
}

function definitionOf(task: PythonNode): string {
  const rest = task.context_parameter ? [`**${task.context_parameter}`] : [];
  const signature = `run_task(${[...parametersOf(task), ...rest].join(", ")})`;
  return `${task.is_async ? "async " : ""}def ${signature}:\n${reindent(task.code, "    ")}`;
}

function mappedArguments(matrix: Matrix | undefined, program: Script): string[] {
  if (!matrix) return [];
  const item = program.read(expression(ITEM));
  const path = program.args.step.pathOf("mapping");
  if (matrix.rows) return [`**${program.value(matrix.rows, path, false)}[int(${item})]`];
  return [`${matrix.name ? `${matrix.name}=` : "**"}_decode(${item})`];
}

function taskCall(task: PythonNode, program: Script, matrix: Matrix | undefined): Call {
  const { step, context } = program.args;
  const given = Object.entries(task.arguments ?? {}).map(
    ([name, value]) => `${name}=${program.value(value, step.pathOf("arguments", name))}`,
  );
  const extra = (task.extra_parameters ?? []).flatMap((name, at) => {
    const path = step.pathOf("extra_parameters", at);
    // With expand_kwargs, all but the context's name the mapped arguments.
    const isMapped = task.mapping?.expand_kwargs != null && !CONTEXT_NAMES.has(name);
    if (isMapped || boundParameters(task).includes(name)) return [];
    if (/^(ds|ts)(_nodash)?$|^run_id$/.test(name))
      return `${name}=${program.value(`{{ ${name} }}`, path)}`;
    context.losses.add(path, `Orchestra has nothing to pass as ${name}, so it is None.`);
    return `${name}=None`;
  });
  return {
    source: task.python_callable ? importOf(task.python_callable) : definitionOf(task),
    path: step.pathOf(task.python_callable ? "python_callable" : "code"),
    name: "run_task",
    isAsync: task.is_async,
    given: [...given, ...extra, ...mappedArguments(matrix, program)],
  };
}

function operatorCall(program: Script): Call | undefined {
  const { args } = program;
  const [callable, path] = [asTagged(args.raw("python_callable")), args.path("python_callable")];
  const given = Object.entries({ op_args: "*", op_kwargs: "**" }).flatMap(([name, stars]) => {
    const value = args.raw(name);
    return value === undefined ? [] : stars + program.value(value, args.path(name));
  });
  if (callable?.$type !== "function" && callable?.$type !== "import") return undefined;
  args.note(
    "python_callable",
    "The function gets op_args and op_kwargs, and nothing of Airflow's context.",
  );
  if (callable.$type === "function") {
    const name = topLevel(callable.source).map(definedName).findLast(Boolean) ?? "";
    return { source: reindent(callable.source, ""), path, name, given };
  }
  return { source: importOf(callable.path), path, name: "run_task", given };
}

/** Airflow also runs a follower that lies downstream of the chosen one, or in a chosen group. */
function decisions({ step, context }: Arguments): [string, string][] {
  if (isShortCircuit(step)) return [["proceed", "bool(result)"]];
  if (!isBranch(step)) return [];
  return [...step.downstream].map((follower) => {
    const earlier = [...ancestry(follower, ({ rank }) => rank > step.rank)];
    const names = [follower, ...earlier.filter(({ rank }) => rank > step.rank)].flatMap(
      ({ name, groups }) => [name, ...groups.map((group) => context.source.graph.fullId(group))],
    );
    return [
      gateOutput(step, follower),
      `bool(chosen & {${[...new Set(names)].map(stringLiteral).join(", ")}})`,
    ];
  });
}

function programText(call: Call, outputs: [string, string][], isChoice: boolean): string {
  const called = `${call.name}(${call.given.join(", ")})`;
  const main = [`result = ${call.isAsync ? `asyncio.run(${called})` : called}`];
  if (isChoice) main.push("chosen = {result} if isinstance(result, str) else set(result or ())");
  if (outputs.length > 0)
    main.push('orchestra = OrchestraSDK(api_key=os.environ["ORCHESTRA_API_KEY"])');
  for (const [name, code] of outputs) main.push(`orchestra.set_output("${name}", ${code})`);
  const ending = `${main.join("\n")}\n`;
  const helpers = Object.entries(HELPERS).filter(([name]) => ending.includes(`${name}(`));
  const imports = [
    ...(call.isAsync ? ["import asyncio\n"] : []),
    ...(helpers.length > 0 ? ["import base64\nimport json\n"] : []),
    ...(ending.includes("os.environ") ? ["import os\n"] : []),
    ...(outputs.length > 0 ? ["from orchestra_sdk.orchestra import OrchestraSDK\n"] : []),
  ];
  return [imports.join(""), ...helpers.map(([, code]) => code), call.source, ending]
    .filter(Boolean)
    .join("\n");
}

export function pythonJob(args: Arguments, matrix: Matrix | undefined): Job | undefined {
  const { step, context } = args;
  const program = new Script(args);
  const call =
    step.task?.kind === "python_task"
      ? taskCall(step.task, program, matrix)
      : operatorCall(program);
  if (!call) return undefined;
  const build = buildCommand(args);
  reportNeeds(call, program, build !== undefined);
  const version = VERSIONS.find((one) => one === step.keywords.python_version);
  if (version) args.raw("python_version");
  for (const name of ["multiple_outputs", "ignore_downstream_trigger_rules"]) args.raw(name);
  const outputs = [...(context.outputs.get(step) ?? []), ...decisions(args)];
  const { environment } = program;
  return script(programText(call, outputs, isBranch(step)), {
    python_version: version ?? "3.12",
    build_command: build,
    environment_variables: Object.keys(environment).length > 0 ? toJson(environment) : undefined,
    set_outputs: outputs.length > 0 || undefined,
  });
}
