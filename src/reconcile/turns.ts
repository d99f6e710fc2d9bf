import { setImmediate } from "node:timers/promises";

const SLICE_MS = 10;

/** The process has one event loop, and so one line for it. */
let line: Promise<void> = Promise.resolve();
let sliceEnds = 0;

/**
 * Wait for this before work that may compile. Once such work has filled a slice, the next waits for
 * the event loop to go round, so that probes, watches and the lease wait for one compile at most.
 */
export function turn(): Promise<void> {
  const mine = line.then(async () => {
    if (performance.now() < sliceEnds) return;
    await setImmediate();
    sliceEnds = performance.now() + SLICE_MS;
  });
  // The next in line looks at the clock only after this caller has gone on.
  line = mine.then(() => new Promise((resolve) => process.nextTick(resolve)));
  return mine;
}
