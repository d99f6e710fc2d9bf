import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { CLI, ROOT } from "../../dev/paths.ts";
import { attempt, run, until } from "../../dev/processes.ts";
import { dependenciesOf, loadInAirflow } from "../support/airflow.ts";
import { condition, useLab } from "../support/lab.ts";
import { useScratch } from "../support/scratch.ts";
import { dag, manifest } from "../support/specs.ts";

const scratch = useScratch();
const lab = useLab();
const example = readFileSync(join(ROOT, "examples/stock-report.yaml"), "utf8");

const apply = (team, text, ...flags) =>
  lab.plane.kubectl(["apply", "-n", team.name, "-f", "-", ...flags], text);

const withArguments = (lines: string) => `
apiVersion: dagspec.dev/v1alpha1
kind: DagSpec
metadata: {name: typed}
spec:
  dag:
    dag_id: typed
    description:
    nodes:
      - kind: python_task
        id: show
        task_id: show
        function_name: show
        code: return 1
        arguments:
${lines.replace(/^\s*/gm, " ".repeat(10))}
`;

async function generatedByCli(team, text) {
  const target = await lab.plane.kubectl(["get", "dagtarget", team.name, "-o", "yaml"]);
  const folder = scratch({ "spec.yaml": text, "target.yaml": target });
  return attempt(CLI, ["generate", "spec.yaml", "--target", "target.yaml", "-n", team.name], {
    cwd: folder,
  });
}

test("unquoted YAML goes through kubectl to a commit that Airflow loads; then edit, rename, delete", async () => {
  const team = await lab.team({ default: true });
  await apply(team, example);
  await lab.plane.kubectl([
    "wait",
    "-n",
    team.name,
    "dagspec/stock-report",
    "--for=condition=Ready",
  ]);
  const spec = team.spec("stock-report");
  const { status, spec: stored } = await spec.is("Published");
  expect(stored.dag.nodes[0].position).toEqual({ x: 0, true: 0 });
  expect(status.targets).toMatchObject([
    {
      name: team.name,
      revision: await team.remote.head(),
      paths: ["stock_report.py", "stock_report.autoair.json"],
    },
  ]);
  expect(await lab.plane.kubectl(["get", "dagspecs", "-n", team.name])).toMatch(
    /stock-report +stock_report +True +Published/,
  );

  const file = await team.remote.read("dags/stock_report.py");
  const { stock_report } = await loadInAirflow(scratch({ "stock_report.py": file }));
  expect(dependenciesOf(stock_report)).toEqual([
    "count_stock>review.find_shortages",
    "review.find_shortages>review.report",
    "review.report>done",
  ]);
  expect(stock_report).toMatchObject({
    timetable: { class: "CronTriggerTimetable", expression: "30 5 * * 1-5" },
    params: { site: { value: "porto", enum: ["porto", "faro"] } },
    doc_md: "Ask the supply-chain team.",
    tasks: {
      done: { trigger_rule: "all_done", owner: "supply-chain", retry_delay: { seconds: 120 } },
    },
  });
  const document = JSON.parse(await team.remote.read("dags/stock_report.autoair.json"));
  expect(document).toEqual({ spec_version: 3, ...parse(example).spec.dag });

  await apply(team, example.replace("30 5", "45 5"));
  await spec.is("Published");
  expect(await team.remote.read("dags/stock_report.py")).toContain('"45 5 * * 1-5"');
  await apply(team, example.replace("dag_id: stock_report", "dag_id: stock"));
  await spec.is("Published");
  expect(await team.remote.files()).toEqual(["dags/stock.autoair.json", "dags/stock.py"]);
  await lab.plane.kubectl(["delete", "-n", team.name, "dagspec/stock-report"]);
  expect(await team.remote.files()).toEqual([]);
  expect((await team.remote.log()).map((subject) => subject.split(" (")[0])).toEqual([
    "Remove stock",
    "Rename stock_report to stock",
    "Update stock_report",
    "Add stock_report",
  ]);
  await until("three events", async () => (await team.events()).length === 3);
  expect((await team.events()).map(({ type, reason }) => `${type} ${reason}`)).toEqual(
    Array(3).fill("Normal Published"),
  );
});

test("a manifest as JSON, with its y intact, gives the same bytes and no commit", async () => {
  const team = await lab.team({ default: true });
  await apply(team, example);
  await team.spec("stock-report").is("Published");
  await apply(team, JSON.stringify(parse(example)));
  const { metadata } = await team.spec("stock-report").is("Published");
  expect(metadata.generation).toBe(2);
  expect(await team.remote.log()).toHaveLength(1);
});

