import { afterEach, expect, test } from "vitest";
import { until } from "../../dev/processes.ts";
import { connect } from "../../src/controller/airflow-access.ts";
import { apiSettings } from "../../src/spec/airflow-api.ts";
import { AirflowStandIn } from "../support/airflow-stand-in.ts";
import { API, condition, useLab } from "../support/lab.ts";
import { bash, dag } from "../support/specs.ts";

const lab = useLab();
let airflow: AirflowStandIn;
afterEach(() => airflow?.stop());

async function teamWith(api = {}) {
  airflow = await new AirflowStandIn(lab.plane.tls).start();
  const login = { username: "operator", password: "not-for-status" };
  await lab.putSecret("airflow", { ...login, "ca.crt": String(lab.plane.tls.cert) });
  const settings = { url: airflow.url, secretRef: { name: "airflow" }, minUpdateInterval: "0s" };
  const team = await lab.team({ airflow: { version: "3.4", api: { ...settings, ...api } } });
  const sync = async (dagId: string) =>
    airflow.parse(dagId, await team.remote.git("show", `main:dags/${dagId}.py`));
  return Object.assign(team, { sync });
}

async function checks(count: number) {
  const enough = airflow.count(/importErrors/) + count;
  await until("checks", () => airflow.count(/importErrors/) >= enough);
}

const loaded = (handle, reason = "Loaded", words = "") =>
  handle.when(reason, (one) => {
    const found = condition(one, "Loaded");
    const isCurrent = found?.observedGeneration === one.metadata.generation;
    return isCurrent && found.reason === reason && found.message.includes(words);
  });

test("among 5,000 DAGs, rest and a restart cost list pages only, and write nothing", async () => {
  const team = await teamWith({ wait: true });
  for (let at = 0; at < 4950; at++) airflow.parse(`other_${at}`, "");
  const names = Array.from({ length: 50 }, (_, at) => `dag${at}`);
  const handles = await Promise.all(names.map((name) => team.create(name, dag(name))));
  for (const handle of handles) await handle.is("AwaitingAirflow");
  for (const name of names.slice(2)) await team.sync(name);
  airflow.fail("dag0.py", "Traceback\nValueError: <object at 0x7f01>");
  await handles[0]!.is("ImportError");
  for (const handle of handles.slice(2)) await handle.is("Published");
  expect(airflow.count(/dagSources/)).toBe(48);

  const versions = async () => {
    const { items } = await lab.plane.call<any>("GET", `${API}/namespaces/${team.name}/dagspecs`);
    return [...items, await team.target.get()].map(({ metadata }) => metadata.resourceVersion);
  };
  await checks(1);
  const before = await versions();
  airflow.calls.length = 0;
  airflow.fail("dag0.py", "Traceback\nValueError: <object at 0x7f02>");
  for (const name of names.slice(2, 5)) await team.sync(name);
  await lab.restartOperator();
  await checks(3);
  expect(await versions()).toEqual(before);
  // One DagSpec is still awaited, and may be asked for by name.
  const others = airflow.calls.filter((call) => !/v2\/(dags|importErrors|dags\/dag1)$/.test(call));
  expect(others).toEqual(["POST /auth/token"]);
  const pages = airflow.calls.join().split("importErrors").slice(-3, -1);
  expect(Math.max(...pages.map((calls) => calls.match(/dags,/g)?.length ?? 0))).toBe(50);
});

test("an Airflow that fails or refuses shows on the target, and holds nothing up", async () => {
  const team = await teamWith({ wait: true });
  const old = await team.create("old", dag("old"));
  await old.is("AwaitingAirflow");
  await team.sync("old");
  const { metadata } = await old.is("Published");
  const connected = (words: string) =>
    team.target.when(words, (one) => condition(one, "AirflowConnected")?.message.includes(words));

  airflow.failWith = 503;
  await connected("503 to GET /api/v2/dags");
  const fresh = await team.create("fresh", dag("fresh"));
  expect(condition(await fresh.is("AwaitingAirflow"), "Published").status).toBe("True");
  airflow.failWith = 401;
  await team.target.reconcile();
  expect(condition(await connected("401 to POST /auth/token")).status).toBe("True");

  airflow.failWith = undefined;
  await team.target.reconcile();
  await connected("Airflow answers");
  // A new file has no token, so a neighbour's makes Airflow look.
  await until("a reparse", () => airflow.calls.includes("PUT /api/v2/parseDagFile/file-old"));
  airflow.token = "second-token";
  await team.sync("fresh");
  await fresh.is("Published");
  airflow.stop();
  await connected("No answer");
  expect((await old.get()).metadata.resourceVersion).toBe(metadata.resourceVersion);
  expect(lab.operator.log()).not.toMatch(/not-for-status|first-token|second-token/);
});

