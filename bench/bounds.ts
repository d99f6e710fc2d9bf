// What must stay bounded in an operator that has published many resources.
import { setTimeout as sleep } from "node:timers/promises";
import { count as counted } from "../src/explain/words.ts";
import { makeDocument, randomFrom } from "./inputs.ts";
import { API, inParallel, resource, specsIn } from "./places.ts";
import { type Row, timed, within } from "./rows.ts";
import type { Resource, Stage } from "./stage.ts";

/** One whole interval of the target. */
const IDLE_MS = 60_000;
const FLOOD = 2000;
/** Half of the chart's timeout for readiness, and a quarter of the time that the lease leaves. */
const PROBE_LIMIT_MS = 2500;

/** Does some work, and gives the longest that the health probe went unanswered meanwhile. */
async function slowestProbe({ operator }: Stage, work: () => Promise<unknown>): Promise<number> {
  let [slowest, isDone] = [0, false];
  const working = work().finally(() => (isDone = true));
  while (!isDone) {
    slowest = Math.max(slowest, await timed(async () => (await operator.get("/healthz")).text()));
    await sleep(50);
  }
  await working;
  return slowest;
}

async function restart(stage: Stage, count: number): Promise<Row[]> {
  await stage.operator.stop("SIGTERM");
  const pushes = stage.server.pushes.length;
  const time = await timed(async () => {
    await stage.launch();
    // One pass submits each claim, and one takes its outcome.
    await stage.reach(2 * count, "dagspec_reconcile_total", 'controller="dagspec"');
  });
  await stage.rest();
  return [
    within(30, "s", `Restart until all ${count} are checked`, time / 1000),
    within(0, "writes", "Writes for that", (await stage.writes()) - pushes),
  ];
}

async function idle(stage: Stage): Promise<Row> {
  const before = stage.cpuMs();
  await sleep(IDLE_MS);
  return within(
    1,
    "% of a core",
    "CPU at rest, over a minute",
    (100 * (stage.cpuMs() - before)) / IDLE_MS,
  );
}

async function changeTarget(stage: Stage, count: number): Promise<Row[]> {
  const patches = ["rest_client_requests_total", 'PATCH",code="200'] as const;
  const [before, pushes] = [await stage.operator.metric(...patches), await stage.commits()];
  // The push limit is the default one again.
  const spec = { defaults: { max_active_runs: 3 }, git: { pushesPerMinute: null } };
  let probe = 0;
  const time = await timed(async () => {
    probe = await slowestProbe(stage, async () => {
      await stage.plane.call("PATCH", `${API}/dagtargets/t0`, { spec });
      await stage.reach(before + count, ...patches);
      await stage.published(count);
    });
  });
  const commits = (await stage.commits()) - pushes;
  await stage.rest();
  return [
    within(
      60,
      "s",
      `A target's change rewrites all ${count} (${counted(commits, "commit")})`,
      time / 1000,
    ),
    within(PROBE_LIMIT_MS, "ms", "Slowest probe meanwhile", probe),
    within(
      count > 1000 ? 300 : 175,
      "MiB",
      "Peak RSS over that restart and change",
      stage.peakMiB(),
    ),
  ];
}

/** One team edits many resources as fast as it can, and in the midst of it another adds one. */
async function flood(stage: Stage, count: number, random: () => number): Promise<Row> {
  const { plane } = stage;
  const edits = Math.min(FLOOD, count);
  let lone: Promise<[number, number]> | undefined;
  const addOne = async (): Promise<[number, number]> => {
    const dag = makeDocument("lone", 20, random);
    const made = await plane.call<Resource>(
      "POST",
      specsIn(1),
      resource("DagSpec", "lone", { dag }),
    );
    const before = await stage.commits();
    return [await stage.untilReady(made), (await stage.commits()) - before];
  };
  await inParallel([...Array(edits).keys()], (at) => {
    if (at === edits / 2) lone = addOne();
    return plane.call("PATCH", `${specsIn(0)}/d${at}`, { spec: { dag: { description: "Flood" } } });
  });
  const [time = NaN, pushes = NaN] = (await lone) ?? [];
  await stage.published(count + 1);
  await stage.rest();
  const work = `Another team's edit amid ${edits}: commits until Ready (${(time / 1000).toFixed(1)} s)`;
  return within(2, "commits", work, pushes);
}

async function hugeSpecs(stage: Stage, random: () => number): Promise<Row> {
  const probe = await slowestProbe(stage, () =>
    inParallel(["a", "b", "c", "d", "e", "f", "g", "h"], async (name) => {
      const huge = resource("DagSpec", name, { dag: makeDocument(name, 5000, random) });
      await stage.untilReady(await stage.plane.call<Resource>("POST", specsIn(1), huge));
    }),
  );
  return within(
    PROBE_LIMIT_MS,
    "ms",
    "Slowest probe while eight specs of 5000 tasks arrive",
    probe,
  );
}

export async function boundRows(stage: Stage, count: number, seed: number): Promise<Row[]> {
  const random = randomFrom(seed);
  return [
    ...(await restart(stage, count)),
    await idle(stage),
    ...(await changeTarget(stage, count)),
    await flood(stage, count, random),
    await hugeSpecs(stage, random),
  ];
}
