import { setTimeout as sleep } from "node:timers/promises";
import { afterEach, beforeEach, expect, test } from "vitest";
import { until } from "../../dev/processes.ts";
import { KubeClient } from "../../src/controller/kube-client.ts";
import { loadKubeConfig } from "../../src/controller/kube-config.ts";
import { refuse, startApiProxy } from "../support/api-proxy.ts";
import { API, useLab } from "../support/lab.ts";
import { dag, manifest } from "../support/specs.ts";

const lab = useLab({ operator: false });
const KINDS = ["configmaps", "dagspecs", "dagtargets", "namespaces", "secrets"];

let proxy: Awaited<ReturnType<typeof startApiProxy>>;
beforeEach(async () => void (proxy = await startApiProxy(lab.plane)));
afterEach(async () => {
  await lab.operator.stop();
  proxy.stop();
});

const oneWatchPerKind = () =>
  until("one watch per kind", () => proxy.openWatches().join() === KINDS.join());

test("a quick publish is one finalizer and one status write, on kept-alive connections", async () => {
  const team = await lab.team();
  await lab.startOperator(proxy.kubeconfig);
  for (let index = 0; index < 20; index++) await team.publish(`d${index}`, dag(`d${index}`));
  const writes = proxy.calls.filter(
    ({ method, url }) => method === "PATCH" && url.includes("/dagspecs/"),
  );
  expect(writes.filter(({ url }) => url.endsWith("/status"))).toHaveLength(20);
  expect(writes).toHaveLength(40);
  expect(proxy.connections).toBeLessThan(12);
});

test("a status write leaves the rest of a resource, and who manages it, as it was", async () => {
  const team = await lab.team();
  const applied = manifest("DagSpec", "a", { dag: dag("a"), targets: [{ name: team.name }] });
  const metadata = { name: "a", namespace: team.name, labels: { a: "b" }, annotations: { c: "d" } };
  await lab.apply([{ ...applied, metadata }]);
  const before = await team.spec("a").get();
  await lab.startOperator(proxy.kubeconfig);
  const after = await team.spec("a").is("Published");
  expect(after.spec).toEqual(before.spec);
  expect(after.metadata).toMatchObject(metadata);
  expect(after.metadata.managedFields).toContainEqual(before.metadata.managedFields[0]);
});

test("endless throttling ends a call at its deadline", async () => {
  proxy.intercept = (_, response) => refuse(response, 429, { "retry-after": "60" });
  const client = new KubeClient(loadKubeConfig(proxy.kubeconfig), AbortSignal.timeout(30_000));
  await expect(client.json("/version", { deadlineMs: 500 })).rejects.toThrow("429");
});

test("through API server restarts there is one watch per kind, and retries back off", async () => {
  const team = await lab.team();
  await lab.startOperator(proxy.kubeconfig);
  const spec = await team.publish("a", dag("a"));
  for (const signal of ["SIGKILL", "SIGTERM", "SIGKILL"] as const) {
    const [calls, since] = [proxy.calls.length, Date.now()];
    await lab.plane.stopApiServer(signal);
    await lab.plane.startApiServer();
    await until("the edit", () => spec.patch({ dag: dag("a", `at${since}`) }));
    await spec.is("Published");
    expect(await team.remote.read("dags/a.py")).toContain(`at${since}`);
    await oneWatchPerKind();
    const attempts = proxy.calls.slice(calls).filter(({ url }) => url.includes("/secrets"));
    expect(attempts.length).toBeLessThan(10 + (Date.now() - since) / 1000);
  }
});

test("a watch that goes deaf is replaced", async () => {
  const team = await lab.team();
  await lab.startOperator(proxy.kubeconfig);
  const spec = await team.publish("a", dag("a"));
  await oneWatchPerKind();
  proxy.deafen();
  await spec.patch({ dag: dag("a", "two") });
  await spec.is("Published");
  expect(lab.operator.log()).toContain("No answer from the API server");
  await oneWatchPerKind();
});

test.each([410, 500])(
  "a watch that ends in %i lists again, and sees what it missed",
  async (code) => {
    const team = await lab.team();
    await lab.startOperator(proxy.kubeconfig);
    const [edited, deleted] = [
      await team.publish("a", dag("a")),
      await team.publish("b", dag("b")),
    ];
    const expired = { type: "ERROR", object: { kind: "Status", code, message: "no" } };
    proxy.intercept = ({ url }, response) =>
      url.includes("watch=true") && response.end(`${JSON.stringify(expired)}\n`);
    proxy.cutWatches();
    await edited.patch({ dag: dag("a", "two") });
    await deleted.delete();
    await edited.is("Published");
    expect(await team.remote.dags()).toEqual(["dags/a.py"]);
  },
);

test("429 is waited out, an expired page restarts the list, and all converges", async () => {
  const team = await lab.team();
  await lab.startOperator(proxy.kubeconfig);
  const doomed = await team.publish("doomed", dag("doomed"));
  await lab.operator.stop();
  await doomed.startDeleting();
  const specs = await Promise.all(
    Array.from({ length: 300 }, (_, index) => team.create(`d${index}`, dag(`d${index}`))),
  );

  const throttle = async () => {
    const refused: number[] = [];
    proxy.intercept = (_, response) =>
      refused.push(Date.now()) && refuse(response, 429, { "retry-after": "2" });
    await until("a refusal", () => refused.length > 0);
    await sleep(3000);
    // Each caller may be refused once in every two seconds: the workers, the watches and events.
    expect(refused.length).toBeLessThanOrEqual(23 * Math.ceil((Date.now() - refused[0]) / 2000));
  };
  await lab.launchOperator(proxy.kubeconfig);
  await throttle();
  expect((await lab.operator.get("/readyz")).status).toBe(503);

  let expiredPages = 0;
  proxy.intercept = ({ url }, response) =>
    /continue=[^&]/.test(url) && expiredPages++ < 2 && refuse(response, 410);
  await until("the first write", () =>
    proxy.calls.some(({ method, url }) => method === "PATCH" && /\/d\d+$/.test(url)),
  );
  await throttle();
  proxy.intercept = undefined;

  await doomed.gone();
  for (const spec of specs) await spec.is("Published");
  expect(expiredPages).toBe(3);
  expect(await team.remote.dags()).toHaveLength(300);
  expect((await team.remote.log()).length).toBeLessThan(10);
});

test("an Event that cannot be written fails nothing, and a write that fails is retried", async () => {
  const team = await lab.team();
  let failures = 0;
  proxy.intercept = ({ url }, response) =>
    (url.includes("/events") ||
      (url.startsWith(`${API}/namespaces/${team.name}`) && failures++ < 3)) &&
    refuse(response, 500);
  await lab.startOperator(proxy.kubeconfig);
  await team.publish("a", dag("a"));
  expect(await lab.operator.metric("workqueue_retries_total", '"dagspec"')).toBe(3);
});
