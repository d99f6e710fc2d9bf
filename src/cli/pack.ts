import { fragileNullsIn, parseEnvelope } from "../compile/compile.ts";
import { type From, importFile } from "../compile/from.ts";
import { DEFAULT_SETTINGS } from "../compile/settings.ts";
import { filesIn } from "../compile/read.ts";
import { API_VERSION } from "../spec/dag-spec.ts";
import { type Data, type DataMap, ExactNumber, isMap, valueAt, walk } from "../spec/data.ts";
import {
  type Diagnostic,
  error,
  isError,
  printable,
  quote,
  under,
  warning,
} from "../spec/diagnostics.ts";
import { manifestsIn } from "../spec/manifest.ts";
import { droppedNull } from "../spec/nulls.ts";
import { checkInput, isRefusal } from "../spec/parse-document.ts";
import type { YamlDocument } from "../spec/read-yaml.ts";
import type { Files } from "../spec/short/context.ts";
import { hasVariable, includesIn, insidePath } from "../spec/short/fill.ts";
import { withParamOrder } from "../spec/param-order.ts";
import { resourceNameFor } from "../spec/write-manifest.ts";
import { toYaml } from "../spec/write-yaml.ts";
import { filesBeside, type InputFile, listFiles, readDocuments, sourceFilter } from "./files.ts";
import { type Finding, isDocument, locateAll } from "../compile/inputs.ts";
import { asText } from "./report.ts";

interface Packed {
  manifest: Data;
  diagnostics: Diagnostic[];
}

/** Gives a source of files, and keeps what is asked of it. */
function recording(files: Record<string, string>, beside: Files): Files {
  const source = filesIn(files, beside);
  return (path) => {
    const found = source(path);
    if ("text" in found) files[path] = found.text;
    return found;
  };
}

function includeFaults(dag: unknown, files: Files): Diagnostic[] {
  const refusals = checkInput(dag).filter(isRefusal);
  if (refusals.length > 0) return refusals;
  return includesIn(dag).flatMap(({ file, at }) => {
    const path = insidePath(file);
    const found = path
      ? files(path)
      : { fault: `${quote(file)} is not a path inside the spec's folder.` };
    return "fault" in found ? error("include", [...at, "path"], found.fault) : [];
  });
}

/** A spec with the files that it reads in any of the environments. The findings' paths start at it. */
function packSpec(
  spec: DataMap,
  beside: Files,
  environments: string[],
): { spec: DataMap; diagnostics: Diagnostic[] } {
  const inSpec = (found: Diagnostic): Diagnostic => ({ ...found, path: found.path.slice(1) });
  const { value: parts, diagnostics: malformed } = parseEnvelope(spec);
  if (!parts) return { spec, diagnostics: malformed.map(inSpec) };
  const { from, files: own } = parts;
  const files = { ...own };
  const source = recording(files, beside);
  const diagnostics = under(["dag"], includeFaults(spec.dag, source));
  for (const path of fragileNullsIn(spec, DEFAULT_SETTINGS, source))
    diagnostics.push(inSpec(droppedNull(path)));
  for (const environment of from ? [undefined, ...environments] : []) {
    const imported = importFile(from as From, { ...DEFAULT_SETTINGS, environment }, source);
    const faults = [
      ...imported.diagnostics,
      ...imported.dags.flatMap(({ document }) => includeFaults(document, imported.beside)),
    ];
    diagnostics.push(...faults.filter(isError).map((found) => ({ ...found, path: ["from"] })));
  }
  return { spec: Object.keys(files).length > 0 ? { ...spec, files } : spec, diagnostics };
}

