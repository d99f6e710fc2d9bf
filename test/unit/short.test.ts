import { Ajv2020 } from "ajv/dist/2020.js";
import fc from "fast-check";
import { expect, test } from "vitest";
import { classesOf } from "../../src/catalog/classes.ts";
import { fragileNullsIn } from "../../src/compile/compile.ts";
import { DEFAULT_SETTINGS } from "../../src/compile/settings.ts";
import * as library from "../../src/index.ts";
import { formatPath, summarize } from "../../src/spec/diagnostics.ts";
import { documentSchema } from "../../src/spec/json-schema.ts";
import { parseDocument } from "../../src/spec/parse-document.ts";
import { shorten } from "../../src/spec/short/shorten.ts";
import { randomFeatures } from "../support/random-features.ts";
import { randomGraph } from "../support/random-specs.ts";
import {
  BASH,
  bash,
  codeOf,
  compile,
  edges,
  empty,
  findings,
  group,
  python,
} from "../support/specs.ts";

const fitsSchema = new Ajv2020({ strict: false }).compile(documentSchema());
const SMTP = "airflow.providers.smtp.notifications.smtp.SmtpNotifier";
const shell = (task_id, more = {}) => ({
  task_id,
  operator: "BashOperator",
  bash_command: "true",
  ...more,
});
const include = (path) => ({ $type: "include", path });
const imported = (path) => ({ callable: { $type: "import", path } });

const expanded = (document, settings = {}) => storedIn(compile(document, settings));

function storedIn({ value, diagnostics }) {
  if (!value) throw new Error(diagnostics.map(summarize).join("\n"));
  const { spec_version, dag_id, ...rest } = JSON.parse(value.companions[0].content);
  expect([spec_version, typeof dag_id]).toEqual([3, "string"]);
  return rest;
}

