// What goes wrong during a storm.
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { attempt, until } from "../../../dev/processes.ts";
import type { Lab } from "../lab.ts";
import { retrying } from "./people.ts";
import type { Replicas } from "./replicas.ts";
import type { Site } from "./site.ts";

/** How long a fault waits for the operator to run into it. */
const LONGEST_AMBUSH_MS = 4000;

export interface Fault {
  kind: string;
  /** Faults of one subject come one at a time; those of different subjects overlap. */
  subject: string;
  /** Says whether the operator ran into it. */
  strike: (ms: number) => Promise<boolean>;
}

/** Lasts until the count has risen, and then for its time. */
async function ambush(count: () => number, before: number, ms: number) {
  await until("a hit", () => count() > before, LONGEST_AMBUSH_MS).catch(() => undefined);
  await sleep(ms);
  return count() > before;
}

export function siteFaults(lab: Lab, site: Site, whileInTrouble: () => void): Fault[] {
  const fault = (kind: string, begin: () => unknown, end: () => unknown): Fault => ({
    kind: `${site.name} ${kind}`,
    subject: site.name,
    async strike(ms) {
      await begin();
      const hit = await ambush(() => site.hits, site.hits, ms);
      whileInTrouble();
      await end();
      return hit;
    },
  });
  return [
    ...(["hang", "fail", "drop"] as const).map((kind) =>
      fault(
        kind,
        () => (site.trouble = kind),
        () => (site.trouble = undefined),
      ),
    ),
    fault(
      "rotate",
      () => site.rotate(),
      () => retrying(() => lab.putSecret(site.name, site.secret())),
    ),
  ];
}

export function clusterFaults({ plane }: Lab): Fault[] {
  const restart = async (ms: number) => {
    await plane.stopApiServer();
    await sleep(ms);
    await plane.startApiServer();
    return true;
  };
  // etcd refuses if nothing was written since the last time.
  const compact = () =>
    plane.compact().then(
      () => true,
      () => false,
    );
  return [
    { kind: "API server restart", subject: "cluster", strike: restart },
    { kind: "etcd compaction", subject: "cluster", strike: compact },
  ];
}

export function pause(replicas: Replicas): Fault {
  const strike = async (ms: number) => {
    const leader = await replicas.leader();
    const others = () => replicas.all.filter((one) => one !== leader);
    leader.child.kill("SIGSTOP");
    // It wakes in the middle of its work, when another has taken over.
    if (others().length > 0) await replicas.leader(others);
    await sleep(ms);
    return leader.child.kill("SIGCONT");
  };
  return { kind: "pause", subject: "operator", strike };
}

export function end(replicas: Replicas, signal: "SIGKILL" | "SIGTERM"): Fault {
  const strike = async (ms: number) => {
    const leader = await replicas.leader();
    await sleep(Math.min(ms, 1200));
    await replicas.end(leader, signal);
    return true;
  };
  return { kind: signal, subject: "operator", strike };
}

/** Gives the cache a small disk of its own, where we may mount one, and the fault that fills it. */
export async function smallDisk(
  replicas: Replicas,
  onFinished: (undo: () => Promise<void>) => void,
): Promise<Fault[]> {
  const { cache } = replicas;
  if ((await attempt("mount", ["-t", "tmpfs", "-o", "size=32m", "tmpfs", cache])).status !== 0)
    return [];
  onFinished(async () => void (await attempt("umount", ["--lazy", cache])));
  const filler = join(cache, "filler");
  const fill = () => {
    try {
      for (;;) writeFileSync(filler, Buffer.alloc(2 ** 20), { flag: "a" });
    } catch (error: any) {
      if (error.code !== "ENOSPC") throw error;
    }
  };
  const strike = async (ms: number) => {
    const complaints = () =>
      replicas.log().match(/ENOSPC|No space left|local cache/gi)?.length ?? 0;
    const before = complaints();
    // Dropping a damaged cache makes room again.
    const filling = setInterval(fill, 20);
    const hit = await ambush(complaints, before, ms);
    clearInterval(filling);
    rmSync(filler);
    return hit;
  };
  return [{ kind: "full disk", subject: "disk", strike }];
}
