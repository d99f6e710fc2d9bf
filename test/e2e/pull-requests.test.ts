// The operator and the CLI against real Gitea, with main protected.
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { CLI } from "../../dev/paths.ts";
import { attempt, until } from "../../dev/processes.ts";
import { startGitea } from "../support/gitea.ts";
import { useLab } from "../support/lab.ts";
import { reviewTeam } from "../support/review.ts";
import { useScratch, writeFiles } from "../support/scratch.ts";
import { bash, cyclic, dag, manifest } from "../support/specs.ts";

const scratch = useScratch();
const lab = useLab();

let gitea: Awaited<ReturnType<typeof startGitea>>;
beforeAll(async () => {
  gitea = await startGitea(scratch());
  return () => gitea.service.stop();
});

test("a request is opened, updated across a restart, squash-merged and followed by another", async () => {
  const team = await reviewTeam(lab, gitea, { pullRequest: { labels: ["dags"] } });
  const spec = await team.create("a", dag("a"));
  const { status, message } = await spec.is("AwaitingMerge");
  const [first] = await team.pulls();
  expect([status.targets[0].pullRequest, first.labels[0].name]).toEqual([first.html_url, "dags"]);
  expect(message).toContain(first.html_url);
  expect(first.body).toContain("```mermaid");

  await spec.patch({ dag: dag("a", "two") });
  await spec.is("AwaitingMerge");
  await lab.restartOperator();
  await spec.annotate("message", "Say three");
  await spec.patch({ dag: dag("b", "three") });
  await spec.is("AwaitingMerge");
  const all = await team.pulls("all");
  expect([all.length, await team.changedIn(first)]).toEqual([1, ["A\tdags/b.py"]]);
  expect(all[0].body).toContain("Message: Say three");
  expect(await team.remote.dags()).toEqual([]);

  const published = await team.land(spec);
  expect(published.status.targets[0]).not.toHaveProperty("pullRequest");
  expect(await team.remote.read("dags/b.py")).toContain("echo three");

  await spec.patch({ dag: { ...dag("b"), nodes: [bash("work", "echo three"), bash("extra")] } });
  await spec.is("AwaitingMerge");
  const [second] = await team.pulls();
  expect([second.number, second.head.label]).toEqual([first.number + 1, first.head.label]);
  expect(await team.remote.git("rev-list", "--count", `main..${second.head.label}`)).toBe("1\n");
  expect(second.body).toContain("extra");
});

test("an open request is left alone through resyncs, a restart, an invalid edit and other commits", async () => {
  const team = await reviewTeam(lab, gitea);
  const spec = await team.create("a", dag("a"));
  const { metadata } = await spec.is("AwaitingMerge");
  const [pull] = await team.pulls();
  const head = await team.headOf(pull);
  const calls = team.proxy.calls.length;
  await team.commitToMain("dags/mine.py", "# by hand\n");
  await lab.restartOperator();
  for (let round = 0; round < 20; round++) await team.poll();
  expect((await spec.get()).metadata.resourceVersion).toBe(metadata.resourceVersion);

  await spec.patch({ dag: cyclic("a") });
  await spec.is("InvalidSpec");
  await spec.patch({ dag: dag("a", "one", { edges: null }) });
  await spec.is("AwaitingMerge");
  expect(await team.headOf(pull)).toBe(head);
  expect(team.proxy.calls.slice(calls).filter((call) => !call.startsWith("GET"))).toEqual([]);
});

test("a reviewer's commits stay through updates, and get a branch when the request is closed", async () => {
  const team = await reviewTeam(lab, gitea);
  const a = await team.create("a", dag("a"));
  await a.is("AwaitingMerge");
  const [pull] = await team.pulls();
  const branch = pull.head.label;
  const edited = `${await team.remote.git("show", `${branch}:dags/a.py`)}# checked\n`;
  const theirs = await team.commit("dags/a.py", edited, branch);
  await (await team.create("b", dag("b"))).is("AwaitingMerge");
  expect(await team.remote.git("show", `${branch}:dags/a.py`)).toBe(edited);
  expect(await team.changedIn(pull)).toEqual(["A\tdags/a.py", "A\tdags/b.py"]);

  await team.close(pull.number);
  await team.poll();
  await a.is("PullRequestClosed");
  await a.patch({ dag: dag("a", "two") });
  await a.is("AwaitingMerge");
  expect(await team.remote.git("branch", "--contains", theirs)).toMatch(
    /^ +dagspec\S+\/kept\/\w+\n$/,
  );
  expect(await team.changedIn(pull)).toEqual(["A\tdags/a.py"]);
  await team.spec("b").is("PullRequestClosed");
});

