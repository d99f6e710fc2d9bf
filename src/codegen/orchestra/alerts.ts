import type { Data, DataMap } from "../../spec/data.ts";
import type { Path } from "../../spec/diagnostics.ts";
import { hasJinja } from "../../spec/jinja-tags.ts";
import type { Callbacks } from "../../spec/task.ts";
import type { Context } from "./context.ts";
import { Ids, literal } from "./ids.ts";
import type { Step } from "./steps.ts";
import { className } from "../../spec/fields.ts";

export interface Alert {
  name: string;
  statuses: string[];
  destinations: DataMap[];
  custom_message?: string | undefined;
}

const MAX_MESSAGE = 200;

const STATUSES = new Map([
  ["on_failure", "FAILED"],
  ["on_success", "SUCCEEDED"],
  ["on_skipped", "SKIPPED"],
]);

/** For a notifier's class: the integration, the argument that says where, and its message. */
const NOTIFIERS: [RegExp, integration: string, where: string, message: string][] = [
  [/^(send_)?slack_?notifi/i, "SLACK", "channel", "text"],
  [/^(send_)?(smtp|ses|msgraph)_?notifi/i, "EMAIL", "to", "subject"],
  [/^(send_)?http_?notifi/i, "WEBHOOK", "http_conn_id", ""],
  [/^(send_)?pagerduty_?notifi/i, "PAGER_DUTY", "pagerduty_events_conn_id", "summary"],
];

function isFixed(value: Data | undefined): value is string {
  return typeof value === "string" && !hasJinja(value);
}

function destinationsOf(integration: string, given: Data | undefined): DataMap[] | undefined {
  const all = [given ?? []].flat();
  if (all.length === 0 || !all.every(isFixed)) return undefined;
  const names = all.flatMap((one) => one.split(/[,;]/)).map((one) => one.trim());
  return names.filter(Boolean).map((destination) => ({ integration, destination }));
}

function alert(event: string, destinations: DataMap[], message?: Data): Alert {
  const integration = destinations[0]?.integration as string;
  return {
    name: `${integration}_${event}`.toLowerCase().replaceAll("_", "-"),
    statuses: [STATUSES.get(event) ?? ""],
    destinations,
    custom_message:
      isFixed(message) && message.length <= MAX_MESSAGE ? literal(message) : undefined,
  };
}

function notified(
  event: string,
  notifier: string,
  params: DataMap,
  path: Path,
  context: Context,
): Alert | undefined {
  const [, integration, where = "", message = ""] =
    NOTIFIERS.find(([name]) => name.test(className(notifier))) ?? [];
  if (!integration || !notifier.startsWith("airflow.")) return undefined;
  const given = params[where] ?? (integration === "SLACK" ? "#general" : undefined);
  const destinations =
    where.endsWith("conn_id") && isFixed(given)
      ? [{ integration, connection_id: context.connection(given, [...path, "params", where]) }]
      : destinationsOf(integration, given);
  if (!destinations?.length) return undefined;
  const found = alert(event, destinations, params[message]);
  const handled = found.custom_message === undefined ? [where] : [where, message];
  context.losses.rest(params, handled, (field) => [...path, "params", field]);
  return found;
}

export function callbackAlerts(
  callbacks: Callbacks | undefined,
  pathOf: (...within: Path) => Path,
  context: Context,
): Alert[] {
  return Object.entries(callbacks ?? {}).flatMap(([event, listeners = []]) =>
    listeners.flatMap(({ notifier, params = {} }, index) => {
      const path = pathOf("callbacks", event, index);
      const found =
        notifier && STATUSES.has(event) && notified(event, notifier, params, path, context);
      if (!found)
        context.losses.add(path, "Orchestra has no alert that does what this callback does.");
      return found || [];
    }),
  );
}

/** Airflow mails about a failure unless it is told not to. */
export function taskAlerts(step: Step, context: Context): Alert[] {
  const { email, email_on_failure } = step.keywords;
  const alerts = callbackAlerts(step.task?.callbacks, step.pathOf, context);
  if (email == null || email_on_failure === false) return alerts;
  const destinations = destinationsOf("EMAIL", email);
  if (destinations?.length) return [alert("on_failure", destinations), ...alerts];
  context.losses.rest({ email }, [], step.keywordPath);
  return alerts;
}

/** The alert for an EmailOperator that ends the DAG. */
export function successMail({ type, keywords }: Step): Alert | undefined {
  const destinations = type === "EmailOperator" ? destinationsOf("EMAIL", keywords.to) : undefined;
  return destinations?.length ? alert("on_success", destinations, keywords.subject) : undefined;
}

/** Takes the failure alerts that every task has from the tasks, for the pipeline to have them. */
export function hoist(lists: Alert[][]): Alert[] {
  const isSame = (one: Alert) => (other: Alert) => JSON.stringify(one) === JSON.stringify(other);
  const common = (lists[0] ?? []).filter(
    (one) => one.statuses.includes("FAILED") && lists.every((list) => list.some(isSame(one))),
  );
  for (const list of lists)
    list.splice(0, Infinity, ...list.filter((one) => !common.some(isSame(one))));
  return common;
}

/** With names that are unique among them. */
export function named(alerts: Alert[]): Alert[] | undefined {
  const ids = new Ids();
  return alerts.length > 0
    ? alerts.map((one) => ({ ...one, name: ids.claim(one.name) }))
    : undefined;
}
