import { readFileSync } from "node:fs";
import { join } from "node:path";
import { run } from "../../dev/processes.ts";
import { pythonWith } from "../../dev/toolchain.ts";
import { withNotice } from "../../src/reconcile/header.ts";

export { TESTED_VERSIONS } from "../../dev/components.ts";

const PYTHON_HELPERS = join(import.meta.dirname, "python");

export function airflowEnvironment(folder: string) {
  return {
    AIRFLOW_HOME: `${folder}-home`,
    AIRFLOW__CORE__DAGS_FOLDER: folder,
    AIRFLOW__CORE__LOAD_EXAMPLES: "False",
    AIRFLOW__CORE__DAGBAG_IMPORT_TIMEOUT: "200",
    AIRFLOW__OPENLINEAGE__DISABLED: "True",
    AIRFLOW__USAGE_DATA_COLLECTION__ENABLED: "False",
    PYTHONPATH: PYTHON_HELPERS,
    PYTHONDONTWRITEBYTECODE: "1",
    TMPDIR: folder,
  };
}

/** The files that Airflow needs for a compiled DAG. */
export function filesOf({ dagId, suffix, code, companions }) {
  const beside = companions.slice(1).map(({ name, content }) => [name, content]);
  return { [dagId + suffix]: withNotice(code), ...Object.fromEntries(beside) };
}

/** The live DAGs of a folder in real Airflow, with the errors and warnings of each file. */
export function describeInAirflow(folder: string, version = "3.4") {
  return describeWith("describe_dags.py", `airflow-${version}`, folder);
}

/** The same, with each mapped task's first `instance`, and the `pod` that a task would start. */
export function describeAsRun(folder: string, version = "3.4") {
  const python = version === "2.11" ? "pods-2.11" : `airflow-${version}`;
  return describeWith("describe_as_run.py", python, folder);
}

/** The same, with YAML Dags too, and with each task's templates rendered. */
export function describeRendered(folder: string, version = "3.4") {
  const classpath = "airflow.sdk.importers.yaml_importer.YamlDagImporter";
  return describeWith("describe_rendered.py", `airflow-${version}`, folder, {
    AIRFLOW__DAG_PROCESSOR__DAG_IMPORTER_CONFIGS: JSON.stringify([{ classpath }]),
  });
}

async function describeWith(script: string, python: string, folder: string, more = {}) {
  const output = join(folder, "described.json");
  const args = [join(PYTHON_HELPERS, script), folder, output];
  await run(pythonWith(python), args, { env: { ...airflowEnvironment(folder), ...more } });
  return JSON.parse(readFileSync(output, "utf8"));
}

/** The live DAGs of a folder whose files must neither fail nor warn. */
export async function loadInAirflow(folder: string, version?: string) {
  const { errors, warnings, dags } = await describeInAirflow(folder, version);
  const faults = Object.entries({ ...warnings, ...errors });
  if (faults.length > 0) throw new Error(faults.map((fault) => fault.join(": ")).join("\n"));
  return dags;
}

/** Each dependency as `upstream>downstream`, sorted. */
export function dependenciesOf(dag): string[] {
  return Object.entries<any>(dag.tasks)
    .flatMap(([id, task]) => task.downstream_task_ids.map((next) => `${id}>${next}`))
    .sort();
}
