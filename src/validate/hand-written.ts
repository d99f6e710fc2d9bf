// Checks of a document whose file is Python that someone wrote.
import { type Diagnostic, error, quote, warning } from "../spec/diagnostics.ts";
import type { Document } from "../spec/document.ts";
import type { Graph } from "../spec/graph.ts";
import { handWrittenOf, keepOnly } from "../spec/hand-written.ts";
import { isName, literalOf, nesting, tokensOf } from "../spec/python-tokens.ts";
import { checkPreserved } from "./preserved.ts";
import { MAX_BRACKETS } from "./python-gaps.ts";

/** The fields that still have an effect beside raw_code. */
const BESIDE_RAW_CODE = new Set([
  "spec_version",
  "dag_id",
  "output_mode",
  "team",
  "raw_code",
  "source",
  "environments",
  "nodes",
  "edges",
]);

/** A call's arguments, each as its tokens, and where the call ends. `open` is its bracket. */
function argumentsAt(tokens: string[], open: number): { given: string[][]; end: number } {
  const given: string[][] = [[]];
  let end = open + 1;
  for (let depth = 1; end < tokens.length; end++) {
    const token = tokens[end] ?? "";
    depth += nesting(token);
    if (depth === 0) break;
    if (depth === 1 && token === ",") given.push([]);
    else given.at(-1)?.push(token);
  }
  return { given: given.filter((one) => one.length > 0), end };
}

/** The dag_ids that code declares with a literal, or with the name of a `@dag` function. */
function declaredIds(tokens: string[]): string[] {
  let depth = 0;
  return tokens.flatMap((token, at) => {
    // Python refuses such code, in which each call would read all the rest.
    if ((depth = Math.max(depth + nesting(token), 0)) > MAX_BRACKETS) return [];
    const [decorates, called] = [token === "dag" && tokens[at - 1] === "@", tokens[at + 1] === "("];
    if (!decorates && !(token === "DAG" && called)) return [];
    const { given, end } = called ? argumentsAt(tokens, at + 1) : { given: [], end: at };
    const named = given.find(([name, equals]) => name === "dag_id" && equals === "=")?.slice(2);
    const id = named ?? given.find(([name, equals]) => !(isName(name) && equals === "="));
    if (id) return (id.length === 1 && literalOf(id[0])) || [];
    return decorates && tokens[end + 1] === "def" ? tokens.slice(end + 2, end + 3) : [];
  });
}

function* rawCode(document: Document): Iterable<Diagnostic> {
  if (!document.raw_code?.trim()) yield error("raw_empty", ["raw_code"], "raw_code is blank.");
  for (const field of ["nodes", "edges"] as const) {
    if (document[field]?.length)
      yield error("raw_code", [field], `With raw_code, ${field} must be empty.`);
  }
  for (const [field, value] of Object.entries(document)) {
    // Editors write out empty defaults, which ask for nothing.
    const asks = !/^([{}[\],:]|"\w+":|false|"none"|"inherit"|"")*$/.test(
      JSON.stringify(value) ?? "",
    );
    if (asks && !BESIDE_RAW_CODE.has(field))
      yield warning("raw_code", [field], "With raw_code, only the code decides this.");
  }
}

export function* checkHandWritten(
  document: Document,
  graph: Graph,
  overlaid: boolean,
): Iterable<Diagnostic> {
  const { path, code } = handWrittenOf(document) ?? {};
  if (!path) return;
  const isRaw = path[0] === "raw_code";
  if (code === undefined) {
    yield error(
      "source",
      path,
      "This policy keeps hand-written code, and there is none.",
      "Give it, or set source.policy to generate.",
    );
    return;
  }
  if ((document.output_mode ?? "python") !== "python")
    yield error("source", ["output_mode"], "Hand-written code needs output_mode: python.");
  if (overlaid)
    yield (isRaw ? warning : error)(
      "source",
      ["environments"],
      "An overlay cannot change hand-written code.",
    );
  const keepsOne = isRaw && code.endsWith(keepOnly(document.dag_id));
  for (const id of new Set(keepsOne ? [] : declaredIds(tokensOf(code)))) {
    if (id !== document.dag_id)
      yield error(
        "raw_dag_id",
        path,
        `The code declares the DAG ${quote(id)}, and may declare only ${quote(document.dag_id)}.`,
      );
  }
  yield* isRaw ? rawCode(document) : checkPreserved(document, graph, code);
}
