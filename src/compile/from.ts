import { posix } from "node:path";
import { IMPORTERS } from "../import/formats.ts";
import type { Imported } from "../import/importer.ts";
import type { SourceFormat } from "../spec/dag-spec.ts";
import { type Diagnostic, error, isError, quote } from "../spec/diagnostics.ts";
import type { Files } from "../spec/short/context.ts";
import { insidePath } from "../spec/short/fill.ts";
import type { AirflowVersion } from "../spec/versions.ts";
import type { CompileSettings } from "./settings.ts";

/** Importers look for files in each folder above the source. */
const MAX_PATH = 1024;

export interface From {
  format: SourceFormat;
  path: string;
  airflowVersion?: AirflowVersion | undefined;
  runtimePath?: string | undefined;
}

function* wholeFaults({ dags, diagnostics }: Imported): Iterable<Diagnostic> {
  // An empty result would otherwise remove every DAG that the file had.
  if (dags.length === 0 && !diagnostics.some(isError))
    yield error("import", [], "The file holds no DAG.");
  const seen = new Set<unknown>();
  for (const { document, locate } of dags) {
    const { dag_id: dagId } = document;
    if (typeof dagId !== "string" || seen.size < seen.add(dagId).size) continue;
    yield {
      ...error("import", ["dag_id"], `The file has the DAG ${quote(dagId)} twice.`),
      within: locate(["dag_id"]),
    };
  }
}

/** The documents in a file of any format, and the files as seen from its folder. */
export function importFile(
  from: From,
  { catalog, environment }: CompileSettings,
  files: Files,
): Imported & { beside: Files } {
  const path = insidePath(from.path);
  const beside: Files = (name) => files(posix.join(posix.dirname(path ?? ""), name));
  const refused = (found: Diagnostic): Imported & { beside: Files } => ({
    dags: [],
    diagnostics: [found],
    beside,
  });
  if (path === undefined)
    return refused(
      error("import", [], `${quote(from.path)} is not a path inside the spec's folder.`),
    );
  if (path.length > MAX_PATH)
    return refused(error("limit", [], `The path has over ${MAX_PATH} characters.`));
  const [file, importer] = [files(path), IMPORTERS[from.format]];
  if ("fault" in file) return refused(error("import", [], file.fault, file.fix));
  const imported = importer({
    ...{ path, files, catalog, environment },
    text: file.text.replace(/^\uFEFF/, ""),
    sourceAirflow: from.airflowVersion ?? catalog.version,
    runtimePath: from.runtimePath ?? path,
  });
  return { ...imported, diagnostics: [...imported.diagnostics, ...wholeFaults(imported)], beside };
}
