import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { CLI } from "../../dev/paths.ts";
import { attempt, run } from "../../dev/processes.ts";
import { pythonWith } from "../../dev/toolchain.ts";
import { cronFault } from "../../src/validate/cron.ts";
import { firings, orchestra } from "../support/orchestra.ts";
import * as samples from "../support/orchestra-samples.ts";
import { randomGraph } from "../support/random-specs.ts";
import { useScratch } from "../support/scratch.ts";

const { AWKWARD, connections, flow, nightly, operators, sensed, ssh } = samples;
const scratch = useScratch();

/** What a Python function `answer` gives for each input. */
async function answers(environment: string, source: string, inputs: unknown[]) {
  const script = `import json, sys\n${source}\nprint(json.dumps([answer(one) for one in json.load(sys.stdin)]))`;
  return JSON.parse(
    await run(pythonWith(environment), ["-c", script], { input: JSON.stringify(inputs) }),
  );
}

function field(min: number, max: number, ...special: string[]) {
  const [value, step] = [fc.integer({ min, max }), fc.integer({ min: 1, max: Math.ceil(max / 2) })];
  const item = fc.oneof(
    value.map(String),
    fc.tuple(value, value).map(([a, b]) => `${a}-${b}`),
    fc.tuple(value, value, step).map(([a, b, by]) => `${a}-${b}/${by}`),
    fc.tuple(fc.oneof(fc.constant("*"), value), step).map(([a, by]) => `${a}/${by}`),
  );
  const list = fc.array(item, { minLength: 1, maxLength: 2 }).map((items) => items.join());
  return fc.oneof(fc.constant("*"), list, list, fc.constantFrom("*", ...special));
}

/** Many days with one time, or many times on one day, so that a year is quick to list. */
const CRONS = [
  ...fc.sample(
    fc.tuple(
      fc.nat(59),
      fc.nat(23),
      field(1, 31, "?", "L", "1,L", "1W", "15W", "28W", "1-31", "25-L"),
      field(1, 12, "JAN", "nov-feb"),
      field(0, 7, "?", "FRI-MON", "sun", "L5", "0#2", "1#1,5#5", "0-6"),
    ),
    { seed: 7, numRuns: 200 },
  ),
  ...fc.sample(fc.tuple(field(0, 59), field(0, 23), fc.constant("29 2 *")), {
    seed: 7,
    numRuns: 20,
  }),
]
  .map((fields) => fields.join(" "))
  .filter((cron) => !cronFault(cron));

const scheduled = (expression) =>
  orchestra({ schedule: { type: "cron", expression }, nodes: [ssh("a")] });

test("a converted cron fires at croniter's instants for a year, and never twice unannounced", async () => {
  const source = `from croniter import croniter
from itertools import takewhile
def answer(cron):
    ticks = croniter(cron, ${Date.UTC(2028, 0) / 1000 - 1}).all_next(float)
    return list(takewhile(lambda tick: tick < ${Date.UTC(2029, 0) / 1000}, ticks))`;
  const expected = await answers("airflow-3.4", source, CRONS);
  let compared = 0;
  for (const [at, expression] of CRONS.entries()) {
    const { root, lost } = scheduled(expression);
    if (!root.schedule) {
      expect([expression, lost]).toEqual([
        expect.stringMatching(/W|#|L5/),
        ["schedule.expression"],
      ]);
      continue;
    }
    const ours = root.schedule.flatMap(({ cron }) => firings(cron, 2028)).sort((a, b) => a - b);
    const allowed = lost.length > 0 && root.schedule.length > 1 ? [...new Set(ours)] : ours;
    expect(allowed, expression).toEqual(expected[at]);
    compared++;
  }
  expect(compared).toBeGreaterThan(180);
});

test("Orchestra's validator accepts the pipelines, and refuses a cron of five fields", async () => {
  const graphs = fc.sample(randomGraph({ mayDisable: true }), { seed: 7, numRuns: 10 });
  const assets = { schedule: ["s3://b/k"], nodes: [ssh("a", {}, "{% raw %}${{ x }}{% endraw %}")] };
  const crons = { schedule: { type: "multi_cron", expressions: CRONS }, nodes: [ssh("a")] };
  const texts = [nightly, operators, flow, sensed, assets, crons, ...graphs].map(
    (document) => orchestra(document, connections).text,
  );
  const source = `import oml_lang, yaml
def answer(text):
    return [one.message() for one in oml_lang.analyze(json.dumps(yaml.safe_load(text))).errors()]`;
  const [wrong, ...found] = await answers("orchestra", source, [
    texts[0].replace("? * MON-FRI *", "* * 1-5"),
    ...texts,
  ]);
  expect(wrong.join()).toContain("expected 6 fields");
  expect(found).toEqual(texts.map(() => []));
});

test("the scripts run, hand values on unchanged, and choose a branch as Airflow does", async () => {
  const folder = scratch({
    "orchestra_sdk/orchestra.py": `import json, sys
class OrchestraSDK:
    def __init__(self, api_key): pass
    def set_output(self, key, value): print(json.dumps({key: value}), file=sys.stderr)
`,
  });
  const { tasks, stages } = orchestra(flow);
  const outputs = {};
  const start = async (id, item?) => {
    const { code, environment_variables = "{}" } = tasks[id].parameters;
    const pasted = environment_variables
      .replace("${{ MATRIX.item }}", item)
      .replace(
        /\$\{\{ \S+\['(\w+)'\]\.OUTPUTS\['(\w+)'\] \}\}/g,
        (_, from, key) => outputs[from][key],
      );
    const env = { ...JSON.parse(pasted), ORCHESTRA_API_KEY: "none" };
    const { status, stdout, stderr } = await attempt(pythonWith("orchestra"), ["-c", code], {
      cwd: folder,
      env,
    });
    expect(status, stderr).toBe(0);
    outputs[id] = Object.assign(
      {},
      ...stderr
        .split("\n")
        .filter(Boolean)
        .map((line) => JSON.parse(line)),
    );
    return stdout;
  };
  await start("make");
  await start("pick");
  expect(outputs["pick"]).toEqual({ run_left: true, run_right: false, run_join: true });
  expect(stages.right.condition).toContain("tasks['pick'].outputs['run_right'] == True");
  expect(await start("left")).toBe(AWKWARD);
  expect(stages.each.matrix.inputs.item).toContain("['left'].OUTPUTS['encoded_items']");
  expect(await start("each", outputs["left"].encoded_items[0])).toBe("1\n");
  expect(await start("grid", stages.grid.matrix.inputs.item.at(-1))).toBe("2 None\n");
});

const load = { dag_id: "load", default_args: { ssh_conn_id: "box" }, nodes: [ssh("work")] };

test("export-orchestra prints the pipeline, and exits with 1 only on a loss", async () => {
  const path = join(scratch({ "load.json": JSON.stringify(load) }), "load.json");
  const whole = await attempt(CLI, ["export-orchestra", path, "--connection", "box=box_12345"]);
  expect(whole.status, whole.stderr).toBe(0);
  expect(parse(whole.stdout).pipeline.work.tasks.work.connection).toBe("box_12345");
  const lossy = await attempt(CLI, ["export-orchestra", path]);
  expect(lossy.status).toBe(1);
  expect(lossy.stdout).toContain("# MANUAL: default_args.ssh_conn_id");
  expect(lossy.stderr).toContain("default_args.ssh_conn_id");
});
