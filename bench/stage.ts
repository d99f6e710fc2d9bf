// A running operator, with its cluster and its git remote.
import { mkdtempSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import type { ControlPlane } from "../dev/control-plane.ts";
import { GitServer } from "../dev/git-server.ts";
import { OperatorProcess } from "../dev/operator-process.ts";
import { until } from "../dev/processes.ts";
import { API, filledCluster, type Layout, newRepository, targetFor } from "./places.ts";
import { timed } from "./rows.ts";

export interface Resource {
  metadata: { name: string; namespace: string; generation: number; resourceVersion: string };
  status: { observedGeneration: number; conditions?: { type: string; status: string }[] };
}

export class Stage {
  operator!: OperatorProcess;

  private constructor(
    readonly folder: string,
    readonly plane: ControlPlane,
    readonly server: GitServer,
  ) {}

  /** The targets are `t0` and on, each with a repository of that name. */
  static async set(parent: string, layout: Layout, seed: number): Promise<Stage> {
    const folder = mkdtempSync(join(parent, "operator-"));
    const server = await new GitServer(folder).start();
    const plane = await filledCluster(folder, layout, seed);
    for (let at = 0; at < layout.targets; at++) {
      await newRepository(join(folder, `t${at}.git`));
      const git = { url: `${server.url}/t${at}.git` };
      await plane.call(
        "POST",
        `${API}/dagtargets`,
        targetFor(`t${at}`, { git, default: at === 0 }),
      );
    }
    return new Stage(folder, plane, server);
  }

  async launch(args: string[] = []): Promise<void> {
    const { folder, plane } = this;
    this.operator = await OperatorProcess.launch({ kubeconfig: plane.kubeconfig, folder, args });
    await this.operator.synced();
  }

  /** Waits for a metric to reach a value. A scrape costs the operator time, so they are rare until then. */
  async reach(goal: number, name: string, labels: string): Promise<void> {
    for (;;) {
      const left = goal - (await this.operator.metric(name, labels));
      if (left <= 0) return;
      await sleep(Math.min(20 + 2 * left, 2000));
    }
  }

  published(count: number): Promise<void> {
    return this.reach(count, "dagspec_resources", '"Published"');
  }

  /** Waits until the operator has made no call for a while, as it sends Events when it has time. */
  async rest(): Promise<void> {
    for (let [before, now] = [-1, 0]; now !== before; await sleep(1000))
      [before, now] = [now, await this.writes()];
  }

  commits(): Promise<number> {
    return this.operator.metric("dagspec_publishes_total");
  }

  async writes(): Promise<number> {
    const calls = (method: string): Promise<number> =>
      this.operator.metric("rest_client_requests_total", method);
    return (await calls("PATCH")) + (await calls("POST")) + this.server.pushes.length;
  }

  /** The time from an accepted write until a watch shows it Ready. */
  untilReady({ metadata }: Resource): Promise<number> {
    const { namespace, name, resourceVersion, generation } = metadata;
    const query = `watch=true&fieldSelector=metadata.name=${name}&resourceVersion=${resourceVersion}`;
    return timed(async () => {
      const input = await this.plane.open(
        "GET",
        `${API}/namespaces/${namespace}/dagspecs?${query}`,
      );
      for await (const line of createInterface({ input })) {
        const { status } = (JSON.parse(line) as { object: Resource }).object;
        if (status.observedGeneration !== generation) continue;
        if (status.conditions?.some((one) => one.type === "Stalled"))
          throw new Error(JSON.stringify(status));
        if (status.conditions?.some((one) => one.type === "Ready" && one.status === "True")) break;
      }
      input.destroy();
    });
  }

  /** Edits in a row are no lone edits, so the push limit is lifted for them. */
  async liftPushLimit(): Promise<void> {
    await this.plane.call("PATCH", `${API}/dagtargets/t0`, {
      spec: { git: { pushesPerMinute: 1000 } },
    });
    await until(
      "the target",
      async () => {
        const { metadata, status } = await this.plane.call<Resource>("GET", `${API}/dagtargets/t0`);
        return status.observedGeneration === metadata.generation;
      },
      600_000,
    );
    await this.rest();
  }

  peakMiB(): number {
    return Number(/VmHWM:\s*(\d+)/.exec(this.#proc("status"))?.[1]) / 1024;
  }

  /** The operator's own, and that of the git commands which have ended. */
  cpuMs(): number {
    const ticks = this.#proc("stat").split(") ")[1]?.split(" ").slice(11, 15) ?? [];
    return ticks.reduce((sum, count) => sum + 10 * Number(count), 0);
  }

  async strike(): Promise<void> {
    await this.operator.stop("SIGTERM");
    await this.plane.stop();
    this.server.stop();
  }

  #proc(file: string): string {
    return readFileSync(`/proc/${this.operator.child.pid}/${file}`, "utf8");
  }
}
