import { join } from "node:path";
import { expect, test } from "vitest";
import { GitServer } from "../../dev/git-server.ts";
import { CLI } from "../../dev/paths.ts";
import { attempt } from "../../dev/processes.ts";
import { useLab } from "../support/lab.ts";
import { Remote } from "../support/remote.ts";
import { useScratch, writeFiles } from "../support/scratch.ts";
import { dag, manifest, python } from "../support/specs.ts";

const scratch = useScratch();
const lab = useLab();
const PATH = "dä[g]s";

async function project() {
  const folder = scratch();
  const remote = await Remote.create(folder);
  const setTarget = ({ git = {}, ...more }: any = {}) => {
    const spec = {
      namespaces: { names: ["*"] },
      airflow: { version: "3.4" },
      git: { url: remote.url, path: PATH, ...git },
      ...more,
    };
    writeFiles(folder, { "target.json": JSON.stringify(manifest("DagTarget", "prod", spec)) });
  };
  setTarget();
  const dagspec = (line: string, input?: string) =>
    attempt(CLI, [...line.split(" "), "--target", "target.json"], { cwd: folder, input });
  const publishText = async (text: string) =>
    expect(await dagspec("publish -", text)).toMatchObject({ status: 0 });
  const publish = (document, message?: string) => {
    const annotations = message ? { "dagspec.dev/message": message } : {};
    const metadata = { namespace: "sales", annotations };
    return publishText(JSON.stringify(manifest("DagSpec", "orders", { dag: document }, metadata)));
  };
  /** Each version as its id, and its lines with neither id, time nor author. */
  const history = async (dagId = "orders") => {
    const { stdout, stderr } = await dagspec(`history ${dagId}`);
    expect(stderr).toBe("");
    const versions = stdout.trimEnd().split(/\n(?! )/);
    return {
      ids: versions.map((one) => one.slice(0, 12)),
      texts: versions.map((one) =>
        one.replace(/^\w{12} {2}[\dT:-]{19}Z {2}|\n +Author: .*/g, "").replaceAll("\n    ", " | "),
      ),
    };
  };
  return { folder, remote, setTarget, dagspec, publish, publishText, history };
}

test("history follows a DAG through an edit, a move, a hand edit and its removal", async () => {
  const { remote, setTarget, dagspec, publish, publishText, history } = await project();
  expect((await dagspec("history orders")).stderr).toContain("prod has no history of orders");
  await remote.commit({ [`${PATH}/tests/orders.py`]: "", [`${PATH}/orders.2.autoair.json`]: "" });
  await publish(dag("orders"), "First");
  const first = await remote.read(`${PATH}/orders.py`);
  await publish(dag("orders", "two"));
  setTarget({ layout: "Namespace" });
  await publish(dag("orders", "two"));
  await remote.append(`${PATH}/sales/orders.py`);
  await remote.commit({
    [`${PATH}/sales/orders.py`]: null,
    [`${PATH}/sales/orders.autoair.json`]: null,
  });

  const { ids, texts } = await history();
  expect(texts).toEqual([
    "By hand | Owner: sales/orders",
    "By hand | Owner: sales/orders",
    "move orders (sales/orders)",
    "update orders (sales/orders)",
    "add orders (sales/orders) | Message: First",
  ]);
  expect(await dagspec(`history orders --show ${await remote.head()}`)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("removed the DAG"),
  });
  expect((await dagspec("history orders --show 0")).stderr).toContain('no version "0"');
  expect((await dagspec("history ../*")).stderr).toContain("is not a dag_id");

  setTarget();
  await publishText((await dagspec(`history orders --show ${ids[4].slice(0, 7)}`)).stdout);
  expect(await remote.read(`${PATH}/orders.py`)).toBe(first);
});

test("a squash, a true merge and a pull that was pushed back all keep their notes", async () => {
  const { remote, setTarget, publish, history } = await project();
  await publish(dag("orders"));
  const onBranch = async (branch: string, ...words: string[]) => {
    await remote.git("branch", branch, "main");
    setTarget({ git: { branch } });
    for (const word of words) await publish(dag("orders", word), `Say ${word}`);
    setTarget();
  };
  await onBranch("squashed", "two", "three");
  await remote.byHand(async (git) => {
    await git("merge", "--squash", "origin/squashed");
    await git("commit", "--no-edit");
  });
  await onBranch("merged", "four");
  await remote.byHand((git) => git("merge", "--no-ff", "--no-edit", "origin/merged"));
  await publish(dag("orders", "five"));
  await remote.byHand(async (git) => {
    await git("reset", "--hard", "HEAD~3");
    await git("commit", "--allow-empty", "-m", "Own work");
    await git("pull", "--no-rebase", "--no-edit");
  });
  expect((await history()).texts).toEqual([
    "update orders (sales/orders)",
    "update orders (sales/orders) | Message: Say four",
    "update orders (sales/orders) | Message: Say three",
    "add orders (sales/orders)",
  ]);
});

