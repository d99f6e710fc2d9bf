import fc from "fast-check";
import { drawSvg } from "../../src/cli/graph-svg.ts";
import { describe, expect, test } from "vitest";
import { describeChanges } from "../../src/explain/difference.ts";
import { changesAsMarkdown, escapeMarkdown } from "../../src/explain/markdown.ts";
import { drawDot } from "../../src/explain/dot.ts";
import { pictureOf } from "../../src/explain/picture.ts";
import { tangleOf } from "../../src/explain/tangle.ts";
import { parsed } from "../support/parsed.ts";
import { bash, edges, empty, group, python, xcom } from "../support/specs.ts";
import { wholeDocument } from "../support/whole-document.ts";

const read = (input) => parsed(input)[0];
const changes = (before, after) => describeChanges(read(before), read(after));
const chain = (length: number, command = "true") => ({
  nodes: Array.from({ length }, (_, at) => bash(`t${at}`, command)),
  edges: Array.from({ length: length - 1 }, (_, at) => ({
    source: `t${at}`,
    target: `t${at + 1}`,
  })),
});

describe("the difference in words", () => {
  test("names each kind of change, most important first", () => {
    const before = {
      schedule: { type: "preset", preset: "@daily" },
      params: { day: { default: 1 }, gone: {} },
      default_args: { retries: 1 },
      nodes: [bash("a"), bash("b", "old"), empty("c"), python("d")],
      edges: edges("a>b", "b>c"),
    };
    const after = {
      schedule: { type: "cron", expression: "0 6 * * *", timezone: "UTC" },
      params: { day: { default: 2 } },
      default_args: { retries: 3 },
      environments: { prod: { max_active_runs: 2 } },
      nodes: [
        bash("a", "true", { task_id: "first" }),
        bash("b", "new", { retries: 2 }),
        python("d", "return 1\n".repeat(20)),
        python("e", "return x", { arguments: { x: xcom("d") } }),
      ],
      edges: [{ source: "a", target: "b", label: "then" }],
    };
    expect(changes(before, after)).toEqual([
      "Added task e (@task)",
      "Removed task c",
      "Renamed task a to first",
      'Changed task b: retries set to 2; params.bash_command from "old" to "new"',
      "Changed task d: code edited",
      "Added dependency d → e",
      "Removed dependency b → c",
      'Changed the label of first → b to "then"',
      'Changed the schedule from @daily to cron "0 6 * * *"; timezone set to "UTC"',
      "Changed param day: default from 1 to 2",
      "Removed param gone",
      "Changed the DAG: default_args.retries from 1 to 3",
      "Added overlay prod: max_active_runs set to 2",
    ]);
  });

  test("sums up a new DAG, a removed one and hand-written code", () => {
    const every = { ...chain(2), schedule: { type: "interval", seconds: 7200 } };
    expect([
      describeChanges(undefined, read(every)),
      describeChanges(read({ raw_code: "a" }), undefined),
      changes({ raw_code: "a\nb" }, { raw_code: "a\nc\nd" }),
    ]).toEqual([
      ["Added DAG sample (2 tasks; schedule: every 2 hours)"],
      ["Removed DAG sample (hand-written code)"],
      ["Changed the hand-written code: 2 lines added, 1 removed"],
    ]);
  });

  test("order, positions, notes and the ids of nodes are no change", () => {
    const { nodes, edges: links } = wholeDocument as any;
    const moved = nodes.toReversed().map((node) => ({ ...node, position: { x: 9 }, label: "new" }));
    const redrawn = { nodes: [...moved, { kind: "note", id: "fresh" }], edges: links.toReversed() };
    expect(changes(wholeDocument, { ...wholeDocument, ...redrawn })).toEqual([]);
    const named = (id) => ({
      nodes: [
        group(`${id}g`, { group_id: "g" }),
        empty(id, { task_id: "a", parent_group: `${id}g` }),
        python("b", "pass", { arguments: { x: xcom(id) } }),
      ],
    });
    expect(changes(named("one"), named("two"))).toEqual([]);
  });

  test("a task with new ids and the same content was renamed", () => {
    const called = (id) => ({ nodes: [bash(id), empty("z")], edges: edges(`${id}>z`) });
    expect(changes(called("a"), called("b"))).toEqual(["Renamed task a to b"]);
  });

  test("a renamed group is one change, however many tasks it holds", () => {
    const called = (id) => ({
      nodes: [group(id), ...["a", "b"].map((task) => empty(task, { parent_group: id }))],
    });
    expect(changes(called("g"), called("h"))).toEqual(["Renamed group g to h"]);
  });

  test("each of 5,000 changed tasks has its line", () => {
    expect(changes(chain(5000), chain(5000, "false"))).toHaveLength(5000);
  });
});

