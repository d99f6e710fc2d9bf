import { API_VERSION } from "./dag-spec.ts";
import { type DataMap, ExactNumber, isMap, Tag, valueAt, walk } from "./data.ts";
import { type Diagnostic, type Path, warning } from "./diagnostics.ts";
import type { Document } from "./document.ts";
import { inFormOrder, withParamOrder } from "./param-order.ts";
import { parseDocument } from "./parse-document.ts";
import { byKey } from "./scalars.ts";
import type { Classes } from "./short/context.ts";
import { shorten } from "./short/shorten.ts";
import { toYaml } from "./write-yaml.ts";

/** Fields whose null means something other than None, or that take no `$type`. */
function takesNone(document: Document, [field, index, part]: Path): boolean {
  if (field === "environments") return part !== "params_defaults";
  return field !== "nodes" || document.nodes?.[Number(index)]?.kind !== "blueprint";
}

/** The nearest name that Kubernetes accepts. A valid one stays as it is. */
export function resourceNameFor(text: string): string {
  const name = text.toLowerCase().replace(/[^a-z0-9.-]+/g, "-");
  const labels = name.split(".").map((label) => label.replace(/^-+|(?<!-)-+$/g, ""));
  return labels.filter(Boolean).join(".") || "dag";
}

interface ManifestParts {
  name: string;
  namespace: string | undefined;
  /** The fields of `spec` beside `dag`. */
  spec?: DataMap | undefined;
  /** With these, the document is written in its short form. */
  classes?: Classes | undefined;
}

/** A DagSpec in YAML that kubectl reads as it is meant. See `lostInManifest` for the exceptions. */
export function manifestYaml(
  document: Document,
  { name, namespace, spec, classes }: ManifestParts,
): string {
  const manifest = {
    apiVersion: API_VERSION,
    kind: "DagSpec",
    metadata: { name, namespace },
    spec: { ...spec, dag: classes ? withParamOrder(shorten(document, classes)) : document },
  };
  return toYaml(manifest, (path) => takesNone(document, path.slice(2)));
}

/** The values of a bare document that Kubernetes does not keep, however they are spelled. */
export function alteredInManifest(document: Document): Diagnostic[] {
  const found: Diagnostic[] = [];
  const lose = (path: Path, message: string): number =>
    found.push(warning("kubectl_alters", [...path], message));
  walk(document, (value, path) => {
    if (value instanceof ExactNumber) lose(path, `Kubernetes does not keep ${value.text} exact.`);
    if (value === null && typeof path.at(-1) === "string" && !takesNone(document, path))
      lose(path, "kubectl apply drops this null, unless it is run with --server-side.");
  });
  return found;
}

/** The same, and the maps whose keys it would sort. */
export function lostInManifest(document: Document): Diagnostic[] {
  const found = alteredInManifest(document);
  // Parsing puts fields in the schema's order, so only maps of the user's own keys can differ.
  const reparsed = parseDocument(sorted(document)).value;
  walk(document, (value, path) => {
    const stored = valueAt(reparsed, path);
    const keys = path.length === 1 && path[0] === "params" ? formOf : keysOf;
    if (isMap(value) && isMap(stored) && keys(value) !== keys(stored))
      found.push(warning("kubectl_alters", [...path], "Kubernetes sorts these keys."));
  });
  return found;
}

function keysOf(map: DataMap): string {
  return JSON.stringify(Object.keys(map).filter((key) => map[key] !== undefined));
}

function formOf(params: DataMap): string {
  return JSON.stringify(inFormOrder(params).map(([name]) => name));
}

function sorted(value: unknown): unknown {
  if (value instanceof Tag) return sorted(value.fields);
  if (Array.isArray(value)) return value.map(sorted);
  if (!isMap(value)) return value;
  const entries = Object.entries(value).sort(byKey);
  return Object.fromEntries(entries.map(([key, inner]) => [key, sorted(inner)]));
}
