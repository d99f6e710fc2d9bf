// What a git target asks of its remote, and keeps of it.
import { randomBytes } from "node:crypto";
import { readdirSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { GitServer } from "../../dev/git-server.ts";
import { run } from "../../dev/processes.ts";
import { Holdings } from "../../src/reconcile/holdings.ts";
import { Repository } from "../../src/targets/git/repository.ts";
import { GitPlace, signal } from "../support/places.ts";
import { Remote } from "../support/remote.ts";
import { useScratch } from "../support/scratch.ts";

const scratch = useScratch();
const NOISE = 400_000;

/** A remote that allows filters, with a large file of someone else's. */
async function setUp({ oldProtocol = false } = {}) {
  const [folder, cache] = [scratch(), scratch()];
  const remote = await Remote.create(folder);
  await remote.git("config", "uploadpack.allowFilter", "true");
  await remote.commit({ "dags/a.py": "a", "dags/x/y/z": randomBytes(NOISE).toString("hex") });
  const server = await new GitServer(folder).start();
  onTestFinished(() => server.stop());
  let cost = { requests: 0, bytes: 0 };
  server.intercept = async ({ socket, headers }, _response, serve) => {
    if (oldProtocol) delete headers["git-protocol"];
    const [answer, before] = [await serve(), socket.bytesWritten];
    answer();
    cost = { requests: cost.requests + 1, bytes: cost.bytes + socket.bytesWritten - before };
  };
  const costOf = async (work) => {
    cost = { requests: 0, bytes: 0 };
    const result = await work();
    return { ...cost, result };
  };
  const place = new GitPlace(remote, `${server.url}/dags.git`, cache);
  const [target, holdings] = [place.open(), new Holdings("prod")];
  const refresh = () => holdings.refresh(target, signal);
  const edit = (text) =>
    target.write([{ path: "a.py", content: Buffer.from(text) } as any], "Edit\n", signal);
  return { remote, cache, place, holdings, refresh, edit, costOf };
}

test("others' files are not downloaded, a check is one request, and an edit is two", async () => {
  const { remote, holdings, refresh, edit, costOf } = await setUp();
  expect((await costOf(refresh)).bytes).toBeLessThan(NOISE / 50);
  expect(holdings.dagAt("a.py")).toBeDefined();
  expect(await costOf(() => edit("b"))).toMatchObject({ requests: 2 });
  expect(await costOf(refresh)).toMatchObject({ requests: 1, result: false });
  await remote.commit({ "dags/a.py": "a", "dags/b.py": "b" });
  expect([await refresh(), !!holdings.dagAt("b.py")]).toEqual([true, true]);
  await remote.commit({ "dags/x/y/z": randomBytes(NOISE).toString("hex") });
  const { result, bytes } = await costOf(refresh);
  expect([result, holdings.revision]).toEqual([false, await remote.head()]);
  expect(bytes).toBeLessThan(NOISE / 50);
});

test("the refs of a thousand pull requests are downloaded once", async () => {
  const { remote, refresh, costOf } = await setUp();
  const head = await remote.head();
  const refs = Array.from({ length: 1001 }, (_, n) => `${head} refs/pull/${n}/head\n`);
  writeFileSync(join(remote.path, "packed-refs"), refs.join(""));
  await refresh();
  expect((await costOf(refresh)).bytes).toBeGreaterThan(50_000);
  const { result, bytes } = await costOf(refresh);
  expect([result, bytes < 2000]).toEqual([false, true]);
});

test("a cache that has grown is replaced, without the files that are known", async () => {
  const { remote, cache, refresh, edit, costOf } = await setUp();
  await refresh();
  await refresh();
  const [old] = readdirSync(cache);
  const growth = join(cache, old, "repository/objects/pack/growth");
  writeFileSync(growth, "");
  truncateSync(growth, 65 * 2 ** 20);
  expect(await costOf(refresh)).toMatchObject({ requests: 3, result: false });
  expect(readdirSync(cache).map((name) => name === old)).toEqual([false]);
  expect(await costOf(() => edit("b"))).toMatchObject({ requests: 2 });
  expect(await remote.read("dags/a.py")).toBe("b");
  await run("git", ["-C", remote.path, "fsck", "--connectivity-only"]);
});

test("a remote that filters files, but will not send one, is cloned whole", async () => {
  const { holdings, refresh } = await setUp({ oldProtocol: true });
  await expect(refresh()).rejects.toMatchObject({ kind: "stale" });
  await expect(refresh()).rejects.toThrow("unadvertised object");
  expect([await refresh(), !!holdings.dagAt("a.py")]).toEqual([true, true]);
});

test("a new branch whose base has just moved is pushed at the next try", async () => {
  const { remote, cache, place } = await setUp();
  const repository = new Repository(place.settings().place as any, () => ({}), cache);
  const propose = async (meanwhile = async () => {}) => {
    await repository.prepare(signal);
    await repository.fetch(["+refs/heads/main:refs/base"], 1, signal);
    const base = await repository.resolve("refs/base", signal);
    const to = await repository.commit(base, [{ path: "a.py", content: undefined }], "A\n", signal);
    await meanwhile();
    await repository.push([{ branch: "review", from: undefined, to }], signal);
  };
  await expect(propose(() => remote.commit({ other: "" }))).rejects.toMatchObject({
    kind: "stale",
  });
  await propose();
  expect(await remote.files("review")).toEqual(["dags/x/y/z", "other"]);
});