function packDocument(dag: DataMap, beside: Files): Packed {
  const { spec, diagnostics: faults } = packSpec({ dag: withParamOrder(dag) }, beside, []);
  const diagnostics = faults.map((found): Diagnostic => ({ ...found, path: found.path.slice(1) }));
  const { dag_id: dagId } = dag;
  if (typeof dagId !== "string" || hasVariable(dagId)) {
    diagnostics.push(
      error("schema", ["dag_id"], "A resource is named after this, so it must be plain text."),
    );
  }
  if (!diagnostics.some(isRefusal)) {
    walk(dag, (value, path) => {
      if (value instanceof ExactNumber)
        diagnostics.push(
          warning("kubectl_alters", [...path], `Kubernetes does not keep ${value.text} exact.`),
        );
    });
  }
  const metadata = { name: resourceNameFor(typeof dagId === "string" ? dagId : "") };
  return { manifest: { apiVersion: API_VERSION, kind: "DagSpec", metadata, spec }, diagnostics };
}

function packManifests(value: Data, beside: Files, environments: string[]): Packed[] {
  return manifestsIn(value).map(({ item, at, kind }) => {
    if (kind !== "DagSpec" || !isMap(item) || !isMap(item.spec))
      return { manifest: item, diagnostics: [] };
    const { spec, diagnostics } = packSpec(item.spec, beside, environments);
    return { manifest: { ...item, spec }, diagnostics: under([...at, "spec"], diagnostics) };
  });
}

function packAll(file: InputFile, document: YamlDocument, environments: string[]): Packed[] {
  const { value, isManifest } = document;
  if (value === undefined || (file.isFound && !isManifest && !isDocument(value))) return [];
  if (!isMap(value))
    return [{ manifest: value, diagnostics: [error("schema", [], "Expected a map.")] }];
  // Kustomize's own file looks like a manifest, and is none.
  if (value.kind === "Kustomization" && !isMap(value.metadata)) return [];
  const beside = filesBeside(file.name);
  return isManifest ? packManifests(value, beside, environments) : [packDocument(value, beside)];
}

/** Of two DagSpecs with one name, kubectl would keep only the last. */
function nameClashes(owners: Map<string, string>, manifest: Data, file: string): Diagnostic[] {
  const name = valueAt(manifest, ["metadata", "name"]);
  if (valueAt(manifest, ["kind"]) !== "DagSpec" || typeof name !== "string") return [];
  const key = JSON.stringify([valueAt(manifest, ["metadata", "namespace"]), name]);
  const rival = owners.get(key);
  if (rival === undefined) return (owners.set(key, file), []);
  const message = `The resource's name, ${quote(name)}, is also that of one in ${printable(rival)}.`;
  return [error("duplicate_dag_id", [], message, "Give one a manifest with another name.")];
}

export async function packCommand(paths: string[], environments: string[] = []): Promise<number> {
  const read: { file: InputFile; document: YamlDocument; packed: Packed[] }[] = [];
  for (const file of listFiles(paths)) {
    for (const document of await readDocuments(file.name))
      read.push({ file, document, packed: packAll(file, document, environments) });
  }
  const isSource = sourceFilter(
    read.flatMap(({ file, packed }) =>
      packed.map(({ manifest }) => ({ file: file.name, spec: valueAt(manifest, ["spec"]) })),
    ),
  );
  const [manifests, findings, owners] = [[] as Data[], [] as Finding[], new Map<string, string>()];
  for (const { file, document, packed } of read.filter(({ file }) => !isSource(file))) {
    findings.push(...document.diagnostics.map((found) => ({ ...found, file: file.name })));
    for (const { manifest, diagnostics } of packed) {
      const all = [...diagnostics, ...nameClashes(owners, manifest, file.name)];
      manifests.push(manifest);
      findings.push(...locateAll(file.name, document, all));
    }
  }
  process.stderr.write(asText(findings));
  // Part of a folder, applied with pruning, would delete the rest.
  if (findings.some(isError)) return 1;
  if (manifests.length === 0) throw new Error("No manifest or document was found.");
  process.stdout.write(manifests.map((manifest) => toYaml(manifest)).join("---\n"));
  return 0;
}
