// The operator's rows: start-up, one edit, and memory.
import { appendFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { run } from "../dev/processes.ts";
import { count as counted } from "../src/explain/words.ts";
import { boundRows } from "./bounds.ts";
import { randomFrom } from "./inputs.ts";
import {
  API,
  filledCluster,
  gitIn,
  inParallel,
  type Layout,
  newRepository,
  specsIn,
} from "./places.ts";
import { atMost, percentile, type Row, timed, within } from "./rows.ts";
import { type Resource, Stage } from "./stage.ts";

const EDITS = 40;
const START_ROUNDS = 5;

/** The time to list the resources, and to make one finalizer and one status write for each. */
async function bareClient(
  folder: string,
  layout: Layout,
  seed: number,
  status: object,
): Promise<number> {
  const plane = await filledCluster(folder, layout, seed);
  const time = await timed(async () => {
    const { items } = await plane.call<{ items: Resource[] }>(
      "GET",
      `${API}/dagspecs?resourceVersion=0`,
    );
    await inParallel(items, async ({ metadata: { namespace, name } }) => {
      const path = `${API}/namespaces/${namespace}/dagspecs/${name}`;
      await plane.call("PATCH", path, { metadata: { finalizers: ["example.com/bare"] } });
      await plane.call("PATCH", `${path}/status`, { status });
    });
  });
  await plane.stop();
  return time;
}

/** The time for git alone to commit what each target now holds, and to push it to a new repository. */
async function barePushes({ folder, server }: Stage, targets: number): Promise<number> {
  const names = Array.from({ length: targets }, (_, at) => `bare${at}`);
  for (const [at, name] of names.entries()) {
    await gitIn(folder)("clone", "--quiet", `t${at}.git`, name);
    rmSync(join(folder, name, ".git"), { recursive: true });
    await newRepository(join(folder, `${name}.git`));
  }
  return timed(() =>
    inParallel(names, async (name) => {
      const git = gitIn(join(folder, name));
      await git("init", "--quiet");
      await git("add", "--all");
      await git("commit", "--quiet", "--message=Add");
      await git("push", "--quiet", `${server.url}/${name}.git`, "HEAD:refs/heads/main");
    }),
  );
}

/** Edits by the operator and by hand take turns, on two branches of one remote. */
async function oneEdit(stage: Stage, count: number, random: () => number): Promise<Row> {
  const { plane, server, folder } = stage;
  const clone = join(folder, "clone");
  const git = gitIn(clone);
  await run("git", ["clone", "--quiet", "--depth=1", `${server.url}/t0.git`, clone]);
  await git("push", "--quiet", "origin", "HEAD:refs/heads/bare");
  const [ours, bare] = [[] as number[], [] as number[]];
  for (let round = 0; round < EDITS; round++) {
    const name = `d${Math.floor(random() * count)}`;
    const [path, spec] = [`${specsIn(0)}/${name}`, { dag: { description: `Edit ${round}` } }];
    ours.push(await stage.untilReady(await plane.call<Resource>("PATCH", path, { spec })));
    await sleep(100);
    for (const suffix of [".py", ".autoair.json"]) appendFileSync(join(clone, name + suffix), "\n");
    bare.push(
      await timed(async () => {
        await git("commit", "--quiet", "--all", "--message=Edit");
        await git("push", "--quiet", "origin", "HEAD:refs/heads/bare");
        await plane.call("PATCH", `${path}/status`, {
          status: { lastHandledReconcileAt: `${round}` },
        });
      }),
    );
    await sleep(100);
  }
  const work = `One edit until Ready among ${count}, p95`;
  return atMost(2, work, percentile(ours, 0.95), percentile(bare, 0.95));
}

/**
 * Measures the start, in turns with the baseline, and then whatever else `more` does with the last
 * operator. The machine's pace drifts, so the round with the median ratio counts.
 */
async function startRows(
  folder: string,
  layout: Layout,
  seed: number,
  more: (stage: Stage) => Promise<Row[]> | Row[],
): Promise<Row[]> {
  const { resources, namespaces, targets } = layout;
  const spread = targets > 1 ? `, in ${namespaces} namespaces and ${targets} targets` : "";
  const rounds: [work: string, ours: number, bare: number][] = [];
  let others: Row[] = [];
  for (let left = resources > 1000 ? 1 : START_ROUNDS; left > 0; left--) {
    const stage = await Stage.set(folder, layout, seed);
    const ours = await timed(async () => {
      await stage.launch();
      await stage.published(resources);
    });
    const work = `Start until ${resources} are Ready${spread} (${counted(await stage.commits(), "commit")})`;
    const { status } = await stage.plane.call<Resource>("GET", `${specsIn(0)}/d0`);
    if (left === 1) others = await more(stage);
    const pushes = targets > 1 ? await barePushes(stage, targets) : 0;
    await stage.strike();
    rounds.push([work, ours, pushes + (await bareClient(folder, layout, seed, status))]);
  }
  const ratios = rounds.map(([, ours, bare]) => ours / bare);
  const median = rounds[ratios.indexOf(percentile(ratios, 0.5))];
  return [...(median ? [atMost(1.3, ...median)] : []), ...others];
}

function memoryRow(stage: Stage, resources: number, when = ""): Row {
  return within(
    resources > 1000 ? 300 : 175,
    "MiB",
    `Peak RSS at ${resources}${when}`,
    stage.peakMiB(),
  );
}

export function operatorRows(
  folder: string,
  resources: number,
  seed: number,
  withBounds: boolean,
): Promise<Row[]> {
  return startRows(folder, { resources, namespaces: 1, targets: 1 }, seed, async (stage) => {
    await stage.liftPushLimit();
    const rows = [await oneEdit(stage, resources, randomFrom(seed)), memoryRow(stage, resources)];
    return withBounds ? [...rows, ...(await boundRows(stage, resources, seed))] : rows;
  });
}

export function spreadRows(folder: string, resources: number, seed: number): Promise<Row[]> {
  return startRows(folder, { resources, namespaces: 200, targets: 50 }, seed, (stage) => [
    memoryRow(stage, resources, ", with those targets"),
  ]);
}
