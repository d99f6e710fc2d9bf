// What all the import commands share: their settings, and writing their manifests.
import { join } from "node:path";
import { classesOf } from "../catalog/classes.ts";
import type { CompileSettings } from "../compile/settings.ts";
import { error, quote } from "../spec/diagnostics.ts";
import type { Document } from "../spec/document.ts";
import { manifestYaml, resourceNameFor } from "../spec/write-manifest.ts";
import type { Finding } from "../compile/inputs.ts";
import { type CompileOptions, inputOptions } from "./options.ts";
import { write } from "./output.ts";
import { loadOptionalTarget } from "./target-file.ts";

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
