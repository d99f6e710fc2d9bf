import { keyword } from "../../catalog/symbols.ts";
import type { Document } from "../../spec/document.ts";
import { callbacks, deadlines } from "./notifiers.ts";
import { inFormOrder } from "../../spec/param-order.ts";
import { param } from "./params.ts";
import { scheduleOf } from "./schedule.ts";
import * as py from "./tree.ts";
import type { Writer } from "./writer.ts";

const DAG_SETTINGS = [
  "tags",
  "max_active_runs",
  "max_active_tasks",
  "dagrun_timeout_seconds",
  "is_paused_upon_creation",
  "rerun_with_latest_version",
  "max_consecutive_failed_dag_runs",
  "render_template_as_native_obj",
  "owner_links",
  "template_searchpath",
  "user_defined_macros",
] satisfies (keyof Document)[];

export function documentation({ doc_md, nodes = [] }: Document): string | undefined {
  const notes = nodes.map((node) =>
    node.kind === "note" && node.include_in_docs ? node.text : "",
  );
  return [doc_md, ...notes].filter((text) => text?.trim()).join("\n\n") || undefined;
}

function dictUnlessEmpty(entries: [string, py.Expr | undefined][]): py.Expr | undefined {
  return entries.length > 0 ? py.dict(entries) : undefined;
}

function accessControl({ access_control: roles }: Document): py.Expr | undefined {
  const granted = (given: string[] | Record<string, string[]>): py.Expr =>
    Array.isArray(given)
      ? py.set([...new Set(given)].map(py.string))
      : py.dict(Object.entries(given).map(([resource, actions]) => [resource, granted(actions)]));
  return roles && py.dict(Object.entries(roles).map(([role, given]) => [role, granted(given)]));
}

/** The `DAG(...)` call. */
export function dagCall(document: Document, writer: Writer): py.Expr {
  const { values } = writer;
  const zone = document.timezone || undefined;
  const date = (text: string | undefined): py.Expr | undefined =>
    text === undefined ? undefined : values.date(text, zone);
  const params = inFormOrder(document.params);
  return py.call(values.scope.airflow("DAG"), [], {
    dag_id: py.string(document.dag_id),
    dag_display_name: values.maybe(document.display_name),
    description: values.maybe(document.description),
    schedule: scheduleOf(document, values),
    start_date: date(document.start_date),
    end_date: date(document.end_date),
    catchup: py.bool(document.catchup ?? false),
    ...values.settings(document, DAG_SETTINGS),
    [keyword("fail_fast", values.scope.version)]: values.maybe(document.fail_fast),
    access_control: accessControl(document),
    default_args: writer.defaults.of(undefined),
    params: dictUnlessEmpty(params.map(([name, spec]) => [name, param(spec, values)])),
    ...callbacks(document.callbacks, writer),
    deadline: deadlines(document, writer),
    doc_md: values.maybe(documentation(document)),
  });
}
