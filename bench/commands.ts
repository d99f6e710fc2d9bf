// Each command as people run it, on a usual input and on one ten times as large.
import { copyFileSync, mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { stringify } from "yaml";
import { CLI } from "../dev/paths.ts";
import { attempt, type Finished } from "../dev/processes.ts";
import { pythonWith } from "../dev/toolchain.ts";
import { sample as exportDagFactory } from "./formats/export-dag-factory.ts";
import { sample as exportYaml } from "./formats/export-yaml.ts";
import { sample as importDagFactory } from "./formats/import-dag-factory.ts";
import { sample as importFluid } from "./formats/import-fluid.ts";
import { sample as importPython } from "./formats/import-python.ts";
import { sample as importYaml } from "./formats/import-yaml.ts";
import { sample as orchestra } from "./formats/orchestra.ts";
import { filledCluster, newRepository, targetFor } from "./places.ts";
import { makeDocument, randomFrom } from "./inputs.ts";
import { atMost, percentile, type Row, timed } from "./rows.ts";

type Sample = (size: number, random: () => number) => Record<string, string>;

interface Case {
  /** Runs in the folder that holds the sample in `new/`, and another in `old/`. */
  line: string;
  unit: string;
  usual: number;
  sample: Sample;
  /** Work before the clock starts. It may give a way to clean up. */
  prepare?: (cwd: string, size: number) => Promise<(() => unknown) | void>;
}

const manifests: Sample = (count, random) =>
  Object.fromEntries(
    Array.from({ length: count }, (_, at) => {
      const spec = { dag: makeDocument(`d${at}`, 20, random) };
      const head = {
        apiVersion: "dagspec.dev/v1alpha1",
        kind: "DagSpec",
        metadata: { name: `d${at}` },
      };
      return [`d${at}.yaml`, stringify({ ...head, spec })];
    }),
  );

const oneDag: Sample = (tasks, random) => ({
  "d.yaml": stringify(makeDocument("d", tasks, random)),
});

const catalog: Sample = (count, random) => ({
  "catalog.yaml": stringify({
    operators: Array.from({ length: count }, (_, at) => ({
      path: `acme.Load${at}Operator`,
      params: { [`table_${Math.floor(random() * 1e6)}`]: { type: "string", required: true } },
    })),
  }),
});

const classes: Sample = (count) => ({
  "acme.py": [
    "from airflow.sdk import BaseOperator",
    ...Array.from(
      { length: count },
      (_, at) =>
        `class Load${at}Operator(BaseOperator):\n    def __init__(self, *, table: str, **kwargs):\n        super().__init__(**kwargs)`,
    ),
  ].join("\n"),
});

function dagspec(cwd: string, line: string): Promise<Finished> {
  const args = line
    .split(" ")
    .map((word) => (word === "PYTHON" ? pythonWith("airflow-3.4") : word));
  return attempt(process.execPath, [CLI, ...args], { cwd, env: { PYTHONPATH: join(cwd, "new") } });
}

async function publishVersions(cwd: string, count: number): Promise<void> {
  const url = pathToFileURL(await newRepository(join(cwd, "dags.git"))).href;
  writeFileSync(join(cwd, "target.json"), JSON.stringify(targetFor("bench", { git: { url } })));
  for (let version = 0; version < count; version++) {
    writeFileSync(join(cwd, "d.json"), JSON.stringify(makeDocument("d", 20, randomFrom(version))));
    await dagspec(cwd, "publish d.json --target target.json");
  }
}

async function fillCluster(cwd: string, count: number): Promise<() => unknown> {
  const plane = await filledCluster(cwd, { resources: count, namespaces: 10, targets: 1 }, count);
  copyFileSync(plane.kubeconfig, join(cwd, "kubeconfig"));
  return () => plane.stop();
}

const CASES: Case[] = [
  ...["validate new", "generate new -o out", "pack new", "graph new"].map((line) => ({
    line,
    unit: "manifests",
    usual: 300,
    sample: manifests,
  })),
  ...["validate new", "diff old new", "graph new --format svg", "graph new --format mermaid"].map(
    (line) => ({ line, unit: "tasks", usual: 100, sample: oneDag }),
  ),
  { line: "import-yaml new", unit: "tasks", usual: 100, sample: importYaml },
  { line: "import-dag-factory new", unit: "tasks", usual: 100, sample: importDagFactory },
  { line: "import-fluid new", unit: "builds", usual: 10, sample: importFluid },
  { line: "import-python new --python PYTHON", unit: "tasks", usual: 100, sample: importPython },
  { line: "export-yaml new -o out", unit: "tasks", usual: 100, sample: exportYaml },
  { line: "export-dag-factory new -o out", unit: "tasks", usual: 100, sample: exportDagFactory },
  { line: "export-orchestra new -o out", unit: "tasks", usual: 100, sample: orchestra },
  { line: "init -o -", unit: "manifests in the folder", usual: 300, sample: manifests },
  ...["catalog search load", "catalog show Load1Operator", "export-schema --operators"].map(
    (line) => ({
      line: `${line} --catalog new/catalog.yaml`,
      unit: "own operators",
      usual: 100,
      sample: catalog,
    }),
  ),
  {
    line: "catalog build --python PYTHON --package acme",
    unit: "operators",
    usual: 100,
    sample: classes,
  },
  {
    line: "history d --target target.json",
    unit: "versions",
    usual: 4,
    sample: () => ({}),
    prepare: publishVersions,
  },
  {
    line: "status --kubeconfig kubeconfig",
    unit: "resources",
    usual: 300,
    sample: () => ({}),
    prepare: fillCluster,
  },
];

async function timeOf(
  { line, sample, prepare }: Case,
  size: number,
  parent: string,
  random: () => number,
): Promise<number> {
  const cwd = mkdtempSync(join(parent, "command-"));
  for (const side of line.includes(" old ") ? ["old", "new"] : ["new"]) {
    for (const [name, text] of Object.entries(sample(size, random))) {
      mkdirSync(dirname(join(cwd, side, name)), { recursive: true });
      writeFileSync(join(cwd, side, name), text);
    }
  }
  const cleanUp = await prepare?.(cwd, size);
  const once = async (): Promise<void> => {
    const { status, stderr } = await dagspec(cwd, line);
    // An export that loses something ends with 1, as does a status that is not all Ready.
    if (status !== 0 && (status !== 1 || stderr.includes(" error: ")))
      throw new Error(`dagspec ${line} gave ${status}: ${stderr.slice(0, 2000)}`);
  };
  const times = [await timed(once)];
  while (times.length < 3 && (times[0] ?? 0) < 2000) times.push(await timed(once));
  await cleanUp?.();
  return percentile(times, 0.5);
}

export async function commandRows(folder: string, seed: number): Promise<Row[]> {
  const random = randomFrom(seed);
  const rows: Row[] = [];
  for (const one of CASES) {
    const { line, unit, usual } = one;
    const [small, large] = [
      await timeOf(one, usual, folder, random),
      await timeOf(one, 10 * usual, folder, random),
    ];
    const command = line.replace(
      / (old|new|d\b|(-o|--python|--catalog|--target|--kubeconfig|--package) \S+)/g,
      "",
    );
    rows.push(
      atMost(12, `\`${command}\` of ${10 * usual} ${unit}, against ${usual}`, large, small),
    );
  }
  return rows;
}
