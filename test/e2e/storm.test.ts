// Random operations under random faults, checked against a model. `npm run storm` is the long form.
import { afterAll, describe, test } from "vitest";
import { currentEtcd } from "../../dev/toolchain.ts";
import { useLab } from "../support/lab.ts";
import { useScratch } from "../support/scratch.ts";
import { end, type Fault, pause, smallDisk } from "../support/storm/faults.ts";
import { expectNoCredential, expectTidy, usageAtRest } from "../support/storm/rest.ts";
import { Storm } from "../support/storm/storm.ts";

const SHORT = 100;
const SEEDS = (process.env.STORM_SEEDS ?? "2").split(",").map(Number);
const OPERATIONS = Number(process.env.STORM_OPERATIONS ?? SHORT);
const IS_LONG = OPERATIONS > SHORT;
const OPERATIONS_PER_FAULT = IS_LONG ? 24 : 20;
/** The long ones outlast a target's deadline, the wait before `Progressing`, and a watch. */
const FAULT_MS = [
  ...Array(7).fill([100, 400, 1200]).flat(),
  ...(IS_LONG ? [6000, 17_000, 32_000] : []),
];
/** In a long run, one object kept for each operation shows. */
const MOST_GROWTH = { objects: 750, heapKiB: 2048, residentMiB: 20 };
/** A process that has done nothing has yet to compile most of its code, and to grow its nursery. */
const MOST_WARMING = { objects: 5000, heapKiB: 6144, residentMiB: 25 };

const scratch = useScratch();
const reports: any[] = [];

/** Gives a maker of rounds. Each has its share of the operations, and every third fault is one of those given. */
function roundsOf(storm: Storm, disk: Fault[]) {
  const { chance } = storm;
  const outside = chance.deal([...storm.outsideFaults(), ...disk, pause(storm.replicas)]);
  const lengths = chance.deal(FAULT_MS);
  return (share: number, ...given: Fault[]) => {
    const operations = Math.round(share * OPERATIONS);
    const faults = Array.from(
      { length: Math.ceil(operations / OPERATIONS_PER_FAULT) },
      (_, at): [Fault, number] => [
        (at % 3 === 0 && given[(at / 3) % given.length]) || outside.next().value,
        lengths.next().value,
      ],
    );
    return storm.blow(operations, faults);
  };
}

describe.concurrent.each(SEEDS)("a storm from seed %i", (seed) => {
  const lab = useLab({ operator: false, etcd: IS_LONG && seed > 2 ? currentEtcd() : undefined });
  const options = { timeout: 240_000 + 1000 * OPERATIONS };

  test("loses nothing", options, async ({ expect, onTestFinished, onTestFailed }) => {
    const storm = new Storm(lab, scratch, seed);
    const { replicas } = storm;
    const disk = await smallDisk(replicas, onTestFinished);
    onTestFinished(() => storm.stop());
    onTestFailed(() => console.log(seed, storm.breaches, replicas.log().slice(-6000)));
    // Gitea costs more than all the rest.
    await storm.prepare(IS_LONG ? 40 : 16, IS_LONG && seed % 4 === 0);
    const round = roundsOf(storm, disk);

    // One process lives through the first two rounds, so that a leak has time to show.
    await replicas.start(1);
    for (const { target } of storm.sites) await target.is("Available");
    const start = await usageAtRest(storm);
    await round(0.2);
    await storm.clear();
    // A short run does not wait twice for idle connections.
    const warm = await usageAtRest(storm, IS_LONG ? start.descriptors : Infinity);
    await round(0.4);
    await storm.clear();
    const later = await usageAtRest(storm, start.descriptors);
    for (const [name, most] of Object.entries(MOST_GROWTH))
      expect.soft(later[name] - warm[name], name).toBeLessThan(most);
    for (const [name, most] of Object.entries(MOST_WARMING))
      expect.soft(later[name] - start[name], `${name} since the start`).toBeLessThan(most);
    await expectNoCredential(storm);
    expect(await replicas.stop("SIGTERM")).toEqual([0]);
    await expectTidy(storm, 0);

    await replicas.start(2);
    await round(0.4, end(replicas, "SIGKILL"), pause(replicas), end(replicas, "SIGTERM"));
    await expectNoCredential(storm);
    await replicas.stop("SIGTERM");
    await expectTidy(storm, 0);
    expect(storm.breaches).toEqual([]);

    const { readyStates, conflicts } = storm.checks;
    expect(readyStates).toBeGreaterThan(0);
    const counts = {
      readyStates,
      conflicts,
      leasesLost: replicas.leasesLost,
      faultsUnnoticed: storm.missed,
    };
    const [operations, faults] = [storm.people.done, storm.struck];
    reports.push({ seed, operations, faults, counts, usage: { start, warm, later } });
  });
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
