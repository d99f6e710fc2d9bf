import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { until } from "../../dev/processes.ts";
import { API, condition, useLab } from "../support/lab.ts";
import { cyclic, dag } from "../support/specs.ts";

const lab = useLab();
const caches = () =>
  readdirSync(join(lab.folder, "git-cache")).map((name) => join(lab.folder, "git-cache", name));

/** Kills the operator at its next push: before the remote takes it, or before the answer is back. */
async function killAtPush(team, moment: "before" | "after", act: () => Promise<unknown>) {
  team.server.intercept = async ({ url }, response, serve) => {
    if (!url.endsWith("/git-receive-pack")) return (await serve())();
    if (moment === "after") await serve();
    await lab.operator.stop();
    response.destroy();
  };
  await act();
  await lab.operator.exited;
  team.server.intercept = undefined;
}

test.each(["before", "after"] as const)(
  "killed %s each push of a resource's life, it converges",
  async (moment) => {
    const team = await lab.httpTeam();
    const spec = team.spec("a");
    const acts = [
      () => team.create("a", dag("a")),
      () => spec.patch({ dag: dag("a", "two") }),
      () => spec.patch({ dag: dag("b", "two") }),
    ];
    for (const act of acts) {
      await killAtPush(team, moment, act);
      await lab.startOperator();
      await spec.is("Published");
    }
    expect(await team.remote.dags()).toEqual(["dags/b.py"]);
    await killAtPush(team, moment, () => spec.startDeleting());
    await lab.startOperator();
    await spec.gone();
    expect([await team.remote.files(), (await team.remote.log()).length]).toEqual([[], 4]);
    expect((await team.events()).filter(({ type }) => type === "Warning")).toEqual([]);
  },
);

test.each(["before", "after"] as const)(
  "killed %s the push of a removal, the deletion guard counts it once",
  async (moment) => {
    const team = await lab.httpTeam({ deletionGuard: { delay: "0s", max: 2 } });
    const [a, b, c] = await Promise.all([..."abc"].map((name) => team.publish(name, dag(name))));
    await killAtPush(team, moment, () => a.startDeleting());
    await lab.startOperator();
    await a.gone();
    await b.delete();
    await c.delete();
    expect(await team.remote.dags()).toEqual(["dags/c.py"]);
  },
);

test("an edit that landed unreported and was then undone is no drift", async () => {
  const team = await lab.httpTeam();
  const spec = await team.publish(
    "a",
    dag("a", "one", { environments: { dev: { tags: ["dev"] } } }),
  );
  const original = await team.remote.read("dags/a.py");
  const changes = [
    [spec, { dag: dag("a", "two") }, { dag: dag("a", "one") }],
    [team.target, { environment: "dev" }, { environment: null }],
  ] as const;
  for (const [object, change, undo] of changes) {
    await killAtPush(team, "after", () => object.patch(change));
    expect(await team.remote.read("dags/a.py")).not.toBe(original);
    await object.patch(undo);
    await lab.startOperator();
    expect(condition(await spec.reconcile()).reason).toBe("Published");
    expect(await team.remote.read("dags/a.py")).toBe(original);
  }
});

test("an undone edit is not Ready while the target may still hold the edit", async () => {
  const team = await lab.httpTeam();
  const spec = await team.publish("a", dag("a"));
  await killAtPush(team, "after", () => spec.patch({ dag: dag("a", "two") }));
  await spec.patch({ dag: dag("a") });
  team.server.intercept = (_, response) => response.writeHead(503).end();
  await lab.startOperator();
  await spec.is("TargetUnavailable");
});

test("a resource deleted before its first status was written still loses its files", async () => {
  const team = await lab.httpTeam();
  await killAtPush(team, "after", () => team.create("a", dag("a")));
  await team.spec("a").startDeleting();
  await lab.startOperator();
  await team.spec("a").gone();
  expect(await team.remote.files()).toEqual([]);
});

test("a target that is dropped before any status has named it still loses the files", async () => {
  const team = await lab.httpTeam();
  const [first, other] = [{ name: team.name }, { name: `${team.name}-b` }];
  await team.createTarget({ default: false, git: { path: "other" } }, other.name);
  const spec = team.spec("a");
  const arrivals = [
    () => team.create("a", dag("a")),
    () => spec.patch({ targets: [other, first] }),
  ];
  for (const arrive of arrivals) {
    await killAtPush(team, "after", arrive);
    expect(await team.remote.dags()).toContain("dags/a.py");
    await spec.patch({ targets: [other] });
    await lab.startOperator();
    await spec.is("Published");
    expect(await team.remote.dags()).toEqual(["other/a.py"]);
  }
});