describe("Markdown", () => {
  const dags = (count: number, tasks: number) =>
    Array.from({ length: count }, (_, at) => ({
      title: `dag_${at}`,
      before: read(chain(tasks)),
      after: read(chain(tasks, "false")),
    }));

  test("never exceeds its length, and counts the DAGs that it leaves out", () => {
    const all = dags(12, 8);
    const holds = (limit: number) => {
      const body = changesAsMarkdown(all, limit);
      const left = Number(/^and (\d+) more DAG/m.exec(body)?.[1] ?? 0);
      expect(body.length).toBeLessThanOrEqual(limit);
      expect((body.match(/^### /gm)?.length ?? 0) + left).toBe(12);
      expect(body.split("```").length % 2).toBe(1);
    };
    fc.assert(fc.property(fc.integer({ min: 40, max: 16_000 }), holds), { seed: 1, numRuns: 30 });
  });

  test("words come before graphs, and a graph of over 500 edges is left out", () => {
    expect(changesAsMarkdown(dags(1, 100), 3500)).toMatch(/^[^`]*- and \d+ more$/);
    expect(changesAsMarkdown(dags(1, 501), 65_000)).toContain("```mermaid");
    expect(changesAsMarkdown(dags(1, 502), 65_000)).not.toContain("```");
  });

  test.each([
    ["Closes #1, GH-2, !3, AB#4 and a/b#5", /[#!-]\d/],
    ["@all @<id> ~bug %v1 &1 :tada:", /[@~%:]\w|&amp;\d|@&/],
    ["https://example.com www.example.com a@example.com", /:\/\/|www\.|@e/],
    ["<img src=x> [a](b) ![a](b) `a` *a* _a_ $a$ a|b", /[<>]|(?<!\\)[[\]`*_$|]/],
    ["/close", /^\//],
    ["a\n/merge\r\u2028```", /[\n\r\u2028]|``/],
    ["    1. a", /^\s|^1\./],
  ])("%j stays text", (text, active) => {
    expect(text).toMatch(active);
    expect(escapeMarkdown(text)).not.toMatch(active);
  });
});

describe("a tangle", () => {
  const picture = (pairs: string[], label?: string) => {
    const nodes = [...new Set(pairs.flatMap((pair) => pair.split(">")))].map((id) => empty(id));
    const links = edges(...pairs).map((edge, at) => (at === 0 ? { ...edge, label } : edge));
    return pictureOf({ dag_id: "a", nodes, edges: links } as any);
  };
  const each = (length: number, pair) => Array.from({ length }, (_, at) => pair(at));
  const line = each(400, (at) => `t${at}>t${at + 1}`);

  test("counts the columns that arrows must pass, and none that a later start avoids", () => {
    expect(tangleOf(picture(["a>b", "b>c", "c>d", "a>d"]))).toBe(4 * 2);
    const feeders = each(400, (at) => [`a${at}>b${at}`, `b${at}>t${at}`]).flat();
    expect(tangleOf(picture([...line, ...feeders]))).toBe(0);
  });

  test("past the limit is refused before any layout", async () => {
    const far = each(200, (at) => `t${at}>t${at + 200}`);
    await expect(drawSvg(picture([...line, ...far]))).rejects.toThrow("are 24 million");
  });

  test("is not doubled by a label", () => {
    expect(drawDot(picture(line, "go"))).toMatch(/\[xlabel=<<table.*>go</);
    expect(drawDot(picture(["a>b"], "go"))).toMatch(/\[label=<<table.*>go</);
  });
});
