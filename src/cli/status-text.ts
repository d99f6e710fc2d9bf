import { count } from "../explain/words.ts";
import { isReady, REASONS } from "../reconcile/reasons.ts";
import { own } from "../spec/data.ts";
import { printable, truncate } from "../spec/diagnostics.ts";
import { groupBy } from "../spec/group-by.ts";
import { columns } from "./output.ts";
import type { Row, TargetRow } from "./status-rows.ts";
import type { Paint } from "./terminal.ts";

export interface Look {
  colour: Paint;
  /** List everything, however long. */
  long: boolean;
}

const MAX_ROWS = 40;
const MAX_CAUSES = 5;
const MAX_NAMES = 3;
const MAX_DAGS = 60;
const NONE = "-";
const ORDER = Object.keys(REASONS);

/** The first of some items, and how many are left out. */
function first<T>(items: T[], most: number, { long }: Look): [T[], number] {
  return long ? [items, 0] : [items.slice(0, most), Math.max(0, items.length - most)];
}

function reasonText(reason: string, { colour }: Look): string {
  const style = isReady(reason) ? "green" : own(REASONS, reason) === "Stalled" ? "red" : "yellow";
  return colour(style, printable(reason));
}

function table(
  head: string[],
  rows: [cells: (string | number)[], last: string][],
  look: Look,
): string[] {
  const [shown, rest] = first(rows, MAX_ROWS, look);
  const texts = shown.map(([cells, last]) => [...cells.map((one) => printable(String(one))), last]);
  const [title = "", ...lines] = columns([head, ...texts], "   ");
  return [look.colour("bold", title), ...lines, ...(rest ? [`and ${rest} more`] : [])];
}

function eachSpec(rows: Row[], look: Look): string[] {
  return table(
    ["NAMESPACE", "TARGET", "NAME", "DAG", "STATE"],
    rows.map(({ namespace, target = NONE, name, dagIds, reason }) => [
      [namespace, target, name, truncate(dagIds.join(","), MAX_DAGS) || NONE],
      reasonText(reason, look),
    ]),
    look,
  );
}

function byNamespace(rows: Row[], look: Look): string[] {
  const groups = groupBy(rows, ({ namespace, target }) => `${namespace} ${target}`).map((all) => {
    return { all, waiting: all.filter(({ reason }) => !isReady(reason)) };
  });
  // Where the table is cut short, what is left out is what is fine.
  if (groups.length > MAX_ROWS) groups.sort((a, b) => b.waiting.length - a.waiting.length);
  return table(
    ["NAMESPACE", "TARGET", "READY", "NOT READY"],
    groups.map(({ all, waiting }) => [
      [all[0].namespace, all[0].target ?? NONE, `${all.length - waiting.length}/${all.length}`],
      groupBy(waiting, ({ reason }) => reason)
        .map((some) => `${some.length} ${reasonText(some[0].reason, look)}`)
        .join(", "),
    ]),
    look,
  );
}

function namesOf(rows: Row[], look: Look): string {
  const specs = groupBy(rows, ({ namespace, name }) => `${namespace}/${name}`);
  const [shown, rest] = first(specs, MAX_NAMES, look);
  const names = shown.map((same) => {
    const targets = same.flatMap(({ target }) => target ?? []).join(", ");
    return `${same[0].namespace}/${same[0].name}${targets && ` (${targets})`}`;
  });
  return printable(names.join(", ")) + (rest ? ` and ${rest} more` : "");
}

/** Rows by reason, most pressing first. Those with one message share a line. */
export function byReason(rows: Row[], look: Look): string[] {
  return groupBy(rows, ({ reason }) => reason)
    .sort(([a], [b]) => ORDER.indexOf(a.reason) - ORDER.indexOf(b.reason))
    .flatMap((same) => {
      const causes = groupBy(same, ({ message }) => message).sort((a, b) => b.length - a.length);
      const [shown, rest] = first(causes, MAX_CAUSES, look);
      return [
        reasonText(same[0].reason, look),
        ...shown.flatMap((some) => [
          `  ${namesOf(some, look)}`,
          ...(some[0].message ? [`    ${printable(some[0].message)}`] : []),
        ]),
        ...(rest ? [`  and ${count(rest, "other cause")}; --long lists all`] : []),
      ];
    });
}

export function targetLines(targets: TargetRow[], look: Look): string[] {
  const sorted = targets.toSorted((a, b) => Number(isReady(a.reason)) - Number(isReady(b.reason)));
  return table(
    ["TARGET", "ORPHANS", "STATE"],
    sorted.map(({ name, orphans, reason, message }) => [
      [name, orphans],
      reasonText(reason, look) + (message && `: ${printable(message)}`),
    ]),
    look,
  );
}

export function tally(rows: Row[]): string {
  const specs = groupBy(rows, ({ namespace, name }) => `${namespace}/${name}`);
  const ready = specs.filter((same) => same.every(({ reason }) => isReady(reason)));
  return `${ready.length} of ${count(specs.length, "DagSpec")} Ready`;
}

export function overview(rows: Row[], targets: TargetRow[], look: Look): string {
  const keyOf = ({ namespace, target = "", name }: Row): string => `${namespace} ${target} ${name}`;
  const sorted = rows.toSorted((a, b) => (keyOf(a) < keyOf(b) ? -1 : 1));
  const list = look.long || rows.length <= MAX_ROWS ? eachSpec : byNamespace;
  const parts = [
    rows.length > 0 ? list(sorted, look) : [],
    targets.length > 0 ? targetLines(targets, look) : [],
    byReason(
      sorted.filter(({ reason }) => !isReady(reason)),
      look,
    ),
    [tally(rows)],
  ];
  return parts
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join("\n"))
    .join("\n\n");
}
