// Reads the rows of `status` from a cluster, as far as the user may.
import type { KubeConfig } from "@kubernetes/client-node";
import { Informer } from "../controller/informer.ts";
import { ApiError, hasCode, KubeClient } from "../controller/kube-client.ts";
import { API, type KubeObject } from "../controller/objects.ts";
import { namespaceName } from "../spec/dag-spec.ts";
import { printable } from "../spec/diagnostics.ts";
import { checked } from "./options.ts";
import { isFor, type Row, rowsOf, type TargetRow, targetRowOf } from "./status-rows.ts";

const [UNAUTHORIZED, FORBIDDEN, NOT_FOUND] = [401, 403, 404];

interface Scope {
  namespace?: string;
  target?: string;
}

export interface View {
  rows: Row[];
  targets: TargetRow[];
}

type Reader<T> = () => T[];

interface Connection {
  config: KubeConfig;
  /** Ends all calls. */
  signal: AbortSignal;
  watch: boolean;
}

/** Lists one kind, and keeps up with it if asked to. The reader throws once that is refused. */
async function follow<Status, Kept>(
  { config, signal, watch }: Connection,
  path: string,
  keep: (object: KubeObject<Status>) => Kept,
): Promise<Reader<Kept>> {
  let code = 0;
  let refusal: Error | undefined;
  let failed: (error: Error) => void;
  const failure = new Promise<never>((_, reject) => (failed = reject));
  const end = new AbortController();
  // A client of its own, so that the last answer is this informer's.
  const client = new KubeClient(config, AbortSignal.any([signal, end.signal]));
  client.onAnswer = (_, answer) => (code = answer);
  const log = {
    debug: () => undefined,
    warn: ({ error }: { error: string }) => failed(new ApiError(code, printable(error))),
  };
  const informer = new Informer(client, log, { path, keep, changed: () => undefined });
  void informer.run(client.signal);
  await Promise.race([informer.synced, failure]).catch((error: Error) => {
    end.abort();
    throw error;
  });
  if (!watch) end.abort();
  failed = (error) => {
    if (hasCode(error, UNAUTHORIZED, FORBIDDEN)) refusal = error;
    else console.error(`warning: This may be out of date. Trying again after: ${error.message}`);
  };
  return () => {
    if (refusal) throw refusal;
    return informer.values();
  };
}

async function followSpecs(connection: Connection, { namespace }: Scope): Promise<Reader<Row[]>> {
  const within = (name: string): Promise<Reader<Row[]>> =>
    follow(
      connection,
      `${API}/namespaces/${checked("--namespace", namespaceName, name)}/dagspecs`,
      rowsOf,
    );
  if (namespace !== undefined && namespace !== "all") return within(namespace);
  return follow(connection, `${API}/dagspecs`, rowsOf).catch((error: Error) => {
    if (namespace === "all" || !hasCode(error, FORBIDDEN)) throw error;
    const { config } = connection;
    const own = config.getContextObject(config.currentContext)?.namespace ?? "default";
    console.error(
      printable(`You may not list all namespaces, so this is ${own}. -n names another.`),
    );
    return within(own);
  });
}

/** Gives a function that returns the cluster as it was last seen. */
export async function followCluster(connection: Connection, options: Scope): Promise<() => View> {
  const { target } = options;
  const specs = await followSpecs(connection, options).catch((error: Error) => {
    const hint = hasCode(error, NOT_FOUND) ? " Are the CRDs installed?" : "";
    throw new Error(`The DagSpecs cannot be listed. ${error.message}${hint}`);
  });
  // Teams seldom may see DagTargets, and their own statuses tell them what they need.
  const targets = await follow(connection, `${API}/dagtargets`, targetRowOf).catch(
    (error: Error) => {
      if (!hasCode(error, FORBIDDEN)) throw error;
      return undefined;
    },
  );
  const view = (): View => {
    const rows = specs()
      .flat()
      .filter((row) => isFor(row, target));
    const used = new Set(rows.map((row) => row.target));
    const isShown = ({ name }: TargetRow): boolean =>
      target === undefined
        ? (options.namespace ?? "all") === "all" || used.has(name)
        : name === target;
    return { rows, targets: targets?.().filter(isShown) ?? [] };
  };
  const known = view();
  if (
    target !== undefined &&
    targets &&
    known.targets.length === 0 &&
    !known.rows.some((row) => row.target)
  )
    throw new Error(`There is no DagTarget ${target}.`);
  return view;
}
