// Loaded into the operator in a storm. At SIGUSR2 it tells what is live after a collection.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { getHeapSpaceStatistics, queryObjects } from "node:v8";

process.chdir(process.env.TMPDIR);
process.on("SIGUSR2", () => {
  const objects = queryObjects(Object, { format: "count" });
  const { external } = process.memoryUsage();
  // Pages of Node's own binary are the kernel's cache, and come in as code first runs.
  const resident = /RssAnon:\s*(\d+)/.exec(readFileSync("/proc/self/status", "utf8"))[1];
  // Machine code grows as the process warms up, and is no leak.
  const heap = getHeapSpaceStatistics()
    .filter(({ space_name }) => !space_name.startsWith("code"))
    .reduce((sum, { space_used_size }) => sum + space_used_size, external);
  const usage = { objects, heapKiB: heap >> 10, residentMiB: resident >> 10 };
  writeFileSync(join(process.env.STORM_FOLDER, "memory.json"), JSON.stringify(usage));
});
