import { without } from "../spec/data.ts";
import type { Path } from "../spec/diagnostics.ts";
import type { Document } from "../spec/document.ts";
import type { Graph } from "../spec/graph.ts";
import { parametersOf, type PythonNode } from "../spec/nodes.ts";
import { eachTagged, type Tagged } from "../spec/values.ts";

/** A piece of Python in a document: a function's body, a whole DAG file, or a `$type` value. */
export type PythonSource = { path: Path; code: string } & (
  | { kind: "body"; parameters: string[]; decorator?: PythonNode["decorator"]; isAsync?: boolean }
  | { kind: "module" | "function" | "script" }
);

/** Visits each `$type` value, but for the overlays, of which the one that counts is already applied. */
export function eachTaggedIn(
  document: Document,
  graph: Graph,
  visit: (value: Tagged, path: Path) => void,
): void {
  eachTagged(without(document, "environments", "edges", "nodes"), visit);
  for (const node of graph.nodes) {
    if (node.kind === "task_group")
      eachTagged(node, (value, path) => visit(value, graph.pathOf(node, ...path)));
    for (const { value, path } of graph.tagged(node)) visit(value, graph.pathOf(node, ...path));
  }
}

function find(document: Document, graph: Graph): PythonSource[] {
  const found: PythonSource[] = [];
  const { raw_code, source } = document;
  if (raw_code) found.push({ kind: "module", path: ["raw_code"], code: raw_code });
  if (source?.code) found.push({ kind: "module", path: ["source", "code"], code: source.code });
  for (const node of graph.nodes) {
    if (node.kind === "python_task") {
      const { code, decorator } = node;
      const path = graph.pathOf(node, "code");
      const { context_parameter: rest, is_async: isAsync = false } = node;
      const parameters = rest ? [...new Set([...parametersOf(node), rest])] : parametersOf(node);
      found.push({ kind: "body", path, code, decorator, parameters, isAsync });
    } else if (node.kind === "task_group" && node.loop?.until_code) {
      const [path, code] = [graph.pathOf(node, "loop", "until_code"), node.loop.until_code];
      found.push({ kind: "body", path, code, parameters: ["loop", "context"] });
    }
  }
  eachTaggedIn(document, graph, (value, path) => {
    if (value.$type === "function") {
      found.push({ kind: "function", path: [...path, "source"], code: value.source });
    } else if (value.$type === "file" && value.name.endsWith(".py")) {
      found.push({ kind: "script", path: [...path, "content"], code: value.content });
    }
  });
  return found;
}

/** Three checks ask for the same list, and making it walks the whole document. */
const known = new WeakMap<Graph, PythonSource[]>();

/** All the Python in a document, that of disabled nodes included. */
export function pythonSources(document: Document, graph: Graph): PythonSource[] {
  const sources = known.get(graph) ?? find(document, graph);
  known.set(graph, sources);
  return sources;
}
