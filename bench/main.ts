// `npm run bench -- [--seed N] [--resources 1000,5000] [--dags 1000] [--only compiler|commands|publish|operator]`
import { randomInt } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { commandRows } from "./commands.ts";
import { compilerRows } from "./compile.ts";
import { interfaceRows } from "./interfaces.ts";
import { operatorRows } from "./operator.ts";
import { publishRows } from "./publish.ts";
import { type Row, table } from "./rows.ts";

const { values: options } = parseArgs({
  options: {
    seed: { type: "string", default: String(randomInt(2 ** 31)) },
    only: { type: "string" },
    dags: { type: "string", default: "1000" },
    resources: { type: "string", default: "1000,5000" },
  },
});

const folder = mkdtempSync(join(tmpdir(), "dagspec-bench-"));
process.on("exit", () => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
process.on("SIGINT", () => process.exit(130));

await import("../dev/build.ts");
console.log(
  `Seed ${options.seed}; Node ${process.version}; ${cpus().length} × ${cpus()[0]?.model}`,
);
const rows: Row[] = [];
const wants = (part: string): boolean => (options.only ?? part) === part;
if (wants("compiler")) {
  console.log("Measuring the compiler…");
  rows.push(...(await compilerRows(folder, Number(options.seed))));
}
if (wants("commands")) {
  console.log("Measuring each command…");
  rows.push(...(await commandRows(folder, Number(options.seed))));
}
if (wants("interfaces")) {
  console.log("Measuring each interface…");
  rows.push(...(await interfaceRows(folder, Number(options.seed))));
}
if (wants("publish")) {
  console.log(`Measuring the publishing of ${options.dags} DAGs…`);
  rows.push(...(await publishRows(folder, Number(options.dags), Number(options.seed))));
}
for (const count of wants("operator") ? options.resources.split(",").map(Number) : []) {
  console.log(`Measuring the operator with ${count} resources…`);
  rows.push(...(await operatorRows(folder, count, Number(options.seed))));
}
console.log(`\n${table(rows)}`);
