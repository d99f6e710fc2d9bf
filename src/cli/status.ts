import { setTimeout as sleep } from "node:timers/promises";
import { loadKubeConfig } from "../controller/kube-config.ts";
import { isReady } from "../reconcile/reasons.ts";
import { resourceName } from "../spec/dag-spec.ts";
import { checked } from "./options.ts";
import { untilInterrupted } from "./signals.ts";
import type { Row, TargetRow } from "./status-rows.ts";
import { byReason, type Look, overview, tally, targetLines } from "./status-text.ts";
import { followCluster, type View } from "./status-view.ts";
import { paint } from "./terminal.ts";

export interface StatusOptions {
  namespace?: string;
  target?: string;
  watch?: boolean;
  long?: boolean;
  kubeconfig?: string;
}

/** Changes gather this long, so that a wave of them takes a few lines. */
const GATHER_MS = 500;
/** What is new or different, and what is gone. */
function changesIn<T extends Row | TargetRow>(
  before: T[],
  after: T[],
  keyOf: (one: T) => string,
): T[] {
  const old = new Set(before.map((one) => JSON.stringify(one)));
  const kept = new Set(after.map(keyOf));
  const gone = before.filter((one) => !kept.has(keyOf(one)));
  return [
    ...after.filter((one) => !old.has(JSON.stringify(one))),
    ...gone.map((one) => ({ ...one, reason: "Gone", message: "" })),
  ];
}

async function watch(
  view: () => View,
  shown: View,
  look: Look,
  signal: AbortSignal,
): Promise<void> {
  while (await sleep(GATHER_MS, true, { signal }).catch(() => false)) {
    const now = view();
    const rows = changesIn(shown.rows, now.rows, ({ namespace, name }) => `${namespace}/${name}`);
    const targets = changesIn(shown.targets, now.targets, ({ name }) => name);
    shown = now;
    if (rows.length + targets.length === 0) continue;
    const heading = look.colour(
      "bold",
      `${new Date().toTimeString().slice(0, 8)} ${tally(now.rows)}`,
    );
    const lines = [
      ...byReason(rows, look),
      ...(targets.length > 0 ? targetLines(targets, look) : []),
    ];
    console.log(["", heading, ...lines].join("\n"));
  }
}

export async function statusCommand(options: StatusOptions): Promise<number> {
  if (options.target !== undefined) checked("--target", resourceName, options.target);
  const calls = new AbortController();
  const look = { colour: paint(process.stdout), long: options.long ?? false };
  try {
    const config = loadKubeConfig(options.kubeconfig);
    const view = await followCluster(
      { config, signal: calls.signal, watch: !!options.watch },
      options,
    );
    const shown = view();
    const interrupted = options.watch && untilInterrupted().signal;
    console.log(overview(shown.rows, shown.targets, look));
    if (!interrupted)
      return [...shown.rows, ...shown.targets].every(({ reason }) => isReady(reason)) ? 0 : 1;
    await watch(view, shown, look, interrupted);
    return 0;
  } finally {
    calls.abort();
  }
}