test("neither a spent nor a copied record of new targets removes an orphan", async () => {
  const team = await lab.httpTeam({ deletionGuard: { delay: "0s", max: 0 } });
  const targets = [{ name: `${team.name}-b` }];
  await team.createTarget({ git: { path: "other" } }, targets[0].name);
  await team.create("a", dag("a"), { targets: [...targets, { name: team.name }] });
  const spec = team.spec("a");
  const record = (await spec.is("Published")).metadata.annotations["dagspec.dev/new-targets"];
  await spec.patch({ targets });
  await spec.is("Published");
  await team.target.patch({ deletionGuard: { max: 25 } });
  await lab.restartOperator();
  await spec.reconcile();
  await spec.delete();
  await lab.operator.stop();
  await team.create("a", dag("a"), { targets });
  await spec.annotate("new-targets", record);
  await lab.startOperator();
  await spec.is("Published");
  expect(await team.remote.dags()).toEqual(["dags/a.py", "other/a.py"]);
});

test("a push whose answer is lost makes one commit", async () => {
  const team = await lab.httpTeam();
  team.server.intercept = async ({ url }, response, serve) => {
    const answer = await serve();
    return url.endsWith("/git-receive-pack") ? response.destroy() : answer();
  };
  await team.publish("a", dag("a"));
  expect(await team.remote.log()).toHaveLength(1);
});

test("a clone that was cut short, with a lock left behind, is cleared away", async () => {
  await lab.operator.stop();
  const team = await lab.httpTeam();
  await team.remote.commit({ "README.md": "text\n" });
  team.server.intercept = async ({ method }, response, serve) => {
    if (method === "GET") return (await serve())();
    await lab.operator.stop();
    response.destroy();
  };
  await lab.launchOperator();
  await lab.operator.exited;
  const [left] = caches();
  writeFileSync(join(left, "repository/shallow.lock"), "");
  team.server.intercept = undefined;
  await lab.startOperator();
  await team.publish("a", dag("a"));
  expect(existsSync(left)).toBe(false);
});

test("at rest nothing is written, through resyncs and a restart", async () => {
  const team = await lab.httpTeam();
  await team.remote.commit({ "dags/foreign.py": "# not ours\n" });
  const down = await team.createTarget(
    { git: { url: "http://127.0.0.1:1/none.git" } },
    `${team.name}-down`,
  );
  await team.publish("ready", dag("ready"));
  await (await team.publish("orphan", dag("orphan"), { suspend: false })).patch({ suspend: true });
  await team.spec("orphan").delete();
  await (await team.create("invalid", cyclic("invalid"))).is("InvalidSpec");
  await (await team.create("rival", dag("ready"))).is("DagIdConflict");
  await (await team.create("foreign", dag("foreign"))).is("ForeignFile");
  await (
    await team.create("down", dag("down"), { targets: [{ name: `${team.name}-down` }] })
  ).is("TargetUnavailable");
  await team.target.when("settled", ({ status }) => status.orphanCount === 1);
  await down.is("TargetUnavailable");
  await until("the last event", async () =>
    (await team.events()).some(({ reason }) => reason === "TargetUnavailable"),
  );

  const snapshot = async () => {
    const lists = [
      `${API}/namespaces/${team.name}/dagspecs`,
      `${API}/dagtargets`,
      "/apis/events.k8s.io/v1/events",
    ];
    const pages = await Promise.all(lists.map((path) => lab.plane.call<any>("GET", path)));
    return [
      team.server.pushes.length,
      ...pages.map(({ items }) => items.map(({ metadata }) => metadata.resourceVersion)),
    ];
  };
  let checks = 0;
  team.server.intercept = async ({ method }, _, serve) => {
    if (method === "GET") checks++;
    (await serve())();
  };
  await until("a resync", () => checks >= 2);
  const before = await snapshot();
  await until("five resyncs", () => checks >= 7);
  await lab.restartOperator();
  await until("five more", () => checks >= 13);
  expect(await snapshot()).toEqual(before);
});

test("SIGTERM ends it with status 0 and no cache, even while git hangs", async () => {
  const team = await lab.httpTeam({ git: { timeout: "1h" } });
  await new Promise((resolve) => (team.server.intercept = resolve));
  expect(await lab.operator.stop("SIGTERM")).toBe(0);
  expect(caches()).toEqual([]);
  const lines = lab.operator
    .log()
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(lines.at(-1)).toMatchObject({ level: "info", msg: "stopped" });
  expect(lines.filter(({ level }) => level === "error")).toEqual([]);
});
