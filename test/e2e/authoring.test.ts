// Findings, files as people save them, and the help that an author gets.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { CLI, ROOT } from "../../dev/paths.ts";
import { attempt, run, Service, until } from "../../dev/processes.ts";
import { condaBin, yamlLanguageServer } from "../../dev/toolchain.ts";
import { useScratch, writeFiles } from "../support/scratch.ts";

const scratch = useScratch();
const dagspec = (cwd: string, line: string, more = {}) =>
  attempt(CLI, line.split(" "), { cwd, ...more });
const findings = async (cwd: string, path = ".") =>
  JSON.parse((await dagspec(cwd, `validate ${path} --format json`)).stdout).diagnostics;
const head = (name) =>
  `apiVersion: dagspec.dev/v1alpha1\nkind: DagSpec\nmetadata: {name: ${name}}\nspec:\n`;

test("a finding points into embedded Python, includes, packed files and from", async () => {
  const folder = scratch({
    "a.yaml": `${head("a")}  dag:\n    dag_id: a\n    nodes:\n      - task_id: t\n        code: |\n          x = 1\n          return y\n`,
    "b.yaml":
      "dag_id: b\nnodes:\n  - {task_id: t, code: {$type: include, path: py/b.py}}\n  - {task_id: u, code: 'return 1 + z'}\n",
    "py/b.py": "x = 1\r\nreturn x + y\r\n",
    "c.yaml": `${head("c")}  from: {format: DagSpec, path: c}\n  files:\n    c: |\n      dag_id: c\n      nodes:\n        - {task_id: t, code: return y}\n`,
    "d.yaml": `${head("d")}  files:\n    d.sh: |\n      echo\n      echo {{ ds | }}\n  dag:\n    dag_id: d\n    nodes: [{task_id: t, operator: BashOperator, bash_command: {$type: include, path: d.sh}}]\n`,
  });
  const places = (await findings(folder)).map(
    ({ file, line, column }) => `${file}:${line}:${column}`,
  );
  expect(places).toEqual([
    "a.yaml:11:18",
    "py/b.py:2:12",
    "b.yaml:4:36",
    "c.yaml:10:37",
    "d.yaml:8:7",
  ]);
  expect((await dagspec(folder, "validate b.yaml")).stdout).toContain(
    "    2 | return x + y\n      |            ^\n",
  );
});

test("a folder's dag_id clashes are found, unless the specs name other targets", async () => {
  const spec = (name, target) =>
    `${head(name)}  targets: [{name: ${target}}]\n  dag: {dag_id: a}\n`;
  const folder = scratch({
    "a.yaml": spec("a", "dev"),
    "b.yaml": spec("b", "prod"),
    "c.yaml": spec("c", "prod"),
  });
  expect(await findings(folder)).toMatchObject([
    { file: "c.yaml", code: "duplicate_dag_id", message: expect.stringContaining("b.yaml:1") },
  ]);
});

test("a folder's source files and dbt's manifest are no specs", async () => {
  const folder = scratch({
    "a.yaml": `${head("a")}  from: {format: DagSpec, path: source.yaml}\n`,
    "source.yaml": "dag_id: a\n",
    "target/manifest.json": '{"nodes": {}}',
  });
  expect((await dagspec(folder, "validate .")).stdout).toBe("1 spec: 0 errors, 0 warnings\n");
  expect(parse((await dagspec(folder, "pack .")).stdout).spec.files).toEqual({
    "source.yaml": "dag_id: a\n",
  });
});

