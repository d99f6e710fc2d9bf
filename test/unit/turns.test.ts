import { expect, test } from "vitest";
import { turn } from "../../src/reconcile/turns.ts";

test("long pieces of work that start together let the event loop run between them", async () => {
  const seen: string[] = [];
  await Promise.all(
    ["a", "b", "c"].map(async (name) => {
      await turn();
      seen.push(name);
      setImmediate(() => seen.push("loop"));
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20);
    }),
  );
  expect(seen.join(" ")).toBe("a loop b loop c");
});
