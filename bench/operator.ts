// The operator's rows: start-up, one edit, and memory.
import { appendFileSync, mkdtempSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import type { ControlPlane } from "../dev/control-plane.ts";
import { GitServer } from "../dev/git-server.ts";
import { OperatorProcess } from "../dev/operator-process.ts";
import { run, until } from "../dev/processes.ts";
import { randomFrom } from "./inputs.ts";
import { API, filledCluster, inParallel, newRepository, SPECS, targetFor } from "./places.ts";
import { atMost, percentile, type Row, timed } from "./rows.ts";

const EDITS = 40;
const MEMORY_GOALS: Record<number, number> = { 1000: 175, 5000: 300 };

interface Resource {
  metadata: { name: string; generation: number };
  status: { observedGeneration: number };
}

async function bareClient(plane: ControlPlane, status: object): Promise<void> {
  const { items } = await plane.call<{ items: Resource[] }>("GET", `${SPECS}?resourceVersion=0`);
  await inParallel(items, async ({ metadata: { name } }) => {
    await plane.call("PATCH", `${SPECS}/${name}`, {
      metadata: { finalizers: ["example.com/bare"] },
    });
    await plane.call("PATCH", `${SPECS}/${name}/status`, { status });
  });
}

/** The time from an accepted edit until a watch shows it published. */
async function editUntilReady(
  plane: ControlPlane,
  name: string,
  description: string,
): Promise<number> {
  const edited = await plane.call<Resource & { metadata: { resourceVersion: string } }>(
    "PATCH",
    `${SPECS}/${name}`,
    { spec: { dag: { description } } },
  );
  const { generation, resourceVersion } = edited.metadata;
  return timed(async () => {
    const input = await plane.open(
      "GET",
      `${SPECS}?watch=true&fieldSelector=metadata.name=${name}&resourceVersion=${resourceVersion}`,
    );
    for await (const line of createInterface({ input })) {
      if (
        (JSON.parse(line) as { object: Resource }).object.status.observedGeneration === generation
      )
        break;
    }
    input.destroy();
  });
}

/** Edits by the operator and by hand take turns, on two branches of one remote. */
async function oneEdit(
  plane: ControlPlane,
  url: string,
  folder: string,
  count: number,
  random: () => number,
): Promise<Row> {
  const clone = join(folder, "clone");
  const git = (...args: string[]): Promise<string> =>
    run("git", [
      "-C",
      clone,
      "-c",
      "user.name=Bench",
      "-c",
      "user.email=bench@example.com",
      "-c",
      "gc.auto=0",
      ...args,
    ]);
  await run("git", ["clone", "--quiet", "--depth=1", url, clone]);
  await git("push", "--quiet", "origin", "HEAD:refs/heads/bare");
  const [ours, bare] = [[] as number[], [] as number[]];
  for (let round = 0; round < EDITS; round++) {
    const name = `d${Math.floor(random() * count)}`;
    ours.push(await editUntilReady(plane, name, `Edit ${round}`));
    await sleep(100);
    for (const suffix of [".py", ".autoair.json"]) appendFileSync(join(clone, name + suffix), "\n");
    bare.push(
      await timed(async () => {
        await git("commit", "--quiet", "--all", "--message=Edit");
        await git("push", "--quiet", "origin", "HEAD:refs/heads/bare");
        await plane.call("PATCH", `${SPECS}/${name}/status`, {
          status: { lastHandledReconcileAt: `${round}` },
        });
      }),
    );
    await sleep(100);
  }
  return atMost(
    2,
    `One edit until Ready among ${count}, p95`,
    percentile(ours, 0.95),
    percentile(bare, 0.95),
  );
}

function memory({ child }: OperatorProcess, count: number): Row[] {
  if (process.platform !== "linux") return [];
  const mib =
    Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${child.pid}/status`, "utf8"))?.[1]) / 1024;
  const goal = MEMORY_GOALS[count] ?? Infinity;
  const ours = `${mib.toFixed(0)} MiB`;
  return [
    {
      work: `Operator peak RSS at ${count}`,
      ours,
      baseline: "",
      result: "",
      goal: `at most ${goal} MiB`,
      met: mib <= goal,
    },
  ];
}

export async function operatorRows(parent: string, count: number, seed: number): Promise<Row[]> {
  const folder = mkdtempSync(join(parent, "operator-"));
  await newRepository(join(folder, "dags.git"));
  const server = await new GitServer(folder).start();
  const url = `${server.url}/dags.git`;

  const plane = await filledCluster(folder, count, seed);
  await plane.call("POST", `${API}/dagtargets`, targetFor("bench", { git: { url } }));
  const started = performance.now();
  const operator = await OperatorProcess.launch({ kubeconfig: plane.kubeconfig, folder });
  const published = (): Promise<number> => operator.metric("dagspec_resources", '"Published"');
  // A scrape costs the operator time, so they are rare until the end is near.
  await operator.synced();
  for (let left = count; left > 0; left = count - (await published()))
    await sleep(Math.min(20 + left, 2000));
  const ours = performance.now() - started;
  const commits = server.pushes.length;
  const { status } = await plane.call<Resource>("GET", `${SPECS}/d0`);

  // Forty edits in a row are no lone edits, so the push limit is lifted for them.
  await plane.call("PATCH", `${API}/dagtargets/bench`, {
    spec: { git: { pushesPerMinute: 1000 } },
  });
  await until(
    "the target",
    async () =>
      (await plane.call<Resource>("GET", `${API}/dagtargets/bench`)).status.observedGeneration ===
      2,
  );
  await until(
    "the events",
    async () =>
      (await plane.call<{ items: [] }>("GET", `/api/v1/events?resourceVersion=0`)).items.length >=
      count,
    600_000,
  );
  const edit = await oneEdit(plane, url, folder, count, randomFrom(seed));
  const peak = memory(operator, count);
  await operator.stop("SIGTERM");
  await plane.stop();
  server.stop();

  const barePlane = await filledCluster(folder, count, seed);
  const bare = await timed(() => bareClient(barePlane, status));
  await barePlane.stop();
  return [
    atMost(1.3, `Start until ${count} are Ready (${commits} commits)`, ours, bare),
    edit,
    ...peak,
  ];
}