test("a closed request stays closed until an edit or a reopening; a closed removal leaves an orphan", async () => {
  const team = await reviewTeam(lab, gitea);
  const spec = await team.create("a", dag("a"));
  await spec.is("AwaitingMerge");
  await team.close(1);
  await lab.restartOperator();
  await spec.is("PullRequestClosed");
  await spec.reconcile();
  await team.poll();
  expect(await team.pulls()).toEqual([]);
  await team.api("PATCH", "/pulls/1", { state: "open" });
  await team.poll();
  await team.land(spec);

  await spec.delete();
  const [removal] = await team.pulls();
  expect([removal.title, await team.changedIn(removal)]).toEqual([
    `Remove a in ${team.name}`,
    ["D\tdags/a.py"],
  ]);
  await lab.restartOperator();
  expect((await team.target.reconcile()).status.orphanCount).toBe(0);
  const orphans = (count) =>
    team.target.when(`left ${count} orphans`, ({ status }) => status.orphanCount === count);
  const next = async () => (await until("a request", async () => (await team.pulls())[0])).number;
  const decline = async () => {
    await orphans(0);
    await team.close(await next());
    await team.poll();
    const { status } = await orphans(1);
    expect([await team.pulls(), await team.remote.dags()]).toEqual([[], ["dags/a.py"]]);
    return status.orphanDigest;
  };
  await decline();

  // Each new act is proposed anew, though a request of the same files was closed.
  await (await team.publish("a", dag("a"))).delete();
  await team.target.annotate("prune-orphans", await decline());
  await team.target.annotate("prune-orphans", await decline());
  await team.merge(await next());
  expect(await team.remote.files()).toEqual(["README.md"]);
});

test("a change that is no longer wanted leaves its request, and the rest stays", async () => {
  const team = await reviewTeam(lab, gitea);
  const a = await team.create("a", dag("a"));
  await team.land(a);
  await a.patch({ dag: dag("a", "two") });
  await a.is("AwaitingMerge");
  await a.patch({ dag: dag("a") });
  await a.is("Published");
  expect(await team.pulls()).toEqual([]);

  await a.delete();
  const b = await team.create("b", dag("b"));
  await b.is("AwaitingMerge");
  const [pull] = await team.pulls();
  expect(await team.changedIn(pull)).toEqual(["D\tdags/a.py", "A\tdags/b.py"]);
  await team.publish("a", dag("a"));
  expect(await team.changedIn(pull)).toEqual(["A\tdags/b.py"]);
  await b.delete();
  expect(await team.pulls()).toEqual([]);
});

test("a request that the base has come to conflict with is made again on the base", async () => {
  const team = await reviewTeam(lab, gitea, { onDrift: "Restore" });
  const spec = await team.create("a", dag("a"));
  await team.land(spec);
  await spec.patch({ dag: dag("a", "two") });
  await spec.is("AwaitingMerge");
  const [pull] = await team.pulls();
  const head = await team.headOf(pull);
  await team.commitToMain(
    "dags/a.py",
    (await team.remote.read("dags/a.py")).replace("echo one", "echo mine"),
  );
  await team.poll();
  await until("a new head", async () => (await team.headOf(pull)) !== head);
  await team.land(spec);
  expect(await team.remote.read("dags/a.py")).toContain("echo two");
});

test("autoMerge waits for a required check, and lost answers make one request and one merge", async () => {
  const protect = { enable_status_check: true, status_check_contexts: ["ci"] };
  const team = await reviewTeam(lab, gitea, { pullRequest: { autoMerge: true }, protect });
  const lost = new Set();
  team.proxy.loses = (call) =>
    /^POST.*\/(pulls|merge)$/.test(call) && !lost.has(call) && !!lost.add(call);
  const spec = await team.create("a", dag("a"));
  await spec.is("AwaitingMerge");
  await until("a try to merge", () => team.proxy.calls.some((call) => call.endsWith("/merge")));
  expect(await team.remote.dags()).toEqual([]);
  const [pull] = await team.pulls();
  await team.api("POST", `/statuses/${await team.headOf(pull)}`, {
    context: "ci",
    state: "success",
  });
  await spec.is("Published");
  expect([(await team.pulls("all")).length, (await team.remote.log()).length]).toEqual([1, 2]);
  expect(lost.size).toBe(2);
});

test("autoMerge leaves out a resource that is suspended, and merges the rest of its request", async () => {
  const protect = { enable_status_check: true, status_check_contexts: ["ci"] };
  const team = await reviewTeam(lab, gitea, { pullRequest: { autoMerge: true }, protect });
  const [a, b] = [await team.create("a", dag("a")), await team.create("b", dag("b"))];
  for (const spec of [a, b]) await spec.is("AwaitingMerge");
  await a.patch({ suspend: true });
  const [pull] = await team.pulls();
  await until("its withdrawal", async () => (await team.changedIn(pull)).length === 1);
  await team.api("POST", `/statuses/${await team.headOf(pull)}`, {
    context: "ci",
    state: "success",
  });
  await b.is("Published");
  expect(await team.remote.dags()).toEqual(["dags/b.py"]);
  await a.patch({ suspend: false });
  await a.is("AwaitingMerge");
});

