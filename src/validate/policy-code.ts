// The part of a policy that says what a document may run.
import { walk } from "../spec/data.ts";
import { type Diagnostic, error, type Path, quote } from "../spec/diagnostics.ts";
import type { Document } from "../spec/document.ts";
import type { Graph } from "../spec/graph.ts";
import type { Policy } from "../spec/policy.ts";
import { asTagged, type ObjectValue } from "../spec/values.ts";
import {
  looksLikeOperator,
  matchesClass,
  operatorOf,
  operatorOfDecorator,
  pathsIn,
} from "./policy-operators.ts";
import { eachTaggedIn, pythonSources } from "./python-sources.ts";
import { className } from "../spec/fields.ts";

/** By name, since many modules import these classes and so offer them too. */
const PRIVILEGED = ["*.BashOperator", "*.BashSensor"];

/** These decorators run only the body, so allowPythonCode admits them without operatorAllow. */
const PLAIN_DECORATORS = new Set([undefined, "task", "branch", "short_circuit", "sensor"]);

function denyLists(policy: Policy): [string, string[]][] {
  const { allowPrivilegedOperators, privilegedOperators = PRIVILEGED } = policy;
  const lists = Object.entries({
    forbiddenOperators: policy.forbiddenOperators,
    operatorDeny: policy.operatorDeny,
    allowPrivilegedOperators: allowPrivilegedOperators === false ? privilegedOperators : undefined,
  });
  return lists.flatMap(([setting, globs]) => (globs?.length ? [[setting, globs]] : []));
}

/** The setting that refuses an operator. */
function refusal(operator: string, policy: Policy, needsListing = true): string | undefined {
  const denied = denyLists(policy).find(([, globs]) => matchesClass(globs, operator));
  if (denied || !needsListing || !policy.operatorAllow) return denied?.[0];
  return matchesClass(policy.operatorAllow, operator) ? undefined : "operatorAllow";
}

/** The same for a path that may name anything, such as a hook beside a refused operator. */
function refusalOfPath(path: string, policy: Policy): string | undefined {
  const decorated = operatorOfDecorator(path);
  if (decorated) return refusal(decorated, policy, false);
  const named = denyLists(policy).some(([, globs]) => globs.includes(path));
  return named || looksLikeOperator(path) ? refusal(path, policy) : undefined;
}

function denied(path: Path, what: string, setting: string): Diagnostic {
  return error("policy", path, `The target's policy (${setting}) does not allow ${what}.`);
}

function* operators(document: Document, graph: Graph, policy: Policy): Iterable<Diagnostic> {
  for (const node of graph.nodes) {
    const operator = operatorOf(node);
    const isPython = node.kind === "python_task";
    const isPlain = isPython && PLAIN_DECORATORS.has(node.decorator);
    const setting = operator && refusal(operator, policy, !isPlain);
    if (!setting) continue;
    const what = isPython ? `${operator}, which this decorator runs` : operator;
    yield denied(graph.pathOf(node, isPython ? "decorator" : "operator"), what, setting);
  }
  for (const { code, path } of pythonSources(document, graph)) {
    for (const [used, line] of pathsIn(code)) {
      const setting = refusalOfPath(used, policy);
      const name = quote(className(used));
      if (setting) yield denied(path, `${name}, which line ${line} uses`, setting);
    }
  }
}

/** The notifiers of the DAG or of a task. */
function* notifiers(callbacks: Document["callbacks"], path: Path): Iterable<[string, Path]> {
  for (const [event, list = []] of Object.entries(callbacks ?? {})) {
    for (const [at, { notifier }] of list.entries()) {
      if (notifier) yield [notifier, [...path, "callbacks", event, at, "notifier"]];
    }
  }
}

/** The fields that hold an import path, operators aside. */
function* classPaths(document: Document, graph: Graph): Iterable<[string, Path]> {
  yield* notifiers(document.callbacks, []);
  for (const [at, { callback }] of (document.deadlines ?? []).entries()) {
    yield [callback.notifier, ["deadlines", at, "callback", "notifier"]];
  }
  for (const [{ callbacks, retry_policy }, path] of graph.settings()) {
    yield* notifiers(callbacks, path);
    for (const [at, { exception }] of (retry_policy?.rules ?? []).entries()) {
      yield [exception, [...path, "retry_policy", "rules", at, "exception"]];
    }
  }
  for (const node of graph.nodes) {
    if (node.kind === "python_task" && node.python_callable)
      yield [node.python_callable, graph.pathOf(node, "python_callable")];
    if (node.kind === "blueprint") {
      const { class_path, config_class } = node;
      yield [class_path, graph.pathOf(node, "class_path")];
      if (!config_class) continue;
      yield [class_path.replace(/\b\w+$/, config_class), graph.pathOf(node, "config_class")];
    }
  }
}

/** An object is code that runs, so its class and its texts are held to the lists of operators. */
function* construction(value: ObjectValue, path: Path, policy: Policy): Iterable<Diagnostic> {
  const setting = !refusalOfPath(value.class, policy) && refusal(value.class, policy, false);
  if (setting) yield denied([...path, "class"], `constructing ${value.class}`, setting);
  const found: Diagnostic[] = [];
  walk({ args: value.args, kwargs: value.kwargs }, (text, within) => {
    if (typeof text !== "string") return !asTagged(text);
    for (const used of /^\w+([.:]\w+)+$/.test(text)
      ? [text.replace(":", ".")]
      : pathsIn(text).keys()) {
      const refused = refusalOfPath(used, policy);
      if (refused) found.push(denied([...path, ...within], `naming ${quote(used)}`, refused));
    }
    return true;
  });
  yield* found;
}

function* imports(paths: Iterable<[string, Path]>, policy: Policy): Iterable<Diagnostic> {
  const { pythonRefAllow } = policy;
  for (const [imported, path] of paths) {
    const unlisted = pythonRefAllow && !matchesClass(pythonRefAllow, imported);
    const setting = unlisted ? "pythonRefAllow" : refusalOfPath(imported, policy);
    if (setting) yield denied(path, `importing ${imported}`, setting);
  }
}

/** Checks every route from a document to running code, that of disabled nodes included. */
export function* checkCode(document: Document, graph: Graph, policy: Policy): Iterable<Diagnostic> {
  const limitsOperators = policy.operatorAllow !== undefined || denyLists(policy).length > 0;
  const forbidsCode = policy.allowPythonCode === false;
  if (!limitsOperators && !forbidsCode && !policy.pythonRefAllow) return;
  if (limitsOperators) yield* operators(document, graph, policy);
  const paths = [...classPaths(document, graph)];
  const code: [string, Path][] = pythonSources(document, graph)
    .filter(({ kind }) => kind === "body" || kind === "module")
    .map(({ path }) => ["Python code", path]);
  const constructed: Diagnostic[] = [];
  eachTaggedIn(document, graph, (value, path) => {
    if (value.$type === "import" && !forbidsCode) paths.push([value.path, [...path, "path"]]);
    if (value.$type === "object" && !forbidsCode) {
      paths.push([value.class, [...path, "class"]]);
      if (limitsOperators) constructed.push(...construction(value, path, policy));
    }
    if (/^(import|object|function|file)$/.test(value.$type))
      code.push([`${value.$type} values`, path]);
  });
  if (forbidsCode) for (const [what, path] of code) yield denied(path, what, "allowPythonCode");
  yield* imports(paths, policy);
  yield* constructed;
}
