import { isMap, walk } from "../../spec/data.ts";
import { type Diagnostic, distinct, error, isError, warning } from "../../spec/diagnostics.ts";
import { MAX_REPEATED } from "../../spec/short/context.ts";
import type { Imported, ImportedDag, ImportInput } from "../importer.ts";
import { importDag } from "./dag.ts";
import { inner, isDefaultsFile, type Layer, readDefaults, readLayer } from "./layers.ts";
import { Source } from "./source.ts";

function foreign({ path: file }: ImportInput): Imported {
  const found = error("import", [], "This is no file of dag-factory's: no key of it holds tasks.");
  return { dags: [], diagnostics: [{ ...found, within: { file, line: 1 } }], isForeign: true };
}

/** What a value counts for, beside the characters of its text and its key. */
const VALUE_COST = 100;

/** A small file could otherwise give each of thousands of DAGs thousands of tasks. */
function repeatsTooMuch(file: Layer, inherited: Layer[]): boolean {
  let size = 0;
  walk(
    inherited.map(({ fields }) => fields),
    (value, path) => {
      size +=
        VALUE_COST + String(path.at(-1)).length + (typeof value === "string" ? value.length : 0);
    },
  );
  return size * Object.keys(file.fields).length > MAX_REPEATED;
}

/** Each DAG of one file, with the defaults of its file and of its folders. */
export function importDagFactory(input: ImportInput): Imported {
  if (isDefaultsFile(input.path)) return foreign(input);
  const findings: Diagnostic[] = [];
  const file = readLayer(input.path, input.text, findings);
  // A list or a stream of manifests is another kind of file. Broken YAML may be anything.
  if (!file)
    return {
      dags: [],
      diagnostics: findings,
      isForeign: findings.every(({ code }) => code === "import") && !input.text.includes("tasks:"),
    };
  if (!Object.values(file.fields).some((value) => isMap(value) && "tasks" in value))
    return foreign(input);
  const folders = readDefaults(input, findings);
  if (!folders) return { dags: [], diagnostics: findings };
  const block = inner(file, "default");
  if (repeatsTooMuch(file, [block, ...folders])) {
    const found = error(
      "limit",
      [],
      "The DAGs would repeat their defaults too often.",
      "Split the file.",
    );
    return { dags: [], diagnostics: [{ ...found, within: { file: input.path, line: 1 } }] };
  }
  return importDags(input, file, [block, ...folders], findings);
}

function importDags(
  input: ImportInput,
  file: Layer,
  [block, ...folders]: [Layer, ...Layer[]],
  findings: Diagnostic[],
): Imported {
  const dags: ImportedDag[] = [];
  for (const [key, value] of Object.entries(file.fields)) {
    if (key === "default") continue;
    const source = new Source(input, inner(file, key), block, folders);
    if (key === "task_groups" || !isMap(value) || source.fields.tasks == null) {
      const within = { file: input.path, ...file.locate([key]) };
      findings.push({
        ...warning("ignored", [key], "This has no tasks, so it gives no DAG."),
        within,
      });
      continue;
    }
    const dag = importDag(key, source);
    for (const found of source.findings) findings.push(found);
    if (!source.findings.some(isError)) dags.push(dag);
  }
  // What many DAGs inherit is reported once.
  return { dags, diagnostics: distinct(findings) };
}
