import { expect, test } from "vitest";
import { compileSpec } from "../../src/compile/compile.ts";
import { DEFAULT_SETTINGS } from "../../src/compile/settings.ts";
import { toJson } from "../../src/spec/data.ts";
import { formatPath, summarize } from "../../src/spec/diagnostics.ts";
import { Source } from "../../src/reconcile/source.ts";
import { withDroppedNulls } from "../../src/spec/nulls.ts";
import { parseDocument } from "../../src/spec/parse-document.ts";
import { bash, compile, dag, edges, empty, findings, python } from "../support/specs.ts";
import { wholeDocument } from "../support/whole-document.ts";

const messages = (document) => compile(document).diagnostics.map(summarize);

test("the whole format parses, with nothing lost or added", () => {
  const { value, diagnostics } = parseDocument(wholeDocument);
  expect([diagnostics, JSON.parse(toJson(value))]).toEqual([[], wholeDocument]);
});

test.each([undefined, 1, 2, 3])(
  "version %s is read as version 3, with equal bytes",
  (spec_version) => {
    const { value } = compile(dag("a", "one", { spec_version }));
    expect(JSON.parse(value!.companions[0].content).spec_version).toBe(3);
    expect(value).toEqual(compile(dag("a")).value);
  },
);

test("a newer version is refused for that reason alone", () => {
  expect(messages({ spec_version: 4, shiny: true })).toEqual([
    "spec_version: spec_version 4 is newer than this release reads (3). Upgrade dagspec-operator.",
  ]);
});

test("nulls, empty defaults and the order of fields do not change the DAG file", () => {
  const verbose = {
    nodes: [
      bash("work", "echo one", {
        inlets: [],
        callbacks: { on_success: [] },
        mapping: null,
        is_setup: false,
        lineage: "inherit",
      }),
    ],
    ...{
      description: null,
      timezone: "",
      params: {},
      deadlines: [],
      default_args: { owner: null },
      dag_id: "a",
    },
  };
  expect(compile(verbose).value!.code).toBe(compile(dag("a")).value!.code);
  expect(compile({ description: null, ...dag("a") }).value).toEqual(compile(dag("a")).value);
});

test.each([
  [{ tag: [] }, 'tag: Unknown field. Did you mean "tags"?'],
  [
    { dagrun_timeout_secs: 5 },
    'dagrun_timeout_secs: Unknown field. Did you mean "dagrun_timeout_seconds"?',
  ],
  [{ zzzzzz: 1 }, "zzzzzz: Unknown field."],
  [
    { schedule: { type: "corn" } },
    'schedule.type: "corn" is not allowed here. Did you mean "cron"?',
  ],
  [{ nodes: [{ id: "a" }] }, "nodes[0].operator: This field is required."],
  [{ description: false }, "description: Expected a string, found false. Put the value in quotes."],
  [{ max_active_runs: 0 }, "max_active_runs: Expected at least 1."],
  [
    { start_date: "2026-02-30" },
    "start_date: Expected an ISO date such as 2026-01-31 or 2026-01-31T06:00:00Z.",
  ],
  [{ dag_id: "../x" }, "dag_id: Expected only letters, digits, _, . and -."],
  [{ dag_id: ".git" }, "dag_id: A dag_id cannot start with a dot."],
  [
    { dag_id: "x".repeat(243) },
    "dag_id: With .autoair.json, this makes a file name of more than 255 bytes.",
  ],
  [
    { nodes: [empty("a", { params: { "x=1, y": 1 } })] },
    'nodes[0].params["x=1, y"]: Expected a Python identifier.',
  ],
  [
    { nodes: [empty("a", { params: { lambda: 1 } })] },
    "nodes[0].params.lambda: A Python keyword cannot be a name.",
  ],
  [
    { nodes: [empty("a", { operator: "os;print(1).X" })] },
    "nodes[0].operator: Expected a full import path such as package.module.Name.",
  ],
  [
    { nodes: [empty("a", { params: { x: [{ $type: "xcomm" }] } })] },
    'nodes[0].params.x[0].$type: "xcomm" is not allowed here. Did you mean "xcom"?',
  ],
  [
    { nodes: [empty("a", { mapping: {} })] },
    "nodes[0].mapping: Give exactly one of expand and expand_kwargs.",
  ],
  [{ "a\nb\u001b[2J": 1 }, '["a\\nb\\u001b[2J"]: Unknown field.'],
])("bad input %# is explained", (document, message) => {
  expect(messages(document)[0]).toBe(message);
});

test("faults of form and of meaning come in one pass, and cause no false ones", () => {
  const nodes = [
    empty("a", { retrys: 1 }),
    empty("b"),
    { kind: "task_grop", id: "g" },
    empty("c", { parent_group: "g" }),
  ];
  const document = {
    dag_id: 7,
    nodes,
    edges: [{ source: "a" }, ...edges("a>b", "b>a", "g>a", "b>nowhere")],
  };
  expect(findings(document)).toEqual([
    "unknown_field nodes[0].retrys",
    "schema dag_id",
    "schema nodes[2].kind",
    "schema edges[0].target",
    "edge_unknown_node edges[4].target",
    "cycle edges[2]",
  ]);
});

test("what cannot be generated is named, never skipped", () => {
  expect(findings({ output_mode: "yaml", raw_code: "pass" })).toEqual(["source output_mode"]);
  const spec = { from: { format: "DagSpec", path: "c.yaml" }, files: { "c.yaml": "" } };
  expect(
    compileSpec(spec, DEFAULT_SETTINGS).diagnostics.map(({ path }) => formatPath(path)),
  ).toEqual(["spec.from.path"]);
});

test("what would be lost or would overflow is refused", () => {
  const argument = (value) => findings({ nodes: [python("a", "pass", { arguments: { value } })] });
  expect(argument(JSON.parse("[".repeat(500) + "]".repeat(500)))).toEqual([
    "limit nodes[0].arguments.value[0][0]",
  ]);
  expect(argument(JSON.parse('{"__proto__": 1}'))).toEqual([
    "limit nodes[0].arguments.value.__proto__",
  ]);
  expect(argument(2 ** 53 + 2)).toEqual(["number nodes[0].arguments.value"]);
});

test("only a null that changes the DAG counts as dropped, and only for the document that was applied", () => {
  const withArguments = (args, more = {}) => ({
    dag_id: "a",
    nodes: [python("a", "pass", { arguments: args })],
    ...more,
  });
  const applied = JSON.stringify({
    spec: { dag: withArguments({ x: null }, { description: null }) },
  });
  const droppedNulls = (annotation, dag) =>
    new Source("n/a", { dag }, withDroppedNulls(annotation, dag))
      .checkAlone()
      .filter(({ code }) => code === "dropped_null")
      .map(({ path }) => path.slice(2));
  expect(droppedNulls(applied, withArguments({}))).toEqual([["nodes", 0, "arguments", "x"]]);
  expect(droppedNulls(applied, withArguments({ x: null }))).toEqual([]);
  expect(droppedNulls(applied, withArguments({ other: 1 }))).toEqual([]);
  expect(droppedNulls("{:null", withArguments({}))).toEqual([]);
});
