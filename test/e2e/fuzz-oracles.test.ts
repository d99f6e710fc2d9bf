// Our readers against CPython, Jinja2, croniter and PyYAML, on awkward and on generated inputs.
import fc from "fast-check";
import { expect, test } from "vitest";
import { stringLiteral } from "../../src/codegen/python/strings.ts";
import { instantOf, parseIsoDate } from "../../src/spec/dates.ts";
import { templateFor, textOf } from "../../src/spec/jinja-text.ts";
import { indentedLines } from "../../src/spec/python-source.ts";
import { statementsOf } from "../../src/spec/python-tokens.ts";
import { readYaml } from "../../src/spec/read-yaml.ts";
import { toYaml } from "../../src/spec/write-yaml.ts";
import { cronFault } from "../../src/validate/cron.ts";
import { checkTemplates } from "../../src/validate/jinja.ts";
import { isPlainBody } from "../../src/validate/python-plain.ts";
import { checkPython } from "../../src/validate/python.ts";
import {
  anyPython,
  crons,
  dates,
  everydayPython,
  JINJA_WORDS,
  PYTHON_WORDS,
  scalars,
  templates,
} from "../support/fuzz/grammars.ts";
import { askPython } from "../support/fuzz/oracle.ts";
import { sample } from "../support/fuzz/run.ts";
import { awkwardText, mutated } from "../support/fuzz/text.ts";
import { parsed } from "../support/parsed.ts";
import { bash, python } from "../support/specs.ts";

/**
 * Ruff and MiniJinja differ from the real thing on about one generated input in 5,000, such as
 * `case [a | a]` or `{% if a, %}`. A long run may have one in 2,000, and the usual run none.
 */
const rareAmong = (inputs: string[]) => 2 * Math.floor(inputs.length / 4000);

/** The shortest inputs on which we differ, unless they are so few. Null stands for a refusal. */
function differences(
  inputs: string[],
  theirs: unknown[],
  ours: (input: string) => unknown,
  tolerated = 0,
) {
  expect(new Set(theirs.map((one) => JSON.stringify(one))).size).toBeGreaterThan(1);
  const found = inputs
    .map((input, at) => [input, JSON.stringify(ours(input)), JSON.stringify(theirs[at])] as const)
    .filter(([, our, their]) => our !== their)
    .sort(([a], [b]) => a.length - b.length)
    .map(([input, our, their]) => `${JSON.stringify(input.slice(0, 300))}: ${our}, not ${their}`);
  return found.length > tolerated ? found.slice(0, 30) : [];
}

const nested = (header: string, depth: number) =>
  Array.from(
    { length: depth + 1 },
    (_, at) => " ".repeat(at) + (at < depth ? header : "pass"),
  ).join("\n");

const EVERYDAY = [
  'import json, os.path as p\nfrom a.b import c as d, e\nreturn json.dumps({"k": [x, 1.5], **x}, indent=2)',
  "for a, (b, c) in x:\n  if a is not None and not b:\n    continue\n  elif a not in c:\n    break\nelse:\n  pass",
  'try:\n  x.a[1:2] += -1\nexcept (KeyError, OSError) as e:\n  raise ValueError(f"{e!r:>3} {{") from e\nfinally:\n  pass',
  "with open(x) as f:\n  a, b = f.read(*x, k=1, **x), r\"\\d\" '''a\nb'''\nassert a, b",
  "while x:\n  x = sorted((a for a in x if a), key=lambda a, b: a if b else {a: b for a in x})\nreturn {1, 2}",
];

