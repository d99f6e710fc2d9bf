// The compiler's rows: in process, as a command, and Airflow's time to parse the result.
import { writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { build } from "esbuild";
import { stringify } from "yaml";
import { CACHE, CLI, ROOT } from "../dev/paths.ts";
import { run } from "../dev/processes.ts";
import { pythonWith } from "../dev/toolchain.ts";
import { makeDocument, randomFrom } from "./inputs.ts";
import { askPeers, peerEnvironment } from "./peers.ts";
import { atMost, faster, percentile, type Row, timed } from "./rows.ts";
import { SHAPES } from "./shapes.ts";

type Compiler = typeof import("../src/compile/compile.ts") &
  typeof import("../src/compile/settings.ts");

const SIZES = [10, 100, 1000];
const BASH = "airflow.providers.standard.operators.bash.BashOperator";

/** The compiler as it ships, without the wrappers that running from source adds. */
async function bundledCompiler(): Promise<Compiler> {
  const outfile = join(CACHE, "bench-compiler.js");
  const contents =
    'export * from "./src/compile/compile.ts"; export * from "./src/compile/settings.ts";';
  await build({
    stdin: { contents, resolveDir: ROOT },
    outfile,
    bundle: true,
    packages: "external",
    platform: "node",
    format: "esm",
  });
  return (await import(pathToFileURL(outfile).href)) as Compiler;
}

function save(folder: string, name: string, text: string): string {
  writeFileSync(join(folder, name), text);
  return join(folder, name);
}

/** Every document is new to both sides, so no cache of results can help. The first half warms up. */
async function inProcess(folder: string, random: () => number): Promise<Row[]> {
  const { compileDocument, DEFAULT_SETTINGS } = await bundledCompiler();
  const others = Object.entries(SHAPES).slice(1);
  const cases = [
    ...SIZES.map((size) => ({ what: `${size} tasks`, shape: makeDocument, size })),
    ...others.map(([name, shape]) => ({ what: `size 100, ${name},`, shape, size: 100 })),
  ];
  const rows: Row[] = [];
  for (const { what, shape, size } of cases) {
    const count = shape === makeDocument ? Math.max(40, 30_000 / size) : 100;
    const json = JSON.stringify(Array.from({ length: count }, () => shape("d", size, random)));
    const [theirs = NaN] = await askPeers<number[]>(folder, [
      "compile",
      save(folder, "batch.json", json),
    ]);
    const times = (JSON.parse(json) as object[]).map((document) => {
      const start = performance.now();
      if (!compileDocument(document, DEFAULT_SETTINGS).value)
        throw new Error("The input is invalid");
      return performance.now() - start;
    });
    const ours = percentile(times.slice(times.length / 2), 0.5);
    rows.push(faster(10, `Compile ${what} in process, against AutoAir`, ours, theirs));
  }
  return rows;
}

async function asCommands(folder: string, random: () => number): Promise<Row[]> {
  const autoair = join(dirname(pythonWith("peers")), "autoair");
  const rows: Row[] = [];
  for (const tasks of SIZES) {
    const file = save(
      folder,
      "one.json",
      JSON.stringify(makeDocument("d", tasks, random), null, 2),
    );
    for (const [command = "", ...flags] of [["validate", "--no-import-check"], ["generate"]]) {
      const [ours, theirs] = [[] as number[], [] as number[]];
      for (let round = 0; round < 5; round++) {
        ours.push(await timed(() => run(process.execPath, [CLI, command, file])));
        theirs.push(
          await timed(() =>
            run(autoair, [command, ...flags, file], { env: peerEnvironment(folder) }),
          ),
        );
      }
      rows.push(
        faster(
          4,
          `\`${command}\` of ${tasks} tasks, against AutoAir`,
          percentile(ours, 0.5),
          percentile(theirs, 0.5),
        ),
      );
    }
  }
  return rows;
}

/** One DAG of 100 shell tasks, three ways. */
async function parsing(folder: string, random: () => number): Promise<Row[]> {
  const steps = Array.from({ length: 100 }, (_, index) => ({
    id: `t${index}`,
    command: `echo ${random()} {{ ds }}`,
    after: index > 0 ? [`t${Math.floor(random() * index)}`] : [],
  }));
  const common = { start_date: "2026-01-01", default_args: { retries: 2 } };
  const document = {
    ...{ dag_id: "d", schedule: { type: "cron", expression: "0 6 * * *" }, ...common },
    nodes: steps.map(({ id, command }) => ({
      kind: "operator",
      id,
      task_id: id,
      operator: BASH,
      params: { bash_command: command },
    })),
    edges: steps.flatMap(({ id, after }) => after.map((source) => ({ source, target: id }))),
  };
  const ours = save(
    folder,
    "ours.py",
    await run(process.execPath, [CLI, "generate", "-"], { input: JSON.stringify(document) }),
  );
  const byHand = save(
    folder,
    "by_hand.py",
    [
      "import datetime",
      "from airflow.providers.standard.operators.bash import BashOperator",
      "from airflow.sdk import DAG",
      'with DAG("d", schedule="0 6 * * *", start_date=datetime.datetime(2026, 1, 1), default_args={"retries": 2}):',
      ...steps.map(
        ({ id, command }) => `    ${id} = BashOperator(task_id="${id}", bash_command="${command}")`,
      ),
      ...steps.flatMap(({ id, after }) => after.map((source) => `    ${source} >> ${id}`)),
    ].join("\n"),
  );
  const tasks = steps.map(({ id, command, after }) => ({
    task_id: id,
    operator: BASH,
    bash_command: command,
    dependencies: after,
  }));
  const config = save(
    folder,
    "factory.yaml",
    stringify({ d: { schedule: "0 6 * * *", ...common, tasks } }),
  );
  const loader = `# An airflow DAG.\nfrom dagfactory import load_yaml_dags\nload_yaml_dags(globals(), config_filepath=${JSON.stringify(config)})\n`;
  const [own = NaN, hand = NaN, factory = NaN] = await askPeers<number[]>(folder, [
    "parse",
    ours,
    byHand,
    save(folder, "factory.py", loader),
  ]);
  return [
    atMost(1.05, "Airflow's CPU time to parse 100 tasks, against hand-written", own, hand),
    faster(2, "The same, against dag-factory", own, factory),
  ];
}

export async function compilerRows(folder: string, seed: number): Promise<Row[]> {
  const random = randomFrom(seed);
  return [
    ...(await inProcess(folder, random)),
    ...(await asCommands(folder, random)),
    ...(await parsing(folder, random)),
  ];
}
