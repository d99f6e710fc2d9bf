import fc from "fast-check";
import { expect, test } from "vitest";
import { compileDocument } from "../../src/compile/compile.ts";
import { DEFAULT_SETTINGS } from "../../src/compile/settings.ts";
import { toJson } from "../../src/spec/data.ts";
import { readYaml } from "../../src/spec/read-yaml.ts";

const faults = (text) =>
  readYaml(text).flatMap(({ diagnostics }) =>
    diagnostics.map(({ position, message, fix = "" }) =>
      `${position.line}:${position.column} ${message} ${fix}`.trim(),
    ),
  );

test("a bare document keeps key order, 1.0 and large integers", () => {
  const [{ value }] = readYaml(`
dag_id: a
dagrun_timeout_seconds: 60.0
nodes:
  - {kind: python_task, id: a, task_id: a, function_name: f, code: pass, position: {x: 0.0, y: 0},
     arguments: {z: 1.0, n: no, big: 9007199254740993, huge: 1.0e+30, order: {"10": a, b: b, "2": c}}}`);
  const { code, companions } = compileDocument(value, DEFAULT_SETTINGS).value!;
  expect(code).toContain(
    'f(z=1.0, n="no", big=9007199254740993, huge=1e30, order={"10": "a", "b": "b", "2": "c"})',
  );
  expect(companions[0].content.replace(/\s/g, "")).toContain(
    '"z":1.0,"n":"no","big":9007199254740993,"huge":1e+30,"order":{"10":"a","b":"b","2":"c"}',
  );
});

test("JSON reads exactly as the same text does as YAML", () => {
  const property = fc.property(
    fc.json({ stringUnit: "grapheme" }),
    fc.constantFrom("1.0", "-0", "1e3", "12345678901234567890"),
    (json, number) => {
      const text = `{"b": ${json}, "2": ${number}}`;
      const [asJson, asYaml] = [text, `# YAML\n${text}`].map((form) =>
        toJson(readYaml(form)[0].value),
      );
      expect(asJson).toBe(asYaml);
    },
  );
  fc.assert(property, { seed: 2 });
  expect(faults('{"a": 1,\n "a": 2}')).toEqual(["2:2 This key is given twice."]);
});

test("comments, CRLF, empty documents, anchors and merge keys read like the plain form", () => {
  const text =
    "---\r\n# only a comment\r\n---\r\nbase: &b {x: 1, y: 2}\r\nuse:\r\n  y: 3 # why\r\n  <<: *b\r\n  s: |\r\n    é\r\n---\r\n";
  expect(readYaml(text).map(({ value }) => value)).toEqual([
    { base: { x: 1, y: 2 }, use: { x: 1, y: 3, s: "é\n" } },
  ]);
});

test.each([
  ["a: 1\na: 2", "2:1 This key is given twice."],
  ["apiVersion: v\nkind: K\nyes: 1\non: 2", "4:1 This key is given twice."],
  ["a: {{ ds }}", "1:5 A key must be plain text. A value that starts with {{ needs quotes."],
  ["a:\n\tb: 1", "2:1 Tabs are not allowed as indentation. Indent with spaces."],
  ["a:\u00a01\nb: 2", expect.stringContaining("no-break space")],
  ["```yaml\na: 1\n```", expect.stringContaining("Markdown fence")],
  ["a: *nowhere", '1:4 No anchor is named "nowhere".'],
  ["a: !!python/name:os.getcwd x", expect.stringContaining("is not supported")],
  ["a: &a [*a]", expect.stringContaining("too large or too deep")],
])("%j is refused with its place", (text, expected) => {
  expect(faults(text).at(-1)).toEqual(expected);
});

test("an alias bomb is refused", () => {
  const levels = Array.from(
    { length: 12 },
    (_, n) => `l${n + 1}: &l${n + 1} [${Array(9).fill(`*l${n}`)}]`,
  );
  expect(faults(["l0: &l0 x", ...levels].join("\n"))).toEqual([
    expect.stringContaining("too large"),
  ]);
});

test("a path is located at its key, or at its nearest parent", () => {
  const [{ locate }] = readYaml("shared: &s {deep: 1}\nnodes:\n  - id: a\n    use: *s\n");
  expect(locate(["nodes", 0, "use"])).toEqual({ line: 4, column: 5 });
  expect(locate(["nodes", 0, "missing"])).toEqual({ line: 3, column: 5 });
  expect(locate(["nodes", 0, "use", "deep"])).toEqual({ line: 1, column: 13 });
});

test("PyYAML's dialect reads scalars as YAML 1.1 does, and a format may have tags of its own", () => {
  const text = "[no, n, 010, 089, 1_000, 1:30, 1e3, 1.5e+3, 2026-01-01, '2026-01-01', !twice a]";
  const [{ value }] = readYaml(text, { dialect: "PyYAML", tag: (_, inner) => [inner, inner] });
  expect(toJson(value).replace(/\s/g, "")).toBe(
    '[false,"n",8,"089",1000,90,"1e3",1500.0,{"$type":"datetime","value":"2026-01-01"},"2026-01-01",["a","a"]]',
  );
});
