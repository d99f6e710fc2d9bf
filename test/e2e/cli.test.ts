import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { CLI, ROOT } from "../../dev/paths.ts";
import { attempt } from "../../dev/processes.ts";
import { pythonWith } from "../../dev/toolchain.ts";
import { build, contract } from "../support/contracts.ts";
import { Remote } from "../support/remote.ts";
import { useScratch, writeFiles } from "../support/scratch.ts";
import { bash, cyclic, dag, empty, manifest, python } from "../support/specs.ts";

const scratch = useScratch();
const dagspec = (cwd: string, line: string, input?: string) =>
  attempt(CLI, line.split(" "), { cwd, input });
const spec = (document, metadata = {}, more = {}) =>
  stringify(manifest("DagSpec", document.dag_id, { dag: document, ...more }, metadata));

async function project(files, target = {}) {
  const folder = scratch(files);
  const remote = await Remote.create(scratch());
  const setTarget = (metadata = {}) => {
    const settings = {
      namespaces: { names: ["default", "sales"] },
      airflow: { version: "3.4" },
      git: { url: remote.url },
      ...target,
    };
    writeFiles(folder, {
      "target.yaml": stringify(manifest("DagTarget", "prod", settings, metadata)),
    });
  };
  setTarget();
  return {
    folder,
    remote,
    setTarget,
    publish: (flags = "") => dagspec(folder, `publish . --target target.yaml${flags}`),
  };
}

test("validate gives each finding its file, line, field and fix, as text or JSON", async () => {
  const folder = scratch({
    "a.yaml": "dag_id: a\ntag: [x]\n",
    "deep/b.YML": `${spec(dag("b"))}---\n${spec(cyclic("c"))}`,
  });
  const { status, stdout } = await dagspec(folder, "validate .");
  expect(status).toBe(1);
  expect(stdout.split("\n")).toEqual([
    'a.yaml:2:1: error: tag: Unknown field. Did you mean "tags"? [unknown_field]',
    "    2 | tag: [x]",
    "      | ^",
    expect.stringMatching(/^deep\/b.YML:35:9: error: spec.dag.edges\[1\]: .*\[cycle\]$/),
    "   35 |       - source: b",
    "      |         ^",
    "3 specs: 2 errors, 0 warnings",
    "",
  ]);
  expect(JSON.parse((await dagspec(folder, "validate a.yaml --format json")).stdout)).toMatchObject(
    {
      valid: false,
      diagnostics: [
        { file: "a.yaml", line: 2, column: 1, path: "tag", fix: 'Did you mean "tags"?' },
      ],
    },
  );
});

