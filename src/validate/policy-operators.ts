import picomatch from "picomatch/posix.js";
import { STANDARD } from "../catalog/moves.ts";
import type { Node, PythonNode } from "../spec/nodes.ts";
import { importsOf, isName, statementsOf } from "../spec/python-tokens.ts";

const PYTHON = `${STANDARD}.operators.python`;
const AI = "airflow.providers.common.ai.operators";

/** The operator that does a decorator's work. */
const DECORATED: Record<NonNullable<PythonNode["decorator"]>, string | undefined> = {
  task: `${PYTHON}.PythonOperator`,
  branch: `${PYTHON}.BranchPythonOperator`,
  short_circuit: `${PYTHON}.ShortCircuitOperator`,
  virtualenv: `${PYTHON}.PythonVirtualenvOperator`,
  external_python: `${PYTHON}.ExternalPythonOperator`,
  branch_virtualenv: `${PYTHON}.BranchPythonVirtualenvOperator`,
  branch_external_python: `${PYTHON}.BranchExternalPythonOperator`,
  sensor: `${STANDARD}.sensors.python.PythonSensor`,
  bash: `${STANDARD}.operators.bash.BashOperator`,
  docker: "airflow.providers.docker.operators.docker.DockerOperator",
  kubernetes: "airflow.providers.cncf.kubernetes.operators.pod.KubernetesPodOperator",
  stub: undefined,
  llm: `${AI}.llm.LLMOperator`,
  agent: `${AI}.agent.AgentOperator`,
  llm_branch: `${AI}.llm_branch.LLMBranchOperator`,
  llm_sql: `${AI}.llm_sql.LLMSQLQueryOperator`,
};

/** The same, by the attribute of `task` that code uses. */
const TASK_ATTRIBUTES = new Map(
  Object.entries({ ...DECORATED, python: DECORATED.task, kubernetes_cmd: DECORATED.kubernetes }),
);

export function operatorOf(node: Node): string | undefined {
  if (node.kind === "python_task") return DECORATED[node.decorator ?? "task"];
  return node.kind === "operator" ? node.operator : undefined;
}

/** The same, for a name in the module that defines a decorator. */
export function operatorOfDecorator(path: string): string | undefined {
  const [, module = ""] = /^airflow\.(?:[\w.]+\.)?decorators\.(\w+)\.\w+$/.exec(path) ?? [];
  return TASK_ATTRIBUTES.get(module.replace("python_virtualenv", "virtualenv"));
}

const matchers = new WeakMap<string[], (text: string) => boolean>();

/** Case-sensitive, and `*` matches any text. */
export function matchesAny(globs: string[], text: string): boolean {
  const matches =
    matchers.get(globs) ?? picomatch(globs, { bash: true, dot: true, nonegate: true });
  matchers.set(globs, matches);
  return matches(text);
}

/** Airflow 3 moved the standard operators to a provider, and Airflow 1's modules had a suffix. */
const MOVED =
  /^airflow\.(?:providers\.standard\.)?(operators|sensors)\.(\w+?)(?:_operator|_sensor)?\.(\w+)$/;

/** The same for a class, under any of the paths that it has had. */
export function matchesClass(globs: string[], path: string): boolean {
  const homes = MOVED.test(path) ? ["airflow", STANDARD] : [];
  const paths = [path, ...homes.map((home) => path.replace(MOVED, `${home}.$1.$2.$3`))];
  return paths.some((one) => matchesAny(globs, one));
}

export function looksLikeOperator(path: string): boolean {
  return /\.(?!Base)\w*(Operator|Sensor)$|\.(operators|sensors|transfers)\.(\w+\.)+[A-Z]\w+$/.test(
    path,
  );
}

/** The dotted names in a statement, such as `bash.BashOperator`, as lists of parts. */
function dottedNames(tokens: string[]): string[][] {
  const names: string[][] = [];
  for (const [at, token] of tokens.entries()) {
    if (!isName(token)) continue;
    if (tokens[at - 1] === "." && isName(tokens[at - 2])) names.at(-1)?.push(token);
    else names.push([token]);
  }
  return names;
}

/** The import paths that code names, each with its first line. Computed names escape it. */
export function pathsIn(code: string): Map<string, number> {
  const lines = new Map<string, number>();
  const imported = new Map<string, string>();
  const starred = new Set<string>();
  for (const statement of statementsOf(code)) {
    const note = (path: string | undefined): void => {
      // Python reads names in this form, so that a full-width letter is the plain one.
      const plain = path?.normalize("NFKC");
      if (plain && !lines.has(plain)) lines.set(plain, statement.line);
    };
    for (const [name, path] of importsOf(statement)) {
      if (name === "*") starred.add(path.slice(0, -1));
      else note(path);
      imported.set(name, path);
    }
    for (const [first = "", ...rest] of dottedNames(statement.tokens)) {
      const root = imported.get(first);
      // A class is the first part with a capital; what follows is its attributes.
      const end = rest.findIndex((part) => /^[A-Z]/.test(part)) + 1;
      if (root) note([root, ...rest.slice(0, end)].join("."));
      else if (/(Operator|Sensor)$/.test(first)) for (const module of starred) note(module + first);
      const parts = [root?.split(".").at(-1) ?? first, ...rest];
      const task = parts.indexOf("task");
      if (task >= 0) note(TASK_ATTRIBUTES.get(parts[task + 1] ?? ""));
    }
  }
  return lines;
}