const AWKWARD = [
  ...`await x; yield; yield from x; break; continue; nonlocal q; global x; from a import *; 1 = x;
  from __future__ import annotations; f(a=1, a=2); f(a=1, 2); f(**x, *x); f(a for a in x, 1); 01;
  lambda a, a: 1; *a = x; *a, *b = x; return *x; del f(); __debug__ = 1; f(__debug__=1); print "a";
  x.__debug__ = 1; [(a := 1) for a in x]; [a for a in (b := x)]; [(yield) for a in x]; b"é"; 1__0;
  "\\N{nope}"; "\\x1"; b"a" "b"; f"{x!z}"; f"{}"; f"{x["a"]}"; type A = int; (a, b): int = x; t"a";
  [a async for a in x]; a, b += 1; None = 1; x = 1 \\; x = “a”; break # noqa; [*a for a in x]; 1if x else 2;
  import a as __debug__; del __debug__; (a.b := 1); x: (yield) = 1; "\\U00110000"; lambda a=1, b: 1`.split(
    /;\s+/,
  ),
  "a = 1\nglobal a",
  "print(a)\nglobal a",
  "a: int\nglobal a",
  "def g():\n  global x\n  nonlocal x",
  "def g(a):\n  nonlocal a",
  "def g():\n  nonlocal x\n  x = 1",
  "class A:\n  return",
  "class A:\n  yield",
  "async def g():\n  yield 1\n  return 2",
  "async def g():\n  yield from x",
  "async with x: pass",
  "async for a in x: pass",
  "try: pass\nexcept: pass\nexcept A: pass",
  "try: pass\nexcept A, B: pass",
  "try: pass\nexcept* A: return",
  "for a in x:\n  try: pass\n  except* A: break",
  "try: pass\nexcept* A: pass\nexcept B: pass",
  "for a in x: pass\nelse: break",
  "for a in x:\n  def g(): continue",
  "match x:\n  case a: pass\n  case b: pass",
  "match x:\n  case [a, a]: pass",
  "match x:\n  case [a] | [b]: pass",
  "match x:\n  case {1: a, 1: b}: pass",
  "match x:\n  case [*a, *b]: pass",
  "def g[T, T](): pass",
  "if x:\n\ta = 1\n        b = 2",
  "if x:\n\ta = 1\n\tb = 2",
  "if x:\n    a\n  b",
  '"""open',
  "# ruff: noqa\nbreak",
  "# ruff: disable[F701]\nbreak",
  "break # ruff: ignore[F701]",
  "# nothing",
  "  if x:",
  "  a = 1\nb = 2",
  "if x:\r  a = 1\r\n  b = '\r'",
  "*x",
  "if x:\n \ta = 1\n    b = 2",
  "if x:\n \tif x:\n    b = 2",
  "import __debug__.a",
  'f"{x:"}"',
  'for a in x:\n  f"{"("}"\nbreak',
  "*x, x",
  "x += *f(1, 2)",
  "x += *x, 1",
  "try: pass\nexcept* A:\n  for a in x: break\n  def g(): return 1",
  "async def g():\n  def h(): yield\n  return 1",
  "a = '\0'",
  ...[20, 22].map((depth) => nested("for a in x:", depth)),
  ...[98, 99].map((depth) => nested("if x:", depth)),
  ...[90, 201].map((depth) => "(".repeat(depth) + ")".repeat(depth)),
  `${"-".repeat(100_000)}1`,
];

const indented = (body: string) => `${indentedLines(body, "    ").join("\n")}\n`;

const anyBody = fc.oneof(
  everydayPython,
  anyPython,
  mutated(fc.constantFrom(...EVERYDAY), PYTHON_WORDS),
);