test("an error counts once it cannot be about earlier content, and is bounded", async () => {
  const team = await teamWith({ syncTime: "3s" });
  await team.publish("sound", dag("sound"));
  await team.sync("sound");
  await loaded(team.spec("sound"));
  const handle = await team.publish("orders", dag("orders"));
  airflow.fail("elsewhere/orders.py", "Not ours");
  // Airflow 3.0 gives absolute paths.
  airflow.fail("/bundles/main/other/orders.py", "Not ours");
  airflow.fail("/bundles/main/sound.py", "Ours");
  await team.spec("sound").is("ImportError");
  await checks(2);
  await handle.is("Published");

  airflow.fail("orders.py", `${"frame\n".repeat(50_000)}OSError: \u001b[1mbold`);
  const { message } = await handle.is("ImportError");
  expect(message).toMatch(/: OSError: \\u001b\[1mbold\n….*OSError: \\u001b\[1mbold$/s);
  await handle.patch({ dag: { nodes: [bash("work", "echo two")] } });
  expect(condition(await loaded(handle, "AwaitingAirflow", "earlier content")).status).toBe("True");
  await handle.is("ImportError");
});

test("a hand edit voids the verdict until Airflow has the restored file", async () => {
  const team = await teamWith();
  const handle = await team.publish("orders", dag("orders"));
  await team.sync("orders");
  await loaded(handle);
  await team.remote.append("dags/orders.py");
  await team.sync("orders");
  const { status } = await handle.is("Drifted");
  await handle.annotate("overwrite", status.targets[0].driftDigest);
  await handle.is("Published");
  await checks(2);
  expect(condition(await handle.get(), "Loaded").status).toBe("False");
  await team.sync("orders");
  await loaded(handle);
});

async function connectedWithToken(beforeWrite = () => {}) {
  airflow = await new AirflowStandIn(lab.plane.tls).start();
  const access = {
    settings: apiSettings({ url: airflow.url, secretRef: { name: "airflow" } }),
    isAirflow2: false,
    secrets: () => ({ bearerToken: airflow.token, "ca.crt": String(lab.plane.tls.cert) }),
    beforeWrite,
  };
  return connect(access, new AbortController().signal);
}

test("a DAG that Airflow fails to give by name does not hide the others", async () => {
  const api = await connectedWithToken();
  for (const name of ["odd", "sound"]) airflow.parse(name, "");
  airflow.dags.get("odd").cannotBeDeserialized = true;
  expect(await api.dagsNamed(["absent", "sound"])).toMatchObject([{ dagId: "sound" }]);
  expect(await api.dagsNamed(["odd", "sound"])).toMatchObject([
    { dagId: "odd" },
    { dagId: "sound" },
  ]);
  airflow.failWith = 500;
  await expect(api.dagsNamed(["sound"])).rejects.toThrow("500 to GET /api/v2/dags");
});

test("with a fixed token, a former leader can read and cannot write", async () => {
  const api = await connectedWithToken(() => {
    throw new Error("Lease lost");
  });
  await api.dags();
  await expect(api.setPaused("orders", true)).rejects.toThrow("Lease lost");
  await expect(api.reparse("file-orders")).rejects.toThrow("Lease lost");
  expect(airflow.calls).toEqual(["GET /api/v2/dags"]);
});

test("pausing spares others' DAGs, resuming awaits the content, and unset does neither", async () => {
  const team = await teamWith();
  airflow.parse("payroll", "# by hand", "finance/jobs.py");
  const intruder = await team.publish("payroll", dag("payroll"), { paused: true });
  expect(condition(await loaded(intruder, "OtherFile"), "PauseApplied").status).toBe("False");
  const handle = await team.publish("own", dag("own"));
  await team.sync("own");
  await loaded(handle);
  expect(airflow.count(/PATCH/)).toBe(0);

  // A pause must work even while the spec is invalid.
  await handle.patch({ paused: true, dag: { timezone: "Nowhere" } });
  await handle.is("InvalidSpec");
  await until("the pause", () => airflow.dags.get("own").is_paused);
  await handle.patch({ paused: false, dag: { timezone: null, description: "Second" } });
  await handle.is("Published");
  await checks(2);
  expect(airflow.dags.get("own").is_paused).toBe(true);
  await team.sync("own");
  await until("the resume", () => !airflow.dags.get("own").is_paused);
  expect(airflow.count(/PATCH.*payroll/)).toBe(0);

  await team.target.patch({ airflow: { api: null } });
  const object = await handle.when("alone", (one) => !condition(one, "Loaded"));
  expect(condition(object, "PauseApplied").reason).toBe("NoAirflowApi");
  expect(object.status.diagnostics).toMatchObject([{ severity: "warning", path: "spec.paused" }]);
});
