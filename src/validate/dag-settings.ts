import { assetsOf } from "../spec/assets.ts";
import { without } from "../spec/data.ts";
import {
  type Diagnostic,
  didYouMean,
  error,
  type Path,
  quote,
  warning,
} from "../spec/diagnostics.ts";
import { type Document, MAX_TAG } from "../spec/document.ts";
import type { Graph } from "../spec/graph.ts";
import { eachTagged } from "../spec/values.ts";
import { misplacedXCom } from "./structure.ts";

const MAX_ASSET_TEXT = 1500;

function* assets(document: Document, isAirflow2: boolean): Iterable<Diagnostic> {
  for (const [asset, path] of assetsOf(document)) {
    for (const field of ["name", "uri", "group"] as const) {
      const fault = assetFault(field, asset[field] ?? "", isAirflow2);
      if (fault) yield error("asset", [...path, field], fault);
    }
  }
}

function assetFault(field: string, text: string, isAirflow2: boolean): string | undefined {
  if (text.length > MAX_ASSET_TEXT) return `Airflow allows ${MAX_ASSET_TEXT} characters here.`;
  if (text !== "" && text.trim() === "") return "This is only white space.";
  if (isAirflow2 && /[^\0-\x7f]/.test(text)) return "Airflow 2 allows only ASCII here.";
  if (field === "group") return undefined;
  if (/^airflow:/i.test(text) || text === "self" || text === "context")
    return "Airflow reserves this name.";
  if (/^[^/]*\/\/[^/?#]*[[\]]/.test(text) && !URL.canParse(text))
    return "The brackets hold no IPv6 address.";
  return /^\w[\w+.-]*:\/\/[^/@]*:[^/@]+@/.test(text)
    ? "An asset's uri cannot hold a password."
    : undefined;
}

function* deadlines({ deadlines: alerts = [] }: Document): Iterable<Diagnostic> {
  for (const [index, alert] of alerts.entries()) {
    const at = (...rest: string[]): Path => ["deadlines", index, ...rest];
    const needs = {
      fixed_datetime: "fixed_datetime",
      average_max_runs: "average_runtime",
    } as const;
    for (const field of ["fixed_datetime", "average_max_runs"] as const) {
      if (alert[field] === undefined || alert.reference === needs[field]) continue;
      yield warning(
        "deadline",
        at(field),
        `This has an effect only with reference: ${needs[field]}.`,
      );
    }
    if (alert.callback.params?.context !== undefined) {
      yield error("callback", at("callback", "params", "context"), "Airflow reserves this name.");
    }
  }
}

/** The actions that Airflow lets a DAG grant on each resource. */
const ACTIONS = new Map([
  ["DAGs", ["can_read", "can_edit", "can_delete"]],
  ["DAG Runs", ["can_read", "can_create", "can_delete", "menu_access"]],
]);

function* accessControl({ access_control = {} }: Document): Iterable<Diagnostic> {
  const refuse = (path: Path, given: string, allowed: string[]): Diagnostic => {
    const fix = didYouMean(given, allowed) ?? `Use one of: ${allowed.join(", ")}.`;
    return error("access_control", path, `${quote(given)} is not allowed here.`, fix);
  };
  for (const [role, given] of Object.entries(access_control)) {
    const isList = Array.isArray(given);
    for (const [resource, actions] of Object.entries(isList ? { DAGs: given } : given)) {
      const path = ["access_control", role, ...(isList ? [] : [resource])];
      const allowed = ACTIONS.get(resource);
      if (!allowed) yield refuse(path, resource, [...ACTIONS.keys()]);
      for (const [at, action] of actions.entries())
        if (allowed && !allowed.includes(action)) yield refuse([...path, at], action, allowed);
    }
  }
}

function* pools(graph: Graph): Iterable<Diagnostic> {
  for (const [{ pool }, path] of graph.settings()) {
    if (typeof pool !== "string" || /^[\p{L}\p{N}_.-]{0,250}$/u.test(pool)) continue;
    yield error(
      "pool",
      [...path, "pool"],
      "Airflow 2 allows only letters, digits, _, . and - here.",
    );
  }
}

/** Checks what the DAG's own constructor and validation would refuse. */
export function checkDagSettings(
  document: Document,
  graph: Graph,
  isAirflow2: boolean,
): Diagnostic[] {
  const { tags = [], owner_links = {}, callbacks = {} } = document;
  const found = [
    ...assets(document, isAirflow2),
    ...deadlines(document),
    ...(isAirflow2 ? pools(graph) : []),
    ...accessControl(document),
  ];
  tags.forEach((tag, index) => {
    if ([...tag].length > MAX_TAG)
      found.push(error("tag", ["tags", index], `A tag has at most ${MAX_TAG} characters.`));
  });
  for (const [owner, link] of Object.entries(owner_links)) {
    if (/^(mailto:[^?#/]|[a-z][a-z\d+.-]*:\/\/[^/?#\s[\]])/i.test(link)) continue;
    found.push(
      error("owner_link", ["owner_links", owner], "Expected a full URL or a mailto: address."),
    );
  }
  for (const event of ["on_retry", "on_execute", "on_skipped"] as const) {
    if (callbacks[event]?.length)
      found.push(error("callback", ["callbacks", event], `Only a task has ${event}.`));
  }
  eachTagged(without(document, "nodes", "edges", "environments"), ({ $type }, path) => {
    if ($type === "xcom") found.push(misplacedXCom(path));
    else if (path[0] === "params" && $type !== "none") {
      found.push(error("param", path, "Airflow takes only plain JSON in a param."));
    }
  });
  return found;
}