test.each<[string, object, object, object?]>([
  [
    "a cron string",
    { schedule: " 0  6 * * * " },
    { schedule: { type: "cron", expression: "0 6 * * *" } },
  ],
  [
    "a name that a provider has too",
    { nodes: [{ task_id: "a", operator: "EmptyOperator" }] },
    { nodes: [empty("a")] },
  ],
  ["a preset", { schedule: "@daily" }, { schedule: { type: "preset", preset: "@daily" } }],
  ["an interval", { schedule: "1h30m" }, { schedule: { type: "interval", seconds: 5400 } }],
  [
    "several cron strings",
    { schedule: ["0 6 * * *", "30 18 * * *"] },
    { schedule: { type: "multi_cron", expressions: ["0 6 * * *", "30 18 * * *"] } },
  ],
  [
    "a task in a group that has another id",
    {
      nodes: [
        group("n1", { group_id: "g" }),
        empty("a", { parent_group: "n1" }),
        empty("b", { needs: "g.a" }),
      ],
    },
    {
      nodes: [group("n1", { group_id: "g" }), empty("a", { parent_group: "n1" }), empty("b")],
      edges: edges("a>b"),
    },
  ],
  [
    "a variable in an edge",
    { nodes: [empty("a"), empty("b")], edges: [{ ...edges("a>b")[0], label: "${{ vars.x }}" }] },
    { nodes: [empty("a"), empty("b")], edges: [{ ...edges("a>b")[0], label: "hi" }] },
    { vars: { x: "hi" } },
  ],
  [
    "defaults beside code that is not published",
    { source: { policy: "generate", code: "x = 1" } },
    { source: { policy: "generate", code: "x = 1" }, tags: ["t"] },
    { defaults: [{ tags: ["t"] }] },
  ],
  [
    "an asset",
    { schedule: ["s3://b/k"] },
    { schedule: { type: "assets", expression: { op: "asset", asset: { uri: "s3://b/k" } } } },
  ],
  [
    "durations",
    { dagrun_timeout: "1d", default_args: { retry_delay: 90, execution_timeout_seconds: "1.5h" } },
    {
      dagrun_timeout_seconds: 86_400,
      default_args: { retry_delay_seconds: 90, execution_timeout_seconds: 5400 },
    },
  ],
  [
    "a param's default",
    { params: { size: 3, names: ["a"] } },
    { params: { size: { default: 3 }, names: { default: ["a"] } } },
  ],
  [
    "ids, kinds and needs",
    { nodes: [shell("a"), { task_id: "b", needs: "a", code: "return 1" }] },
    { nodes: [bash("a"), python("b")], edges: edges("a>b") },
  ],
  [
    "names that are no identifiers",
    {
      nodes: [
        { task_id: "1.x", code: "return 1" },
        { id: "if", code: "return 1", needs: ["1.x"] },
      ],
    },
    {
      nodes: [
        python("1_x", "return 1", { task_id: "1.x", function_name: "task_1_x" }),
        python("if", "return 1", { function_name: "task_if" }),
      ],
      edges: edges("1_x>if"),
    },
  ],
  [
    "namesakes in groups",
    {
      nodes: [
        { group_id: "g" },
        { group_id: "h" },
        shell("a", { parent_group: "g" }),
        shell("a", { parent_group: "h", needs: "g.a" }),
        shell("b", { parent_group: "h", needs: "a" }),
      ],
    },
    {
      nodes: [
        group("g"),
        group("h"),
        bash("g_a", "true", { task_id: "a", parent_group: "g" }),
        bash("h_a", "true", { task_id: "a", parent_group: "h" }),
        bash("b", "true", { parent_group: "h" }),
      ],
      edges: edges("g_a>h_a", "h_a>b"),
    },
  ],
  [
    "arguments that JSON cannot say",
    {
      nodes: [
        shell("a", {
          max_retry_delay: "10m",
          start_date: "2026-01-01",
          pre_execute: "acme.check",
          outlets: "s3://b/k",
        }),
      ],
    },
    {
      nodes: [
        bash("a", "", {
          outlets: [{ uri: "s3://b/k" }],
          params: {
            bash_command: "true",
            max_retry_delay: { $type: "timedelta", seconds: 600 },
            start_date: { $type: "datetime", value: "2026-01-01" },
            pre_execute: { $type: "import", path: "acme.check" },
          },
        }),
      ],
    },
  ],
  [
    "a decorator's arguments",
    { nodes: [{ task_id: "a", code: "return 1", do_xcom_push: false }] },
    { nodes: [python("a", "return 1", { decorator_kwargs: { do_xcom_push: false } })] },
  ],
  [
    "callbacks",
    {
      on_success_callback: "acme.cheer",
      default_args: {
        on_failure_callback: [{ notifier: "SmtpNotifier", to: "a@example.com" }, "acme.page"],
      },
    },
    {
      callbacks: { on_success: [imported("acme.cheer")] },
      default_args: {
        callbacks: {
          on_failure: [{ notifier: SMTP, params: { to: "a@example.com" } }, imported("acme.page")],
        },
      },
    },
  ],
  [
    "templates, merged by key in order",
    {
      templates: {
        base: { operator: "BashOperator", env: { A: "1", B: "1" }, retry_delay: "1m" },
        slow: { extends: "base", params: { env: { B: "2" } } },
        pooled: { pool: "p" },
      },
      nodes: [
        { task_id: "a", extends: ["slow", "pooled"], bash_command: "true", retry_delay_seconds: 5 },
      ],
    },
    {
      nodes: [
        bash("a", "", {
          retry_delay_seconds: 5,
          pool: "p",
          params: { env: { A: "1", B: "2" }, bash_command: "true" },
        }),
      ],
    },
  ],
  [
    "variables, which keep their type when alone and are never read twice",
    {
      max_active_runs: "${{ vars.n }}",
      catchup: "${{vars.on}}",
      nodes: [shell("a", { bash_command: "${{ vars.n }} ${{ vars.odd }} ${{ params.x }}" })],
    },
    { max_active_runs: 2, catchup: true, nodes: [bash("a", "2 $& ${{ params.x }}")] },
    { vars: { n: 2, on: true, odd: "$&" } },
  ],
  [
    "includes, however they were saved",
    {
      nodes: [
        shell("a", { bash_command: include("./s/../run.txt") }),
        { task_id: "b", code: include("b.py") },
      ],
    },
    { nodes: [bash("a", "echo 2\n"), python("b", "x = 1\nreturn x\n")] },
    {
      vars: { n: 2 },
      files: { "run.txt": "\uFEFFecho ${{ vars.n }}\r\n", "./b.py": "x = 1\r\nreturn x\r\n" },
    },
  ],
  [
    "a target's defaults and templates",
    {
      tags: ["own"],
      default_args: { retry_delay_seconds: 1 },
      nodes: [{ task_id: "a", extends: "shell" }],
      environments: { prod: { default_args: { retry_delay: "2s" } } },
    },
    {
      tags: ["own"],
      max_active_runs: 1,
      default_args: { owner: "b", retry_delay_seconds: 1 },
      nodes: [bash("a")],
      environments: { prod: { default_args: { owner: "b", retry_delay_seconds: 2 } } },
    },
    {
      defaults: [
        {
          tags: ["x"],
          max_active_runs: 1,
          default_args: { owner: "a", retry_delay: "5m" },
          templates: { shell: shell("x"), unused: { pool: "${{ vars.none }}" } },
        },
        { default_args: { owner: "b" } },
      ],
    },
  ],
])("%s", (_, short, full, settings = {}) => {
  expect(expanded(short, settings)).toEqual(full);
  expect(codeOf(short, settings)).toBe(codeOf(full));
  expect(fitsSchema({ dag_id: "a", ...short }), JSON.stringify(fitsSchema.errors)).toBe(true);
});

