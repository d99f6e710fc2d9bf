// Whatever is done to a valid input, it gives findings or a file that its own reader takes.
import fc from "fast-check";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { compileDocument, compileSpec } from "../../src/compile/compile.ts";
import { DEFAULT_SETTINGS } from "../../src/compile/settings.ts";
import { describeChanges } from "../../src/explain/difference.ts";
import { drawDot } from "../../src/explain/dot.ts";
import { mapOf } from "../../src/explain/map.ts";
import { changesAsMarkdown } from "../../src/explain/markdown.ts";
import { pictureOf } from "../../src/explain/picture.ts";
import { isError, summarize } from "../../src/spec/diagnostics.ts";
import { faultsOf } from "../../src/validate/python-ruff.ts";
import { damaged } from "../support/fuzz/data.ts";
import { forAll } from "../support/fuzz/run.ts";
import { documents, SOURCES } from "../support/fuzz/seeds.ts";
import { AWKWARD, mutated } from "../support/fuzz/text.ts";
import { toYaml } from "../../src/spec/write-yaml.ts";

const UNPRINTABLE = /[\p{Cc}\p{Cs}\p{Zl}]/u;

function checked({ value, diagnostics }) {
  expect(value === undefined).toBe(diagnostics.some(isError));
  expect(diagnostics.map(summarize).filter((line) => UNPRINTABLE.test(line))).toEqual([]);
  for (const { suffix, code } of [value ?? []].flat()) {
    if (suffix === ".py") expect(faultsOf(code), code).toEqual([]);
    else expect(parse(code, { version: "1.1" })).toBeTypeOf("object");
  }
  return value;
}

test("a damaged document gives findings, or Python, exports, pictures and differences", () => {
  const pairs = documents.chain((one) => fc.tuple(fc.constant(one), damaged(fc.constant(one))));
  let valid = 0;
  forAll(120, pairs, ([original, input]) => {
    const after = checked(compileDocument(input, DEFAULT_SETTINGS))?.effective;
    if (!after) return;
    valid++;
    for (const format of ["AirflowYaml", "DagFactory", "Orchestra"] as const)
      checked(compileDocument(input, { ...DEFAULT_SETTINGS, format }));
    const before = compileDocument(JSON.parse(JSON.stringify(original)), DEFAULT_SETTINGS).value
      ?.effective;
    expect(describeChanges(after, after)).toEqual([]);
    expect(describeChanges(before, after).join()).not.toMatch(UNPRINTABLE);
    expect(changesAsMarkdown([{ title: "a", before, after }], 5000).length).toBeLessThanOrEqual(
      5000,
    );
    for (const picture of [pictureOf(after, before), mapOf([after])])
      expect(drawDot(picture).replaceAll("\n", "")).not.toMatch(UNPRINTABLE);
  });
  expect(valid).toBeGreaterThan(10);
});

test.each(Object.entries(SOURCES))(
  "a damaged %s source gives findings or Python",
  (format, sources) => {
    const asText = (data) => (typeof data === "string" ? data : toYaml(data));
    const written = (files) =>
      Object.fromEntries(Object.entries(files).map(([name, data]) => [name, asText(data)]));
    const source = fc.noBias(fc.constantFrom<object>(...sources));
    const path = Object.keys(sources[0]!)[0]!;
    const mistyped = source
      .map(written)
      .chain((files) =>
        mutated(fc.constant(files[path]!), [...AWKWARD, "&a ", "*a", "!and ", "2026-01-01"]).map(
          (text) => ({ ...files, [path]: text }),
        ),
      );
    let valid = 0;
    forAll(
      100,
      fc.oneof({ weight: 3, arbitrary: damaged(source).map(written) }, mistyped),
      (files) => {
        const settings = { ...DEFAULT_SETTINGS, environment: "prod" };
        if (checked(compileSpec({ from: { format, path }, files }, settings))) valid++;
      },
    );
    expect(valid).toBeGreaterThan(3);
  },
);
