// Airflow's YAML Dags (AIP-85), in the proposal's form and in the one that shipped.
import { FORMAT_DATE, SCHEMA_PREFIX, SCHEMA_URL } from "../../catalog/airflow-yaml.ts";
import { type Data, type DataMap, isMap } from "../../spec/data.ts";
import { type Diagnostic, distinct, error, isError, quote } from "../../spec/diagnostics.ts";
import { readYaml, type YamlDocument } from "../../spec/read-yaml.ts";
import { TooLarge } from "../../spec/short/context.ts";
import type { Imported, ImportInput } from "../importer.ts";
import { dateText } from "../values.ts";
import { type ReadDag, readDag } from "./dag.ts";
import { Source } from "./source.ts";

const NOT_A_DAG = "This is not one of Airflow's YAML Dags.";
const ADD_SCHEMA = `Such a document starts with $schema: ${SCHEMA_URL}.`;

function hasHeader(value: Data | undefined): value is DataMap {
  if (!isMap(value)) return false;
  const { $schema, compatibility_date, dag_id } = value;
  if (typeof $schema === "string" && $schema.startsWith(SCHEMA_PREFIX)) return true;
  return compatibility_date !== undefined && dag_id !== undefined;
}

function checkVersion({ $schema, compatibility_date: date }: DataMap, source: Source): void {
  const known = `This release reads only the format of ${FORMAT_DATE}.`;
  if (date === undefined) {
    if ($schema !== SCHEMA_URL) source.fail(["$schema"], known);
  } else if ($schema !== undefined) {
    const message = "$schema and compatibility_date disagree about what $f means.";
    source.fail(["compatibility_date"], message, "Keep one of them.");
  } else if (dateText(date) !== FORMAT_DATE) source.fail(["compatibility_date"], known);
}

function read(dag: DataMap, source: Source): ReadDag | undefined {
  checkVersion(dag, source);
  try {
    return source.diagnostics.length === 0 ? readDag(dag, source) : undefined;
  } catch (fault) {
    if (!(fault instanceof TooLarge)) throw fault;
    return void source.diagnostics.push(error("limit", fault.path, fault.message));
  }
}

function importDocument(
  { value, diagnostics, locate }: YamlDocument,
  input: ImportInput,
  seen: Set<Data | undefined>,
): Imported {
  const placed = (found: Diagnostic): Diagnostic => ({ ...found, within: locate(found.path) });
  if (diagnostics.length > 0) {
    const faults = diagnostics.map(({ position, ...found }) => ({ ...found, within: position }));
    return { dags: [], diagnostics: faults };
  }
  if (!hasHeader(value))
    return { dags: [], diagnostics: [placed(error("import", [], NOT_A_DAG, ADD_SCHEMA))] };
  const source = new Source(input, value.compatibility_date !== undefined);
  const dag = read(value, source);
  if (typeof value.dag_id === "string" && seen.has(value.dag_id))
    source.fail(["dag_id"], `An earlier document has the dag_id ${quote(value.dag_id)}.`);
  seen.add(value.dag_id);
  // Each task that extends a faulty template finds the same fault.
  const found = distinct(source.diagnostics);
  return {
    dags:
      dag && !found.some(isError)
        ? [{ document: dag.document, locate: (path) => locate(dag.origin(path)) }]
        : [],
    diagnostics: found.map(placed),
  };
}

export function importAirflowYaml(input: ImportInput): Imported {
  const { text } = input;
  const documents = readYaml(text, { dialect: "PyYAML" });
  if (documents.length === 0) {
    const empty = { ...error("import", [], NOT_A_DAG, ADD_SCHEMA), within: { line: 1 } };
    return { dags: [], diagnostics: [empty], isForeign: true };
  }
  const seen = new Set<Data | undefined>();
  const all = documents.map((document) => importDocument(document, input, seen));
  const mentionsHeader = text.includes(SCHEMA_PREFIX) || text.includes("compatibility_date");
  // A Dag that only lacks its header is a fault, and no file of another kind.
  const isOurs = ({ value }: YamlDocument): boolean =>
    value === undefined
      ? mentionsHeader
      : hasHeader(value) || (isMap(value) && "dag_id" in value && "tasks" in value);
  return {
    dags: all.flatMap(({ dags }) => dags),
    diagnostics: all.flatMap(({ diagnostics }) => diagnostics),
    isForeign: !documents.some(isOurs),
  };
}
