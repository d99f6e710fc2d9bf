// Clusters and repositories to measure against.
import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import { ControlPlane } from "../dev/control-plane.ts";
import { run } from "../dev/processes.ts";
import { currentEtcd } from "../dev/toolchain.ts";
import { makeDocument, randomFrom } from "./inputs.ts";

export const API = "/apis/dagspec.dev/v1alpha1";
/** The same as the operator's. */
const CONCURRENCY = 16;

export async function inParallel<T>(
  items: T[],
  work: (item: T) => Promise<unknown>,
): Promise<void> {
  const rest = items.values();
  const worker = async (): Promise<void> => {
    for (const item of rest) await work(item);
  };
  await Promise.all(Array.from({ length: CONCURRENCY }, worker));
}

export function resource(kind: string, name: string, spec: object): object {
  return { apiVersion: "dagspec.dev/v1alpha1", kind, metadata: { name }, spec };
}

export interface Layout {
  resources: number;
  namespaces: number;
  targets: number;
}

/** Where the DagSpecs of a namespace are. The first is `default`. */
export function specsIn(namespace: number): string {
  return `${API}/namespaces/${namespace === 0 ? "default" : `n${namespace}`}/dagspecs`;
}

/** A new API server that holds the resources, so that neither side inherits the other's history. */
export async function filledCluster(
  folder: string,
  { resources, namespaces, targets }: Layout,
  seed: number,
): Promise<ControlPlane> {
  const plane = await ControlPlane.start(mkdtempSync(join(folder, "cluster-")), {
    etcd: currentEtcd(),
  });
  for (let at = 1; at <= namespaces; at++)
    await plane.call("POST", "/api/v1/namespaces", { metadata: { name: `n${at}` } });
  const random = randomFrom(seed);
  await inParallel([...Array(resources).keys()], (at) => {
    const spec = {
      dag: makeDocument(`d${at}`, 20, random),
      targets: [{ name: `t${at % targets}` }],
    };
    return plane.call("POST", specsIn(at % namespaces), resource("DagSpec", `d${at}`, spec));
  });
  return plane;
}

export function targetFor(name: string, more: object): object {
  const spec = { namespaces: { names: ["*"] }, default: true, airflow: { version: "3.4" } };
  return resource("DagTarget", name, { ...spec, ...more });
}

const GIT_SETTINGS = ["user.name=Bench", "user.email=bench@example.com", "gc.auto=0"];

/** Runs git in a folder, with an author. */
export function gitIn(folder: string): (...args: string[]) => Promise<string> {
  const settings = GIT_SETTINGS.flatMap((one) => ["-c", one]);
  return (...args) => run("git", ["-C", folder, ...settings, ...args], { input: "" });
}

export async function newRepository(path: string): Promise<string> {
  await run("git", ["init", "--quiet", "--bare", "--initial-branch=main", path]);
  return path;
}