test("a folder's other files are passed over, and a broken one spoils no other", async () => {
  const folder = scratch({
    "values.yaml": "replicas: 1\n",
    "map.yaml": "apiVersion: v1\nkind: ConfigMap\n",
    "list.json": JSON.stringify({
      apiVersion: "v1",
      kind: "List",
      items: [manifest("DagSpec", "a", { dag: dag("a") })],
    }),
    "bom.json": `\ufeff${JSON.stringify(dag("b"))}`,
    "broken.yaml": "a: [",
    "latin1.yaml": Buffer.from("dag_id: c\ndescription: caf\xe9\n", "latin1"),
  });
  const { status, stderr } = await dagspec(folder, "generate . -o out");
  expect([status, readdirSync(join(folder, "out"))]).toEqual([1, ["a.py", "b.py"]]);
  expect(stderr).toMatch(
    /^broken.yaml:1:\d+: error: .*\n.*a: \[\n.*\^\nlatin1.yaml:1:1: error: The file is not UTF-8.*\n$/,
  );
});

test("generate writes to standard output or a file, for an environment and a version", async () => {
  const schedule = { type: "interval", seconds: 60 };
  const input = JSON.stringify(
    dag("a", "one", { start_date: "2026-01-01", environments: { dev: { schedule } } }),
  );
  const folder = scratch();
  expect((await dagspec(folder, "generate -", input)).stdout).toContain("schedule=None");
  await dagspec(folder, "generate - --env dev --airflow 3.1 -o out/a.py", input);
  expect(readFileSync(join(folder, "out/a.py"), "utf8")).toContain(
    "from airflow.timetables.trigger import",
  );
});

test.each([
  ["validate nowhere.yaml", "no such file"],
  ["validate empty", "No DagSpec"],
  ["validate a.json --airflow 1.10", "--airflow: This release writes for Airflow"],
  ["validate a.json --frmat json", "Did you mean --format?"],
  ["generate a.json b.json", "Name a folder with -o"],
  ["publish a.json", "--target"],
  ["publish a.json --target b.json", "exactly one DagTarget"],
  ["operator --kubeconfig a.json", "No cluster"],
  ["operator --http-addr nowhere", "HOST:PORT"],
])("`%s` cannot run, and says why without a stack trace", async (line, cause) => {
  const folder = scratch({
    "a.json": JSON.stringify(dag("a")),
    "b.json": JSON.stringify(dag("b")),
    "empty/x.txt": "",
  });
  const { status, stderr } = await dagspec(folder, line);
  expect(stderr).toContain(cause);
  expect([status, /\n\s+at /.test(stderr)]).toEqual([2, false]);
});

test("export-schema prints the checked-in schema", async () => {
  expect((await dagspec(ROOT, "export-schema")).stdout).toBe(
    readFileSync(join(ROOT, "schema/dag-spec.schema.json"), "utf8"),
  );
});

test("publish makes one commit as a publisher of its own, and then none", async () => {
  const { remote, publish } = await project({
    "a.yaml": spec(dag("a"), { namespace: "sales" }),
    "b.json": JSON.stringify(dag("b")),
  });
  expect((await publish(" --dry-run")).stdout).toBe(
    "would add b (default/b)\nwould add a (sales/a)\n2 changes planned\n",
  );
  expect(await remote.log()).toEqual([]);
  expect((await publish()).status).toBe(0);
  expect(await remote.read("a.py")).toContain("publisher=cli:prod owner=sales/a");
  expect((await publish()).stdout).toBe(`0 changes; the target is at ${await remote.head()}\n`);
  expect(await remote.log()).toEqual(["Add 2 DAGs"]);
});

test("publish goes on past what is invalid, refused or meant for another target", async () => {
  const { folder, remote, publish } = await project({ "a.yaml": spec(dag("a")) });
  await publish();
  writeFiles(folder, {
    "a.yaml": spec(cyclic("a")),
    "b.yaml": spec(dag("b")),
    "c.yaml": spec(dag("c"), { namespace: "outsiders" }),
    "d.yaml": spec(dag("d"), {}, { targets: [{ name: "dev" }] }),
    "e.yaml": spec(dag("b"), { name: "rival" }),
  });
  const { status, stdout, stderr } = await publish();
  expect([status, await remote.dags()]).toEqual([1, ["a.py", "b.py"]]);
  expect(stderr).toMatch(/cycle[^]*NotAllowed[^]*skipped[^]*DagIdConflict/);
  expect(stdout).not.toContain("orphan");
});

test("publish removes nothing by itself, and prunes for the digest that it prints", async () => {
  const { folder, remote, publish, setTarget } = await project({
    "a.yaml": spec(dag("a")),
    "b.yaml": spec(dag("b")),
  });
  await publish();
  writeFiles(folder, { "b.yaml": null });
  const [, digest] = /orphan b.py[^]*prune-orphans=(\S+)/.exec((await publish()).stdout)!;
  setTarget({ annotations: { "dagspec.dev/prune-orphans": digest } });
  writeFiles(folder, { "b.yaml": "unreadable: [" });
  await publish();
  expect(await remote.dags()).toEqual(["a.py", "b.py"]);
  writeFiles(folder, { "b.yaml": null });
  await publish();
  expect(await remote.dags()).toEqual(["a.py"]);
});

test("publish to a target that cannot be reached ends with status 2", async () => {
  const { publish } = await project(
    { "a.yaml": spec(dag("a")) },
    { git: { url: "http://127.0.0.1:1/none.git" } },
  );
  expect(await publish()).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("git fetch failed"),
  });
});

test("equal input gives equal bytes, whatever the clock's zone or the locale", async () => {
  const generate = (env) =>
    attempt(CLI, ["generate", "examples/stock-report.yaml"], { cwd: ROOT, env });
  const [one, other] = [
    await generate({ TZ: "UTC" }),
    await generate({ TZ: "Pacific/Apia", LC_ALL: "tr_TR.UTF-8" }),
  ];
  expect([one.status, one.stdout]).toEqual([0, other.stdout]);
});

test("validate checks Python, Jinja and operators with no Python, and --import-check loads the result", async () => {
  const folder = scratch({
    "bad.json": JSON.stringify({
      dag_id: "bad",
      nodes: [
        python("a", "x = 1\nreturn (x"),
        bash("b", "{{ ds | }}"),
        empty("c", { operator: "acme.Ship" }),
      ],
    }),
    "good.json": JSON.stringify(dag("good", "one", { output_mode: "loader" })),
    "own.json": JSON.stringify({
      dag_id: "own",
      nodes: [empty("c", { operator: "nowhere.Ship" })],
    }),
    "catalog.yaml": "operators: [{path: nowhere.Ship}]",
  });
  expect((await dagspec(folder, "validate bad.json")).stdout).toMatch(
    /catalog[^]*line 2[^]*\[template\]/,
  );
  const { status, stdout } = await dagspec(
    folder,
    `validate good.json own.json --catalog catalog.yaml --import-check ${pythonWith("airflow-3.4")}`,
  );
  expect([status, stdout]).toEqual([
    1,
    expect.stringMatching(/^own.json:1:1: .*No module named 'nowhere'.*\n2 specs: 1 error/),
  ]);
});

test("an import reads standard input as it does a file, for the Airflow that the source ran on", async () => {
  const line = "import-fluid - --contract-path c.yaml --source-airflow 2.11";
  const text = contract("shop", [build("b")], { name: "Café" });
  expect((await dagspec(ROOT, line, text)).stdout).toContain("data_interval: true");
  const latin = await dagspec(ROOT, line, Buffer.from(text, "latin1") as any);
  expect([latin.status, latin.stderr]).toEqual([1, expect.stringContaining("not UTF-8")]);
});

test("catalog search and show help an author", async () => {
  expect((await dagspec(ROOT, "catalog search s3 key sensor")).stdout).toContain("S3KeySensor");
  expect((await dagspec(ROOT, "catalog show BashOperator --airflow 2.11")).stdout).toMatch(
    /airflow.operators.bash[^]*bash_command/,
  );
});
