import { PerformanceObserver } from "node:perf_hooks";
import { getHeapSpaceStatistics, setFlagsFromString } from "node:v8";

/** A larger nursery compiles no faster, and one of a megabyte is a fifth slower. */
const NURSERY_BYTES = 3 * 2 ** 20;

function nurseryBytes(): number {
  const space = getHeapSpaceStatistics().find(({ space_name }) => space_name === "new_space");
  return space ? space.space_used_size + space.space_available_size : 0;
}

/**
 * Left alone, V8 lets the heap grow to four times what is live, and its nursery to 128 MiB in
 * Node 24. A pod's limit would have to cover both.
 */
export function keepHeapSmall(): void {
  setFlagsFromString("--heap-growing-percent=30");
  // The compilers' own memory: Node 24's middle tier takes 35 MiB for the schemas' parsers.
  setFlagsFromString("--no-maglev");
  setFlagsFromString("--max-inlined-bytecode-size-cumulative=200");
  // The nursery's limit is read only before the process starts, but its rate of growth at any time.
  const grow = (factor: number): void => setFlagsFromString(`--semi-space-growth-factor=${factor}`);
  grow(1);
  new PerformanceObserver(() => grow(nurseryBytes() < NURSERY_BYTES ? 2 : 1)).observe({
    type: "gc",
  });
}