test("Python is refused exactly where CPython refuses it", async () => {
  // From Python 3.13 on, a field's format cannot hold a line break.
  const generated = sample(3000, anyBody).filter(
    (body) => !/f["'].*\{.*:[^{}]*[\r\n][^{}]*\}/.test(body),
  );
  const bodies = [...EVERYDAY, ...AWKWARD, ...generated];
  const modules = bodies.map((body) => `def f(x):\n${indented(body)}`);
  const theirs = await askPython("", 'bool(compile(text, "", "exec"))', modules);
  const ours = (body: string) => {
    const [document, graph] = parsed({ nodes: [python("a", body, { arguments: { x: 1 } })] });
    return [...checkPython(document, graph)].every((one) => one.code !== "syntax") || null;
  };
  expect(differences(bodies, theirs, ours, rareAmong(bodies))).toEqual([]);
  expect(bodies.filter((body, at) => !theirs[at] && isPlainBody(body, ["x"], new Set()))).toEqual(
    [],
  );
  expect(EVERYDAY.filter((body) => !isPlainBody(body, ["x"], new Set()))).toEqual([]);
});

test("Python keeps its syntax tree when it is indented, and has the statements that we count", async () => {
  const setup = `import ast, io, tokenize
def tree(statements): return [ast.dump(one) for one in statements or [ast.Pass()]]
def judge(body, moved):
    before = tree(ast.parse(body).body)
    tokens = tokenize.generate_tokens(io.StringIO(body, newline=None).readline)
    count = sum(one.type == tokenize.NEWLINE for one in tokens)
    try: return [before == tree(ast.parse("if 1:\\n" + moved).body[0].body), count]
    except SyntaxError: return [False, count]`;
  const all = sample(1000, anyBody);
  const answers = await askPython(
    setup,
    "judge(*text)",
    all.map((body) => [body, indented(body)]),
  );
  const [bodies, theirs] = [all.filter((_, at) => answers[at]), answers.filter(Boolean)];
  expect(differences(bodies, theirs, (body) => [true, statementsOf(body).length])).toEqual([]);
});

test("any text comes back from a Python literal, a template and YAML", async () => {
  const texts = sample(500, awkwardText);
  const rendering = (isNative) => ({ endings: ["1"], isNative });
  const setup = `import ast, jinja2, jinja2.nativetypes, yaml
plain = jinja2.Environment()
def judge(literal, template, mapping):
    return [ast.literal_eval(literal), plain.from_string(template).render(), yaml.safe_load(mapping)]`;
  const written = texts.map((text) => [
    stringLiteral(text),
    templateFor(text, rendering(false)),
    toYaml({ [text]: [text] }),
  ]);
  const theirs = await askPython(setup, "judge(*text)", written);
  const ours = (text) => [
    text,
    textOf(templateFor(text, rendering(false)), rendering(false)) ?? text,
    { [text]: [text] },
  ];
  expect(differences(texts, theirs, ours)).toEqual([]);
});

test("a date that we take is the same instant in Python", async () => {
  // Python takes no space before the zone.
  const texts = sample(500, dates).filter(
    (text) => parseIsoDate(text) && !/ ([-+Z]|$)/i.test(text),
  );
  const setup = `from datetime import datetime, UTC
def judge(date): return [date.isoformat(), date.replace(tzinfo=date.tzinfo or UTC, microsecond=0).timestamp()]`;
  const theirs = await askPython(setup, "judge(datetime.fromisoformat(text.upper()))", texts);
  const ours = (text) => {
    const date = parseIsoDate(text)!;
    return [
      date.text.replace(".000000", "").replace("-00:00", "+00:00"),
      Math.floor(instantOf(date) / 1000),
    ];
  };
  expect(differences(texts, theirs, ours)).toEqual([]);
});

test("in PyYAML's dialect, a scalar is what PyYAML makes of it", async () => {
  const setup = `import math, yaml
def judge(text):
    node = yaml.compose(text).value[0][1]
    if node.tag.endswith("timestamp"): return {"$type": "datetime", "value": node.value}
    value = yaml.safe_load(text)["a"]
    if type(value) not in (int, float): return value
    return [float(f"{value:.12g}")] if abs(value) < 1e300 else ["not finite"]`;
  const all = sample(1000, scalars).map((text) => `a: ${text}`);
  const answers = await askPython(setup, "[judge(text)]", all);
  const ours = (text) => {
    const value = (readYaml(text, { dialect: "PyYAML" })[0]!.value as any)?.a;
    const number = value?.text === undefined ? value : +value.text;
    if (typeof number !== "number") return [value];
    return [[Math.abs(number) < 1e300 ? +number.toPrecision(12) : "not finite"]];
  };
  expect(
    differences(
      all.filter((_, at) => answers[at]),
      answers.filter(Boolean),
      ours,
    ),
  ).toEqual([]);
});

const TEMPLATES = [
  "{{ macros.ds_add(ds, -1) | replace('-', '') }} {{ var.value['a'] }}",
  "{% for a, b in x.items() %}{{ a ~ b[1:] }}{% else %}{# c #}{% endfor %}",
  "{% set a = {'k': [1, 2.5]} %}{% do a.update(k=1) %}{{- a.k * 2 -}}",
];

test("Jinja is refused exactly where Jinja2 refuses it", async () => {
  const awkward = `{{ a, b }}; {{ 'a' "b" }}; {{ '\\d' }}; {{ a.0.1 }}; {{ 1e3 + 1_0 + 0x1f }}; {{ 01 }}; {{ }}; {{ a;
  \${#a[@]}; {% raw %}{{{% endraw %}; {% raw %}a; {% do a %}; {% do %}; {% print a %}; {{ {'a': {'b': 1}} }};
  {% for a in b %}{% break %}{% endfor %}; {% if a %}; {% endif %}; {{ a | nope }}; {{ a is nope }}; {{ é }};
  {{ a if b }}; {{ a if b | nope }}; {{ a is divisibleby 3 }}; {{ a is not none }}; {{ 1 < a < 3 }}; {{ +a }};
  {% set a, b = 1, 2 %}; {% set a %}b{% endset %}; {% set n.a = 1 %}; {% for a in 1, 2 %}{% endfor %}; {{ .Values.a }};
  {% macro m(a, b=1) %}{% endmacro %}; {% with a = 1 %}{% endwith %}; {% filter upper %}a{% endfilter %};
  {% include 'a' ignore missing %}; {% from 'a' import b as c with context %}; {% import 'a' as b %}; {{ f(*a, **b) }};
  {% block a scoped %}{% endblock %}; {% if a: %}{% endif %}; {% trans %}{% endtrans %}; {{ a[::2] }}; {{ a[1, 2] }}; {{ a[] }};
  {{ f(k=a if b else c) }}; {{ f(k=1, k=2) }}; {{ f(k=) }}; {{ a | if }}; {{ a[-,.b] }};
  {% for in [a] %}{% endfor %}; {{ a " }};
  {{ f(a=1, 2) }}; {{ a && b }}; {{ !a }}; {{ [a for a in b] }}; {{ 99999999999999999999999999999999999999999 }};
  {%+ if a +%}{%- endif -%}; {{ a.if }}; {{ a not in b }}; {{ (a) (b) }}; {{ a ** -1 // 2 }}; {{ "}}" }}; }} %}; {{ a is in b }};
  {% for a in b if a recursive %}{{ loop(a) }}{% endfor %}; {% call(a) m() %}{% endcall %}; {{ {1, 2} }}; {{ () }}`;
  const settings = { isAirflow2: false, extraNames: [], isTemplated: () => true };
  const check = (text) => [...checkTemplates(...parsed({ nodes: [bash("a", text)] }), settings)];
  // Under a condition, an unknown filter or test may never be reached, and gets only a warning.
  const isDoubtful = (text) =>
    /\bif\b/.test(text) && check(text).some(({ message }) => /^Jinja has no/.test(message));
  const generated = sample(
    2000,
    fc.oneof(templates, mutated(fc.constantFrom(...TEMPLATES), JINJA_WORDS)),
  );
  const texts = [
    ...TEMPLATES,
    ...awkward.split(/;\s+/),
    ...generated.filter((one) => !isDoubtful(one)),
  ];
  const setup = "import jinja2\nenv = jinja2.Environment(extensions=['jinja2.ext.do'])";
  const theirs = await askPython(setup, "bool(env.from_string(text))", texts);
  const ours = (text: string) => check(text).every(({ severity }) => severity !== "error") || null;
  expect(differences(texts, theirs, ours, rareAmong(texts))).toEqual([]);
});

test("cron is refused exactly where Airflow cannot schedule by it", async () => {
  // croniter also takes a seventh field, the year.
  const expressions = sample(1500, crons).filter((text) => text.trim().split(/ +/).length < 7);
  const setup = `import pendulum
from airflow.timetables.trigger import CronTriggerTimetable
def judge(timetable):
    timetable.validate()
    return bool(timetable._get_next(pendulum.datetime(2026, 1, 1)))`;
  const theirs = await askPython(
    setup,
    'judge(CronTriggerTimetable(text, timezone="UTC"))',
    expressions,
  );
  expect(differences(expressions, theirs, (text) => !cronFault(text) || null)).toEqual([]);
});
