import { chmodSync, existsSync, readFileSync, realpathSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { expect, test } from "vitest";
import { run } from "../../dev/processes.ts";
import { pythonWith } from "../../dev/toolchain.ts";
import { COMMAND } from "../../src/import/fluid/command.ts";
import { airflowEnvironment, filesOf } from "../support/airflow.ts";
import { build, contract } from "../support/contracts.ts";
import { importing } from "../support/imports.ts";
import { useScratch } from "../support/scratch.ts";

const scratch = useScratch();
const PATH = "products/orders/contract.fluid.yaml";

/** A checkout, and a `fluid` that notes how it was called. Node adds no variable of its own. */
function worker() {
  const project = realpathSync(scratch({ [PATH]: "" }));
  const record = join(project, "record.json");
  const call = "{ args: process.argv.slice(2), cwd: process.cwd(), env: process.env }";
  const bin = scratch({
    fluid: `#!${process.execPath}
require("fs").writeFileSync(${JSON.stringify(record)}, JSON.stringify(${call}));`,
  });
  chmodSync(join(bin, "fluid"), 0o755);
  const recorded = () => existsSync(record) && JSON.parse(readFileSync(record, "utf8"));
  return { project, bin, recorded };
}

const dropped = {
  AIRFLOW_CONN_DB: "x",
  AIRFLOWISH: "x",
  VIRTUAL_ENV: "x",
  UNLISTED: "x",
  aws_region: "x",
  NOT_BRACED: "x",
  PATHS: "x",
  "db.password": "x",
  "AWS_a.b": "x",
};

const kept = {
  HOME: scratch(),
  AWS_REGION: "eu-west-1",
  PGPASSWORD: "two words\nand a line=$(echo no) *",
  no_proxy: "",
  SHOP_DB: "shop",
  BUCKET: "b",
  TOKEN: "t",
  EXTRA: "e",
  FLUID_DAG_ENV_PASSTHROUGH: "EXTRA AIRFLOWISH UNSET UNL*",
};

test("airflow dags test runs fluid apply with exactly the right arguments and environment", async () => {
  const { project, bin, recorded } = worker();
  const properties = {
    sql: "select '{{ env.SHOP_DB }}', '${BUCKET}', $NOT_BRACED, {{ 1 / 0 }}; $(echo no)",
    secrets: ["env://TOKEN", "${AIRFLOW_CONN_DB}"],
  };
  const files = { [PATH]: contract("shop.orders", [build("load.sh", {}, { properties })]) };
  const [dag] = importing("Fluid", files, { environment: "prod" }).compiled;
  const python = pythonWith("airflow-3.4");
  const worked = {
    ...kept,
    PATH: [bin, dirname(python), "/usr/bin", "/bin"].join(delimiter),
    LANG: "C.UTF-8",
    FLUID_PROJECT_DIR: project,
  };
  const env = { ...airflowEnvironment(scratch(filesOf(dag!))), ...dropped, ...worked };
  const settings = Object.entries(env).map((pair) => pair.join("="));
  const airflow = (...args) => run("env", ["-i", ...settings, python, "-m", "airflow", ...args]);
  await airflow("db", "migrate");
  await airflow("dags", "test", "shop.orders__prod__load.sh");

  expect(recorded()).toEqual({
    cwd: project,
    args: [
      ...["apply", join(project, PATH), "--env", "prod"],
      ...["--mode", "amend-and-build", "--build-id", "load.sh", "--yes"],
    ],
    env: {
      ...worked,
      TMPDIR: env.TMPDIR,
      FLUID_DAG_CONTRACT: PATH,
      FLUID_DAG_ENV: "prod",
      FLUID_DAG_BUILD_ID: "load.sh",
      FLUID_DAG_CONTRACT_ENV: "AIRFLOW_CONN_DB BUCKET SHOP_DB TOKEN",
    },
  });
});

test("the command says what a worker lacks, and takes FLUID_BIN", async () => {
  const { project, bin, recorded } = worker();
  const given = { FLUID_DAG_CONTRACT: PATH, FLUID_DAG_ENV: "", FLUID_DAG_BUILD_ID: "b" };
  const runWith = (more) =>
    run("bash", ["-c", COMMAND], { env: { ...given, FLUID_PROJECT_DIR: project, ...more } });
  await expect(runWith({ FLUID_PROJECT_DIR: "" })).rejects.toThrow(/: set FLUID_PROJECT_DIR on/);
  await expect(runWith({ FLUID_PROJECT_DIR: bin })).rejects.toThrow(`no contract at ${bin}`);
  await expect(runWith({ FLUID_BIN: "a=b" })).rejects.toThrow(/^FLUID_BIN cannot contain/m);
  expect(recorded()).toBe(false);

  await runWith({ FLUID_BIN: join(bin, "fluid") });
  expect(recorded().args.slice(2)).toEqual([
    "--mode",
    "amend-and-build",
    "--build-id",
    "b",
    "--yes",
  ]);
});
