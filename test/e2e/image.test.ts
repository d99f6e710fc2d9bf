import { GenericContainer, Wait } from "testcontainers";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { freePort } from "../../dev/processes.ts";
import { ofKind, render } from "../support/chart.ts";
import { Engine, engineCanRun } from "../support/engine.ts";
import { useLab } from "../support/lab.ts";
import { useScratch } from "../support/scratch.ts";
import { bash, dag, python } from "../support/specs.ts";

const IMAGE = "localhost/dagspec-operator:test";
const ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount";

describe.skipIf(!engineCanRun())("the image", () => {
  const scratch = useScratch();
  const lab = useLab({ operator: false });

  /** Starts it as the chart's pod would be, but on loopback. */
  async function start() {
    const [{ args }] = ofKind(await render(), "Deployment")[0].spec.template.spec.containers;
    const account = scratch({
      "account/token": lab.plane.operatorToken,
      "account/ca.crt": lab.plane.tls.cert,
    });
    const container = new GenericContainer(IMAGE)
      .withPullPolicy({ shouldPull: () => false })
      .withCommand([...args, `--http-addr=127.0.0.1:${await freePort()}`])
      .withNetworkMode("host")
      .withEnvironment({
        KUBERNETES_SERVICE_HOST: "127.0.0.1",
        KUBERNETES_SERVICE_PORT: String(lab.plane.port),
      })
      .withBindMounts([{ source: `${account}/account`, target: ACCOUNT, mode: "ro" }])
      .withTmpFs({ "/tmp": "rw,mode=1777" })
      .withDroppedCapabilities("ALL")
      .withWaitStrategy(Wait.forLogMessage(/"leading"/));
    // testcontainers has no method for these.
    Object.assign(container.hostConfig, {
      ReadonlyRootfs: true,
      SecurityOpt: ["no-new-privileges"],
    });
    return container.start();
  }

  test("publishes as a non-root user on a read-only root", { timeout: 600_000 }, async () => {
    const engine = new Engine(scratch());
    await engine.build(IMAGE);
    const service = await engine.serve();
    onTestFinished(() => service.stop());
    vi.stubEnv("DOCKER_HOST", engine.socket);
    vi.stubEnv("TESTCONTAINERS_RYUK_DISABLED", "true");
    const container = await start();
    onTestFinished(() => container.stop({ timeout: 10_000 }));

    // These two bodies need the WebAssembly that is not in the bundle.
    const code = "match 1:\n    case 1:\n        return 2";
    const nodes = [python("a", code), bash("b", "echo {% if ds %}{{ ds[:4] }}{% endif %}")];
    const team = await lab.httpTeam();
    await team.publish("a", dag("a", "one", { nodes }));
    expect(await team.remote.dags()).toEqual(["dags/a.py"]);

    const inside = async (script: string) => {
      const { exitCode, output } = await container.exec(["sh", "-c", script]);
      expect(exitCode, output).toBe(0);
      return output;
    };
    expect(await inside("id -u; node --version; cat /proc/1/comm")).toMatch(
      /^65532\s+v24\..*\s+tini/,
    );
    expect(await inside("! touch ~/file")).toContain("Read-only file system");
    await inside("ssh -G 127.0.0.1 && test ! -e /app/node_modules/zod");
    const importAll = "for (const name in require('./package.json').dependencies) import(name)";
    await inside(`cd /app && node --eval "${importAll}"`);
  });
});
