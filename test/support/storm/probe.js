// Loaded into the operator in a storm. At SIGUSR2 it tells what is live after a collection.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { getHeapSpaceStatistics, queryObjects } from "node:v8";

process.chdir(process.env.TMPDIR);
process.on("SIGUSR2", () => {
  const objects = queryObjects(Object, { format: "count" });
  const { rss, external } = process.memoryUsage();
  // Machine code grows as the process warms up, and is no leak.
  const heap = getHeapSpaceStatistics()
    .filter(({ space_name }) => !space_name.startsWith("code"))
    .reduce((sum, { space_used_size }) => sum + space_used_size, external);
  const usage = { objects, heapKiB: heap >> 10, residentMiB: rss >> 20 };
  writeFileSync(join(process.env.STORM_FOLDER, "memory.json"), JSON.stringify(usage));
});
