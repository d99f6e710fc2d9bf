// Both directions, against the YAML importer of Airflow 3.4 itself.
import fc from "fast-check";
import { beforeAll, expect, test } from "vitest";
import { SCHEMA_URL } from "../../src/catalog/airflow-yaml.ts";
import { isError, summarize } from "../../src/spec/diagnostics.ts";
import { toYaml } from "../../src/spec/write-yaml.ts";
import { dependenciesOf, describeRendered } from "../support/airflow.ts";
import { importing } from "../support/imports.ts";
import { randomGraph } from "../support/random-specs.ts";
import { useScratch } from "../support/scratch.ts";
import { BASH, bash, compile, edges, empty, group, xcom } from "../support/specs.ts";

const scratch = useScratch();
const STANDARD = "airflow.providers.standard";

const beside = { "sql/note.txt": "day {{ ds }}\r\nend\n", "job.sh": "echo {{ ds }}\n" };
const files: Record<string, string> = { ...beside };
const olderFiles: Record<string, string> = {};
let [newest, older]: any[] = [];

beforeAll(async () => {
  [newest, older] = await Promise.all([
    describeRendered(scratch(files), "3.4"),
    describeRendered(scratch(olderFiles), "2.11"),
  ]);
});

/** What tells how a DAG was written, and not what it does. */
const INCIDENTAL =
  /^(dag_id|(relative_)?fileloc|filepath|folder|safe_dag_id|dag_display_name|bundle_name|default_args|groups|template_(fields|ext)|(upstream|downstream)_group_ids|edge_info|label|python_callable|operator_extra_link_dict)$/;

function live(id: string) {
  if (!newest.dags[id]) throw new Error(`${id} did not load: ${JSON.stringify(newest.errors)}`);
  return newest.dags[id];
}

function meaning(id: string, ...ignored: string[]) {
  const keep = (fields) =>
    Object.fromEntries(
      Object.entries<any>(fields).filter(
        ([key]) => !INCIDENTAL.test(key) && !ignored.includes(key),
      ),
    );
  const dag = live(id);
  const tasks = Object.entries(dag.tasks).map(([name, task]) => [name, keep(task)]);
  return { ...keep(dag), task_ids: dag.task_ids.toSorted(), tasks: Object.fromEntries(tasks) };
}

function addImported(id: string, text: string, into = files, version = "3.4") {
  const { compiled, errors } = importing("AirflowYaml", { "x.yaml": text, ...beside }, { version });
  if (errors.length > 0) throw new Error(errors.join("\n"));
  into[`${id}.py`] = compiled[0]!.code;
}

/** A YAML Dag as Airflow reads it, and as our Python. */
function imports(id: string, body: string) {
  const named = (name) => `$schema: ${SCHEMA_URL}\ndag_id: ${name}\n${body}`;
  files[`${id}.yaml`] = named(id);
  addImported(`${id}_ours`, named(`${id}_ours`));
  return named;
}

/** A document as Python, as a YAML Dag, and as Python again after importing that. */
function exports(id: string, document) {
  const codeOf = (more) => {
    const { value, diagnostics } = compile({ ...document, ...more });
    if (!value) throw new Error(diagnostics.filter(isError).map(summarize).join("\n"));
    return value.code;
  };
  files[`${id}.py`] = codeOf({ dag_id: id });
  files[`${id}_yaml.yaml`] = codeOf({ dag_id: `${id}_yaml`, output_mode: "yaml" });
  addImported(`${id}_back`, codeOf({ dag_id: `${id}_back`, output_mode: "yaml" }));
  return (...ignored: string[]) => {
    expect(meaning(`${id}_yaml`, ...ignored)).toEqual(meaning(id, ...ignored));
    expect(meaning(`${id}_back`, ...ignored)).toEqual(meaning(id, ...ignored));
  };
}

