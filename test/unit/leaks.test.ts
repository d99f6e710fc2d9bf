// What must not stay in memory or open. The storm finds the rest.
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { delimiter, join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { queryObjects } from "node:v8";
import { KubeConfig } from "@kubernetes/client-node/dist/config.js";
import { expect, onTestFinished, test, vi } from "vitest";
import { until } from "../../dev/processes.ts";
import { KnownTargets } from "../../src/controller/known-targets.ts";
import { KubeClient } from "../../src/controller/kube-client.ts";
import { TargetController } from "../../src/controller/target-controller.ts";
import { Publisher } from "../../src/reconcile/publisher.ts";
import { runGit } from "../../src/targets/git/run.ts";
import { connect } from "../../src/targets/store/drivers/s3.ts";
import { useScratch } from "../support/scratch.ts";

const scratch = useScratch();
const { signal } = new AbortController();
const live = (kind) => queryObjects(kind, { format: "count" });

test("an edited target's old publishers are let go", async () => {
  const git = { url: "file:///unused.git" };
  const spec = { namespaces: { names: ["*"] }, airflow: { version: "3.4" }, git, suspend: true };
  let generation = 0;
  const target = () => ({ name: "prod", uid: "u", generation, spec });
  const cluster: any = {
    dagTargets: { get: target, values: () => [target()] },
    dagSpecs: { keys: () => [] },
  };
  const controller = new TargetController({
    ...{ cluster, targets: new KnownTargets(cluster), dagTargetQueue: new Set() },
    metrics: { targets: { follow() {} } },
  } as any);
  for (; generation < 10; generation++) {
    controller.sync();
    await setImmediate();
  }
  await controller.stop();
  expect([live(Publisher), controller.known.length]).toEqual([1, 1]);
});

test("a git command leaves no promise behind, and is heard out after it has exited", async () => {
  const folder = scratch();
  const git = () => runGit(["--version"], { folder, timeoutMs: 30_000, signal });
  await git();
  const before = live(Promise);
  for (let round = 0; round < 40; round++) await git();
  expect(live(Promise) - before).toBeLessThan(20);

  const script = "#!/bin/sh\n(sleep 0.2; echo late) &\necho early\n";
  writeFileSync(join(folder, "git"), script, { mode: 0o755 });
  vi.stubEnv("PATH", folder + delimiter + process.env.PATH);
  onTestFinished(() => void vi.unstubAllEnvs());
  expect((await git()).stdout.toString()).toBe("early\nlate\n");
});

test("idle connections to the API server and to S3 close, and those that wait for an answer do not", async () => {
  const answers: (() => void)[] = [];
  const server = createServer({ keepAliveTimeout: 0 }, ({ url }, response) => {
    if (url!.includes("slow")) answers.push(() => response.end("{}"));
    else response.end("{}");
  });
  let closed = 0;
  server.on("connection", (socket) => socket.on("close", () => closed++));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const endpoint = `http://127.0.0.1:${(server.address() as any).port}`;

  const config = new KubeConfig();
  config.loadFromClusterAndUser(
    { name: "c", server: endpoint, skipTLSVerify: true },
    { name: "u" },
  );
  const kube = new KubeClient(config, signal);
  const s3 = connect({ endpoint, bucket: "b", options: {} } as any, {
    accesskey: "a",
    secretkey: "s",
  });
  const slow = Promise.all([kube.json("/slow"), s3.get("slow", signal)]);
  await until("both calls", () => answers.length === 2);
  await Promise.all([kube.json("/quick"), s3.get("quick", signal)]);
  await until("the idle ones to close", () => closed === 2);
  for (const answer of answers) answer();
  await slow;
});