test("random documents and their short forms expand alike, and give the same code", () => {
  const inOrder = (document) => ({
    ...document,
    nodes: document.nodes ?? [],
    edges: (document.edges ?? [])
      .map(({ source, target, label }) => `${source}>${target} ${label}`)
      .sort(),
  });
  const holds = (document) => {
    const given = compile(document);
    fc.pre(given.value !== undefined);
    const parsed = parseDocument(
      JSON.parse(JSON.stringify({ dag_id: "sample", ...document })),
    ).value!;
    const short = shorten(parsed, classesOf(DEFAULT_SETTINGS.catalog));
    expect(JSON.stringify(short)).not.toMatch(
      /"kind":"(operator|python_task)"|BashOperator","params/,
    );
    expect(fitsSchema(short), JSON.stringify(fitsSchema.errors)).toBe(true);
    const shortened = compile(short);
    const full = storedIn(shortened);
    expect(inOrder(full)).toEqual(inOrder(storedIn(given)));
    expect(shortened.value!.code).toBe(codeOf(full));
  };
  fc.assert(fc.property(fc.oneof(randomFeatures, randomGraph({ mayDisable: true })), holds), {
    seed: 1,
    numRuns: 300,
  });
});

test("an overlay patches one node, in its own environment only", () => {
  const document = {
    nodes: [shell("a", { env: { A: "1", B: "1" } }), shell("b")],
    environments: {
      prod: { nodes: { a: { env: { B: "${{ vars.b }}" }, retry_delay: "1m" } } },
      dev: { nodes: { b: { disabled: true } } },
    },
  };
  const prod = { environment: "prod", vars: { b: "2" } };
  const patched = { nodes: [shell("a", { env: { A: "1", B: "2" }, retry_delay: 60 }), shell("b")] };
  expect(codeOf(document, prod)).toBe(codeOf(patched));
  expect(codeOf(expanded(document, prod), prod)).toBe(codeOf(patched));
  expect(codeOf(document, { environment: "dev" })).toBe(
    codeOf({ nodes: [document.nodes[0], shell("b", { disabled: true })] }),
  );
});

