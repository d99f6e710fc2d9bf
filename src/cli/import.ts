import { statSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { text } from "node:stream/consumers";
import { classesOf } from "../catalog/classes.ts";
import { compileImported } from "../compile/compile.ts";
import { importFile } from "../compile/from.ts";
import { filesIn, readDocument } from "../compile/read.ts";
import type { CompileSettings } from "../compile/settings.ts";
import { count } from "../explain/words.ts";
import type { SourceFormat } from "../spec/dag-spec.ts";
import { type Diagnostic, error, isError, quote, warning } from "../spec/diagnostics.ts";
import type { Document } from "../spec/document.ts";
import type { Files } from "../spec/short/context.ts";
import { insidePath } from "../spec/short/fill.ts";
import { airflowVersion } from "../spec/versions.ts";
import { alteredInManifest, manifestYaml, resourceNameFor } from "../spec/write-manifest.ts";
import { filesUnder, listFiles } from "./files.ts";
import type { Finding } from "../compile/inputs.ts";
import { checked, type CompileOptions, inputOptions } from "./options.ts";
import { write } from "./output.ts";
import { asText } from "./report.ts";
import { loadOptionalTarget } from "./target-file.ts";
import { type Candidate, verifyDagFactory } from "./verify-dag-factory.ts";

export type ImportOptions = Omit<CompileOptions, "namespace"> & {
  namespace?: string;
  output?: string;
  sourceAirflow?: string;
  contractPath?: string;
  verify?: string;
};

/** A document, and the file that it came from. */
export interface Converted {
  file: string;
  document: Document;
}

interface SourceFile {
  name: string;
  isFound: boolean;
  /** What its references may not leave: the folder that was named, or else its own. */
  root: string;
  files: Files;
}

async function sourcesIn(path: string): Promise<SourceFile[]> {
  if (path === "-") {
    return [
      {
        name: path,
        isFound: false,
        root: ".",
        files: filesIn({ "-": await text(process.stdin) }, filesUnder(".")),
      },
    ];
  }
  const found = listFiles([path]);
  const root = statSync(path).isDirectory() ? path : dirname(path);
  return found.map((file) => ({ ...file, root, files: filesUnder(root) }));
}

/** What imports compile for. A target's defaults and overlay are left for it to apply. */
export async function importSettings(options: ImportOptions): Promise<CompileSettings> {
  const target = await loadOptionalTarget(options);
  const { settingsFor, namespace } = await inputOptions(
    { namespace: "default", ...options },
    target,
  );
  return { ...settingsFor(namespace), defaults: [], format: undefined };
}

/** Prints the manifests, or writes each to a file. Gives the findings about those that share a DAG. */
export function writeManifests(
  all: Converted[],
  settings: CompileSettings,
  { output, namespace }: ImportOptions,
): Finding[] {
  const [dagIds, manifests] = [new Set<string>(), new Map<string, string>()];
  const findings: Finding[] = [];
  for (const { file, document } of all) {
    if (dagIds.size === dagIds.add(document.dag_id).size) {
      const twice = error(
        "import",
        ["dag_id"],
        `Another file has given the DAG ${quote(document.dag_id)}, so this one is left out.`,
      );
      findings.push({ ...twice, file, position: { line: 1, column: 1 } });
      continue;
    }
    // Kubernetes tells fewer names apart than Airflow does.
    const stem = resourceNameFor(document.dag_id);
    let name = stem;
    for (let number = 2; manifests.has(name); number++) name = `${stem}-${number}`;
    manifests.set(
      name,
      manifestYaml(document, { name, namespace, classes: classesOf(settings.catalog) }),
    );
  }
  if (output === undefined) process.stdout.write([...manifests.values()].join("---\n"));
  else for (const [name, manifest] of manifests) write(join(output, `${name}.yaml`), manifest);
  return findings;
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
