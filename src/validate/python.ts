import {
  type Diagnostic,
  type didYouMean,
  error,
  fewHints,
  inText,
  printable,
  quote,
  truncate,
  warning,
} from "../spec/diagnostics.ts";
import type { Document } from "../spec/document.ts";
import type { Graph } from "../spec/graph.ts";
import { indentedLines } from "../spec/python-source.ts";
import type { PythonFault } from "./python-gaps.ts";
import { isPlainBody } from "./python-plain.ts";
import { faultsOf } from "./python-ruff.ts";
import { type PythonSource, pythonSources } from "./python-sources.ts";
import { definedName, splitAt, topLevel } from "../spec/python-tokens.ts";

type Body = Extract<PythonSource, { kind: "body" }>;

const INDENT = "    ";

/** These decorators copy the function into a script, which has only a few names of its own. */
const RUNS_ELSEWHERE = /virtualenv|external_python|docker|kubernetes/;
const SCRIPT_NAMES: ReadonlySet<string> = new Set([
  "os",
  "pickle",
  "sys",
  "virtualenv_string_args",
]);

function* functionShape({ code, path }: PythonSource): Iterable<Diagnostic> {
  const rest = topLevel(code).filter(({ tokens }) => tokens[0] !== "@");
  const functions = rest.filter(definedName).length;
  const stray = rest.find(
    (one) =>
      !definedName(one) &&
      splitAt(one.tokens, ";").some(([first]) => first !== "import" && first !== "from"),
  );
  const unscoped = rest.find(
    ({ tokens }) => tokens[0] === "from" && (tokens[1] === "__future__" || tokens.includes("*")),
  );
  if (unscoped) {
    const message = `The import on line ${unscoped.line} would reach beyond this function.`;
    yield error("python_function", path, message, "Import plain names only.");
  } else if (stray) {
    const message = `Only imports and one def may stand at the top, and line ${stray.line} is neither.`;
    yield error("python_function", path, message, "Move it into the function.");
  } else if (functions !== 1) {
    yield error("python_function", path, `Expected exactly one def, and found ${functions}.`);
  }
}

/** A whole function pasted in place of its body makes a task that succeeds and does nothing. */
function* uncalledFunction({ code, path }: Body): Iterable<Diagnostic> {
  if (!/^[ \t]*(async )?def /m.test(code)) return;
  const rest = topLevel(code).filter(({ tokens }) => !/^(@|import|from)$/.test(tokens[0] ?? ""));
  if (rest.length === 0 || !rest.every(definedName)) return;
  const message = "This only defines a function, which nothing calls.";
  yield warning("uncalled", path, message, "Give the function's body alone, without its def.");
}

/** Checks a body as a function of its own, and places each fault in the text as it was given. */
function bodyFaults(
  { code, parameters, isAsync }: Body,
  defined: ReadonlySet<string>,
): PythonFault[] {
  if (!isAsync && isPlainBody(code, parameters, defined)) return [];
  const lines = indentedLines(code, INDENT);
  const body = `${lines.join("\n")}\n`;
  const given = code.split(/\r\n?|\n/);
  const header = `${isAsync ? "async " : ""}def __body(${parameters.join(", ")}):`;
  return faultsOf(`${header}\n${body}`).map((fault) => {
    const line = Math.min(Math.max(fault.line - 1, 1), given.length);
    const [moved = "", original = ""] = [lines[line - 1], given[line - 1]];
    const pastEnd = fault.line - 1 > given.length;
    const shift = moved.search(/\S|$/) - original.search(/\S|$/);
    const column = pastEnd ? original.length + 1 : Math.max(fault.column - shift, 1);
    return { ...fault, line, column };
  });
}

function place({ line, column }: PythonFault): string {
  return `line ${line}, column ${column}`;
}

const CONTEXT =
  /^(ds|ds_nodash|ts|ti|task_instance|params|dag_run|run_id|logical_date|data_interval_(start|end))$/;

function adviceInBody(name: string, { parameters }: Body, hint: typeof didYouMean): string {
  if (CONTEXT.test(name)) return "To get it from Airflow, add it to extra_parameters.";
  if (/^(context|kwargs)$/.test(name))
    return `To get it from Airflow, set context_parameter: ${name}.`;
  return `${hint(name, parameters) ?? ""} Import it or define it in the body.`.trim();
}

function* undefinedNames(
  source: PythonSource,
  faults: PythonFault[],
  defined: ReadonlySet<string>,
): Iterable<Diagnostic> {
  const [reported, hint] = [new Set<string>(), fewHints()];
  // A whole file can define names in ways that no reader sees.
  const report = source.kind === "body" || source.kind === "function" ? error : warning;
  for (const fault of faults) {
    const name = fault.undefinedName;
    if (name === undefined || defined.has(name) || reported.has(name)) continue;
    reported.add(name);
    const fix =
      source.kind === "body" ? adviceInBody(name, source, hint) : "Import it or define it.";
    const message = `The name ${quote(name)} at ${place(fault)} is not defined.`;
    yield inText(report("lint:F821", source.path, message, fix), fault);
  }
}

const NO_NAMES: ReadonlySet<string> = new Set();

/** The DAG file's own names change with the rest of the document, so no code may rely on them. */
function visibleTo(source: PythonSource): ReadonlySet<string> {
  return source.kind === "body" && RUNS_ELSEWHERE.test(source.decorator ?? "")
    ? SCRIPT_NAMES
    : NO_NAMES;
}

function* checkSource(source: PythonSource, defined: ReadonlySet<string>): Iterable<Diagnostic> {
  const faults = source.kind === "body" ? bodyFaults(source, defined) : faultsOf(source.code);
  // Later syntax errors mostly follow from the first.
  const first = faults.find((fault) => fault.undefinedName === undefined);
  if (first) {
    const message = `Python cannot read ${place(first)}: ${printable(truncate(first.message, 200))}.`;
    const found =
      source.kind === "script"
        ? warning("script_file", source.path, message)
        : error(source.kind === "function" ? "python_function" : "syntax", source.path, message);
    yield inText(found, first);
    return;
  }
  if (source.kind === "function") yield* functionShape(source);
  if (source.kind === "body") yield* uncalledFunction(source);
  yield* undefinedNames(source, faults, defined);
}

/** Checks each piece of Python apart from the others, so that none can hide or cause a finding. */
export function* checkPython(document: Document, graph: Graph): Iterable<Diagnostic> {
  for (const source of pythonSources(document, graph))
    yield* checkSource(source, visibleTo(source));
}
