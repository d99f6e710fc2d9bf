import fc from "fast-check";
import { expect, test } from "vitest";
import { compileDocument } from "../../src/compile/compile.ts";
import { filesIn } from "../../src/compile/read.ts";
import { DEFAULT_SETTINGS } from "../../src/compile/settings.ts";
import { readYaml } from "../../src/spec/read-yaml.ts";
import { orchestra, waitsIn } from "../support/orchestra.ts";
import {
  connections,
  flow,
  nightly,
  OPERATORS,
  operators,
  sensed,
  ssh,
  task,
} from "../support/orchestra-samples.ts";
import { Model, orderOf, randomGraph } from "../support/random-specs.ts";
import { EMPTY, edges, empty, group, python, xcom } from "../support/specs.ts";

const OK = "in ['SUCCEEDED', 'WARNING']";

test("a DAG's settings become the pipeline's, and what has no place is named once", () => {
  const { root, tasks, stages, lost, text } = orchestra(nightly);
  expect(root.schedule).toEqual([{ cron: "0 2 ? * MON-FRI *", timezone: "UTC" }]);
  expect(root.configuration).toEqual({
    retries: 2,
    retry_delay: 5,
    timeout: 3600,
    concurrency: { max_active: 1 },
  });
  expect(root.inputs).toEqual({
    env: { type: "string", default: "prod" },
    size: { type: "number", default: 3 },
    note: { type: "string", optional: true },
    table: { type: "string", default: "${{ ENV.TABLE }}" },
  });
  expect(root.alerts.map(({ name }) => name)).toEqual(["slack-on-failure", "email-on-success"]);
  expect(tasks.first.alerts[0].destinations).toHaveLength(2);
  expect(tasks.slow_a.alerts).toBeUndefined();
  expect(tasks.first.configuration).toBeUndefined();
  expect(tasks.slow_a.configuration).toEqual({ retries: 2, retry_delay: 120, timeout: 3600 });
  expect(tasks.slow_b).toMatchObject({
    depends_on: ["slow_a"],
    tags: ["elt"],
    configuration: { retries: 0 },
  });
  expect(Object.keys(stages.slow)).toEqual(["name", "depends_on", "tasks"]);
  expect(tasks.first.parameters.command).toBe(
    "load ${{ inputs.env }} ${{ inputs.table }} " +
      "${{ format_date(add_days(ORCHESTRA.PIPELINE_RUN_STARTED_AT, -1), '%Y-%m-%d', 'UTC') }}",
  );
  expect(lost).toEqual([
    ...["catchup", "default_args.owner", "default_args.pool", "max_active_runs"],
    ...["nodes[0].params.command", "nodes[1].default_args.retry_delay", "nodes[4]"],
    ...["params.size.minimum", "start_date"],
  ]);
  expect(text).toMatch(/# MANUAL: default_args.pool: .*"wh"/);
  expect(text).toMatch(/# MANUAL: .*10800 seconds.*\n {2}slow:/);
});

test("retries wait five minutes unless told otherwise, and limits are rounded up and clamped", () => {
  const { tasks, lost } = orchestra({
    nodes: [
      ssh("a", { retries: 1 }),
      ssh("b", { retries: 1, retry_delay_seconds: 61, execution_timeout_seconds: 1e6 }),
    ],
  });
  expect(tasks.a.configuration).toEqual({ retries: 1, retry_delay: 5 });
  expect(tasks.b.configuration).toEqual({ retries: 1, retry_delay: 2, timeout: 259_200 });
  expect(lost).toEqual(["nodes[1].execution_timeout_seconds", "nodes[1].retry_delay_seconds"]);
});

const asset = (uri) => ({ op: "asset", asset: { uri } });
const daily = { type: "preset", preset: "@daily" };

test.each([
  [{ schedule: "none" }, [], []],
  [{ schedule: "@weekly", timezone: "Europe/Berlin" }, ["0 0 ? * SUN * Europe/Berlin"], []],
  [
    { schedule: "@daily", start_date: "2026-01-01T00:00+03:00" },
    ["0 0 * * ? * Etc/GMT-3"],
    ["start_date"],
  ],
  [
    { schedule: "30 2 * * *", timezone: "Europe/Berlin" },
    ["30 2 * * ? * Europe/Berlin"],
    ["schedule"],
  ],
  [{ schedule: "0 0 1 * 1" }, ["0 0 1 * ? * UTC", "0 0 ? * MON * UTC"], ["schedule"]],
  [{ schedule: "0 0 * * 1#1,L5" }, ["0 0 ? * 2#1 * UTC", "0 0 ? * 6L * UTC"], []],
  [{ schedule: "0 0 * * * 30" }, ["0 0 * * ? * UTC"], ["schedule"]],
  [{ schedule: "15m" }, ["0/15 * * * ? * UTC"], ["schedule"]],
  [{ schedule: "7m" }, [], ["schedule"]],
  [{ schedule: "@once" }, [], ["schedule"]],
  [
    { schedule: { type: "events", dates: ["2030-01-01T01:00+02:00"] } },
    ["0 23 31 12 ? 2029 UTC"],
    [],
  ],
  [
    { schedule: { type: "assets_and_time", expression: asset("s3://b/a"), time: daily } },
    [],
    ["schedule"],
  ],
])("%j is scheduled as %j", (settings, expected, places) => {
  const { root, lost } = orchestra({ ...settings, nodes: [ssh("a")] });
  expect((root.schedule ?? []).map(({ cron, timezone }) => `${cron} ${timezone}`)).toEqual(
    expected,
  );
  expect([...new Set(lost.map((path) => path.split(".")[0]))]).toEqual(places);
});

test("any of several assets gives trigger events, and all of them gives none", () => {
  const items = [asset("s3://b/a"), asset("s3://b/b")];
  const on = (op) =>
    orchestra({ schedule: { type: "assets", expression: { op, items } }, nodes: [ssh("a")] });
  expect(on("any").root.trigger_events).toHaveLength(2);
  expect(on("all").root.trigger_events).toBeUndefined();
  expect(on("all").lost).toEqual(["schedule.expression"]);
});

test("random graphs with groups keep exactly their order", () => {
  let shared = 0;
  const keepsOrder = (document) => {
    const model = new Model(document);
    const idle = document.nodes
      .filter(({ operator }) => operator === EMPTY)
      .map(({ id }) => model.name(id));
    const { stages } = orchestra(document);
    shared += Object.values<any>(stages).filter(
      ({ tasks }) => Object.keys(tasks).length > 1,
    ).length;
    expect(orderOf(waitsIn(stages))).toEqual(
      model.order().filter((pair) => !pair.split(">").some((name) => idle.includes(name))),
    );
  };
  fc.assert(fc.property(randomGraph({ mayDisable: true }), keepsOrder), { seed: 7, numRuns: 200 });
  expect(shared).toBeGreaterThan(20);
});

test.each([
  ["is waited for as a whole", ["x>g", "a>b", "g>z"], ["x", "g", "z"]],
  ["has an edge that others imply", ["x>a", "x>b", "a>b", "a>z", "b>z"], ["x", "g", "z"]],
  ["would make a task wait longer", ["x>a"], ["x", "g_a", "g_b", "z"]],
  ["would make a cycle", ["a>x", "x>b"], ["g_a", "x", "g_b", "z"]],
])("the stages when a group %s", (_, pairs, expected) => {
  const members = ["a", "b"].map((id) => ssh(id, { parent_group: "g" }));
  const { stages, lost } = orchestra({
    nodes: [ssh("x"), group("g"), ...members, ssh("z")],
    edges: edges(...pairs),
  });
  expect([Object.keys(stages), lost]).toEqual([expected, []]);
});

test.each([
  ["all_done", "True", false],
  ["all_failed", "tasks['a'].status == 'FAILED' and tasks['b'].status == 'FAILED'", false],
  ["none_skipped", "tasks['a'].status != 'SKIPPED' and tasks['b'].status != 'SKIPPED'", false],
  ["one_success", `(tasks['a'].status ${OK} or tasks['b'].status ${OK})`, true],
  ["always", "True", true],
])("an inherited %s is the condition %s", (trigger_rule, condition, differs) => {
  const { stages, lost } = orchestra({
    default_args: { trigger_rule },
    nodes: [ssh("a"), ssh("b"), ssh("c")],
    edges: edges("a>c", "b>c"),
  });
  expect(stages.a.condition).toBeUndefined();
  expect(stages.c.condition).toBe(`\${{ ${condition} }}`);
  expect(lost).toEqual(differs ? ["default_args.trigger_rule"] : []);
});

test("an empty task stays where a rule looks at it, and a distant failure is reported", () => {
  const { stages, lost } = orchestra({
    nodes: [ssh("a"), empty("gone"), empty("kept"), ssh("z", { trigger_rule: "none_failed" })],
    edges: edges("a>gone", "gone>kept", "kept>z"),
  });
  expect(waitsIn(stages)).toEqual(["a>kept", "kept>z"]);
  expect(lost).toEqual(["nodes[3].trigger_rule"]);
});

test("a short circuit stops even a distant all_done, but no teardown", () => {
  const { stages } = orchestra({
    nodes: [
      ssh("up", { is_setup: true }),
      python("go", "return False", { decorator: "short_circuit" }),
      ...[ssh("a"), ssh("b", { trigger_rule: "all_done" }), ssh("down", { is_teardown: true })],
    ],
    edges: edges("up>go", "go>a", "a>b", "b>down", "up>down"),
  });
  for (const id of ["a", "b"])
    expect(stages[id].condition).toContain("tasks['go'].outputs['proceed'] == True");
  expect(stages.down.condition).toBe(`\${{ tasks['up'].status ${OK} }}`);
});

test("a mapped task is a matrix in a stage of its own", () => {
  const { stages, tasks } = orchestra(flow);
  expect(stages.hosts.matrix).toEqual({ inputs: { item: ["a", "b"] }, max_parallel: 1 });
  expect(tasks.hosts.parameters.command).toBe("${{ MATRIX.item }}");
  expect(stages.tidy.condition).toBe("${{ task_groups['hosts'].all().status == 'FAILED' }}");
  const expand = { endpoint: ["/a", "/b"], data: ["x"] };
  const crossed = orchestra({ nodes: [task("call", "HttpOperator", {}, { mapping: { expand } })] });
  expect(crossed.stages.call.matrix.inputs.item).toEqual([
    { endpoint: "/a", data: "x" },
    { endpoint: "/b", data: "x" },
  ]);
  expect(crossed.tasks.call.parameters.path).toBe("${{ MATRIX.item['endpoint'] }}");
});

test("each operator of the table becomes its job", () => {
  const { tasks } = orchestra(operators, connections);
  expect(Object.values(tasks)).toMatchObject(
    OPERATORS.map(([, , integration_job, parameters]) => ({ integration_job, parameters })),
  );
});

test("an inherited connection is mapped, and an unknown one never falls back on a default", () => {
  const document = {
    default_args: { ssh_conn_id: "my-box", cmd_timeout: 5 },
    nodes: [ssh("a"), ssh("b")],
  };
  const mapped = orchestra(document, { "my-box": "box_12345" });
  expect([mapped.tasks.b.connection, mapped.lost]).toEqual([
    "box_12345",
    ["default_args.cmd_timeout"],
  ]);
  expect(orchestra(document).tasks.b.connection).toBe("${{ ENV.MY_BOX }}");
  expect(orchestra(document).lost).toContain("default_args.ssh_conn_id");
});

test("what has no job fails in its place, so that its followers do not run", () => {
  const { tasks, stages, lost } = orchestra({
    nodes: [task("own", "acme.SnowflakeOperator", { sql: "x" }), sensed.nodes[0], ssh("z")],
    edges: edges("own>file", "file>z"),
  });
  for (const id of ["own", "file"]) expect(tasks[id].parameters.code).toMatch(/^raise /);
  expect([waitsIn(stages), lost]).toEqual([
    ["own>file", "file>z"],
    ["nodes[0]", "nodes[1]"],
  ]);
});

test("sensors that everything waits for take the schedule's place, and others do not", () => {
  const { root, stages } = orchestra(sensed, connections);
  expect([root.schedule, Object.keys(stages)]).toEqual([undefined, ["load"]]);
  expect(root.sensors.start).toMatchObject({
    cron: "0 * * * ? *",
    timeout_mins: 59,
    frequency_secs: 60,
  });
  expect(root.sensors.start.checks.file.parameters).toEqual({ bucket_name: "b", prefix: "k" });
  expect(
    orchestra({ ...sensed, nodes: [...sensed.nodes, ssh("free")] }).root.sensors,
  ).toBeUndefined();
});

test("an XCom is an output that its producer sets", () => {
  const { tasks } = orchestra(
    {
      nodes: [
        python("n"),
        task("q", "SQLExecuteQueryOperator", {
          conn_id: "pg",
          sql: "x {{ ti.xcom_pull(task_ids='n') }}",
        }),
        task("z", "SSHOperator", { command: xcom("q") }),
      ],
      edges: edges("n>q"),
    },
    connections,
  );
  expect(tasks.n.parameters.code).toContain('set_output("return_value", result)');
  expect(tasks.q.parameters).toEqual({
    statement: "x ${{ ORCHESTRA.PIPELINE_RUN_TASKS['n'].OUTPUTS['return_value'] }}",
    set_outputs: true,
  });
  expect(tasks.z.parameters.command).toContain("['q'].OUTPUTS['results']");
});

test("a mapped function gets each parameter once, and its part of the context", () => {
  const call = (mapping) => {
    const nodes = [python("a", "return x", { mapping, extra_parameters: ["x", "ds"] })];
    return /^result = .*/m.exec(orchestra({ nodes }).tasks.a.parameters.code)![0];
  };
  for (const mapping of [{ expand: { x: [1] } }, { expand_kwargs: [{ x: 1 }] }])
    expect(call(mapping)).toMatch(/^result = run_task\(ds=os.environ\S+, \*\*\[\{"x": 1\}\]/);
});

test("a sensor's waits count also when they are written with a point", () => {
  const text = JSON.stringify({ dag_id: "a", ...sensed }).replace(
    '"bucket_key"',
    '"timeout": 600.0, $&',
  );
  const settings = { ...DEFAULT_SETTINGS, format: "Orchestra" as const, connections };
  const { value } = compileDocument(readYaml(text)[0]!.value, settings, filesIn());
  expect(value!.code).toContain("timeout_mins: 10\n");
});

test("text stays text, in values, ids and comments", () => {
  const { root, tasks, lost } = orchestra({
    nodes: [
      ssh("a", { task_id: "Same", pool: "x\nname: other" }, "{% raw %}${{ ENV.KEY }}{% endraw %}"),
      ssh("b", { task_id: "same" }, "{{ dag.dag_id }} {#- note #}"),
      ssh("c", { task_id: "x".repeat(50) }, "a\n\n  # MANUAL: b\n"),
    ],
  });
  expect(root.name).toBe("sample");
  expect(Object.keys(tasks)).toEqual(["Same", "same_2", "x".repeat(36)]);
  expect(Object.values(tasks).map(({ parameters }) => parameters.command)).toEqual([
    "${{ '$' }}{{ ENV.KEY }}",
    "{{ dag.dag_id }}",
    "a\n\n  # MANUAL: b",
  ]);
  expect(lost).toEqual(["nodes[0].pool", "nodes[1].params.command"]);
});
