// The limits of ten requests for a push and ten merges for a round.
import { expect, test } from "vitest";
import { DEFAULT_SETTINGS } from "../../src/compile/settings.ts";
import { Publisher } from "../../src/reconcile/publisher.ts";
import { Source } from "../../src/reconcile/source.ts";
import { parseTarget } from "../../src/spec/dag-target.ts";
import { MergeQueue } from "../../src/targets/git/review-merges.ts";
import { dag } from "../support/specs.ts";

const { signal } = new AbortController();
const numbers = (count) => [...Array(count).keys()];

/** A publisher on a forge in memory, where a file's version is its text. */
function inMemory() {
  const settings = parseTarget("prod", {
    namespaces: { names: ["*"] },
    airflow: { version: "3.4" },
    deletionGuard: { delay: "0s" },
    git: { url: "file:///unused.git" },
  }).value!;
  const [base, open, pushes] = [new Map(), new Map(), [] as string[][]];
  const reviews = {
    ...{ open, settings: { groupBy: "Dag" }, troubles: new Map(), versionOf: String },
    ...{ holds: () => false, declinedAs: async () => undefined, maxBody: async () => 60_000 },
    push: async (drafts) => pushes.push(drafts.map(({ group }) => group)),
    async request({ group, files }) {
      if (files.size === 0) return void open.delete(group);
      const changes = [...files].map(([path, now]): any => [
        path,
        { was: base.get(path), now: now?.toString() },
      ]);
      open.set(group, { request: { id: 1, url: group }, head: "", files: new Map(changes) });
      return open.get(group).request;
    },
  };
  const target: any = {
    ...{ reviews, writesPerMinute: Infinity },
    list: async () => ({ revision: "1", files: base }),
    read: (files) => [...files].map(([path, text]) => [path, Buffer.from(text)]),
  };
  const publisher = new Publisher(settings, target, {
    ...{ concluded() {}, wrote() {}, heldWave() {}, async storeWaves() {} },
    siblings: () => [],
  });
  const publish = (name) => {
    const source = new Source(`n/${name}`, { dag: dag(name) });
    const output = source.compileFor(settings, DEFAULT_SETTINGS).output!;
    publisher.submit(`n/${name}`, { intent: "publish", key: "k", recorded: {}, output } as any);
    return output;
  };
  return { base, open, pushes, publisher, publish };
}

test("a deleted resource's removal or withdrawal goes with its batch, however many requests wait", async () => {
  const { base, open, pushes, publisher, publish } = inMemory();
  for (const [path, text] of publish("merged").render()[0].contents) base.set(path, text);
  publish("unmerged");
  await publisher.publishBatch(signal, false);
  expect([...open.keys()]).toEqual(["dag/n/unmerged"]);

  for (const at of numbers(12)) publish(`d${at}`);
  for (const owner of ["n/merged", "n/unmerged"])
    publisher.submit(owner, { intent: "remove", key: "gone", recorded: {}, requestedAt: 0 });
  await publisher.publishBatch(signal, false);
  for (const owner of ["n/merged", "n/unmerged"]) {
    expect(pushes[1]).toContain(`dag/${owner}`);
    expect(publisher.claims.outcomeOf(owner)?.reason).toBe("Released");
  }
  expect([open.has("dag/n/merged"), open.has("dag/n/unmerged"), open.size]).toEqual([
    true,
    false,
    9,
  ]);

  await publisher.publishBatch(signal, false);
  expect([open.size, publisher.orphans()]).toEqual([13, []]);
});

test.each([
  ["wait", () => "later", false],
  ["are pushed to all the time", () => "later", true],
  ["fail", () => Promise.reject(new Error("500")), false],
])(
  "a request gets its turn to merge, again and again, behind twenty that %s",
  async (_, answer: any, moves) => {
    const queue = new MergeQueue();
    let turns = 0;
    for (const round of numbers(42)) {
      const open = new Map(
        numbers(20).map((at) => [`g${at}`, { head: `${at} ${moves && round}` }]),
      );
      const ask = async ({ head }) => (head === "last" ? (turns++, "later") : answer());
      await queue.round(open.set("last", { head: "last" }), () => true, ask).catch(() => undefined);
    }
    expect(turns).toBeGreaterThanOrEqual(2);
  },
);

test("a merge that is scheduled is asked for once for each head, and an outdated request waits alone", async () => {
  const [queue, asked] = [new MergeQueue(), [] as string[]];
  for (const head of ["a", "a", "b"]) {
    const open = new Map([
      ["outdated", { head: "x" }],
      ["ready", { head }],
    ]);
    await queue.round(
      open,
      (_, group) => group === "ready",
      async (one) => (asked.push(one.head), "scheduled"),
    );
  }
  expect(asked).toEqual(["a", "b"]);
});
