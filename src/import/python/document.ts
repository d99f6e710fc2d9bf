import type { Catalog } from "../../catalog/catalog.ts";
import { homeOf } from "../../catalog/symbols.ts";
import { type Data, type DataMap, present } from "../../spec/data.ts";
import { type Facts, isLiveMap, type Live, type LiveMap, type Recipe } from "../../spec/live.ts";
import { GraphReader, nodeIds } from "./graph.ts";
import { scheduleOf } from "./schedule.ts";
import { callbacksOf, defaultArgsOf, formOf } from "./settings.ts";
import { asCall, at, itemsOf, secondsOf, unlessEmpty, Values } from "./values.ts";

/** The DAG's keywords that are fields as they are, with the names that differ. */
const FIELDS: Record<string, string> = {
  ...Object.fromEntries(
    `description max_active_runs max_active_tasks max_consecutive_failed_dag_runs fail_fast
    is_paused_upon_creation owner_links render_template_as_native_obj rerun_with_latest_version
    user_defined_macros`
      .split(/\s+/)
      .map((name) => [name, name]),
  ),
  dag_display_name: "display_name",
  concurrency: "max_active_tasks",
  fail_stop: "fail_fast",
};

/** Wall-clock time where the date is in the document's zone. */
function dateOf(date: Live | undefined, zone: string | undefined): string | undefined {
  if (!isLiveMap(date) || typeof date.value !== "string") return undefined;
  const text = date.zone === zone ? date.value.replace(/[+-]\d\d:\d\d$/, "") : date.value;
  return text.replace(/T00:00:00$/, "");
}

/** Each set of actions as a list. */
function grantsOf(given: Live | undefined): Data {
  if (!isLiveMap(given) || asCall(given)) return itemsOf(given) as string[];
  return Object.fromEntries(Object.entries(given).map(([key, one]) => [key, grantsOf(one)]));
}

/**
 * The document that should give a live DAG again, or an Unconvertible error. What it overlooks
 * shows when the two DAGs are compared.
 */
export function documentOf(facts: Facts, recipe: Recipe, catalog: Catalog): DataMap {
  const [{ given }, { settings }] = [recipe, facts];
  const ids = nodeIds(facts);
  const param = homeOf("Param", catalog.version);
  const values = new Values((id) => ids.get(id) ?? id, `${param.module}.${param.member}`);
  const tools = { values, catalog };
  const startZone = isLiveMap(given.start_date) ? given.start_date.zone : undefined;
  const zone = typeof startZone === "string" ? startZone : undefined;
  const plain = Object.entries(FIELDS).flatMap(([name, field]): [string, Live][] =>
    given[name] ? [[field, given[name]]] : given[name] === false ? [[field, false]] : [],
  );
  const isDocFile = typeof given.doc_md === "string" && given.doc_md.endsWith(".md");
  const graph = new GraphReader(facts, recipe, ids);
  const nodes = graph.nodes(tools);
  return present({
    dag_id: settings.dag_id as string,
    ...values.each(Object.fromEntries(plain)),
    doc_md: ((isDocFile ? given : settings).doc_md as string | null) ?? undefined,
    timezone: zone,
    start_date: dateOf(given.start_date, zone),
    end_date: dateOf(given.end_date, zone),
    catchup: settings.catchup === true || undefined,
    schedule: at("schedule", () => scheduleOf(given, settings.timetable as LiveMap, zone, values)),
    tags: unlessEmpty(itemsOf(given.tags ?? settings.tags) as string[]),
    dagrun_timeout_seconds: given.dagrun_timeout ? secondsOf(given.dagrun_timeout) : undefined,
    template_searchpath: unlessEmpty(itemsOf(given.template_searchpath).map((x) => values.of(x))),
    access_control: given.access_control ? grantsOf(given.access_control) : undefined,
    default_args: defaultArgsOf(given.default_args, tools),
    params: unlessEmpty(at("params", () => formOf(given.params as LiveMap, values))),
    callbacks: callbacksOf(given, tools),
    nodes,
    edges: unlessEmpty(graph.edges(nodes)),
  });
}