const markers = imports(
  "markers",
  `schedule: "30 6 * * *"
start_date: 2026-01-01T00:00:00+02:00
dagrun_timeout: PT1H30M
tags: [a, b]
params: {size: 3, shape: {type: round}, none: null}
templates:
  base: {uses: ${BASH}, retries: 2, retry_delay: 1h30m, with: {env: {A: a}, append_env: yes}}
  slow: {extends: base, execution_timeout: 1d, max_retry_delay: 2h, with: {env: {B: b}}}
tasks:
  - {id: plain, extends: base, with: {bash_command: "echo {{ ds }} \${#a}"}}
  - {id: script, extends: [base, slow], needs: [plain], with: {bash_command: bash run.sh}}
  - {id: dated, extends: base, with: {bash_command: {$template: "cat {{ ds }}.sh"}}}
  - id: mixed.up
    extends: base
    start_date: 2026-02-01
    with:
      bash_command: {$t: {$file: job.sh}}
      env:
        FILE: {$f: sql/note.txt}
        VARS: "\${{ vars.x }} {% endraw %}"
        DAY: {$t: "{{ ds }}"}
        KEPT: {$const: {$t: "{{ ds }}", $type: xcom}}
        DATE: 2026-03-04
        UP: [{$x: plain}, {$xcom: {task: dated, key: k}}]
  - {id: mixed_up, needs: [mixed.up], trigger_rule: all_done}
  - {id: wait, uses: ${STANDARD}.sensors.time_delta.TimeDeltaSensor, with: {delta: 5m}}
`,
);
addImported("markers", markers("markers"), olderFiles, "2.11");

test("a YAML Dag gives the same live DAG through us as through Airflow", () => {
  // A whole offset becomes a zone, which has another name and the same ticks.
  const ignored = ["timetable", "schedule", "timetable_summary"];
  expect(meaning("markers_ours", ...ignored)).toEqual(meaning("markers", ...ignored));
  expect(live("markers_ours").runs[0]).toBe("01-01 04:30 01-01 04:30");
});

test.each(["3.4", "2.11"])("its strings render as they are meant on Airflow %s", (version) => {
  expect(older.errors).toEqual({});
  const { tasks, runs } = version === "3.4" ? live("markers_ours") : older.dags.markers;
  const commands = ["plain", "script", "dated", "mixed.up"].map((id) => tasks[id].bash_command);
  expect(commands).toEqual([
    "echo {{ ds }} ${#a}",
    "bash run.sh",
    "cat 2026-01-01.sh",
    "echo 2026-01-01",
  ]);
  expect(tasks["mixed.up"].env).toMatchObject({
    FILE: beside["sql/note.txt"],
    VARS: "${{ vars.x }} {% endraw %}",
    DAY: "2026-01-01",
    KEPT: { $t: "{{ ds }}", $type: "xcom" },
  });
  expect(tasks.script.env).toEqual({ B: "b" });
  expect(runs).toEqual(live("markers").runs);
});

addImported(
  "proposal",
  `compatibility_date: "2026-10-30"
dag_id: proposal
tasks: [{id: t, uses: ${BASH}, with: {bash_command: {$f: job.sh}}}]`,
);
imports("shipped", `tasks: [{id: t, uses: ${BASH}, with: {bash_command: {$f: job.sh}}}]`);

test("$f is rendered in the proposal's form, and plain in the shipped one", () => {
  const commands = ["proposal", "shipped", "shipped_ours"].map(
    (id) => live(id).tasks.t.bash_command,
  );
  expect(commands).toEqual(["echo 2026-01-01", beside["job.sh"], beside["job.sh"]]);
});

imports(
  "stubs",
  `tasks:
  - {id: first, queue: go, run: {}}
  - {id: a.b, queue: go, run: {}}
  - {id: a_b, queue: go, run: {}}
  - {id: ask, uses: ${STANDARD}.operators.hitl.HITLEntryOperator, params: {a: {type: b}}, with: {subject: s}}
  - {id: second, queue: go, retries: 1, run: {rows: {$x: first}, to: ["#a", {b: 1.0}], text: "{{ ds }} {#"}}`,
);

test("run becomes a stub task", () => {
  expect(meaning("stubs_ours")).toEqual(meaning("stubs"));
  expect(live("stubs_ours").tasks.second.op_kwargs.rows).toEqual({ xcom: ["first:return_value"] });
});

const pieces = fc.constantFrom(
  ..."{{ ds }}|{{|}}|{%|%}|{#|#}|{|{% raw %}|{% endraw %}|${{ vars.a }}|.sh|.bash".split("|"),
  ..."\n|\r|\r\n|\t| |'|\"|\\|1|[1]|True|None|on|a|é|😀|\u2028|{# not a file #}".split("|"),
);
const texts = fc
  .sample(fc.array(pieces, { maxLength: 4 }), { seed: 7, numRuns: 400 })
  .map((parts) => parts.join(""));
const env = Object.fromEntries(texts.map((text, at) => [`V${at}`, text]));