test("a target is checked too, and its variable that kubectl would alter is pointed out", async () => {
  const spec = `  namespaces: {names: ["*"]}\n  airflow: {version: "3.3"}\n  git: {url: "file:///none"}\n  vars: {python: 3.10}\n`;
  const folder = scratch({
    "a.yaml": "dag_id: a\n",
    "t.yaml": head("t").replace("DagSpec", "DagTarget") + spec,
  });
  const { stderr } = await dagspec(folder, "validate a.yaml --target t.yaml");
  expect(stderr).toContain("t.yaml:8:18: warning: spec.vars.python: kubectl stores 3.10 as 3.1.");
  writeFiles(folder, {
    "u.yaml": `${head("u").replace("DagSpec", "DagTarget")}${spec}  intervall: 1m\n`,
    "a.py": "import airflow\n",
  });
  expect(await findings(folder, "u.yaml a.py")).toMatchObject([
    { code: "kubectl_alters" },
    { file: "u.yaml", line: 9, fix: 'Did you mean "interval"?' },
    { file: "a.py", message: expect.stringContaining("dagspec import-python") },
  ]);
});

test("pack loses no DAG, file, null or order in silence", async () => {
  const folder = scratch({
    "a.yaml": "dag_id: a_b\n",
    "b.yaml": "dag_id: A-b\n",
    "c.yaml": `${head("c")}  suspended: true\n  dag: {dag_id: c}\n`,
    "list.yaml": "[1]",
    "d.yaml": `dag_id: d._e\nparams: {z: 1, m: {order: 5}, b: 2}\nnodes: [{task_id: t, operator: BashOperator, bash_command: x, skip_on_exit_code: null}]\n`,
  });
  const refused = await dagspec(folder, "pack a.yaml b.yaml c.yaml list.yaml");
  expect([refused.stdout, refused.stderr.match(/^\S+(?=:\d+:\d+: error)/gm)]).toEqual([
    "",
    ["b.yaml", "c.yaml", "list.yaml"],
  ]);
  const { stdout, stderr } = await dagspec(folder, "pack d.yaml");
  expect(stderr).toContain("nodes[0].skip_on_exit_code: kubectl apply drops this null.");
  expect(parse(stdout)).toMatchObject({
    metadata: { name: "d.e" },
    spec: { dag: { params: { m: { order: 5 }, z: { order: 6 }, b: { order: 8 } } } },
  });
});

