// A document as one of Airflow's YAML Dags (AIP-85), in the form that shipped.
import { SAME_DAG_SETTINGS, SCHEMA_URL } from "../../catalog/airflow-yaml.ts";
import { type Data, type DataMap, orderedMap, walk } from "../../spec/data.ts";
import { activeNodes } from "../../spec/dependencies.ts";
import { type Path, quote } from "../../spec/diagnostics.ts";
import type { Document } from "../../spec/document.ts";
import type { Graph } from "../../spec/graph.ts";
import { isTask, type Node } from "../../spec/nodes.ts";
import { tooManyWaits } from "../../spec/wiring.ts";
import { toYaml } from "../../spec/write-yaml.ts";
import { type Exported, type ExportInput, lossComments } from "../exporter.ts";
import { documentation } from "../python/dag.ts";
import { inFormOrder } from "../../spec/param-order.ts";
import { Findings } from "./findings.ts";
import { needsOf } from "./needs.ts";
import { DEFAULTS, TaskWriter } from "./tasks.ts";
import { dateIn, scheduleOf } from "./timing.ts";
import { Values } from "./values.ts";

function checkDag(document: Document, findings: Findings): void {
  const { callbacks = {}, deadlines = [], lineage = "inherit", timezone = "UTC" } = document;
  for (const [event, list] of Object.entries(callbacks))
    if (list?.length) findings.refuse(["callbacks", event], "callbacks");
  if (deadlines.length > 0) findings.refuse(["deadlines"], "deadlines");
  if (lineage !== "inherit") findings.refuse(["lineage"], "a lineage switch");
  if (timezone === "UTC") return;
  walk(document, (value, path) => {
    const isTaskDate = path.length > 1 && /^(start|end)_date$/.test(String(path.at(-1)));
    if (isTaskDate || (typeof value === "string" && value.includes("dag.timezone")))
      findings.lose([...path], "Only the schedule and the DAG's dates keep the time zone.");
  });
}

function checkGraph(graph: Graph, active: Set<Node>, findings: Findings): void {
  for (const node of active) {
    const at = graph.pathOf(node);
    if (node.kind === "blueprint") findings.refuse(at, "a blueprint");
    if (node.kind !== "task_group") continue;
    if (node.loop) findings.refuse([...at, "loop"], "a loop");
    const message = `The group ${quote(node.group_id)} is lost. Its tasks keep their ids and order.`;
    findings.lose(at, message);
  }
  for (const [index, { label }] of graph.edges.entries())
    if (label) findings.lose(["edges", index, "label"], "The edge's label is lost.");
}

function paramsOf({ params }: Document, values: Values): Data | undefined {
  const entries = inFormOrder(params).map(([name, param]): [string, Data] => {
    const at: Path = ["params", name];
    const lost = Object.entries(param)
      .filter(([key, value]) => value !== undefined && key !== "default" && key !== "order")
      .map(([key]) => key);
    if (lost.length > 0)
      values.findings.lose(at, `Only the default is kept, and not: ${lost.join(", ")}.`);
    return [name, values.setting(param.default ?? null, [...at, "default"])];
  });
  return entries.length > 0 ? orderedMap(entries) : undefined;
}

function settingsOf(document: Document, values: Values): Record<string, Data | undefined> {
  const { start_date, end_date, timezone, dagrun_timeout_seconds: timeout } = document;
  const same = SAME_DAG_SETTINGS.flatMap((field): [string, Data][] => {
    const value = document[field];
    return value === undefined ? [] : [[field, values.setting(value, [field])]];
  });
  return {
    dag_display_name: document.display_name,
    schedule: scheduleOf(document, values),
    start_date: start_date && dateIn(timezone, start_date),
    end_date: end_date && dateIn(timezone, end_date),
    // Airflow's own default is a setting.
    catchup: false,
    ...Object.fromEntries(same),
    dagrun_timeout: timeout && values.duration(timeout, ["dagrun_timeout_seconds"]),
    params: paramsOf(document, values),
    doc_md: documentation(document),
  };
}

export function exportAirflowYaml(input: ExportInput): Exported {
  const { document, graph } = input;
  const needs = needsOf(graph);
  if (!needs) return { text: "", diagnostics: [tooManyWaits()] };
  const findings = new Findings();
  const taskId = (id: string): string => graph.fullId(graph.get(id) as Node);
  const values = new Values(findings, taskId, Boolean(document.template_searchpath?.length));
  const active = activeNodes(graph);
  checkDag(document, findings);
  checkGraph(graph, active, findings);
  const settings = settingsOf(document, values);
  const writer = new TaskWriter(input, values);
  const tasks = [...active].filter(isTask).map((node): DataMap => {
    const upstream = [...(needs.get(node) ?? [])].map((one) => graph.fullId(one));
    return {
      id: graph.fullId(node),
      ...(upstream.length > 0 && { needs: upstream }),
      ...writer.write(node),
    };
  });
  const templates = Object.keys(writer.defaults).length > 0 && { [DEFAULTS]: writer.defaults };
  const text = toYaml({
    $schema: SCHEMA_URL,
    dag_id: document.dag_id,
    ...settings,
    ...(templates && { templates }),
    tasks,
  });
  return { text: lossComments(findings.all) + text, diagnostics: findings.all };
}
