// `npm run bench -- [--seed N] [--resources 1000,5000] [--dags 1000] [--only PART,…]`
import { randomInt } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { commandRows } from "./commands.ts";
import { compilerRows } from "./compile.ts";
import { interfaceRows } from "./interfaces.ts";
import { operatorRows, spreadRows } from "./operator.ts";
import { publishRows } from "./publish.ts";
import { remoteRows } from "./remotes.ts";
import { type Row, table } from "./rows.ts";

const { values: options } = parseArgs({
  options: {
    seed: { type: "string", default: String(randomInt(2 ** 31)) },
    only: { type: "string" },
    dags: { type: "string", default: "1000" },
    resources: { type: "string", default: "1000,5000" },
  },
});

/** The bounds are measured with at least this many resources. */
const BOUNDS_FROM = 2000;

const folder = mkdtempSync(join(tmpdir(), "dagspec-bench-"));
process.on("exit", () => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
process.on("SIGINT", () => process.exit(130));

await import("../dev/build.ts");
console.log(
  `Seed ${options.seed}; Node ${process.version}; ${cpus().length} × ${cpus()[0]?.model}`,
);
const seed = Number(options.seed);
const counts = options.resources.split(",").map(Number);
const parts: Record<string, () => Promise<Row[]>> = {
  compiler: () => compilerRows(folder, seed),
  commands: () => commandRows(folder, seed),
  interfaces: () => interfaceRows(folder, seed),
  publish: () => publishRows(folder, Number(options.dags), seed),
  remotes: () => remoteRows(folder, seed),
  async operator() {
    const rows: Row[] = [];
    for (const count of counts)
      rows.push(...(await operatorRows(folder, count, seed, count >= BOUNDS_FROM)));
    return rows;
  },
  spread: () => spreadRows(folder, Math.min(...counts), seed),
};
for (const name of options.only?.split(",") ?? Object.keys(parts)) {
  const measure = parts[name];
  if (!measure) throw new Error(`--only takes ${Object.keys(parts).join(", ")}.`);
  console.log(`\n## ${name}\n`);
  console.log(table(await measure()));
}