test("each DAG gets its request, a poll stays one call, and a merge commit counts", async () => {
  const team = await reviewTeam(lab, gitea, { pullRequest: { groupBy: "Dag", draft: true } });
  const specs = await Promise.all(
    Array.from({ length: 12 }, (_, at) => team.create(`d.${at}`, dag(`d${at}`))),
  );
  for (const spec of specs) await spec.is("AwaitingMerge");
  const pulls = await team.pulls();
  expect(pulls.filter(({ draft }) => draft)).toHaveLength(12);
  await team.api("PATCH", "/pulls/1", { title: "Ready" });
  await team.merge(1, "merge");
  await team.poll();
  const merged = Number(pulls.find(({ number }) => number === 1).head.label.split("+")[1]);
  await specs[merged].is("Published");

  const calls = team.proxy.calls.length;
  await team.poll();
  await specs[merged].reconcile();
  expect(new Set(team.proxy.calls.slice(calls)).size).toBe(1);
});

test("a dag_id in review stays its proposer's, and comes free when that is deleted", async () => {
  const team = await reviewTeam(lab, gitea, { pullRequest: { groupBy: "Dag" } });
  const older = await team.create("a", cyclic("x"));
  const first = await team.create("b", dag("x"));
  await first.is("AwaitingMerge");
  await first.patch({ suspend: true });
  await first.is("Suspended");
  await older.patch({ dag: dag("x", "two", { edges: null }) });
  await older.is("DagIdConflict");
  await first.patch({ suspend: false });
  await first.is("AwaitingMerge");
  await older.is("DagIdConflict");
  await first.delete();
  await older.is("AwaitingMerge");
  expect((await team.pulls()).map(({ number }) => number)).toEqual([2]);
});

test("a removal leaves its request whole when the base changes one of its files", async () => {
  const team = await reviewTeam(lab, gitea);
  const a = await team.create("a", dag("a"));
  await team.land(a);
  await a.delete();
  await team.commitToMain("dags/a.py", `${await team.remote.read("dags/a.py")}# mine\n`);
  await team.land(await team.create("b", dag("b")));
  expect(await team.remote.files()).toContain("dags/a.autoair.json");
});

test("a branch that a reviewer has rewritten is pushed to once, and is still followed", async () => {
  const team = await reviewTeam(lab, gitea);
  const spec = await team.create("a", dag("a"));
  await spec.is("AwaitingMerge");
  const [pull] = await team.pulls();
  const git = async (...args) => (await team.remote.git(...args)).trim();
  const reviewer = ["-c", "user.name=Reviewer", "-c", "user.email=reviewer@example.com"];
  const tree = `${pull.head.label}^{tree}`;
  const theirs = await git(...reviewer, "commit-tree", tree, "-p", "main", "-m", "Reworded");
  await git("update-ref", `refs/heads/${pull.head.label}`, theirs);
  await spec.reconcile();
  const head = await team.headOf(pull);
  await spec.reconcile();
  expect([await team.headOf(pull), await git("merge-base", head, theirs)]).toEqual([head, theirs]);
  await spec.delete();
  expect(await team.pulls()).toEqual([]);
});

test("the CLI proposes, leaves others' part alone, and respects a closed request", async () => {
  const team = await reviewTeam(lab, gitea);
  const spec = { namespaces: { names: ["*"] }, airflow: { version: "3.4" }, git: team.gitSpec };
  const stringData = { username: gitea.username, password: gitea.password };
  const secret = { apiVersion: "v1", kind: "Secret", metadata: { name: team.name }, stringData };
  const items = [manifest("DagTarget", "prod", spec), secret];
  const folder = scratch({
    "target.json": JSON.stringify({ apiVersion: "v1", kind: "List", items }),
  });
  const publish = (...dags) => {
    writeFiles(
      folder,
      Object.fromEntries(dags.map((one) => [`${one.dag_id}.json`, JSON.stringify(one)])),
    );
    const files = dags.map(({ dag_id }) => join(folder, `${dag_id}.json`));
    return attempt(process.execPath, [
      CLI,
      "publish",
      ...files,
      "--target",
      join(folder, "target.json"),
    ]);
  };
  expect(await publish(dag("a"))).toMatchObject({
    status: 0,
    stdout: expect.stringContaining("/pulls/1"),
  });
  await publish(dag("b"));
  expect(await team.changedIn((await team.pulls())[0])).toEqual(["A\tdags/a.py", "A\tdags/b.py"]);
  await team.close(1);
  expect(await publish(dag("a"), dag("b"))).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("PullRequestClosed"),
  });
  expect((await publish(dag("a", "two"))).stdout).toContain("/pulls/2");
});
