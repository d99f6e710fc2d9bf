import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { WorkQueue } from "../../src/controller/work-queue.ts";
import { DeletionGuard } from "../../src/reconcile/deletion-guard.ts";
import { Pacing } from "../../src/reconcile/pacing.ts";

beforeEach(
  () => void vi.useFakeTimers({ toFake: ["Date", "performance", "setTimeout", "clearTimeout"] }),
);
afterEach(() => void vi.useRealTimers());

const MINUTE = 60_000;

describe("pacing", () => {
  test("a lone edit goes at once, even right after a write", () => {
    const pacing = new Pacing(6);
    pacing.wrote();
    pacing.arrived();
    expect(pacing.nextAt()).toBeLessThanOrEqual(Date.now());
  });

  test.each([50, 700, 3000, 9000])(
    "with an edit every %i ms, no minute has over six writes, and no edit waits long",
    (gap) => {
      const pacing = new Pacing(6);
      const writes: number[] = [];
      let waitingSince: number | undefined;
      for (let elapsed = 0; elapsed < 10 * MINUTE; elapsed += 50, vi.advanceTimersByTime(50)) {
        if (elapsed % gap === 0) {
          pacing.arrived();
          waitingSince ??= elapsed;
        }
        if (waitingSince === undefined || pacing.nextAt() > Date.now()) continue;
        expect(elapsed - waitingSince).toBeLessThan(20_000);
        pacing.taken();
        pacing.wrote();
        writes.push(elapsed);
        waitingSince = undefined;
      }
      expect(writes.length).toBeGreaterThan(40);
      writes
        .slice(6)
        .forEach((time, index) => expect(time - writes[index]).toBeGreaterThanOrEqual(MINUTE));
    },
  );
});

describe("the deletion guard", () => {
  const settings = { delayMs: 5000, max: 25 };
  const store = async () => undefined;

  test("waits until none has come for the delay, and for five minutes at most", () => {
    const guard = new DeletionGuard(settings, [], store);
    const start = Date.now();
    for (let index = 0; guard.allowance() === undefined; index++) {
      guard.add(`ns/d${index}`, Date.now());
      vi.advanceTimersByTime(4000);
    }
    expect(Date.now() - start).toBe(5 * MINUTE);
  });

  test("counts the ten minutes before a deletion was asked for", async () => {
    const guard = new DeletionGuard({ ...settings, delayMs: 0 }, [], store);
    const start = Date.now();
    await guard.record(20);
    vi.advanceTimersByTime(11 * MINUTE);
    guard.add("ns/late", Date.now());
    expect(guard.allowance()).toBe(25);
    guard.add("ns/asked-before-an-outage", start);
    expect(guard.allowance()).toBe(5);
  });

  test("keeps a bounded record without losing count", async () => {
    const guard = new DeletionGuard({ delayMs: 0, max: 1000 }, [], store);
    for (let index = 0; index < 300; index++) await guard.record(1);
    guard.add("ns/a", Date.now());
    expect([guard.waves.length, guard.allowance()]).toEqual([100, 700]);
  });
});

describe("the work queue", () => {
  const stops: AbortController[] = [];
  afterEach(() => stops.splice(0).forEach((stop) => stop.abort()));

  const settle = async () => {
    for (let turn = 0; turn < 20; turn++) await new Promise(setImmediate);
  };

  function start(work: (key: string) => unknown, keys: string[], workers = 1) {
    const queue = new WorkQueue({ added() {}, started() {}, finished() {} });
    const passes: string[] = [];
    const stop = new AbortController();
    stops.push(stop);
    for (const key of keys) queue.add(key);
    const done = queue.run(
      workers,
      async (key) => (passes.push(key), (await work(key)) as number | undefined),
      stop.signal,
    );
    return { queue, passes, stop, done };
  }

  test("merges waiting keys, and lets namespaces take turns", async () => {
    const { passes } = start(() => undefined, ["big/1", "big/2", "big/1", "big/3", "small/1"]);
    await settle();
    expect(passes).toEqual(["big/1", "small/1", "big/2", "big/3"]);
  });

  test("runs a key that was added mid-pass once more afterwards, and stops after running passes", async () => {
    const finishers: (() => void)[] = [];
    const { queue, passes, stop, done } = start(
      () => new Promise<void>((finish) => finishers.push(finish)),
      ["a"],
      2,
    );
    queue.add("a");
    queue.add("a");
    await settle();
    expect(passes).toEqual(["a"]);
    finishers[0]();
    await settle();
    stop.abort();
    finishers[1]();
    await done;
    expect(passes).toEqual(["a", "a"]);
  });

  test("doubles the delay after each failure", async () => {
    const times: number[] = [];
    start(() => Promise.reject(new Error(String(times.push(performance.now())))), ["a"]);
    for (let round = 0; round < 4; round++)
      await settle().then(() => vi.advanceTimersToNextTimer());
    expect(times.slice(1).map((time, index) => time - times[index])).toEqual([50, 100, 200]);
  });

  test("keeps the earlier of two delays", async () => {
    const { queue, passes } = start(() => undefined, []);
    const timers = vi.getTimerCount();
    for (const delay of [500, 100, 900]) queue.addAfter("a", delay);
    vi.advanceTimersByTime(100);
    await settle();
    expect([passes, vi.getTimerCount()]).toEqual([["a"], timers]);
  });
});
