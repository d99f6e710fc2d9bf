// `npm run differential:fluid`: loads our DAGs and those of FLUID's own generator in real Airflow,
// and compares the live objects.
import { deepStrictEqual } from "node:assert";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { run } from "../dev/processes.ts";
import { pythonWith } from "../dev/toolchain.ts";
import { toYaml } from "../src/spec/write-yaml.ts";
import { describeRendered, filesOf } from "./support/airflow.ts";
import { build, contract } from "./support/contracts.ts";
import { importing } from "./support/imports.ts";

const PATH = "orders/contract.fluid.yaml";
const attempts = (maxAttempts) => ({ execution: { retries: { maxAttempts } } });
const builds = [
  build("plain", {}, { properties: { a: "{{env.B}} ${A} $C ${D:-x}", b: " ENV://E " } }),
  build("dublin.v-1", { timezone: "Europe/Dublin", cron: "15  1 * * mon-fri" }, attempts(3)),
  build("both", { schedule: "0 0 L * ?", type: undefined }, attempts(99)),
  build("nth", { cron: "0 9 * * TUE#2", timezone: "Asia/Kolkata" }, attempts("2")),
  ...["@once", "@Hourly", "@weekly", "@annually", "@midnight"].map((cron) =>
    build(cron.slice(1), { cron, timezone: "America/New_York" }, attempts(0)),
  ),
  build("event", { type: "event" }),
  build("bare", { cron: undefined }),
  build("elsewhere", {}, { execution: { orchestration: { engine: "none" } } }),
  { $ref: "builds/all.yaml#/split" },
];
const overlay = { builds: [{ id: "nth2", execution: { trigger: { cron: "7 7 * * *" } } }] };
const cases = [
  ["gold.shop_v1", "0.7.5", undefined],
  ["by_position", "0.7.5", "prod"],
  ["by_key", "0.7.6", "prod"],
  ["no_overlay", "0.7.6", "qa"],
];

const root = mkdtempSync(join(tmpdir(), "dagspec-fluid-"));
const fluid = join(dirname(pythonWith("fluid")), "fluid");
const offline = {
  DO_NOT_TRACK: "1",
  FLUID_FORGE_OFFLINE: "1",
  LITELLM_LOCAL_MODEL_COST_MAP: "True",
};

function write(folder: string, files: Record<string, string>) {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, folder, name)), { recursive: true });
    writeFileSync(join(root, folder, name), text);
  }
}

async function liveIn(folder: string) {
  const { dags, errors } = await describeRendered(join(root, folder));
  deepStrictEqual(errors, {});
  const only = (fields, names: string) => names.split(" ").map((name) => [name, fields[name]]);
  const meaning = (dag) =>
    Object.fromEntries([
      ...only(dag, "description runs start_date timezone tags catchup max_active_runs task_ids"),
      ...only(dag.tasks.fluid_apply, "owner retries retry_delay execution_timeout"),
      ...only(dag.tasks.fluid_apply, "env append_env skip_on_exit_code"),
    ]);
  return Object.fromEntries(Object.entries(dags).map(([id, dag]) => [id, meaning(dag)]));
}

try {
  for (const [id = "", fluidVersion, environment] of cases) {
    const files = {
      [PATH]: contract(id, builds, { fluidVersion }),
      "orders/builds/all.yaml": toYaml({ split: build("split", { cron: "*/20 3,4 * * *" }) }),
      "orders/overlays/prod.yaml": toYaml(overlay),
    };
    write(id, files);
    const options = [
      "-o",
      join(root, "theirs", id),
      ...(environment ? ["--env", environment] : []),
    ];
    await run(fluid, ["generate", "schedule", PATH, ...options], {
      cwd: join(root, id),
      env: { ...offline, HOME: root },
    });
    for (const dag of importing("Fluid", files, { environment }).compiled)
      write("ours", filesOf(dag));
  }
  const ours = await liveIn("ours");
  deepStrictEqual(ours, await liveIn("theirs"));
  console.log(`${Object.keys(ours).length} DAGs agree.`);
} finally {
  rmSync(root, { recursive: true });
}
