// Turns the DAGs of Python files into documents, and keeps only what Airflow proves.
import { readFileSync } from "node:fs";
import { basename, dirname, relative, resolve } from "node:path";
import { type FileText, type LiveFile, loadLive, type LoadOptions } from "../airflow/live-files.ts";
import { differencesOf, environmentIn } from "../airflow/live.ts";
import { classesOf } from "../catalog/classes.ts";
import { compileSpec } from "../compile/compile.ts";
import { filesIn, readDocument } from "../compile/read.ts";
import type { CompileSettings } from "../compile/settings.ts";
import { documentOf } from "../import/python/document.ts";
import { Unconvertible } from "../import/python/values.ts";
import { type DataMap, valueAt, walk } from "../spec/data.ts";
import { type Diagnostic, isError, summarize } from "../spec/diagnostics.ts";
import type { Document } from "../spec/document.ts";
import { keepOnly } from "../spec/hand-written.ts";
import type { Facts, Recipe } from "../spec/live.ts";
import { readYaml } from "../spec/read-yaml.ts";
import { manifestYaml } from "../spec/write-manifest.ts";
import { readText } from "./files.ts";

/** What changes from one load to the next. */
const UNSTEADY = ["the clock", "a random number"];

export interface LiveDag {
  id: string;
  file: LiveFile;
  facts: Facts;
  recipe: Recipe;
}

export interface Outcome {
  dag: LiveDag;
  result: "converted" | "carried" | "failed";
  /** Why it is not better. */
  reason?: string | undefined;
  document?: Document;
}

interface Prover {
  python: string;
  settings: CompileSettings;
  /** Gives the options of one run of Airflow, which shows its progress under this label. */
  loading: (label: string) => LoadOptions;
}

interface Candidate {
  document: Document;
  code: string;
}

/** A candidate, or the reason why there is none. */
type Attempt = Candidate | string;

function firstError(diagnostics: Diagnostic[]): string {
  return diagnostics.filter(isError).map(summarize)[0] ?? "";
}

/** Compiles the very text that will be written, so that the proof covers the manifest too. */
function candidate(input: DataMap, settings: CompileSettings): Attempt {
  const { documents, report } = readDocument(input, settings, filesIn());
  const fault = firstError(report([]));
  if (!documents || fault) return fault;
  const classes = classesOf(settings.catalog);
  const [manifest] = readYaml(
    manifestYaml(documents.stored, { name: "dag", namespace: undefined, classes }),
  );
  const { value, diagnostics } = compileSpec(valueAt(manifest?.value, ["spec"]), settings);
  if (value?.[0]) return { document: documents.stored, code: value[0].code };
  return firstError(diagnostics.map((found) => ({ ...found, path: found.path.slice(2) })));
}

/** A library may have read the environment as it was imported, which the probe does not watch. */
function leakIn(document: DataMap, { name, modules = [] }: LiveFile): string | undefined {
  const texts: string[] = [];
  walk(document, (value, path) => {
    const isPath = /^(operator|notifier|class|path|kind|type)$/.test(String(path.at(-1)));
    if (typeof value === "string" && !isPath) texts.push(value);
  });
  const held = environmentIn(texts.join("\0"));
  if (held.length === 0) return undefined;
  const written = [name, ...modules].map((path) => readFileSync(path, "utf8")).join("\0");
  const [variable] = held.find(([, value]) => !written.includes(value)) ?? [];
  return variable && `It holds the value of the environment variable ${variable}.`;
}

function structured({ file, facts, recipe }: LiveDag, settings: CompileSettings): Attempt {
  const [read] = file.reads ?? [];
  if (read) {
    const place = `${relative(dirname(resolve(file.name)), read.file)}:${read.line}`;
    return `${place} reads ${read.what} as the file loads, which a spec would freeze.`;
  }
  try {
    const document = documentOf(facts, recipe, settings.catalog);
    return leakIn(document, file) ?? candidate(document, settings);
  } catch (error) {
    if (error instanceof Unconvertible) return `${error.message}.`;
    throw error;
  }
}

