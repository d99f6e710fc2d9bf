import { type Data, type DataMap, isMap, orderedMap, present } from "../../spec/data.ts";
import type { Path } from "../../spec/diagnostics.ts";
import type { Param } from "../../spec/document.ts";
import { isTask } from "../../spec/nodes.ts";
import { asTagged } from "../../spec/values.ts";
import { toYaml } from "../../spec/write-yaml.ts";
import { type Exported, type ExportInput, lossComments } from "../exporter.ts";
import { documentation } from "../python/dag.ts";
import { inFormOrder } from "../../spec/param-order.ts";
import { dependenciesOf, membersOf } from "./outline.ts";
import { callbacks, defaultArgs } from "./settings.ts";
import { TaskWriter } from "./tasks.ts";
import { dagDates, defaultDates, schedule } from "./timing.ts";
import { duration, type Fields, Writer } from "./values.ts";

/** dag-factory would ignore them without a word. */
const IGNORED = [
  "fail_fast",
  "max_consecutive_failed_dag_runs",
  "owner_links",
  "rerun_with_latest_version",
  "deadlines",
] as const;

function param(
  { default: given, min_length: minLength, max_length: maxLength, ...rest }: Param,
  at: Path,
  writer: Writer,
): Data {
  const keywords = writer.map({ ...rest, order: undefined, minLength, maxLength }, at);
  const value = writer.value(given ?? null, [...at, "default"]);
  return Object.keys(keywords).length > 0 ? writer.airflow("Param", [value], keywords) : value;
}

function macros(given: DataMap, at: Path, writer: Writer): DataMap {
  const macro = (value: Data, within: Path): Data | undefined => {
    if (typeof value === "string")
      return writer.lose(within, "dag-factory would try to import this text, so it is left out.");
    const tagged = asTagged(value);
    if (tagged?.$type === "import") return tagged.path;
    return isMap(value) ? macros(value, within, writer) : writer.value(value, within);
  };
  return present(
    Object.fromEntries(
      Object.entries(given).map(([name, value]) => [name, macro(value, [...at, name])]),
    ),
  );
}

function dagSettings(writer: Writer): Fields {
  const { document } = writer.input;
  for (const field of IGNORED)
    if (document[field]) writer.lose([field], `dag-factory has no ${field}.`);
  if ((document.lineage ?? "inherit") !== "inherit")
    writer.lose(["lineage"], "dag-factory cannot switch lineage.");
  if (document.template_searchpath?.some((folder) => !folder.startsWith("/")))
    writer.refuse(["template_searchpath"], "dag-factory takes only absolute paths here.");
  const params = inFormOrder(document.params).map(([name, one]): [string, Data] => [
    name,
    param(one, ["params", name], writer),
  ]);
  return {
    dag_display_name: document.display_name,
    description: document.description,
    schedule: schedule(writer),
    ...dagDates(writer),
    catchup: document.catchup ?? false,
    tags: document.tags,
    max_active_runs: document.max_active_runs,
    max_active_tasks: document.max_active_tasks,
    dagrun_timeout: duration(document.dagrun_timeout_seconds),
    is_paused_upon_creation: document.is_paused_upon_creation,
    render_template_as_native_obj: document.render_template_as_native_obj,
    template_searchpath: document.template_searchpath,
    user_defined_macros:
      document.user_defined_macros &&
      macros(document.user_defined_macros, ["user_defined_macros"], writer),
    access_control: document.access_control,
    params: params.length > 0 ? orderedMap(params) : undefined,
    ...callbacks(document.callbacks, [], writer),
    doc_md: documentation(document),
  };
}

function body(writer: Writer): Fields {
  const { graph, catalog } = writer.input;
  const members = membersOf(writer);
  const needs = dependenciesOf(members, writer);
  const tasks = members.filter(isTask).filter((node) => node.kind !== "custom");
  const takers = [
    catalog.baseOperator,
    ...new Set(tasks.flatMap((task) => catalog.entryOf(task) ?? [])),
  ];
  const taskWriter = new TaskWriter(writer, takers);
  const groups = members
    .filter((node) => node.kind === "task_group")
    .map((node) =>
      present({
        group_name: node.group_id,
        parent_group_name: graph.parent(node)?.group_id,
        dependencies: needs.get(node.id),
        tooltip: node.tooltip,
        doc_md: node.doc_md,
        prefix_group_id: node.prefix_group_id,
        default_args: defaultArgs(graph.defaults.get(node), takers, writer),
      }),
    );
  const defaults = defaultArgs(graph.defaults.get(undefined), takers, writer);
  return {
    default_args: defaults && present({ ...defaults, ...defaultDates(writer) }),
    task_groups: groups.length > 0 ? groups : undefined,
    tasks: tasks.map((node) =>
      present({
        task_id: node.task_id,
        task_group_name: graph.parent(node)?.group_id,
        dependencies: needs.get(node.id),
        ...taskWriter.fields(node),
      }),
    ),
  };
}

/** A character that the YAML writer escapes, and so makes it quote the text. */
const MARK = "\uFFFF";

function marked(value: Data): Data {
  const mark = (text: string): string => text.replace(/\$(?=[\w{])/g, `${MARK}$&`);
  if (typeof value === "string") return mark(value);
  if (Array.isArray(value)) return value.map(marked);
  return isMap(value)
    ? orderedMap(Object.entries(value).map(([key, inner]) => [mark(key), marked(inner)]))
    : value;
}

/** dag-factory expands `$NAME` in a file's text, but not `\x24NAME`, which YAML reads as the same. */
function unexpandable(value: Data): string {
  return toYaml(marked(value)).replace(/\\uffff\$(?=[\w{])/g, "\\x24");
}

export function exportDagFactory(input: ExportInput): Exported {
  const writer = new Writer(input);
  const { dag_id: dagId } = input.document;
  if (dagId === "default" || dagId === "task_groups")
    writer.refuse(["dag_id"], "dag-factory reserves this name.");
  const text = unexpandable({ [dagId]: present({ ...dagSettings(writer), ...body(writer) }) });
  const { diagnostics } = writer;
  return { text: lossComments(diagnostics) + text, extras: writer.module.files(), diagnostics };
}
