import { expandCustomNodes } from "../catalog/node-kinds.ts";
import { type Envelope, envelope } from "../spec/dag-spec.ts";
import { isMap } from "../spec/data.ts";
import {
  type Diagnostic,
  error,
  isError,
  type Path,
  summarize,
  under,
} from "../spec/diagnostics.ts";
import type { Document } from "../spec/document.ts";
import { Graph } from "../spec/graph.ts";
import { type Parsed, parseWith } from "../spec/issues.ts";
import { applyOverlay } from "../spec/overlay.ts";
import { checkReadablePart } from "../spec/salvage.ts";
import { rewrittenDates } from "../validate/timing.ts";
import { validate } from "../validate/validate.ts";
import type { ImportedDag } from "../import/importer.ts";
import { importFile } from "./from.ts";
import { type CompiledDag, filesFor } from "./output.ts";
import { filesIn, fragileNulls, readDocument } from "./read.ts";
import type { Files } from "../spec/short/context.ts";
import type { CompileSettings } from "./settings.ts";
import { extended } from "../spec/quick.ts";

interface Checked {
  document: Document;
  graph: Graph;
  diagnostics: Diagnostic[];
  /** Gives findings the paths that they have before the overlay and custom nodes. */
  place: (found: Diagnostic[]) => Diagnostic[];
}

function check(base: Document, settings: CompileSettings): Checked {
  const { document: overlaid, origin } = applyOverlay(base, settings.environment);
  const { document, diagnostics: unexpanded } = expandCustomNodes(overlaid, settings.catalog);
  const graph = new Graph(document);
  const found = [
    ...unexpanded,
    ...validate(document, graph, extended(settings, { overlaid: overlaid !== base })),
  ];
  // What is wrong with a custom node's operator was typed in its config.
  const typed = (path: Path): Path => {
    const [field, index, part] = path;
    const expanded = field === "nodes" && base.nodes?.[Number(index)]?.kind === "custom";
    return expanded && (part === "params" || part === "operator")
      ? ["nodes", Number(index), "config"]
      : origin(path);
  };
  const place: Checked["place"] = (some) => some.map((one) => ({ ...one, path: typed(one.path) }));
  return { document, graph, diagnostics: place(found), place };
}

/** Compiles a bare document. There is a value exactly when there is no error. */
export function compileDocument(
  input: unknown,
  settings: CompileSettings,
  files = filesIn(),
): Parsed<CompiledDag> {
  const { documents, malformed, report } = readDocument(input, settings, files);
  if (!documents) {
    const more = malformed
      ? checkReadablePart(malformed, (part) => check(part, settings).diagnostics)
      : [];
    return { value: undefined, diagnostics: report(more) };
  }
  const { document, graph, diagnostics: found, place } = check(documents.patched, settings);
  const diagnostics = report(found);
  if (diagnostics.some(isError)) return { value: undefined, diagnostics };
  const written = filesFor(documents.stored, document, graph, settings);
  if (written.diagnostics.length === 0) return { value: written.value, diagnostics };
  const all = report([...found, ...place(written.diagnostics)]);
  return { value: all.some(isError) ? undefined : written.value, diagnostics: all };
}

/** Compiles what an importer gave. The findings say where they are in its source. */
export function compileImported(
  { document, locate }: ImportedDag,
  settings: CompileSettings,
  files: Files,
): Parsed<CompiledDag> {
  const { value, diagnostics } = compileDocument(document, settings, files);
  return {
    value,
    diagnostics: diagnostics.map((found) => ({
      ...found,
      within: locate(found.path, found.within),
    })),
  };
}

function compileFrom(
  from: NonNullable<Envelope["from"]>,
  settings: CompileSettings,
  files: Files,
): Parsed<CompiledDag[]> {
  const { dags, diagnostics, beside } = importFile(from, settings, files);
  const compiled = dags.map((dag) => compileImported(dag, settings, beside));
  const all = [...diagnostics, ...compiled.flatMap((one) => one.diagnostics)].map((found) => {
    if (!found.within) return { ...found, path: ["spec", "from", "path"] };
    return {
      ...found,
      path: ["spec", "files", found.within.file ?? from.path],
      message: `Line ${found.within.line}: ${summarize({ ...found, fix: undefined })}`,
    };
  });
  return {
    value: all.some(isError) ? undefined : compiled.flatMap(({ value }) => value ?? []),
    diagnostics: all,
  };
}

/** Reads a DagSpec's `spec`, all but the document in it. */
export function parseEnvelope(spec: unknown): Parsed<Envelope> {
  const { value, diagnostics } = parseWith(envelope, spec);
  if (value?.from && value.dag != null)
    diagnostics.push(error("schema", ["from"], "Give only one of dag and from."));
  else if (value && !value.from && value.dag == null)
    diagnostics.push(error("schema", ["dag"], "This field is required."));
  return { value, diagnostics: under(["spec"], diagnostics) };
}

/** The nulls in a spec's document that client-side apply would drop, where that changes the DAG. */
export function fragileNullsIn(spec: unknown, settings: CompileSettings, beside?: Files): Path[] {
  const { dag, files } = parseEnvelope(spec).value ?? {};
  return fragileNulls(dag, settings, filesIn(files, beside)).map((path) => [
    "spec",
    "dag",
    ...path,
  ]);
}

/** Compiles a DagSpec's `spec` into its DAGs, which are valid together or not at all. */
export function compileSpec(
  spec: unknown,
  settings: CompileSettings,
  beside?: Files,
): Parsed<CompiledDag[]> {
  const { value: parts, diagnostics: outer } = parseEnvelope(spec);
  if (parts?.from && outer.length === 0)
    return compileFrom(parts.from, settings, filesIn(parts.files, beside));
  if (!isMap(spec) || spec.dag == null) return { value: undefined, diagnostics: outer };
  const { value, diagnostics } = compileDocument(spec.dag, settings, filesIn(parts?.files, beside));
  if (value) diagnostics.push(...rewrittenDates(value.effective));
  return {
    value: value && outer.length === 0 ? [value] : undefined,
    diagnostics: [...outer, ...under(["spec", "dag"], diagnostics)],
  };
}