test("where the server allows a filter, only the files that are needed are downloaded", async () => {
  const { folder, remote, setTarget, dagspec, publish, history } = await project();
  const noise = Array.from({ length: 20_000 }, () => crypto.randomUUID()).join("");
  await remote.commit({ "large.txt": noise });
  await publish(dag("orders"));
  await remote.append(`${PATH}/orders.py`);
  await remote.git("config", "uploadpack.allowFilter", "true");
  const server = await new GitServer(folder).start();
  lab.servers.push(server);
  const sockets = new Set<any>();
  server.intercept = async ({ socket }, _response, serve) => {
    sockets.add(socket);
    (await serve())();
  };
  setTarget({ git: { url: `${server.url}/dags.git` } });
  const { ids, texts } = await history();
  expect(texts[0]).toBe("By hand | Owner: sales/orders");
  expect((await dagspec(`history orders --show ${ids[1]}`)).stdout).toContain("echo one");
  const sent = [...sockets].reduce((sum, socket) => sum + socket.bytesWritten, 0);
  expect(sent).toBeGreaterThan(1000);
  expect(sent).toBeLessThan(noise.length / 20);
});

test("what a manifest cannot keep of a bare document is said, and --bare keeps it", async () => {
  const { remote, dagspec, publishText, history } = await project();
  const document = {
    dag_id: "Big_One",
    nodes: [python("a", "return 1", { arguments: { z: "F", b: 1 } })],
  };
  await publishText(JSON.stringify(document).replace('"F"', "1.0"));
  const [id] = (await history("Big_One")).ids;
  const { status, stdout, stderr } = await dagspec(`history Big_One --show ${id}`);
  expect([status, stdout]).toEqual([1, expect.stringContaining("name: big-one")]);
  expect(stderr).toContain("nodes[0].arguments.z: Kubernetes does not keep 1.0 exact.");
  expect(stderr).toContain("nodes[0].arguments: Kubernetes sorts these keys.");
  await publishText((await dagspec(`history Big_One --show ${id} --bare`)).stdout);
  expect(await remote.log()).toHaveLength(1);
});

test("the operator's commits carry the annotations as text, and kubectl applies a rollback", async () => {
  const team = await lab.team();
  const values = {
    y: ["no", "On", "~", "0o17", "1_000", "1e3", "12:30", "2026-01-01", "=", "", " a", "a: b"],
    n: { "<<": "x", "1": 1e-7, off: [null], none: { $type: "none" } },
    text: ["a\n\tb\n", "\n a", "a\r\nb", "\u0085\u2028\u007f\ufeff😀"],
  };
  const task = python("a", "if y:\n    return n", { arguments: values, position: { x: 1, y: 2 } });
  const spec = await team.publish("orders", { dag_id: "orders", nodes: [task] });
  const first = await team.remote.read("dags/orders.py");
  const message = "Closes #1 @all [skip ci]\n- remove orders (x/y)\n  Source-Revision: z\u001b[2J";
  await spec.annotate("message", message);
  await spec.annotate("source-revision", "main@sha1:0123abc");
  await spec.patch({ dag: dag("orders", "two") });
  await spec.is("Published");
  expect(await team.remote.git("log", "-1", "--format=%B")).not.toMatch(/#1|@all|\[skip/);

  const target = manifest("DagTarget", team.name, (await team.target.get()).spec);
  const file = join(scratch({ "target.json": JSON.stringify(target) }), "target.json");
  const history = async (...more: string[]) =>
    (await attempt(CLI, ["history", "orders", "--target", file, ...more])).stdout;
  const lines = (await history()).split("\n");
  expect(lines.slice(0, 4)).toEqual([
    expect.stringContaining(`  update orders (${team.name}/orders)`),
    "    Author: dagspec-operator <noreply@dagspec.dev>",
    "    Message: Closes #1 @all [skip ci] - remove orders (x/y) Source-Revision: z\\u001b[2J",
    "    Source: main@sha1:0123abc",
  ]);
  await lab.plane.kubectl(["apply", "-f", "-"], await history("--show", lines[4].slice(0, 12)));
  await spec.is("Published");
  expect(await team.remote.read("dags/orders.py")).toBe(first);
});
