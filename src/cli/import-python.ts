import { statSync } from "node:fs";
import { dirname, relative, resolve } from "node:path";
import { type LiveFile, loadLive, type LoadOptions } from "../airflow/live-files.ts";
import { withoutEnvironment } from "../airflow/live.ts";
import type { Catalog, ClassSection } from "../catalog/catalog.ts";
import type { DescribedClass } from "../catalog/schema.ts";
import { valueAt } from "../spec/data.ts";
import { printable, summarize } from "../spec/diagnostics.ts";
import { alteredInManifest } from "../spec/write-manifest.ts";
import { listFiles } from "./files.ts";
import { type ImportOptions, importSettings, writeManifests } from "./import-output.ts";
import { columns } from "./output.ts";
import { convertAndProve, type LiveDag, type Outcome } from "./python-proof.ts";
import { progress } from "./terminal.ts";

export type PythonImportOptions = ImportOptions & { python: string; timeout: string };

const RESULTS = ["converted", "carried", "failed"] as const;

interface Row {
  result: Outcome["result"];
  dag: string;
  file: string;
  remarks: string[];
}

/** A line for each stage, and in a terminal a count as well. */
function stageProgress(label: string): NonNullable<LoadOptions["onFile"]> {
  let counter: ReturnType<typeof progress> | undefined;
  return (_, index, total) => {
    if (index === 0 && total > 1) console.error(`${label} ${total} files…`);
    (counter ??= progress(label, total)).step();
    if (index === total - 1) counter.end();
  };
}

function unknownClasses(file: LiveFile, section: ClassSection, known: Catalog): DescribedClass[] {
  return (file[section] ?? []).filter(({ path }) => !known.find(section, path));
}

/** What a manifest needs, or has fixed, that its reader would not guess. */
function notesOn({ dag, document, result }: Outcome, known: Catalog): string[] {
  if (!document) return [];
  const { file, facts, recipe } = dag;
  const notes = alteredInManifest(document).map(summarize);
  const folder = dirname(resolve(file.name));
  const text = JSON.stringify(document);
  const modules = (file.modules ?? []).map((path) => relative(folder, path));
  if (modules.length > 0)
    notes.push(`Its file imports ${modules.join(", ")}; keep that in Airflow.`);
  if (file.reads?.some(({ what }) => what === "__file__" || what === "the file system"))
    notes.push("It looks for files as it loads; keep those beside the published DAG.");
  const templates = recipe.tasks.flatMap(({ given, template_ext: endings }) =>
    Object.values(given).filter(
      (one): one is string => typeof one === "string" && endings.some((end) => one.endsWith(end)),
    ),
  );
  if (templates.length > 0)
    notes.push(
      `Keep its templates beside the published DAG: ${[...new Set(templates)].join(", ")}.`,
    );
  if (result !== "converted") return notes;
  if (facts.settings.catchup === true && valueAt(recipe.given, ["catchup"]) === undefined)
    notes.push("It has catchup: true, which may have come from Airflow's configuration.");
  const homes = (["operators", "notifiers"] as const)
    .flatMap((section) => unknownClasses(file, section, known))
    .filter(({ path }) =>
      [`"operator":"${path}"`, `"notifier":"${path}"`].some((use) => text.includes(use)),
    )
    .map(({ path }) => ` --package ${path.slice(0, path.lastIndexOf("."))}`);
  if (homes.length > 0)
    notes.push(
      `It needs a catalog: dagspec catalog build --python …${[...new Set(homes)].join("")}`,
    );
  return notes;
}

/** The DAGs of the files, and a row for each file or DAG that goes no further. */
function dagsAndFailures(files: LiveFile[], named: Set<string>): { dags: LiveDag[]; rows: Row[] } {
  const [dags, rows] = [new Map<string, LiveDag>(), [] as Row[]];
  for (const file of files) {
    const fail = (dag: string, remarks: string[]): number =>
      rows.push({ result: "failed", dag, file: file.name, remarks });
    const found = Object.entries(file.dags);
    if (file.error) fail("-", file.error.split("\n"));
    else if (found.length === 0 && named.has(file.name)) fail("-", ["The file defines no DAG."]);
    for (const [id, { facts, recipe }] of found) {
      const earlier = dags.get(id)?.file.name;
      if (earlier) fail(id, [`${earlier} defines this DAG too.`]);
      else if (recipe) dags.set(id, { id, file, facts, recipe });
    }
  }
  return { dags: [...dags.values()], rows };
}

function table(rows: Row[]): string {
  const sorted = RESULTS.flatMap((result) => rows.filter((row) => row.result === result));
  const [head, ...heads] = columns([
    ["RESULT", "DAG", "FILE"],
    ...sorted.map(({ result, dag, file }) => [result, dag, file].map(printable)),
  ]);
  const lines = sorted.flatMap(({ remarks }, at) => [
    heads[at],
    ...remarks.map((remark) => `${" ".repeat(13)}${printable(withoutEnvironment(remark))}`),
  ]);
  const totals = RESULTS.map(
    (one) => `${rows.filter(({ result }) => result === one).length} ${one}`,
  );
  return [head, ...lines, "", totals.join(", ")].join("\n");
}

export async function importPythonCommand(
  paths: string[],
  options: PythonImportOptions,
): Promise<number> {
  const [{ python }, seconds] = [options, Number(options.timeout)];
  if (!(seconds > 0 && seconds <= 86_400)) throw new Error("--timeout needs a number of seconds.");
  if (paths.includes("-")) throw new Error("Python is imported from files, not standard input.");
  const found = listFiles(paths, /\.py$/);
  if (found.length === 0) throw new Error("No Python file was found.");
  const importFrom = paths.filter((path) => statSync(path).isDirectory());
  const loading = (label: string): LoadOptions => ({
    importFrom,
    seconds,
    onFile: stageProgress(label),
  });
  const names = found.map(({ name }) => name);
  const live = await loadLive(python, [names], {
    ...loading("Loading"),
    recipes: true,
    obeyIgnore: true,
  });
  const files = live.sets.flat();

  // The proof runs in this Airflow, so the files are generated for it.
  const airflow = options.airflow ?? live.airflow.split(".").slice(0, 2).join(".");
  const given = await importSettings({ ...options, airflow });
  const [operators, notifiers] = (["operators", "notifiers"] as const).map((section) =>
    files.flatMap((file) => unknownClasses(file, section, given.catalog)),
  );
  const settings = { ...given, catalog: given.catalog.with({ operators, notifiers }) };

  const named = new Set(found.filter(({ isFound }) => !isFound).map(({ name }) => name));
  const { dags, rows } = dagsAndFailures(files, named);
  const outcomes = await convertAndProve(dags, { python, settings, loading });
  const converted = outcomes.flatMap(({ dag, document }) =>
    document ? [{ file: dag.file.name, document }] : [],
  );
  writeManifests(converted, settings, options);
  for (const outcome of outcomes) {
    const { result, dag, reason } = outcome;
    const remarks = [...(reason ? [reason] : []), ...notesOn(outcome, given.catalog)];
    rows.push({ result, dag: dag.id, file: dag.file.name, remarks });
  }
  if (rows.length === 0) throw new Error("None of the files defines a DAG.");
  console.error(table(rows));
  return rows.some(({ result }) => result === "failed") ? 1 : 0;
}
