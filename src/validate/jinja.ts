import type { InheritedArgument } from "../catalog/inheritance.ts";
import { type DataMap, isMap, walk } from "../spec/data.ts";
import {
  type Diagnostic,
  didYouMean,
  error,
  fewHints,
  inText,
  type Path,
  quote,
  warning,
} from "../spec/diagnostics.ts";
import type { Document } from "../spec/document.ts";
import { type Graph, isDisabled } from "../spec/graph.ts";
import { keywordsField, keywordsOf, type OperatorNode, type PythonNode } from "../spec/nodes.ts";
import {
  AIRFLOW_2_NAMES,
  AIRFLOW_3_NAMES,
  DATE_NAMES,
  FILTERS,
  TESTS,
  type Uses,
  usesOf,
} from "./jinja-names.ts";
import { syntaxFault } from "./jinja-syntax.ts";
import { hasJinja, type JinjaFault, type JinjaTag, tagsOf } from "../spec/jinja-tags.ts";

type Task = OperatorNode | PythonNode;

interface TemplateSettings {
  isAirflow2: boolean;
  extraNames: string[];
  /** Whether Airflow renders a key of `params` or `decorator_kwargs`; undefined if unknown. */
  isTemplated: (node: Task, field: string) => boolean | undefined;
  inheritedBy?: (node: Task) => InheritedArgument[];
}

/** What a task's templates can use. */
interface Scope {
  /** Undefined where the task itself can add any name. */
  names: ReadonlySet<string> | undefined;
  /** The DAG's, and what the task's own `params` argument adds to them. */
  params: ReadonlySet<string>;
  ownParams?: DataMap;
  isDateless: boolean;
  hint: typeof didYouMean;
}

const ESCAPE = "If it is not meant as Jinja, put it between {% raw %} and {% endraw %}.";

function unreadable({ line, message }: JinjaFault): Diagnostic {
  return inText(error("template", [], `Jinja cannot read line ${line}: ${message}.`, ESCAPE), {
    line,
  });
}

function* unknownFunctions(tags: JinjaTag[], { filters, tests }: Uses): Iterable<Diagnostic> {
  // Under a condition, Jinja fails only when it gets there.
  const isCondition = (token: string, at: number, tokens: string[]): boolean =>
    token === "if" && !/^([|.]|is)$/.test(tokens[at - 1] ?? "");
  const report = tags.some(({ tokens }) => tokens.some(isCondition)) ? warning : error;
  const kinds = [["filter", filters, FILTERS] as const, ["test", tests, TESTS] as const];
  for (const [kind, used, known] of kinds) {
    for (const name of used) {
      if (known.has(name)) continue;
      yield report("template", [], `Jinja has no ${kind} ${quote(name)}.`, didYouMean(name, known));
    }
  }
}

/** With no param declared, they all come from a run's configuration. */
function lacksParam(name: string, { params, ownParams = {} }: Scope): boolean {
  return params.size > 0 && !params.has(name) && !Object.hasOwn(ownParams, name);
}

function* unknownNames(uses: Uses, scope: Scope): Iterable<Diagnostic> {
  const { names, params, isDateless, hint } = scope;
  for (const name of uses.params) {
    if (!lacksParam(name, scope)) continue;
    const fix = hint(name, params) ?? "Declare it under params.";
    yield error("template", [], `The DAG has no param ${quote(name)}.`, fix);
  }
  for (const name of uses.names) {
    if (names && !names.has(name)) {
      const message = `Airflow gives templates no ${quote(name)}.`;
      yield warning("template", [], message, hint(name, names));
    } else if (isDateless && DATE_NAMES.has(name)) {
      const message = `A run that assets start has no ${name}.`;
      yield warning("template", [], message, "Use dag_run.run_after.");
    }
  }
}

/** The findings have no path yet. */
function checkTemplate(text: string, scope: Scope): Diagnostic[] {
  const tags = tagsOf(text);
  if (!Array.isArray(tags)) return [unreadable(tags)];
  const fault = syntaxFault(tags);
  if (fault) return [unreadable(fault)];
  const uses = usesOf(tags);
  return [...unknownFunctions(tags, uses), ...unknownNames(uses, scope)];
}