test("the CLI gives the bytes that the operator publishes, and points out what kubectl alters", async () => {
  const team = await lab.team({ default: true });
  const text = withArguments(`zebra: yes
    flags: [on, Off, "no", y]
    numbers: [1.0, 3.10, 1e3, 0755, 089, 0x1F, 0b11, 1_000, -0.50, .5, +4, 0o17]
    texts: [2026-01-01, 2026-01-01T10:00:00Z, 12:30, 1.2.3, 0x, é]
    keys: {b: 1, 10: 2, 9: 3, B: 4, é: 5, off: 6}
    base: &base {a: 1, b: 2}
    merged: {a: 0, <<: *base, b: 3}
    nothing: {$type: none}
    holes: [null, 1]`);
  await apply(team, text);
  await team.spec("typed").is("Published");
  const { stdout, stderr } = await generatedByCli(team, text);
  expect(stdout).toBe(await team.remote.read("dags/typed.py"));
  expect([...stderr.matchAll(/kubectl stores (\S+)/g)].map(([, typed]) => typed)).toEqual(
    "yes on Off y 1.0 3.10 1e3 0755 089 0x1F 0b11 1_000 -0.50 .5 +4 0o17 off".split(" "),
  );
});

test("a null that kubectl drops is an error where it changes the DAG", async () => {
  const team = await lab.team({ default: true });
  const text = withArguments("limit: null");
  await apply(team, text);
  const { status } = await team.spec("typed").is("InvalidSpec");
  expect(status.diagnostics).toMatchObject([
    { code: "dropped_null", path: "spec.dag.nodes[0].arguments.limit" },
  ]);
  expect((await generatedByCli(team, text)).stderr).toContain("kubectl apply drops this null");

  await apply(team, text, "--server-side", "--force-conflicts");
  await team.spec("typed").is("Published");
  expect(await team.remote.read("dags/typed.py")).toContain("show(limit=None)");
});

test("an integer beyond 2^53 and an argument named n are refused", async () => {
  const team = await lab.team({ default: true });
  await apply(team, withArguments("big: 9007199254740993\nn: 5"));
  const { status } = await team.spec("typed").is("InvalidSpec");
  expect(status.diagnostics.map(({ path }) => path.split(".").at(-1))).toEqual(["big", "false"]);
});

test("typos survive kubectl and come back together, each with its path and a suggestion", async () => {
  const team = await lab.team({ default: true });
  const faulty = example
    .replace("tags:", "tag:")
    .replace("all_done", "all_don")
    .replace("node: count}", "node: coutn}")
    .replace("target: done", "target: don");
  await apply(team, faulty, "--validate=false");
  const object = await team.spec("stock-report").is("InvalidSpec");
  expect(
    object.status.diagnostics
      .map(({ path, message }) => `${path} ${message.split("Did you mean ")[1]}`)
      .sort(),
  ).toEqual([
    'spec.dag.edges[0].target "done"?',
    'spec.dag.nodes[2].arguments.counted.node "count"?',
    'spec.dag.nodes[4].trigger_rule "all_done"?',
    'spec.dag.tag "tags"?',
  ]);
  expect(condition(object, "Validated").status).toBe("False");
  expect(await team.remote.files()).toEqual([]);
});

test("a typo outside the document is invalid too, on a new resource and on a published one", async () => {
  const team = await lab.team();
  const fresh = await team.create("a", dag("a"), { deletionpolicy: "Retain" });
  expect((await fresh.is("InvalidSpec")).message).toContain('Did you mean "deletionPolicy"?');
  const published = await team.publish("b", dag("b"));
  await published.patch({ suspended: true });
  expect((await published.is("InvalidSpec")).message).toContain('Did you mean "suspend"?');
  expect(await team.remote.dags()).toEqual(["dags/b.py"]);
});

test("the stored spec equals the manifest, with no injected default", async () => {
  const team = await lab.team();
  const spec = { dag: dag("plain"), targets: [{ name: team.name }] };
  await apply(team, stringify(manifest("DagSpec", "plain", spec)));
  expect((await team.spec("plain").is("Published")).spec).toEqual(spec);
});

test("the CRDs apply again, explain their fields, check types and start at generation -1", async () => {
  await lab.plane.installCrds();
  expect(await lab.plane.kubectl(["explain", "dagspec.spec.dag.nodes.trigger_rule"])).toContain(
    "all_success",
  );
  const dryRun = (spec) =>
    lab.plane.kubectl(
      ["create", "--dry-run=server", "-o=json", "-f", "-"],
      JSON.stringify(manifest("DagSpec", "x", spec)),
    );
  await expect(dryRun({ dag: { dag_id: "x", catchup: "maybe" } })).rejects.toThrow(
    "spec.dag.catchup",
  );
  expect(JSON.parse(await dryRun({ dag: dag("x") })).status).toEqual({ observedGeneration: -1 });
});

test("a target's branch, path and format cannot be edited", async () => {
  const { target } = await lab.team();
  for (const change of [
    { git: { branch: "other" } },
    { git: { path: null } },
    { format: "Orchestra" },
  ]) {
    await expect(target.patch(change)).rejects.toThrow("cannot be changed");
  }
  await target.patch({ git: { branch: "main" }, format: "Airflow" });
  await target.is("Available");
});

test("a resource as kubectl prints it is valid input for the CLI", async () => {
  const team = await lab.team({ default: true });
  await apply(team, example);
  await team.spec("stock-report").is("Published");
  const input = await lab.plane.kubectl(["get", "dagspecs", "-n", team.name, "-o", "yaml"]);
  expect(await run(CLI, ["validate", "-"], { input })).toBe("1 spec: 0 errors, 0 warnings\n");
});