test.each<[object, string[], object?]>([
  [{ schedule: "61 * * * *" }, ["schedule schedule"]],
  [{ default_args: { retry_delay: "soon" } }, ["schema default_args.retry_delay"]],
  [{ dagrun_timeout: "0s" }, ["schema dagrun_timeout"]],
  [{ dagrun_timeout: "1s", dagrun_timeout_seconds: 1 }, ["schema dagrun_timeout"]],
  [
    { nodes: [shell("a", { needs: ["a0", "b"] }), shell("b")] },
    ["edge_unknown_node nodes[0].needs[0]"],
  ],
  [{ nodes: [shell("a", { needs: "b" }), shell("b", { needs: "a" })] }, ["cycle nodes[1].needs"]],
  [{ nodes: [shell("a", { bash_command: "{{ ds" })] }, ["template nodes[0].bash_command"]],
  [{ nodes: [shell("a", { cwdd: "/" })] }, ["unknown_field nodes[0].cwdd"]],
  [{ nodes: [shell("a", { operator: "BashOperater" })] }, ["class_name nodes[0].operator"]],
  [
    { nodes: [shell("a", { on_failure_callback: { notifier: "SmtpNotifier", to: 1 } })] },
    ["callback nodes[0].on_failure_callback.to"],
  ],
  [
    {
      templates: { t: { append_env: "x" } },
      nodes: [shell("a", { extends: "t" }), shell("b", { extends: "t" })],
    },
    ["param templates.t.append_env"],
  ],
  [
    { templates: { t: { extends: "t" } }, nodes: [shell("a", { extends: ["t", "u"] })] },
    ["extends templates.t.extends", "extends nodes[0].extends[1]"],
  ],
  [{ max_active_runs: "${{ vars.n }}" }, ["variable max_active_runs"]],
  [
    { nodes: [{ task_id: "a", code: 'return "${{ vars.n }}"' }] },
    ["variable nodes[0].code"],
    { vars: { n: 1 } },
  ],
  ...["../x", "/etc/hostname", "a/../../x", "absent"].map((path): [object, string[]] => [
    { nodes: [shell("a", { bash_command: include(path) })] },
    ["include nodes[0].bash_command.path"],
  ]),
  [
    {
      nodes: [shell("a")],
      environments: { prod: { nodes: { a: { retries: "x", needs: [] }, b: {} } } },
    },
    [
      "overlay environments.prod.nodes.a.needs",
      "overlay environments.prod.nodes.b",
      "schema environments.prod.nodes.a.retries",
    ],
    { environment: "prod" },
  ],
  [
    { default_args: { owner: "o" }, environments: { dev: { default_args: { retries: 1 } } } },
    ["overlay environments.dev.default_args"],
  ],
  [
    { environments: { production: {}, dev: {} } },
    ["overlay environments.production"],
    { environment: "prod" },
  ],
  [{ schedule: ["0 6 * * *", "61 * * * *"] }, ["schedule schedule[1]"]],
  [{ schedule: ["s3://b/k", 1] }, ["schema schedule[1]"]],
  [{ dagrun_timeout: { $type: "timedelta", seconds: 5, days: 3 } }, ["schema dagrun_timeout"]],
  [{ dagrun_timeout: "${{ vars.a.b }}" }, ["variable dagrun_timeout"]],
  [
    { owner_links: { "${{ vars.x }}": "https://a.test" } },
    ['variable owner_links["${{ vars.x }}"]'],
  ],
  [{ nodes: [{ task_id: "a", extends: "t" }] }, ["extends nodes[0].extends"]],
  [{ nodes: [shell("a", { needs: "g.b" })] }, ["edge_unknown_node nodes[0].needs"]],
  [
    { nodes: Array.from({ length: 210 }, (_, at) => ({ task_id: `t${at}`, operator: "No" })) },
    Array.from({ length: 210 }, (_, at) => `class_name nodes[${at}].operator`),
  ],
  [
    {
      default_args: { on_failure_callback: "a.b" },
      environments: { dev: { default_args: { on_success_callback: "a.c" } } },
    },
    ["overlay environments.dev.default_args"],
  ],
  [
    { nodes: [shell("a")], environments: { prod: { nodes: { a: { cwd: include("p") } } } } },
    [],
    { environment: "dev", files: { p: "${{ vars.only_in_prod }}" } },
  ],
  [{}, ["variable "], { defaults: [{ tags: ["${{ vars.tier }}"] }] }],
])("finding %# points at what was typed", (document, expected, settings = {}) => {
  expect(findings(document, settings)).toEqual(expected);
});

test("the JSON Schema takes the rarer spellings too", () => {
  const document = {
    dag_id: "a",
    templates: null,
    schedule: [{ op: "alias", name: "x" }, "s3://b/k"],
    params: { p: { default: 1, description_md: include("p.md") } },
    nodes: [shell("a", { needs: null, retry_delay: null, outlets: { name: "x" } })],
  };
  expect([findings(document, { files: { "p.md": "Hi" } }), fitsSchema(document)]).toEqual([
    [],
    true,
  ]);
});

test("the library refuses a value that JSON would lose", () => {
  expect(() => library.compile({ dag_id: "a", max_active_runs: NaN })).toThrow("max_active_runs");
});

test("a name that several classes have lists them", () => {
  const catalogs = [{ operators: [{ path: "acme.BashOperator" }] }];
  const [{ fix }] = compile({ nodes: [shell("a")] }, { catalogs }).diagnostics;
  expect(fix).toBe(`Use one of: acme.BashOperator, ${BASH}.`);
});

test("a null that hides an inherited value counts as one that kubectl would drop", () => {
  const dag = {
    dag_id: "a",
    description: null,
    templates: { t: { pool: "p" } },
    nodes: [shell("a", { extends: "t", pool: null, cwd: null })],
  };
  expect(fragileNullsIn({ dag }, DEFAULT_SETTINGS).map(formatPath).sort()).toEqual([
    "spec.dag.nodes[0].cwd",
    "spec.dag.nodes[0].pool",
  ]);
});

test("templates and includes cannot blow a document up", () => {
  const lattice = Array.from({ length: 30 }, (_, at) => [
    `t${at}`,
    { extends: at > 0 ? [`t${at - 1}`, `t${at - 1}`] : [] },
  ]);
  const wide = Array.from({ length: 100 }, (_, at) => empty(`n${at}`, { doc_md: include("big") }));
  for (const document of [
    { templates: Object.fromEntries(lattice), nodes: [empty("a", { extends: "t29" })] },
    { nodes: wide },
  ])
    expect(
      compile(document, { files: { big: "x".repeat(1e6) } }).diagnostics.map(({ code }) => code),
    ).toEqual(["limit"]);
});
