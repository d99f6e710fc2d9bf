// Small inputs that would make huge work are refused, or get less of what is optional.
import { expect, test } from "vitest";
import { readYaml } from "../../src/spec/read-yaml.ts";
import { importing } from "../support/imports.ts";
import { bash, compile, edges, EMPTY, empty, group, python } from "../support/specs.ts";

const many = (count, make) => Array.from({ length: count }, (_, at) => make(at));
const named = (count, stem, value) => Object.fromEntries(many(count, (at) => [stem + at, value]));
const factory = (file) => importing("DagFactory", { "dags.yml": JSON.stringify(file) }).errors;

test("two large groups cannot be joined where each pair of their tasks is spelled out", () => {
  const groupOf = (at) => "ab"[at % 2];
  const tasks = many(1100, (at) => ({
    task_id: `t${at}`,
    operator: EMPTY,
    task_group_name: groupOf(at),
  }));
  const refusal = expect.stringContaining("more than 250000 times");
  expect(factory({ d: { tasks, task_groups: { a: {}, b: { dependencies: ["a"] } } } })).toEqual([
    refusal,
  ]);
  const nodes = [
    group("a"),
    group("b"),
    ...many(1100, (at) => empty(`t${at}`, { parent_group: groupOf(at) })),
  ];
  for (const format of ["DagFactory", "AirflowYaml", "Orchestra"]) {
    const { diagnostics } = compile({ nodes, edges: edges("a>b") }, { format });
    expect(diagnostics.map(({ message }) => message)).toContainEqual(refusal);
  }
});

test("dag-factory's defaults cannot give each of many DAGs many tasks", () => {
  const tasks = named(500, "t", { operator: EMPTY });
  expect(factory({ default: { tasks }, ...named(500, "d", {}) })).toEqual([
    expect.stringContaining("repeat their defaults"),
  ]);
});

test.each(["[", "{a: ", "- ", "? "])(
  "YAML that nests with %j without end is refused",
  (opening) => {
    expect(readYaml(opening.repeat(100_000))).toMatchObject([{ diagnostics: [{ code: "limit" }] }]);
  },
);

test("an f-string of very many names, and a path of very many folders, overflow no stack", () => {
  const code = `x = 1\nreturn f"{[${"x,".repeat(200_000)}]}"`;
  expect(compile({ nodes: [python("a", code)] }).diagnostics).toMatchObject([{ code: "syntax" }]);
  const { errors } = importing("DagFactory", { [`${"a/".repeat(20_000)}b.yml`]: "d: {tasks: []}" });
  expect(errors).toEqual([expect.stringContaining("over 1024 characters")]);
});

const slips = many(50, (at) => `nmae${at}`);

test.each([
  { params: named(50, "name", 1), nodes: slips.map((one) => bash(one, `{{ params.${one} }}`)) },
  {
    user_defined_macros: named(50, "name", 1),
    nodes: slips.map((one) => bash(one, `{{ ${one} }}`)),
  },
  { templates: named(50, "name", {}), nodes: slips.map((one) => empty(one, { extends: one })) },
  { nodes: [python("a", slips.join("\n"), { arguments: named(50, "name", 1) })] },
])("of many misspelt names, each is reported and only the first are looked up (%#)", (document) => {
  const { diagnostics } = compile(document);
  expect(diagnostics).toHaveLength(50);
  expect(diagnostics.filter(({ fix }) => fix?.startsWith("Did you mean"))).toHaveLength(20);
});
