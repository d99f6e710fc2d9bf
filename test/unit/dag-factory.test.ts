import { describe, expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { compileImported } from "../../src/compile/compile.ts";
import { filesIn } from "../../src/compile/read.ts";
import { DEFAULT_SETTINGS } from "../../src/compile/settings.ts";
import { formatPath } from "../../src/spec/diagnostics.ts";
import { importedFrom } from "../support/dag-factory.ts";
import { importing } from "../support/imports.ts";
import { BASH, bash, compile, edges, empty, EMPTY, group, python, xcom } from "../support/specs.ts";

const task = (more = {}) => ({ task_id: "a", operator: BASH, bash_command: "true", ...more });
const read = (dag, files = {}, options = {}) =>
  importedFrom(
    { "team/d.yml": stringify({ d: { tasks: [task()], ...dag } }), ...files },
    "team/d.yml",
    options,
  );
const SQL = "airflow.providers.common.sql.operators.sql.SQLExecuteQueryOperator";
const sqlTask = (sql) => ({ tasks: [{ task_id: "a", operator: SQL, sql }] });

describe("import", () => {
  test("a bad DAG gets its line and cause, and the others convert", () => {
    const text = `good: {tasks: [{task_id: a, operator: ${EMPTY}}]}
bad:
  tasks:
    - task_id: load
      operator: ${EMPTY}
      dependencies: [laod]
    - task_id: other`;
    const { documents, findings } = importedFrom({ "d.yml": text }, "d.yml");
    expect(documents.map(({ dag_id }) => dag_id)).toEqual(["good"]);
    expect(findings).toEqual([
      "d.yml:7 error bad.tasks[1]: A task needs an operator or a decorator.",
      expect.stringMatching(
        /^d.yml:6 error bad.tasks\[0\].dependencies\[0\]: No task or group is named "laod"/,
      ),
    ]);
  });

  test.each([
    ["a manifest", "apiVersion: v1\nkind: ConfigMap\ndata: {}", true, /no file of dag-factory's/],
    ["a YAML Dag", "dag_id: a\ntasks: [{id: a}]", true, /no file of dag-factory's/],
    ["a list", "- a", true, /must be a map/],
    ["broken YAML", "a:\n  tasks: [\nb: 1", false, /^d.yml:3 error/],
    [
      "a tag that runs code",
      "a: {tasks: !!python/object/apply:os.getcwd []}",
      false,
      /is not supported/,
    ],
  ])("%s is named as such", (_, text, isForeign, cause) => {
    expect(importedFrom({ "d.yml": text }, "d.yml")).toMatchObject({
      isForeign,
      documents: [],
      findings: [expect.stringMatching(cause)],
    });
  });

  test("findings point into the file that holds the value", () => {
    const files = { "defaults.yml": "tags: [a]\ndefault_args:\n  retries: many" };
    const [dag] = read({}, files).dags;
    expect(compileImported(dag!, DEFAULT_SETTINGS, filesIn()).diagnostics).toMatchObject([
      { within: { file: "defaults.yml", line: 3 } },
    ]);
    expect(read({}, { "defaults.yml": "a: [" })).toMatchObject({
      documents: [],
      findings: [expect.stringMatching(/^defaults.yml:1 error/)],
    });
  });

  test("each variable that dag-factory would expand is reported, and none is expanded", () => {
    const command = "echo $PATH ${HOME} $1 ${A:-b} $(date)";
    const { documents, findings } = read({ tasks: [task({ bash_command: command })] });
    expect(documents[0].nodes[0].params.bash_command).toBe(command);
    expect(findings.map((one) => /replaces (\S+)/.exec(one)?.[1])).toEqual(["$PATH", "${HOME}"]);
  });

  test("what dag-factory ignores is reported, and does not start to count", () => {
    const { documents, findings } = read({
      ...{ fail_fast: true, team: "a", raw_code: "x", dagrun_timeout_sec: 5 },
      default_args: { retry_delay_sec: 5, retry_delay_seconds: 5, callbacks: {} },
    });
    expect(Object.keys(documents[0])).toEqual(["dag_id", "nodes", "edges"]);
    expect(findings.filter((one) => one.includes(" warning "))).toHaveLength(7);
  });

  test("the Airflow that a DAG ran on decides its cron and its catching up", () => {
    const dag = { schedule: "0 6 * * *", start_date: "2026-01-01" };
    expect(read(dag, {}, { ranOn: "2.10" }).documents[0]).toMatchObject({
      schedule: { data_interval: true },
      catchup: true,
    });
    const [now] = read(dag).documents;
    expect([now.schedule, now.catchup]).toEqual([
      { type: "cron", expression: "0 6 * * *" },
      undefined,
    ]);
  });

  test("template files move into the DAG, from the nearest folder that has them", () => {
    const files = { "q.sql": "far", "team/q.sql": "near", "r.sql": "top" };
    expect(read(sqlTask(["q.sql", "r.sql"]), files).documents[0].nodes[0].params.sql).toEqual([
      "near",
      "top",
    ]);
    expect(
      read({ ...sqlTask("s.sql"), template_searchpath: "/sql" }).documents[0].nodes[0].params.sql,
    ).toBe("s.sql");
  });

  test("no file reference leaves the source's folder", () => {
    const asked: string[] = [];
    const text = stringify({
      d: { ...sqlTask("../../../etc/a.sql"), doc_md_file_path: "/etc/../../b.md" },
    });
    const files = (path) => (asked.push(path), filesIn({ "team/d.yml": text })(path));
    expect(importedFrom(files, "team/d.yml").findings).toHaveLength(2);
    expect(asked.filter((path) => /^\/|\.\./.test(path))).toEqual([]);
  });

  test("functions come from files, lambdas and Python's tag", () => {
    const text = `d:
  tasks:
    a: {operator: x.Y, python_callable_name: f, python_callable_file: /opt/airflow/dags/lib/jobs.py}
    b: {operator: x.Y, python_callable: !!python/name:jobs.f , response_check_lambda: "lambda r: r.ok"}
    c: {operator: x.Y, variables_as_arguments: [{variable: v, attribute: to}]}`;
    const [{ nodes }] = importedFrom({ "d.yml": text }, "d.yml").documents;
    expect(nodes.map(({ params }) => params)).toEqual([
      { python_callable: { $type: "import", path: "lib.jobs.f" } },
      {
        python_callable: { $type: "import", path: "jobs.f" },
        response_check: { $type: "function", source: "def response_check(r):\n    return (r.ok)" },
      },
      { to: '{{ var.value.get("v") }}' },
    ]);
  });

  test("datasets are looked up in their file", () => {
    const files = { "sets.yml": "datasets: [{name: a, uri: 's3://a'}, {name: b, uri: 's3://b'}]" };
    const [{ schedule }] = read(
      { schedule: { file: "/dags/sets.yml", datasets: "a | b" } },
      files,
    ).documents;
    expect(schedule.expression).toMatchObject({
      op: "any",
      items: [{ asset: { uri: "s3://a" } }, { asset: { uri: "s3://b" } }],
    });
  });

  test("a pod's objects become Kubernetes YAML only where that is exact", () => {
    const operator = "airflow.providers.cncf.kubernetes.operators.pod.KubernetesPodOperator";
    const model = (name, more) => ({ __type__: `kubernetes.client.models.${name}`, ...more });
    const volume_mounts = [model("V1VolumeMount", { name: "a", mount_path: "/a" })];
    const container_resources = model("V1ResourceRequirements", { limits: { cpu: 1 } });
    const [{ nodes }] = read({
      tasks: { a: { operator, volume_mounts, container_resources } },
    }).documents;
    expect(nodes[0].params).toMatchObject({
      volume_mounts: [{ name: "a", mountPath: "/a" }],
      container_resources: { $type: "object" },
    });
  });

  test.each([
    [{ start_date: "2 days" }, "cannot move with the clock"],
    [{ schedule: { __and__: ["s3://a", "s3://b"] } }, "as a cron expression"],
    [{ schedule: { datasets: "(a & b" } }, "joined by"],
    [{ doc_md_python_callable_name: "f" }, "cannot be computed"],
    [{ description: "${{ vars.secret }}" }, "a target's variable"],
    [{ params: { on: 1 } }, 'the key "on" as text'],
    [{ tasks: [task(), task()] }, "given twice"],
    [{ tasks: "a" }, "a list or a map"],
    [sqlTask("absent.sql"), "template file"],
    [{ default_args: { pool: "p" }, tasks: [task({ pool: null })] }, "switch this default off"],
    [
      {
        tasks: [
          task(),
          { task_id: "b", decorator: "airflow.sdk.task", python_callable: "m.f", x: "+a" },
        ],
      },
      "the operator itself",
    ],
    [
      { tasks: [{ task_id: "b", decorator: "acme.task", python_callable: "m.f" }] },
      "Airflow's own decorators",
    ],
  ])("%j is refused", (dag, cause) => {
    expect(read(dag)).toMatchObject({ documents: [], findings: [expect.stringContaining(cause)] });
  });
});

describe("export", () => {
  const exported = (document) => compile(document, { format: "DagFactory" });
  const found = (document) =>
    exported(document).diagnostics.map(({ code, path }) => `${code} ${formatPath(path)}`);

  test("no text is left for dag-factory to expand, and an import gives it back", () => {
    const command = "echo $HOME\n${HOME} \uFFFF$1";
    const { code } = exported({ nodes: [bash("a", command)] }).value!;
    expect(code).not.toMatch(/\$[\w{]/);
    expect(parse(code).sample.tasks[0].bash_command).toBe(command);
    expect(importedFrom({ "d.yml": code }, "d.yml")).toMatchObject({
      findings: [],
      documents: [{ nodes: [{ params: { bash_command: command } }] }],
    });
  });

  test("each loss is named", () => {
    const document = {
      ...{
        fail_fast: true,
        owner_links: { a: "https://example.com" },
        user_defined_macros: { m: "text" },
      },
      nodes: [bash("a", "true", { is_setup: true }), bash("b", xcom("a") as any)],
      edges: [{ source: "a", target: "b", label: "then" }],
    };
    expect(exported(document).value!.code.match(/^# LOST: /gm)).toHaveLength(6);
    expect(found(document).sort()).toEqual(
      [
        "edges[0].label",
        "fail_fast",
        "nodes[0].is_setup",
        "nodes[1].params.bash_command",
        "owner_links",
        "user_defined_macros.m",
      ].map((path) => `loss ${path}`),
    );
  });

  test.each([
    ["dag_id", { dag_id: "default", nodes: [empty("a")] }],
    [
      "nodes[2]",
      { nodes: [group("g"), empty("a"), empty("b", { task_id: "a", parent_group: "g" })] },
    ],
    [
      "nodes[2]",
      {
        nodes: [
          group("g", { prefix_group_id: false }),
          empty("a"),
          empty("b", { parent_group: "g" }),
        ],
        edges: edges("a>b"),
      },
    ],
    [
      "nodes[0].mapping.expand_kwargs",
      { nodes: [bash("a", "true", { mapping: { expand_kwargs: [{ cwd: "/" }] } })] },
    ],
    [
      "nodes[0].params.env.__type__",
      {
        nodes: [
          bash("a", "", { params: { bash_command: "true", env: { __type__: "os.getcwd" } } }),
        ],
      },
    ],
    ["nodes[0].arguments.x", { nodes: [python("a", "return x", { arguments: { x: "+1555" } })] }],
    ["nodes[0]", { nodes: [python("a", "return pool", { pool: "p", arguments: { pool: 1 } })] }],
    [
      "nodes[1].mapping.expand.x",
      { nodes: [bash("a"), python("b", "return x", { mapping: { expand: { x: xcom("a") } } })] },
    ],
  ])("what would become another DAG is refused at %s", (path, document) => {
    expect(found(document)).toEqual([`export ${path}`]);
  });
});

test("names that give one id are told apart, also from a name that ends in a number", () => {
  const tasks = ["a_b_2", "a.b", "a_b"].map((task_id) => task({ task_id }));
  const { documents, errors } = importing("DagFactory", { "d.yml": stringify({ d: { tasks } }) });
  expect([documents[0].nodes.map(({ id }) => id), errors]).toEqual([["a_b_2", "a_b", "a_b_3"], []]);
});
