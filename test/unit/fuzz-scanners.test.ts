// A fast path may be unsure, but never wrong; and what we write, we read back.
import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { expect, test } from "vitest";
import { markRetained, readHeader, withHeader, withoutHeader } from "../../src/reconcile/header.ts";
import { printable } from "../../src/spec/diagnostics.ts";
import { durationSeconds, durationText } from "../../src/spec/durations.ts";
import { tagsOf } from "../../src/spec/jinja-tags.ts";
import { indentedLines } from "../../src/spec/python-source.ts";
import { formatNote, readNote } from "../../src/targets/git/notes.ts";
import { blobId, importStream, parseDiff, perCommand } from "../../src/targets/git/plumbing.ts";
import { bytes, fromBuffer, pack, toBuffer, unpack } from "../../src/targets/store/records.ts";
import { isPlainBody } from "../../src/validate/python-plain.ts";
import { faultsOf } from "../../src/validate/python-ruff.ts";
import { everydayPython, templates } from "../support/fuzz/grammars.ts";
import { forAll } from "../support/fuzz/run.ts";
import { AWKWARD, awkwardText, mutated } from "../support/fuzz/text.ts";
import { useScratch } from "../support/scratch.ts";
import { compile, python } from "../support/specs.ts";

const scratch = useScratch();
const content = fc.oneof(fc.uint8Array(), awkwardText).map((one) => Buffer.from(one));

test("Ruff finds nothing in Python that we take for plain", () => {
  let plain = 0;
  forAll(2000, everydayPython, (body) => {
    if (!isPlainBody(body, ["x"], new Set())) return;
    plain++;
    expect(faultsOf(`def f(x):\n${indentedLines(body, "    ").join("\n")}\n`)).toEqual([]);
  });
  expect(plain).toBeGreaterThan(150);
});

test("a template's tags stand where they are said to, in order", () => {
  forAll(500, mutated(templates, AWKWARD), (text) => {
    const tags = tagsOf(text);
    let at = 0;
    for (const { start, end, line } of Array.isArray(tags) ? tags : []) {
      expect(start).toBeGreaterThanOrEqual(at);
      expect(text.slice(start, (at = end))).toMatch(/^\{[{%][^]*[%}]\}$/);
      expect(line).toBe(text.slice(0, start).split("\n").length);
    }
  });
});

test("a secret is found among any code, and no finding repeats it", () => {
  const forms = ["token = $", "f(apiKey=$)", 'x["password"] = $', "x = {'secret': $}"];
  forAll(40, fc.tuple(everydayPython, fc.constantFrom(...forms)), ([before, form]) => {
    const found = (code) => compile({ nodes: [python("a", code)] }).diagnostics;
    if (found(before).some(({ code }) => code === "syntax")) return;
    const all = found(`${before}\n\n${form.replace("$", "'not-a-real-one'")}`);
    expect(all.map(({ code }) => code)).toContain("secret");
    expect(JSON.stringify(all)).not.toContain("not-a-real-one");
  });
});

test("whole seconds come back from their text", () => {
  forAll(300, fc.integer(), (seconds) =>
    expect(durationSeconds(durationText(seconds))).toBe(seconds),
  );
});

test("a header comes back whatever the code, and any edit breaks its fingerprint", () => {
  const companions: [string, string][] = [["a.json", "0".repeat(64)]];
  const header = { publisher: "p", owner: "a/b", dagId: "d", companions, preserves: undefined };
  const other = withHeader({ ...header, owner: "c/d" }, "");
  const file = mutated(fc.constantFrom("pass\n", other), AWKWARD).map((code) => [
    code,
    withHeader(header, code),
  ]);
  const edited = file.chain(([code, text]) =>
    fc.tuple(fc.constant([code, text]), mutated(fc.constant(text), AWKWARD)),
  );
  forAll(300, edited, ([[code, text], edit]) => {
    const written = Buffer.from(text);
    expect(readHeader(written)).toEqual({ ...header, intact: true, retained: false });
    expect(readHeader(markRetained(written))).toEqual({ ...header, intact: true, retained: true });
    expect(withoutHeader(text)).toBe(code);
    expect(readHeader(Buffer.from(edit))?.intact ?? false).toBe(written.equals(Buffer.from(edit)));
  });
});

test("a note comes back, and its message cannot speak for another DAG", () => {
  const line = mutated(
    fc.constantFrom("a", "- update other (c/d)", "fixes #1 @all [skip ci]"),
    AWKWARD,
  );
  forAll(300, line.map((text) => printable(text).trim()).filter(Boolean), (message) => {
    const note = { owner: "a/b", summary: "update d (a/b)", message };
    const commit = `Update 2 DAGs\n\n${formatNote(note)}\n`;
    expect([readNote(commit, "d"), readNote(commit, "other")]).toEqual([note, undefined]);
  });
});

test("a store's record gives its bytes back or, if it is damaged, nothing", () => {
  forAll(200, fc.tuple(content, fc.nat(), fc.nat(255)), ([given, at, mask]) => {
    const packed = pack([fromBuffer(given)]);
    const read = () => unpack(bytes.array(), packed)?.map(toBuffer);
    expect(read()).toEqual([given]);
    packed[at % packed.length]! ^= mask;
    expect([undefined, [given]]).toContainEqual(read());
  });
});

test("git holds the files that we give it, and we read its list of them", () => {
  const cwd = scratch();
  const git = (input, ...args) => execFileSync("git", args, { cwd, input });
  git("", "init", "--quiet", "--bare");
  const name = fc.string({ unit: fc.constantFrom(..."aé1 -:#'😀"), maxLength: 5 });
  const files = fc.dictionary(
    name.map((one) => `dags${one}/${one}.py`),
    content,
    { minKeys: 5 },
  );
  let isFirst = true;
  forAll(4, fc.tuple(files, awkwardText), ([given, text]) => {
    const changes = Object.entries(given).map(([path, content]) => ({ path, content }));
    const author = { name: "dagspec", email: "dagspec@example.com" };
    if (isFirst) changes.unshift({ path: "large", content: Buffer.alloc(5 * 2 ** 20) });
    const shares = perCommand(
      changes.map((one) => one.content),
      ({ length }) => length,
    );
    expect(shares).toHaveLength(isFirst ? 2 : 1);
    isFirst = false;
    const last = importStream(shares.pop(), { parent: undefined, author, message: text, changes });
    const commit = [...shares.map((blobs) => importStream(blobs)), last]
      .map((stream) => git(stream, "fast-import", "--quiet", "--force", "--date-format=now"))
      .join("")
      .trim();
    const listed = [...parseDiff(git("", "diff-tree", "--root", "-r", "-z", commit))];
    expect(Object.fromEntries(listed.map(({ path, ...rest }) => [path, rest]))).toEqual(
      Object.fromEntries(
        changes.map(({ path, content }) => [
          path,
          { commit, mode: "100644", now: blobId(content) },
        ]),
      ),
    );
  });
});
