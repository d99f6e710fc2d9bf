import { type Companion, generateLoader } from "../codegen/loader/generate.ts";
import { generatePython } from "../codegen/python/generate.ts";
import { EXPORTERS, type ExportFormat } from "../codegen/formats.ts";
import { error } from "../spec/diagnostics.ts";
import type { Parsed } from "../spec/issues.ts";
import { atLeast } from "../spec/versions.ts";
import { toJson } from "../spec/data.ts";
import { type DAG_SUFFIXES, type Document, SPEC_SUFFIX } from "../spec/document.ts";
import type { Graph } from "../spec/graph.ts";
import { handWrittenOf } from "../spec/hand-written.ts";
import type { CompileSettings } from "./settings.ts";

export interface CompiledDag {
  dagId: string;
  /** What the DAG file stands for: the document with its overlay applied. */
  effective: Document;
  suffix: (typeof DAG_SUFFIXES)[number];
  /** The DAG file, without a header. */
  code: string;
  /** The files beside it. The first is the document, with no overlay applied. */
  companions: Companion[];
  /** Where `source.code` is published: the rest of the document, which that code must reflect. */
  model?: string | undefined;
}

/** The document without what has no bearing on the DAG, and in an order that does not vary. */
function modelOf(document: Document): string {
  const nodes = (document.nodes ?? [])
    .filter((node) => node.kind !== "note" || node.include_in_docs)
    .map((node) => toJson({ ...node, position: undefined, label: undefined, icon: undefined }));
  const edges = (document.edges ?? []).map((edge) => toJson({ ...edge, id: undefined }));
  const ignored = { source: undefined, team: undefined, environments: undefined };
  return toJson({ ...document, ...ignored, nodes: nodes.sort(), edges: edges.sort() });
}

type Written = Omit<CompiledDag, "dagId" | "effective">;

function asPython(
  stored: Document,
  effective: Document,
  graph: Graph,
  { catalog }: CompileSettings,
): Written {
  const handWritten = handWrittenOf(stored)?.code;
  if (handWritten !== undefined) {
    const model = stored.raw_code === undefined ? modelOf(stored) : undefined;
    // A byte order mark is legal only at the very start, where the header goes.
    return { suffix: ".py", code: handWritten.replace(/^\uFEFF/, ""), companions: [], model };
  }
  const code = generatePython(effective, graph, catalog);
  return {
    suffix: ".py",
    code,
    companions: [],
    ...(stored.output_mode === "loader" && generateLoader(stored.dag_id, code)),
  };
}

function exported(
  format: ExportFormat,
  document: Document,
  graph: Graph,
  settings: CompileSettings,
): Parsed<Written> {
  const { catalog, connections = {} } = settings;
  const exporter = EXPORTERS[format];
  if (handWrittenOf(document)) {
    const at = document.raw_code === undefined ? ["source", "code"] : ["raw_code"];
    return {
      value: undefined,
      diagnostics: [error("export", at, `Hand-written Python cannot become ${format}.`)],
    };
  }
  if (!settings.format && !atLeast(catalog.version, "3.4")) {
    const message = `output_mode: yaml needs Airflow 3.4 or later, not ${catalog.version}.`;
    return { value: undefined, diagnostics: [error("airflow_version", ["output_mode"], message)] };
  }
  const { text, extras = [], diagnostics } = exporter({ document, graph, catalog, connections });
  return { value: { suffix: ".yaml", code: text, companions: extras }, diagnostics };
}

/** The files for a valid document. `effective` has its overlay applied and custom nodes expanded. */
export function filesFor(
  stored: Document,
  effective: Document,
  graph: Graph,
  settings: CompileSettings,
): Parsed<CompiledDag> {
  const dagId = stored.dag_id;
  const format = settings.format ?? (stored.output_mode === "yaml" ? "AirflowYaml" : undefined);
  const { value, diagnostics } = format
    ? exported(format, effective, graph, settings)
    : { value: asPython(stored, effective, graph, settings), diagnostics: [] };
  const document = { name: dagId + SPEC_SUFFIX, content: `${toJson(stored)}\n` };
  return {
    value: value && { dagId, effective, ...value, companions: [document, ...value.companions] },
    diagnostics,
  };
}
