// The ways in: an install from git, and `npm start`. All other tests use the installed tarball.
import { cpSync, existsSync, mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { beforeAll, expect, test } from "vitest";
import { OperatorProcess } from "../../dev/operator-process.ts";
import { CACHE, ROOT } from "../../dev/paths.ts";
import { run } from "../../dev/processes.ts";
import { useLab } from "../support/lab.ts";
import { useScratch } from "../support/scratch.ts";
import { dag, manifest } from "../support/specs.ts";

const scratch = useScratch();
const lab = useLab({ operator: false });

/** The project's files as a repository of their own, so that its builds disturb no other test. */
const copy = scratch();
beforeAll(async () => {
  const listed = await run("git", ["ls-files", "--cached", "--others", "--exclude-standard"], {
    cwd: ROOT,
  });
  for (const path of listed.trim().split("\n")) {
    if (existsSync(join(ROOT, path))) cpSync(join(ROOT, path), join(copy, path));
  }
  const identity = [
    "-c",
    "user.name=Test",
    "-c",
    "user.email=test@example.com",
    "-c",
    "commit.gpgsign=false",
  ];
  for (const args of [
    ["init", "-q"],
    ["add", "-A"],
    ["commit", "-qm", "Copy"],
  ])
    await run("git", [...identity, ...args], { cwd: copy });
  symlinkSync(join(ROOT, "node_modules"), join(copy, "node_modules"));
});

const PROGRAM = `import { compile, type Document, documentSchema } from "dagspec-operator";
const dag: Document = documentSchema.parse({ dag_id: "a" });
// @ts-expect-error The types know the fields.
dag.catchUp = undefined;
const nodes = [{ task_id: "t", operator: "BashOperator", bash_command: "echo \${{ vars.region }}" }];
const { valid, dags } = compile({ ...dag, nodes }, { airflow: "3.1", vars: { region: "eu" } });
console.log(valid, dags[0]?.code);
`;

test("installed from a git URL, it publishes and operates", async () => {
  const team = await lab.team();
  const target = manifest("DagTarget", "prod", (await team.target.get()).spec);
  const cwd = scratch({
    "package.json": "{}",
    "make.mts": PROGRAM,
    "a.json": JSON.stringify(dag("a")),
    "target.json": JSON.stringify(target),
  });
  await run("npm", ["install", "--prefer-offline", "--no-audit", `git+${pathToFileURL(copy)}`], {
    cwd,
  });
  const cli = join(cwd, "node_modules/.bin/dagspec");
  await run(cli, ["publish", "a.json", "--target", "target.json"], { cwd });
  lab.operator = await OperatorProcess.start({
    cli,
    kubeconfig: lab.plane.operatorKubeconfig,
    folder: cwd,
  });
  await team.publish("b", dag("b"));
  await lab.operator.stop();
  expect(await team.remote.dags()).toEqual(["dags/a.py", "dags/b.py"]);
  expect(readdirSync(join(cwd, "node_modules/dagspec-operator/crds"))).toHaveLength(2);

  await run(cli, ["init", "orders"], { cwd });
  expect(await run(cli, ["validate", "orders.yaml"], { cwd })).toBe(
    "1 spec: 0 errors, 0 warnings\n",
  );
  await run(
    join(ROOT, "node_modules/.bin/tsc"),
    ["--strict", "--module", "nodenext", "--skipLibCheck", "make.mts"],
    { cwd },
  );
  expect(await run(process.execPath, ["make.mjs"], { cwd })).toMatch(
    /^true [^]*bash_command="echo eu"/,
  );
});

test("npm start shows Ready resources and their commit, and leaves nothing running", async () => {
  mkdirSync(join(copy, ".cache"), { recursive: true });
  symlinkSync(join(CACHE, "cluster"), join(copy, ".cache/cluster"));
  const output = await run("npm", ["start"], { cwd: copy, env: { INSTALLED_CLI: undefined } });
  expect(output.match(/True +Published/g)).toHaveLength(readdirSync(join(ROOT, "examples")).length);
  expect(output).toMatch(/dags\/hello.py[^]*export KUBECONFIG=/);
  expect(await run("ps", ["-eww", "-o", "args"])).not.toContain(join(copy, ".cache"));
});

test("with no conda client, npm start says so and publishes the examples", async () => {
  const bin = scratch();
  for (const name of ["node", "npm", "git", "sh"]) {
    symlinkSync((await run("sh", ["-c", `command -v ${name}`])).trim(), join(bin, name));
  }
  const output = await run(join(bin, "npm"), ["start"], {
    cwd: copy,
    env: { PATH: bin, INSTALLED_CLI: undefined },
  });
  expect(output).toMatch(/No micromamba, mamba or conda[^]*add hello[^]*dags\/hello.py/);
});
