import { expect, test } from "vitest";
import { messageWithFix } from "../../src/spec/diagnostics.ts";
import { checkPython } from "../../src/validate/python.ts";
import { listed, parsed } from "../support/parsed.ts";
import { empty, group, python } from "../support/specs.ts";

const check = (document) => [...checkPython(...parsed(document))];
const body = (code, more = {}) => ({ nodes: [python("a", code, more)] });
const given = (value) => empty("v", { params: { value } });
const inline = (source) => given({ $type: "function", source });

test.each([
  ["a = 1\nb = = 2", "line 2, column 5"],
  ["\n        a = 1\n        b = = 2", "line 3, column 13"],
  ["a = 1\r\n'😀' + $", "line 2, column 7"],
  ["if True:\n\tbreak", "line 2, column 2"],
  ["a = (1,", "line 1, column 8"],
  ["a = '\0'", "line 1, column 6"],
])("a syntax error in %j is at %s", (code, place) => {
  expect(check(body(code))).toMatchObject([
    { code: "syntax", message: expect.stringContaining(`${place}:`) },
  ]);
});

test("every kind of parameter is defined", () => {
  const more = {
    arguments: { a: 1 },
    mapping: { expand: { a: [1], b: [2] } },
    extra_parameters: ["ds"],
    uses_loop_context: true,
  };
  expect(check(body("yield a, b, ds, loop", more))).toEqual([]);
  const loop = { max_iterations: 2, until_code: "return loop.index > context['n'] + limit" };
  expect(check({ nodes: [group("g", { loop })] }).map(messageWithFix)).toEqual([
    'The name "limit" at line 1, column 36 is not defined. Import it or define it in the body.',
  ]);
});

test.each([
  "return json.dumps(1)",
  "a = [b for b in range(3)]\nreturn b",
  "return [b for b in b]",
  "f = lambda b: b\nreturn b",
  'return f"{b}"',
  "b += 1",
  "try:\n  pass\nexcept OSError as b:\n  pass\nreturn b",
  "import a.b\nreturn b",
  "return b  # noqa",
])("%j uses an undefined name", (code) => {
  expect(listed(check(body(code)))).toEqual(["error lint:F821 nodes[0].code"]);
});

test("no name of the DAG file is defined for a body, and a few are where it runs elsewhere", () => {
  const helper = inline(
    "import os.path\nfrom a import (b as c,\n  d)\n\n@c\nasync def f():\n  pass",
  );
  const nodes = (decorator) => [python("a", "return os, c, d, f, task", { decorator }), helper];
  expect(check({ nodes: nodes("task") })).toHaveLength(5);
  expect(check({ nodes: nodes("virtualenv") })).toHaveLength(4);
});

test("one body neither hides nor causes a finding in another", () => {
  const codes = [
    'a = """',
    '"""',
    "global b\nb = 1",
    "return b",
    "-".repeat(100_000) + "1",
    "yield 1",
  ];
  expect(listed(check({ nodes: codes.map((code, at) => python(`t${at}`, code)) }))).toEqual([
    "error syntax nodes[0].code",
    "error syntax nodes[1].code",
    "error lint:F821 nodes[3].code",
    "error syntax nodes[4].code",
  ]);
});

test.each([
  "import os",
  "def f(): pass\ndef g(): pass",
  "import os; os.system('x')\ndef f(): pass",
  "def f(): pass\nclass A: pass",
  "def f(:",
])("%j is not a function value", (source) => {
  expect(listed(check({ nodes: [inline(source)] }))).toEqual([
    "error python_function nodes[0].params.value.source",
  ]);
});

test("whole files are checked as modules, and a script only warns", () => {
  const script = (name) => ({ nodes: [given({ $type: "file", name, content: "echo it" })] });
  expect(listed(check(script("a.py")))).toEqual([
    "warning script_file nodes[0].params.value.content",
  ]);
  expect(check(script("a.sh"))).toEqual([]);
  expect(listed(check({ raw_code: "return 1", source: { code: "from a import *\nb(" } }))).toEqual([
    "error syntax raw_code",
    "error syntax source.code",
  ]);
  expect(listed(check({ raw_code: "DAG()" }))).toEqual(["warning lint:F821 raw_code"]);
});

test("a line has a limit, to which the text of strings does not count", () => {
  const list = (separator) => `return [${Array(7000).fill("'a'").join(separator)}]`;
  expect(check(body(list(", ")))[0]?.message).toContain("at most 20000 characters");
  expect(check(body(list(",\n")))).toEqual([]);
  expect(check(body(`yield "${"a".repeat(30_000)}", f"""${"a\n".repeat(30_000)}"""`))).toEqual([]);
});
