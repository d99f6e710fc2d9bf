// Every manifest, command and link of the manual.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { parse, parseAllDocuments } from "yaml";
import { sample as contract } from "../../bench/formats/import-fluid.ts";
import { CLI, ROOT } from "../../dev/paths.ts";
import { run } from "../../dev/processes.ts";
import { condaBin } from "../../dev/toolchain.ts";
import { parseCatalog } from "../../src/catalog/schema.ts";
import { compile } from "../../src/index.ts";
import { dagTargetSpec, parseTarget } from "../../src/spec/dag-target.ts";
import { useScratch } from "../support/scratch.ts";
import { empty } from "../support/specs.ts";

const scratch = useScratch();
const read = (page: string) => readFileSync(join(ROOT, page), "utf8");
const pages = [
  "README.md",
  "CHANGELOG.md",
  ...readdirSync(join(ROOT, "docs"), { recursive: true, encoding: "utf8" })
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];
const FENCE = /^ *```(\w+)\n([^]*?)^ *```/gm;
const blocks = (...languages: string[]) =>
  pages.flatMap((page) =>
    [...read(page).matchAll(FENCE)]
      .filter(([, language]) => languages.includes(language))
      .map(([, , text]) => [page, text]),
  );

const TARGET = { namespaces: { names: ["*"] }, airflow: { version: "3.4" } };

function targetFaults(spec) {
  const place = spec.objectStorage ? {} : { git: { url: "https://example.com/acme/dags.git" } };
  return parseTarget("prod", { ...TARGET, ...place, ...spec }).diagnostics;
}

/** A whole resource, or a part of one, by its keys. */
async function faultsOf(value, text: string) {
  // What `dagspec pack` would add.
  const files =
    value.spec?.from?.format === "Fluid"
      ? { [value.spec.from.path]: Object.values(contract(1, () => 0))[0] }
      : {};
  const specFaults = (spec) => compile(spec, { vars: { bucket: "b" }, files }).diagnostics;
  const isTarget = (spec) => Object.keys(spec).every((key) => key in dagTargetSpec.shape);
  if (value.kind === "DagTarget") return parseTarget("prod", value.spec).diagnostics;
  if (value.kind === "DagSpec" || value.dag_id) return specFaults(text);
  if (isTarget(value.spec ?? value)) return targetFaults(value.spec ?? value);
  if (value.operators) return parseCatalog(value).diagnostics;
  if (value.executor_config) return specFaults({ dag_id: "a", nodes: [empty("a", value)] });
  if (value.monitoring ?? value.targets) {
    const chart = join(ROOT, "charts/dagspec-operator");
    await run(join(condaBin("deploy"), "helm"), ["template", chart, "--values", "-"], {
      input: text,
    });
    return [];
  }
  // Other programs' files are at least well-formed.
  return (value.apiVersion ?? value.repos) ? [] : ["A block of an unknown kind"];
}

test.each(blocks("yaml"))("YAML block %# of %s is valid", async (_, text) => {
  for (const { errors, range } of parseAllDocuments(text)) {
    expect(errors).toEqual([]);
    const own = text.slice(range[0], range[2]);
    expect(await faultsOf(parse(own), own)).toEqual([]);
  }
});

const helps = new Map<string, Promise<string>>();

/** A program's help on the command that a line's first words name. */
function helpFor(program: string, words: string[]) {
  const key = `${program} ${words.join(" ")}`;
  const bin =
    { dagspec: CLI, kubectl: join(condaBin("cluster"), program) }[program] ??
    join(condaBin("deploy"), program);
  if (!helps.has(key)) helps.set(key, run(bin, [...words, "--help"]));
  return helps.get(key)!;
}

async function checkCommand(line: string) {
  const [program, ...words] = line.replace(/ (-n|--namespace) \S+/, "").split(/\s+/);
  if (program === "npm" && words[0] === "run")
    expect(JSON.parse(read("package.json")).scripts).toHaveProperty([words[1]]);
  for (const [path] of line.matchAll(/(?<= )(charts|crds|deploy|examples)\/[\w./-]*/g))
    expect(existsSync(join(ROOT, path)), line).toBe(true);
  if (!/^(dagspec|kubectl|helm|kustomize)$/.test(program) || !/^[a-z][a-z-]*$/.test(words[0] ?? ""))
    return;
  const hasSubcommand = /^(catalog|create|edit)$/.test(words[0]) && /^[a-z]+$/.test(words[1] ?? "");
  const command = words.slice(0, hasSubcommand ? 2 : 1);
  const help = await helpFor(program, command);
  expect(help, line).toContain(`${program} ${command.join(" ")}`);
  for (const [flag] of words.join(" ").matchAll(/(?<=[ []|^)--?[a-z][a-z-]*/gi))
    expect(help, line).toContain(flag);
}

test("each command exists, with its flags and the files that it names", async () => {
  const inline = pages.flatMap((page) =>
    [
      ...read(page)
        .replace(FENCE, "")
        .matchAll(/`(dagspec [^`]+)`/g),
    ].map(([, line]) => line),
  );
  const workflow = [...read("deploy/ci/github.yaml").matchAll(/run: (.*)/g)].map(
    ([, line]) => line,
  );
  const lines = [...blocks("sh", "console").map(([, text]) => text), ...inline, ...workflow]
    .flatMap((text) => text.replaceAll("\\\n", " ").split(/\n| \| | && |\$\(/))
    .map((line) => line.replace(/^\s*(\$ )?| #.*/g, ""));
  expect(lines.length).toBeGreaterThan(50);
  for (const line of lines) await checkCommand(line);
});

test.each(blocks("js"))("the program in %s runs", async (_, text) => {
  const program = text.replace('"dagspec-operator"', JSON.stringify(join(ROOT, "dist/index.js")));
  const cwd = scratch({ "a.mjs": program });
  expect(await run(process.execPath, ["a.mjs"], { cwd })).toContain("with DAG(");
});

test("the README leads to every page", () => {
  expect(pages.slice(1).filter((page) => !read("README.md").includes(`](${page})`))).toEqual([]);
});

test("the source files that the contributors' pages name exist", () => {
  const text = read("docs/development.md") + read("docs/architecture.md");
  const missing = [...text.matchAll(/`([\w.-]+\/[\w./-]+\.ts)`/g)]
    .map(([, path]) => path)
    .filter((path) => !["", "src", "src/codegen"].some((top) => existsSync(join(ROOT, top, path))));
  expect(missing).toEqual([]);
});

test.each(pages)("the links of %s lead somewhere", (page) => {
  const anchorsOf = (file) =>
    [...read(file).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  for (const [link, path, anchor] of read(page)
    .replace(FENCE, "")
    .matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)) {
    const file = path ? join(dirname(page), path) : page;
    expect(existsSync(join(ROOT, file)), link).toBe(true);
    if (anchor) expect(anchorsOf(file), link).toContain(anchor);
  }
});
