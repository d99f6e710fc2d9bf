import fc from "fast-check";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { formatPath } from "../../src/spec/diagnostics.ts";
import { fragileNullsIn } from "../../src/compile/compile.ts";
import { DEFAULT_SETTINGS } from "../../src/compile/settings.ts";
import { readYaml } from "../../src/spec/read-yaml.ts";
import { lostInManifest, manifestYaml } from "../../src/spec/write-manifest.ts";
import { parsed } from "../support/parsed.ts";
import { randomFeatures } from "../support/random-features.ts";
import { codeOf, python } from "../support/specs.ts";

const written = (input) => manifestYaml(parsed(input)[0], { name: "a", namespace: "no" });
const withValue = (value) => ({ nodes: [python("a", "pass", { arguments: { value } })] });

function stored(input) {
  const [{ value, diagnostics }] = readYaml(written(input)) as any;
  expect(diagnostics).toEqual([]);
  return value.spec.dag;
}

test("any text comes back as it was, as a key or a value, by kubectl's rules and YAML's", () => {
  const pieces = [
    ..."yn~01e.:-_#'\"\\ \t\n\r{[&*!|>%@`=é\u0085\u2028\ufeff\u{e0001}",
    "no",
    "<<",
    "null",
    "---",
  ];
  const text = fc.string({ unit: fc.constantFrom(...pieces), maxLength: 6 });
  const holds = (key: string, value: string) => {
    const input = withValue({ [key]: [value, `a${value}b\n`] });
    const { nodes } = input;
    expect(stored(input).nodes).toEqual(nodes);
    for (const version of ["1.1", "1.2"] as const)
      expect(parse(written(input), { version }).spec.dag.nodes).toEqual(nodes);
    expect(written(input)).not.toMatch(/[\r\u0085\u2028\ufeff]/);
  };
  fc.assert(fc.property(text, text, holds), { seed: 1, numRuns: 300 });
});

test("a document compiles to the same code from its manifest, unless a loss is reported", () => {
  const holds = (input) => {
    const once = stored(input);
    expect(fragileNullsIn({ dag: once }, DEFAULT_SETTINGS)).toEqual([]);
    expect(lostInManifest(parsed(once)[0])).toEqual([]);
    if (lostInManifest(parsed(input)[0]).length === 0) expect(codeOf(once)).toBe(codeOf(input));
    expect(stored(once)).toEqual(once);
  };
  fc.assert(fc.property(randomFeatures, holds), { seed: 1, numRuns: 30 });
});

test("a null becomes None where that says the same, and is reported elsewhere", () => {
  const input = withValue({ a: null, b: [null] });
  expect(written(input)).toContain("$type: none");
  expect(codeOf(stored(input))).toBe(codeOf(input));
  const overlay = { environments: { prod: { params_defaults: { a: null } } } };
  expect(lostInManifest(parsed(overlay)[0]).map(({ path }) => formatPath(path))).toEqual([
    "environments.prod.params_defaults.a",
  ]);
});

test("params that have an order lose nothing when their keys are sorted", () => {
  const lost = (b, a) => lostInManifest(parsed({ params: { b, a } })[0]).map(({ path }) => path);
  expect(lost({ order: 1 }, { order: 2 })).toEqual([]);
  expect(lost({ order: 1 }, {})).toEqual([]);
  expect(lost({ order: 1 }, { order: 1 })).toEqual([["params"]]);
  expect(lost({}, {})).toEqual([["params"]]);
});
