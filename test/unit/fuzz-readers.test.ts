// The readers of YAML and JSON, against each other and against their libraries.
import fc from "fast-check";
import { expect, test } from "vitest";
import { parseAllDocuments } from "yaml";
import { toJson, walk } from "../../src/spec/data.ts";
import { readClean } from "../../src/spec/read-clean.ts";
import { readStream, readYaml } from "../../src/spec/read-yaml.ts";
import { jsonTexts, scalars, yamlTexts } from "../support/fuzz/grammars.ts";
import { forAll } from "../support/fuzz/run.ts";

const asManifest = (text) => `apiVersion: v1\nkind: A\n${text}`;
/** The yaml library misreads text after a comment, and a blank line after a backslash or at the end. */
const isMisread = (text) => /^#.*\s+ [^-\s#]|\\\s*\n\s*\n|[|>]\d\s+$/m.test(text);
const entries = fc
  .array(
    fc.tuple(
      scalars,
      fc.oneof(
        scalars,
        yamlTexts.map((text) => JSON.stringify(text)),
      ),
    ),
    { minLength: 1, maxLength: 2 },
  )
  .map((pairs) => pairs.map((pair) => pair.join(": ")).join("\n"));
const texts = fc
  .oneof(
    { weight: 4, arbitrary: yamlTexts },
    yamlTexts.map(asManifest),
    yamlTexts.map((text) => text.replaceAll("\n", "\r\n")),
    entries,
    entries.map(asManifest),
    jsonTexts,
  )
  .filter((text) => !isMisread(text));

test.each(['a:\n- "b"c: 1', "a: &b[]", " ---", "a: |\n b\n\t", "a\n\ufeff---\nb:"])(
  "the quick reader leaves %j to the thorough one",
  (text) => expect(readClean(text)).toBeUndefined(),
);

test("what the quick reader takes, the thorough one takes for the same and with no finding", () => {
  let clean = 0;
  forAll(
    1200,
    fc.tuple(texts, fc.constantFrom(undefined, "PyYAML" as const)),
    ([text, dialect]) => {
      const quick = readClean(text, dialect);
      if (!quick) return;
      clean++;
      const thorough = readStream(text, { dialect });
      expect(
        thorough.flatMap(({ diagnostics }) => diagnostics.map(({ message }) => message)),
      ).toEqual([]);
      expect(toJson(quick)).toBe(toJson(thorough.map(({ value }) => value)));
    },
  );
  expect(clean).toBeGreaterThan(300);
});

test("a document with no finding is what the yaml library makes of it, and all of it has a place", () => {
  forAll(
    200,
    yamlTexts.filter((text) => !isMisread(text)),
    (text) => {
      const ours = readYaml(text);
      const lines = text.split(/\r\n?|\n/);
      for (const { value, locate } of ours)
        walk(value, (_, path) => void expect(locate(path).line).toBeLessThanOrEqual(lines.length));
      if (ours.some(({ diagnostics }) => diagnostics.length > 0)) return;
      const theirs = parseAllDocuments(lines.join("\n"), { merge: true, stringKeys: true });
      const values = theirs.map((one) => one.toJS()).filter((value) => value !== null);
      expect(JSON.parse(toJson(ours.map(({ value }) => value)))).toEqual(
        JSON.parse(JSON.stringify(values)),
      );
    },
  );
});

test("JSON is what JSON.parse makes of it", () => {
  forAll(300, jsonTexts, (text) => {
    let expected;
    try {
      expected = JSON.parse(text);
    } catch {
      return;
    }
    const [{ value, diagnostics }] = readYaml(text) as any;
    if (diagnostics.some(({ message }) => message === "This key is given twice.")) return;
    expect(JSON.stringify(JSON.parse(toJson(value ?? diagnostics)))).toBe(JSON.stringify(expected));
  });
});