test("hostile text stays text in the terminal, in GitHub's annotations and in SARIF, and no secret is shown", async () => {
  const folder = scratch({
    "a,b:%.yaml": 'dag_id: a\n"x\\n::warning::[a](b) {0} ##[error] \u001b[2J": 1\n',
    "s.yaml": "dag_id: s\nparams: {password: open-sesame}\n",
    "t.yaml": "apiVersion: v1\nkind: Secret\nstringData: {password: open-sesame\n",
  });
  const report = async (format) => (await dagspec(folder, `validate . --format ${format}`)).stdout;
  const [text, github, sarif] = [
    await report("text"),
    await report("github"),
    JSON.parse(await report("sarif")),
  ];
  for (const part of ["\u001b", "\n::", "sesame"]) expect(text).not.toContain(part);
  expect(github.split("\n")).toEqual([
    expect.stringMatching(
      /^::error file=a%2Cb%3A%25.yaml,line=2,col=1,title=unknown_field::(?!.*##\[)/,
    ),
    expect.stringMatching(/^::warning file=s.yaml/),
    expect.stringMatching(/^::error file=t.yaml/),
    "3 specs: 2 errors, 1 warning",
    "",
  ]);
  expect(sarif.runs[0].results[0]).toMatchObject({
    ruleId: "unknown_field",
    message: { text: expect.stringContaining("\\[a\\](b) {{0}}") },
    locations: [
      {
        physicalLocation: {
          artifactLocation: { uri: "a%2Cb%3A%25.yaml" },
          region: { startLine: 2 },
        },
      },
    ],
  });
});

test("a manifest gives one DAG file, however it was saved or passed on", async () => {
  const body = (nodes) =>
    `${head("a")}  dag:\n    dag_id: a\n    description: 注文 и заказы\n    start_date: 2026-01-01\n    schedule: "@daily"\n    nodes:\n${nodes}`;
  const task = (id) =>
    `      - {task_id: ${id}, operator: BashOperator, bash_command: "echo no"}\n`;
  const clean = body(task("t") + task("u"));
  const tools = scratch({
    "k/kustomization.yaml": "resources: [a.yaml]\n",
    // Kustomize would turn a bare date into midnight UTC.
    "k/a.yaml": clean.replace("2026-01-01", '"2026-01-01"'),
    "bare/kustomization.yaml": "resources: [a.yaml]\n",
    "bare/a.yaml": clean.replace("    nodes:", "    timezone: Europe/Berlin\n    nodes:"),
    "h/Chart.yaml": "apiVersion: v2\nname: h\nversion: 1.0.0\n",
    "h/templates/a.yaml": clean,
  });
  const bin = condaBin("deploy");
  const stored = { ...parse(clean), status: { observedGeneration: 1 } };
  Object.assign(stored.metadata, {
    uid: "1",
    resourceVersion: "5",
    finalizers: ["dagspec.dev/finalizer"],
    managedFields: [],
  });
  const forms = {
    "a.YAML": `\uFEFF${clean.replaceAll("\n", "\r\n")}`,
    "a.yml": `# A comment\n---\n---\n${body(`${task("t").replace("- {", "- &t {")}      - {<<: *t, task_id: u} # Another\n`)}---\n`,
    "cr.yaml": clean.replaceAll("\n", "\r"),
    "a.json": JSON.stringify({ apiVersion: "v1", kind: "List", items: [stored] }),
    "kustomize.yaml": await run(join(bin, "kustomize"), ["build", join(tools, "k")]),
    "helm.yaml": await run(join(bin, "helm"), ["template", join(tools, "h")]),
  };
  const expected = await dagspec(ROOT, "generate -", { input: clean });
  expect(expected).toMatchObject({ status: 0, stderr: "" });
  for (const [name, text] of Object.entries(forms))
    expect([name, await dagspec(scratch({ [name]: text }), "generate .")]).toEqual([
      name,
      expected,
    ]);
  const input = await run(join(bin, "kustomize"), ["build", join(tools, "bare")]);
  expect((await dagspec(ROOT, "validate -", { input })).stdout).toMatch(
    /not in Europe\/Berlin. Kustomize[^]*Write "2026-01-01", in quotes/,
  );
});

test("what is ambiguous gets its cause named", async () => {
  const cases = {
    "dag_id: a\ndag_id: b\n": "given twice",
    "dag_id: c\nnodes:\n\t- {}\n": "Indent with spaces",
    [`${head("d")}  dag: {dag_id: d, description: no}\n`]: "kubectl stores no as false",
    "dag_id: e\nparams: {python: 3.10}\n": "reads 3.10 as 3.1",
    "dag_id: f\ndescription: {{ ds }}\n": "needs quotes",
    "dag_id: g\ndescription: {{ ds }} and more\n": "needs quotes",
    "dag_id: h\nnodes: [{task_id: t, code: echo {{ ds }}}]\n": "needs quotes",
  };
  const found = await findings(
    scratch(Object.fromEntries(Object.keys(cases).map((text, at) => [`${at}.yaml`, text]))),
  );
  Object.values(cases).forEach((cause, at) => {
    const { message, fix } = found.find(({ file }) => file === `${at}.yaml`);
    expect(`${message} ${fix}`).toContain(cause);
  });
});

test("init writes a valid starter once, the hook checks it, and --watch sees each save", async () => {
  const folder = scratch();
  await dagspec(folder, "init no -n sales");
  expect((await dagspec(folder, "init no")).status).toBe(2);
  const [{ entry, args }] = parse(readFileSync(join(ROOT, ".pre-commit-hooks.yaml"), "utf8"));
  expect((await dagspec(folder, `${entry.replace("dagspec ", "")} ${args}`)).stdout).toBe(
    "1 spec: 0 errors, 0 warnings\n",
  );

  const watcher = new Service(CLI, ["validate", folder, "--watch"], join(scratch(), "log"));
  await until("the first run", () => watcher.log().includes("Watching"));
  writeFiles(folder, { "b.yaml": "dag_id: b\ntag: []\n" });
  await until("a finding", () => watcher.log().includes("2 specs: 1 error"));
  writeFiles(folder, { "b.yaml": "dag_id: b\n" });
  await until("its end", () => watcher.log().includes("2 specs: 0 errors"));
  expect(await watcher.stop("SIGINT")).toBe(0);
});

test("a terminal gets colour, unless NO_COLOR says otherwise", async () => {
  const cwd = scratch({ "a.yaml": "dag_id: a\ntag: []\n" });
  const python = join(condaBin("tools"), "python");
  const inTerminal = (env) =>
    run(python, ["-c", "import pty, sys; pty.spawn(sys.argv[1:])", CLI, "validate", "."], {
      cwd,
      env: { TERM: "xterm", CI: undefined, NO_COLOR: undefined, FORCE_COLOR: undefined, ...env },
    });
  expect(await inTerminal({})).toContain("\u001b[31merror:");
  expect(await inTerminal({ NO_COLOR: "1" })).toMatch(/^a.yaml:2:1: error:/);
});

test("every command's help has an example", async () => {
  const commandsOf = (help: string) =>
    [...(help.split("Commands:")[1] ?? "").matchAll(/^ {2}(?!help|dagspec)([a-z-]+)/gm)].map(
      ([, name]) => name,
    );
  const pending = commandsOf(await run(CLI, ["--help"]));
  expect(pending.length).toBeGreaterThan(15);
  for (const command of pending) {
    const help = await run(CLI, [...command.split(" "), "--help"]);
    expect(help).toMatch(new RegExp(`Examples?:\\n  .*dagspec ${command}`));
    pending.push(...commandsOf(help).map((inner) => `${command} ${inner}`));
  }
});

test("VS Code's YAML server completes operators and their parameters, and accepts the examples", async () => {
  const cwd = scratch({
    "own.yaml": "operators: [{path: acme.Ship, params: {harbour: {type: string}}}]",
  });
  const schema = await run(CLI, ["export-schema", "--manifests", "--catalog", "own.yaml"], { cwd });
  const require = createRequire(join(yamlLanguageServer(), "package.json"));
  const service = require(yamlLanguageServer()).getLanguageService({
    schemaRequestService: async () => schema,
    workspaceContext: { resolveRelativePath: (path) => path },
  });
  service.configure({
    validate: true,
    completion: true,
    customTags: [],
    schemas: [{ uri: "file:///schema.json", fileMatch: ["*.yaml"] }],
  });
  let count = 0;
  const open = (text) =>
    require("vscode-languageserver-textdocument").TextDocument.create(
      `file:///${++count}.yaml`,
      "yaml",
      1,
      text,
    );
  const offers = async (text) => {
    const document = open(text);
    return (await service.doComplete(document, document.positionAt(text.length), false)).items.map(
      ({ label }) => label,
    );
  };
  const node = `${head("a")}  dag:\n    dag_id: a\n    nodes:\n      - task_id: t\n        operator: `;
  expect(await offers(node)).toEqual(expect.arrayContaining(["BashOperator", "Ship"]));
  expect(await offers(`${node}Ship\n        har`)).toContain("harbour");
  expect(
    await offers("dag_id: a\nnodes:\n  - operator: BashOperator\n    params:\n      ba"),
  ).toContain("bash_command");

  const faults = async (text) =>
    (await service.doValidation(open(text), false)).map(({ range }) => open(text).getText(range));
  for (const name of [
    "hello.yaml",
    "partner-feeds.yaml",
    "pods/dag.yaml",
    "warehouse/dag.yaml",
    "environments/dag.yaml",
  ])
    expect(await faults(readFileSync(join(ROOT, "examples", name), "utf8"))).toEqual([]);
  expect(await faults(`${head("a")}  dag: {dag_id: a, catchUp: true}\n`)).toEqual(["catchUp"]);
});