/** Tags with only a dotted name in them, the form of most templates. */
const DOTTED = /\{\{ *([A-Za-z_]\w*)(?:\.([A-Za-z_]\w*))?(?:\.[A-Za-z_]\w*)* *\}\}|\{[{%#]/g;

function isPlainlyRight(text: string, scope: Scope): boolean {
  const { names, isDateless } = scope;
  DOTTED.lastIndex = 0;
  for (let match; (match = DOTTED.exec(text));) {
    const [, name = "", key = ""] = match;
    if (!names?.has(name) || (isDateless && DATE_NAMES.has(name))) return false;
    if (name === "params" && lacksParam(key, scope)) return false;
  }
  return true;
}

function notRendered(text: string, field: string): Diagnostic[] {
  // `{#` and `{%` alone turn up in shell and format strings.
  if (!/\{\{|\{%.{1,200}%\}/.test(text)) return [];
  return [
    warning(
      "template",
      [],
      `Airflow does not render ${quote(field)}, so its Jinja stays as it is.`,
    ),
  ];
}

function checkTask(
  node: Task,
  graph: Graph,
  shared: Scope,
  settings: TemplateSettings,
  checked: Set<InheritedArgument>,
): Diagnostic[] {
  const found: Diagnostic[] = [];
  const add = (within: Path, findings: Diagnostic[]): void => {
    for (const one of findings) found.push({ ...one, path: graph.pathOf(node, ...within) });
  };
  const keywords = keywordsOf(node);
  const own = shared.params.size > 0 && isMap(keywords?.params) && keywords.params;
  const scope = own ? { ...shared, ownParams: own } : shared;

  const checkKeywords = (given: DataMap | undefined, pathOf: (within: Path) => Path): void =>
    walk(given, (text, path) => {
      if (typeof text !== "string" || !hasJinja(text)) return;
      const field = String(path[0]);
      const isTemplated = settings.isTemplated(node, field);
      if (isTemplated !== false && isPlainlyRight(text, scope)) return;
      for (const one of isTemplated === false
        ? notRendered(text, field)
        : checkTemplate(text, scope))
        found.push({
          ...one,
          path: pathOf(path),
          severity: isTemplated ? one.severity : "warning",
        });
    });
  checkKeywords(keywords, (path) => graph.pathOf(node, keywordsField(node), ...path));
  for (const one of settings.inheritedBy?.(node) ?? []) {
    if (!own && checked.has(one)) continue;
    if (!own) checked.add(one);
    checkKeywords({ [one.name]: one.value }, (path) => [...one.from.path, ...path]);
  }
  walk(node.kind === "python_task" && node.arguments, (text, path) => {
    if (typeof text !== "string" || isPlainlyRight(text, scope)) return;
    // A stub's handler gets its arguments as they are.
    const isStub = node.kind === "python_task" && node.decorator === "stub";
    add(
      ["arguments", ...path],
      isStub ? notRendered(text, String(path[0])) : checkTemplate(text, scope),
    );
  });
  const index = node.mapping?.map_index_template;
  if (index) {
    add(["mapping", "map_index_template"], checkTemplate(index, { ...scope, names: undefined }));
  }
  return found;
}

/** Checks the Jinja in what enabled tasks are given. */
export function* checkTemplates(
  { params = {}, schedule, user_defined_macros: macros = {} }: Document,
  graph: Graph,
  settings: TemplateSettings,
): Iterable<Diagnostic> {
  const { isAirflow2, extraNames } = settings;
  const usual = isAirflow2 ? AIRFLOW_2_NAMES : AIRFLOW_3_NAMES;
  const own = [...extraNames, ...Object.keys(macros)];
  const scope: Scope = {
    names: own.length > 0 ? new Set([...usual, ...own]) : usual,
    params: new Set(Object.keys(params)),
    hint: fewHints(),
    isDateless:
      !isAirflow2 && (schedule?.type === "assets" || schedule?.type === "partitioned_assets"),
  };
  const checked = new Set<InheritedArgument>();
  for (const node of graph.nodes) {
    if ((node.kind !== "operator" && node.kind !== "python_task") || isDisabled(node)) continue;
    yield* checkTask(node, graph, scope, settings, checked);
  }
}
