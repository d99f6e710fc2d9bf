// Random operations under random faults, checked against a model. `npm run storm` is the long form.
import { readdirSync } from "node:fs";
import { afterAll, describe, expect, test } from "vitest";
import { until } from "../../dev/processes.ts";
import { useLab } from "../support/lab.ts";
import { useScratch } from "../support/scratch.ts";
import { end, type Fault, pause, smallDisk } from "../support/storm/faults.ts";
import { Storm } from "../support/storm/storm.ts";

const SEEDS = (process.env.STORM_SEEDS ?? "1").split(",").map(Number);
const OPERATIONS = Number(process.env.STORM_OPERATIONS ?? 120);
const IS_LONG = OPERATIONS > 120;
const OPERATIONS_PER_FAULT = IS_LONG ? 25 : 16;
/** The long ones outlast a target's deadline, the wait before `Progressing`, and a watch. */
const FAULT_MS = [
  ...Array(7).fill([100, 400, 1200]).flat(),
  ...(IS_LONG ? [6000, 17_000, 32_000] : []),
];
/** One object kept for each operation must show. The heap and the process vary more by themselves. */
const MOST_GROWTH = { objects: 300, heapKiB: 1024, residentMiB: 20 };

const scratch = useScratch();
const reports: any[] = [];

/** What a lone operator holds once every resource has gone. */
async function usageAtRest(storm: Storm, descriptorsAtStart: number) {
  const { replicas, sites } = storm;
  await storm.clear();
  const descriptors = await until("rest", () => {
    const now = {
      children: replicas.children(),
      temporary: readdirSync(replicas.temporary),
      caches: readdirSync(replicas.cache).length,
    };
    expect(now).toEqual({ children: [], temporary: [], caches: sites.length - 1 });
    const count = replicas.descriptors();
    expect(count).toBeLessThanOrEqual(descriptorsAtStart);
    return count;
  });
  return { descriptors, ...(await replicas.memory()) };
}

async function expectNoCredential({ lab, replicas, checks, people, sites }: Storm) {
  const metrics = await Promise.all(
    replicas.all.map(async (one) => (await one.get("/metrics")).text()),
  );
  const events = [await people.team.events(), await people.team.events("default")];
  const lines = [
    replicas.log(),
    ...metrics,
    ...checks.outputs,
    ...events.flat().map((one) => JSON.stringify(one)),
  ].flatMap((text) => text.split("\n"));
  const credentials = [lab.plane.operatorToken, ...sites.flatMap((site) => site.credentials)];
  // A message may be cut short within a long token.
  expect(
    lines.filter((line) => credentials.some((one) => line.includes(one.slice(0, 60)))),
  ).toEqual([]);
}

describe.concurrent.each(SEEDS)("a storm from seed %i", (seed) => {
  const lab = useLab({ operator: false });

  test(
    "loses nothing",
    { timeout: 240_000 + 1000 * OPERATIONS },
    async ({ onTestFinished, onTestFailed }) => {
      const storm = new Storm(lab, scratch, seed);
      const { replicas, chance } = storm;
      const disk = await smallDisk(replicas, onTestFinished);
      onTestFinished(() => storm.stop());
      onTestFailed(() => console.log(seed, storm.breaches, replicas.log().slice(-6000)));
      // Gitea costs more than all the rest.
      await storm.prepare(IS_LONG && seed % 4 === 0);

      const [faults, lengths] = [
        chance.deal([...storm.outsideFaults(), ...disk]),
        chance.deal(FAULT_MS),
      ];
      const blow = async (share: number, onOperator: Fault[]) => {
        const operations = Math.round(share * OPERATIONS);
        const chosen = Array.from(
          { length: Math.ceil(operations / OPERATIONS_PER_FAULT) },
          (_, at): [Fault, number] => [
            (at % 3 === 0 && onOperator.shift()) || faults.next().value,
            lengths.next().value,
          ],
        );
        await storm.blow(operations, chosen);
      };
      const times = (count: number, some: Fault[]) => Array(Math.ceil(count)).fill(some).flat();

      // One process lives through the first two rounds, so that a leak has time to show.
      await replicas.start(1);
      for (const { target } of storm.sites) await target.is("Available");
      const descriptors = await until(
        "a quiet moment",
        () => replicas.children().length === 0 && replicas.descriptors(),
      );
      await blow(0.2, []);
      const warm = await usageAtRest(storm, IS_LONG ? descriptors : Infinity);
      await blow(0.4, times(OPERATIONS / 1000, [pause(replicas)]));
      const later = await usageAtRest(storm, descriptors);
      for (const name of ["objects", "heapKiB", "residentMiB"])
        expect(later[name] - warm[name], name).toBeLessThan(MOST_GROWTH[name]);
      await expectNoCredential(storm);
      expect(await replicas.stop("SIGTERM")).toEqual([0]);

      await replicas.start(2);
      await blow(
        0.4,
        times(OPERATIONS / 700, [
          end(replicas, "SIGKILL"),
          pause(replicas),
          end(replicas, "SIGTERM"),
        ]),
      );
      await expectNoCredential(storm);
      await replicas.stop("SIGTERM");
      await until("no process", () => replicas.children().length === 0);
      expect([
        storm.breaches,
        readdirSync(replicas.cache),
        readdirSync(replicas.temporary),
      ]).toEqual([[], [], []]);

      const { people, struck, missed, checks } = storm;
      expect(checks.readyStates).toBeGreaterThan(0);
      const { readyStates, conflicts } = checks;
      reports.push({
        seed,
        operations: people.done,
        faults: struck,
        counts: { missed, readyStates, conflicts, leasesLost: replicas.leasesLost },
        usage: { descriptors, warm, later },
      });
    },
  );
});

/** The figures for docs/reliability.md. */
afterAll(() => {
  for (const part of ["operations", "faults", "counts"]) {
    const sums: Record<string, number> = {};
    for (const [kind, count] of reports.flatMap((one) => Object.entries<number>(one[part])).sort())
      sums[kind] = (sums[kind] ?? 0) + count;
    const total = Object.values(sums).reduce((a, b) => a + b, 0);
    console.log(part === "counts" ? part : `${total} ${part}`, JSON.stringify(sums));
  }
  for (const { seed, usage } of reports) console.log(`seed ${seed}`, JSON.stringify(usage));
});
