import { SAME_DAG_SETTINGS } from "../../catalog/airflow-yaml.ts";
import { type Data, type DataMap, isMap, own } from "../../spec/data.ts";
import { type Path, quote } from "../../spec/diagnostics.ts";
import { dateText, idStem } from "../values.ts";
import { scheduleOf } from "./schedule.ts";
import type { Source } from "./source.ts";
import { TaskReader } from "./tasks.ts";
import { type Field, type Fields, fieldsOf, Templates } from "./templates.ts";
import { asDefaults, seconds, setting, unknownKey } from "./values.ts";

const STRUCTURE = ["$schema", "compatibility_date", "schedule", "templates", "tasks"];
/** In characters, as a template repeats it. */
const EDGE_COST = 90;

type Reader = (field: Field, source: Source) => Data;

const date: Reader = ({ value, at }, source) => setting({ value: dateText(value), at }, source);

const params: Reader = (field, source) => asDefaults(setting(field, source));

/** Each of Airflow's settings, with its field in a document. */
const SETTINGS = new Map<string, [string, Reader]>([
  ...["dag_id", "doc_md", ...SAME_DAG_SETTINGS].map((key): [string, [string, Reader]] => [
    key,
    [key, setting],
  ]),
  ["dag_display_name", ["display_name", setting]],
  ["start_date", ["start_date", date]],
  ["end_date", ["end_date", date]],
  ["dagrun_timeout", ["dagrun_timeout_seconds", seconds]],
  ["params", ["params", params]],
]);

function settingsOf(dag: DataMap, source: Source): DataMap {
  const document: DataMap = {};
  for (const [key, field] of fieldsOf(dag, [])) {
    const [name, read] = SETTINGS.get(key) ?? [];
    if (name && read) document[name] = read(field, source);
    else if (key === "default_args")
      source.fail(field.at, "Airflow's YAML format refuses default_args.", "Use templates.");
    else if (!STRUCTURE.includes(key))
      unknownKey(key, field.at, [...STRUCTURE, ...SETTINGS.keys()], source);
  }
  // Airflow's way to say that there is no such limit.
  if (document.max_consecutive_failed_dag_runs === 0)
    delete document.max_consecutive_failed_dag_runs;
  return document;
}

interface Task {
  id: string;
  fields: Fields;
  at: Path;
}

function tasksOf({ tasks, templates }: DataMap, source: Source): Task[] {
  if (!isMap(templates ?? {})) source.fail(["templates"], "Expected a map.");
  if (!Array.isArray(tasks ?? [])) source.fail(["tasks"], "Expected a list.");
  const known = new Templates(isMap(templates) ? templates : {}, source);
  return (Array.isArray(tasks) ? tasks : []).flatMap((task, index) => {
    const at = ["tasks", index];
    const fields = isMap(task) ? known.resolve(task, at) : undefined;
    const id = fields?.get("id")?.value;
    if (fields && typeof id === "string") return [{ id, fields, at }];
    source.fail([...at, "id"], "A task is a map with a string as its id.");
    return [];
  });
}

/** A node's id is narrower than a task's, so two tasks could get the same. */
function nodeIds(tasks: Task[], source: Source): Map<string, string> {
  const ids = new Map<string, string>();
  const taken = new Set(tasks.map(({ id }) => id));
  for (const [index, { id, at }] of tasks.entries()) {
    if (ids.has(id)) source.fail([...at, "id"], `Another task has the id ${quote(id)}.`);
    let name = idStem(id);
    for (let count = index; name !== id && taken.has(name); count++)
      name = `${idStem(name)}_${count}`;
    taken.add(name);
    ids.set(id, name);
  }
  return ids;
}

/** A task's key for each field of a node that has another name. */
const KEYS: Record<string, string> = {
  task_id: "id",
  operator: "uses",
  params: "with",
  decorator: "run",
  arguments: "run",
  decorator_kwargs: "run",
};

/** Where a part of a node is written. */
function originIn({ fields, at }: Task, [key, name, ...rest]: Path): Path {
  const field = fields.get(own(KEYS, String(key)) ?? String(key).replace(/_seconds$/, ""));
  // BaseOperator's arguments stand beside `with`.
  const inner = field?.entries?.get(String(name)) ?? fields.get(String(name));
  return inner ? [...inner.at, ...rest] : (field?.at ?? at);
}

export interface ReadDag {
  document: DataMap;
  /** The path in the source for a path of the document. */
  origin: (path: Path) => Path;
}

export function readDag(dag: DataMap, source: Source): ReadDag {
  const document = { ...settingsOf(dag, source), schedule: scheduleOf(dag, source) };
  const tasks = tasksOf(dag, source);
  const ids = nodeIds(tasks, source);
  const nodeOf = (task: string, at: Path): string | null => {
    const known = ids.get(task);
    if (known !== undefined) return known;
    const fix = source.hint(task, ids.keys());
    return source.fail(at, `No task has the id ${quote(task)}.`, fix);
  };
  const isNative = dag.render_template_as_native_obj === true;
  const reader = new TaskReader({ nodeOf, isNative }, source);
  const nodes = tasks.map(({ id, fields, at }) => ({
    id: nodeOf(id, at),
    task_id: setting({ value: id, at: [...at, "id"] }, source),
    ...reader.node(fields, at),
  }));
  const needs = tasks.flatMap(({ id, fields }) => {
    const { value = [], at = [] } = fields.get("needs") ?? {};
    if (Array.isArray(value) && value.every((name) => typeof name === "string")) {
      source.spend(value.length * EDGE_COST, at);
      return [...new Set(value)].map((name) => ({ source: nodeOf(name, at), id, at }));
    }
    source.fail(at, "Expected a list of task ids.");
    return [];
  });
  const edges = needs.map(({ source, id, at }) => ({ source, target: nodeOf(id, at) }));
  const origin = ([field = "", index, ...rest]: Path): Path => {
    const task = field === "nodes" && tasks[Number(index)];
    if (task) return originIn(task, rest);
    if (field === "edges") return needs[Number(index)]?.at ?? ["tasks"];
    const key = [...SETTINGS].find(([, [name]]) => name === field)?.[0] ?? field;
    return index === undefined ? [key] : [key, index];
  };
  return { document: { ...document, nodes, edges }, origin };
}
