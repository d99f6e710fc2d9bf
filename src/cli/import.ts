import { statSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { compileImported } from "../compile/compile.ts";
import { importFile } from "../compile/from.ts";
import { readDocument } from "../compile/read.ts";
import type { CompileSettings } from "../compile/settings.ts";
import { count } from "../explain/words.ts";
import type { SourceFormat } from "../spec/dag-spec.ts";
import { type Diagnostic, isError, quote, warning } from "../spec/diagnostics.ts";
import type { Files } from "../spec/short/context.ts";
import { insidePath } from "../spec/short/fill.ts";
import { airflowVersion } from "../spec/versions.ts";
import { alteredInManifest } from "../spec/write-manifest.ts";
import { filesUnder, listFiles, readText } from "./files.ts";
import type { Finding } from "../compile/inputs.ts";
import {
  type Converted,
  type ImportOptions,
  importSettings,
  writeManifests,
} from "./import-output.ts";
import { checked } from "./options.ts";
import { asText } from "./report.ts";
import { type Candidate, verifyDagFactory } from "./verify-dag-factory.ts";

interface SourceFile {
  name: string;
  isFound: boolean;
  /** What its references may not leave: the folder that was named, or else its own. */
  root: string;
  files: Files;
}

async function sourcesIn(path: string): Promise<SourceFile[]> {
  if (path === "-") {
    const [input, here] = [await readText(path), filesUnder(".")];
    const files: Files = (name) => (name === path ? input : here(name));
    return [{ name: path, isFound: false, root: ".", files }];
  }
  const found = listFiles([path]);
  const root = statSync(path).isDirectory() ? path : dirname(path);
  return found.map((file) => ({ ...file, root, files: filesUnder(root) }));
}

function convert(
  format: SourceFormat,
  { name, root, files, isFound }: SourceFile,
  settings: CompileSettings,
  options: ImportOptions,
): { converted: (Converted & Candidate)[]; findings: Finding[] } {
  const path = relative(root, name).replaceAll(sep, "/");
  // A contract's tasks look for it from the folder that the command ran in.
  const fromHere = insidePath(relative(".", name).replaceAll(sep, "/"));
  const version =
    options.sourceAirflow && checked("--source-airflow", airflowVersion, options.sourceAirflow);
  const from = {
    format,
    path,
    airflowVersion: version || undefined,
    runtimePath: options.contractPath ?? fromHere,
  };
  const { dags, diagnostics, isForeign, beside } = importFile(from, settings, files);
  if (isForeign && isFound) return { converted: [], findings: [] };
  const converted: (Converted & Candidate)[] = [];
  const all: Diagnostic[] = [...diagnostics];
  if (format === "Fluid" && from.runtimePath === undefined && dags.length > 0) {
    const message = `This is outside the working folder, so tasks will look for ${quote(path)} in FLUID_PROJECT_DIR.`;
    all.push(warning("import", [], message, "If it is elsewhere, give --contract-path."));
  }
  for (const dag of dags) {
    const { value: compiled, diagnostics: found } = compileImported(dag, settings, beside);
    all.push(...found);
    // One that only fails a check is still worth having, to mend by hand or with a catalog.
    const { documents, report } = readDocument(dag.document, settings, beside);
    if (!documents || report([]).some(isError)) continue;
    converted.push({
      file: name,
      document: documents.stored,
      root,
      path,
      compiled,
      position: dag.locate([]),
    });
    const inexact = alteredInManifest(documents.stored);
    all.push(...inexact.map((found) => ({ ...found, within: dag.locate(found.path) })));
  }
  const findings = all.map(({ within, ...found }) => ({
    ...found,
    file: within?.file === undefined ? name : join(root, within.file),
    position: { line: within?.line ?? 1, column: within?.column ?? 1 },
  }));
  return { converted, findings };
}

export async function importCommand(
  format: SourceFormat,
  paths: string[],
  options: ImportOptions,
): Promise<number> {
  const settings = await importSettings(options);
  const sources = (await Promise.all(paths.map(sourcesIn))).flat();
  const results = sources.map((source) => convert(format, source, settings, options));
  const converted = results.flatMap((result) => result.converted);
  const findings = [
    ...results.flatMap((result) => result.findings),
    ...writeManifests(converted, settings, options),
  ];
  if (converted.length + findings.length === 0)
    throw new Error("No file of this format was found.");
  const proof =
    options.verify === undefined ? undefined : await verifyDagFactory(options.verify, converted);
  findings.push(...(proof?.findings ?? []));
  const errors = findings.filter(isError).length;
  const proven = proof ? `${proof.proven} proven equal, ` : "";
  console.error(
    `${asText(findings)}${count(converted.length, "DAG")} imported, ${proven}${count(errors, "error")}`,
  );
  return errors > 0 ? 1 : 0;
}