for (const isNative of [false, true]) {
  const id = `texts_${isNative}`;
  const tasks = [{ id: "t", uses: BASH, with: { bash_command: "true", env } }];
  const named = imports(id, toYaml({ render_template_as_native_obj: isNative, tasks }));
  const [document] = importing("AirflowYaml", { "x.yaml": named(id) }).documents;
  const expectSame = exports(`${id}_again`, document);

  test(`any text stays literal, in and out again; native rendering: ${isNative}`, () => {
    for (const one of [id, `${id}_ours`, `${id}_again_yaml`])
      expect(live(one).tasks.t.env).toEqual(env);
    expectSame();
  });
}

const expectWhole = exports("whole", {
  description: "on",
  doc_md: "# Title\n\n{{ kept }}\n",
  display_name: "Whole",
  start_date: "2026-01-01",
  catchup: true,
  schedule: "@daily",
  tags: ["010", "1:30"],
  max_active_runs: 2,
  dagrun_timeout: "36h",
  owner_links: { data: "https://example.com/data" },
  access_control: { ops: ["can_read"] },
  user_defined_macros: { answer: 42, tiny: 1e-7 },
  params: { size: 3, day: "2026-01-01" },
  default_args: {
    owner: "data",
    retries: 2,
    retry_delay: "90s",
    append_env: true,
    max_retry_delay: "2h",
  },
  nodes: [
    bash("file", "job.sh", { retries: 0, retry_delay: 0.5, max_retry_delay: "1h" }),
    group("g", { default_args: { retries: 5, pool: "small" } }),
    bash("inner", "echo {{ ds }}\n", {
      parent_group: "g",
      env: { A: "plain\n", B: xcom("file", "k"), C: { $ref: "x" }, D: "{% raw %}{{{% endraw %}" },
      skip_on_exit_code: { $type: "none" },
    }),
    {
      task_id: "wait",
      operator: "TimeDeltaSensor",
      delta: "5m",
      poke_interval: { $type: "timedelta", seconds: 30 },
    },
    {
      task_id: "next",
      operator: "TriggerDagRunOperator",
      trigger_dag_id: "other",
      logical_date: "2026-01-01T00:00:00+00:00",
    },
    { task_id: "go", decorator: "stub", code: "...", queue: "go", arguments: { a: xcom("file") } },
    { text: "A note.", include_in_docs: true },
  ],
  edges: edges("g>wait"),
});

test("an exported document keeps its settings, defaults and rendered values", () => {
  expectWhole("logical_date");
  expect(live("whole_yaml").dag_display_name).toBe("Whole");
  expect(live("whole_yaml").tasks.next.logical_date).toBe("2026-01-01T00:00:00+00:00");
  expect(live("whole_yaml").tasks["g.inner"].bash_command).toBe("echo 2026-01-01");
});

const schedules = [
  "@once",
  "@quarterly",
  "15m",
  { type: "interval", seconds: 3600, data_interval: true },
  { type: "cron", expression: "0 6 * * 1", timezone: "Asia/Kolkata", interval_seconds: 600 },
  { type: "cron", expression: "0 6 * * *", data_interval: true },
  { type: "events", dates: ["2026-07-01T06:00", "2026-02-01"], description: "Twice" },
  { type: "partitioned_cron", expression: "0 6 * * *", key_format: "%Y" },
];
// Summer, the hour that the clocks skip, and the one that they repeat.
const starts = ["2025-07-01", "2025-03-30T02:30", "2025-10-26T02:30"];

schedules.forEach((schedule, at) => {
  const document = { schedule, timezone: "Europe/Berlin", start_date: starts[at % 3] };
  const expectSame = exports(`schedule_${at}`, { ...document, nodes: [empty("t")] });
  // An imported event is spelled in UTC. Its instant shows in the runs.
  const spelling = Object.hasOwn(Object(schedule), "dates") ? ["timetable"] : [];
  test(`the schedule ${JSON.stringify(schedule)} survives`, () =>
    expectSame("timezone", "schedule", ...spelling));
});

const graphs = fc.sample(randomGraph({ mayDisable: true }), { seed: 11, numRuns: 25 });
const graphChecks = graphs.map(({ nodes, edges }, at) => {
  const asOperator = ({ kind, arguments: given, function_name, code, ...node }: any) =>
    function_name && code ? { ...bash(node.id), ...node, env: given } : { kind, ...node };
  return exports(`graph_${at}`, { nodes: nodes.map(asOperator), edges });
});

test("random graphs with groups, XComs and disabled tasks keep every dependency", () => {
  for (const expectSame of graphChecks) expectSame();
  const all = graphs.flatMap((_, at) => dependenciesOf(live(`graph_${at}_yaml`)));
  expect(all.length).toBeGreaterThan(100);
});