async function whole({ id, file }: LiveDag, settings: CompileSettings): Promise<Attempt> {
  const source = await readText(file.name);
  if ("fault" in source) return source.fault;
  const carried = (code: string): Attempt => candidate({ dag_id: id, raw_code: code }, settings);
  const alone = Object.keys(file.dags).length === 1 ? carried(source.text) : "";
  // Even a file with one DAG may seem to declare others.
  return typeof alone === "string" ? carried(source.text.trimEnd() + "\n" + keepOnly(id)) : alone;
}

/** Why the file that was loaded again does not give the DAG, if it does not. */
function faultOf(dag: LiveDag, again: LiveFile | undefined, isWhole: boolean): string | undefined {
  if (again?.error) return `Its new file does not load: ${again.error.split("\n").at(-1)}`;
  const [id, ...others] = Object.keys(again?.dags ?? {});
  const facts = again?.dags[dag.id]?.facts;
  if (!facts || others.length > 0)
    return `Its new file defines ${id ? [id, ...others].join(", ") : "no DAG"}.`;
  // The same code gives the same values, except those that no two loads share.
  const isUnsteady = dag.file.reads?.some(({ what }) => UNSTEADY.includes(what));
  const [first, ...more] = differencesOf(dag.facts, facts).filter(
    ({ kind }) => !isWhole || kind === "shape" || (kind === "value" && !isUnsteady),
  );
  return first && first.text + (more.length > 0 ? ` And ${more.length} more.` : "");
}

/** Loads the candidates in one run of Airflow, and replaces each that fails with the reason. */
async function prove(
  attempts: [LiveDag, Attempt][],
  { python, loading }: Prover,
  label: string,
): Promise<Map<LiveDag, Attempt>> {
  const texts: Record<string, FileText> = {};
  const nameOf = ({ id }: LiveDag, index: number): string => `${index}/${id}.py`;
  for (const [index, [dag, attempt]] of attempts.entries()) {
    if (typeof attempt !== "string")
      texts[nameOf(dag, index)] = { text: attempt.code, beside: dirname(resolve(dag.file.name)) };
  }
  const isNeeded = Object.keys(texts).length > 0;
  const [files = []] = isNeeded ? (await loadLive(python, [texts], loading(label))).sets : [];
  const loaded = new Map(files.map((file) => [file.name, file]));
  return new Map(
    attempts.map(([dag, attempt], index) => {
      if (typeof attempt === "string") return [dag, attempt];
      const isWhole = attempt.document.raw_code !== undefined;
      return [dag, faultOf(dag, loaded.get(nameOf(dag, index)), isWhole) ?? attempt];
    }),
  );
}

/** Each DAG as a structured document if that comes back equal, and else as its whole file. */
export async function convertAndProve(dags: LiveDag[], prover: Prover): Promise<Outcome[]> {
  const { settings } = prover;
  const first = await prove(
    dags.map((dag) => [dag, structured(dag, settings)]),
    prover,
    "Proving",
  );
  const rest = dags.filter((dag) => typeof first.get(dag) === "string");
  const wholes: [LiveDag, Attempt][] = [];
  for (const dag of rest) wholes.push([dag, await whole(dag, settings)]);
  const second = await prove(wholes, prover, "Carrying");
  return [...first].map(([dag, attempt]): Outcome => {
    if (typeof attempt !== "string")
      return { dag, result: "converted", document: attempt.document };
    const carried = second.get(dag) ?? "";
    if (typeof carried !== "string")
      return { dag, result: "carried", reason: attempt, document: carried.document };
    const reason = `${attempt} Nor can ${basename(dag.file.name)} be carried whole. ${carried}`;
    return { dag, result: "failed", reason };
  });
}
