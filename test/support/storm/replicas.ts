// The operator's processes in a storm, and what they hold on to.
import { mkdirSync, readdirSync, readFileSync, readlinkSync, rmSync } from "node:fs";
import { join } from "node:path";
import { OperatorProcess } from "../../../dev/operator-process.ts";
import { until } from "../../../dev/processes.ts";
import type { Lab } from "../lab.ts";
import { PATIENCE_MS } from "./people.ts";

const ELECTION = ["--leader-elect", "--lease-seconds", "5"];

function orEmpty(read: () => string) {
  try {
    return read();
  } catch {
    return "";
  }
}

/** Keeps the replicas running, as a kubelet does. They share one log and one cache folder. */
export class Replicas {
  readonly cache: string;
  readonly temporary: string;
  all: OperatorProcess[] = [];
  leasesLost = 0;
  readonly #ending = new Set<OperatorProcess>();
  #launching: Promise<unknown> = Promise.resolve();

  constructor(
    readonly lab: Lab,
    readonly breaches: string[],
  ) {
    [this.cache, this.temporary] = ["git-cache", "tmp"].map((name) => join(lab.folder, name));
    for (const folder of [this.cache, this.temporary]) mkdirSync(folder);
  }

  /** One runs without an election, so that no lost lease ends it. */
  async start(count: 1 | 2) {
    for (let at = 0; at < count; at++) await this.#launch(count === 1 ? [] : ELECTION);
    await this.leader();
  }

  /** Gives their exit codes. */
  async stop(signal: NodeJS.Signals) {
    await this.#launching;
    // One that is still starting has not yet swept up after the last.
    if (signal === "SIGTERM") for (const one of this.all) await one.synced();
    return Promise.all(this.all.splice(0).map((one) => one.stop(signal)));
  }

  /** Ends one, which is then started again. */
  async end(one: OperatorProcess, signal: NodeJS.Signals) {
    this.#ending.add(one);
    await one.stop(signal);
  }

  leader(among = () => this.all) {
    const ask = async (one: OperatorProcess) =>
      (await one.get("/readyz")).ok && (await one.metric("dagspec_leader")) === 1
        ? one
        : Promise.reject(new Error("It stands by"));
    return until("a leader", () => Promise.any(among().map(ask)), PATIENCE_MS);
  }

  log() {
    return readFileSync(join(this.lab.folder, "operator.log"), "utf8");
  }

  /** The command lines of what the replicas have started, even of killed ones. They are known by their working folder. */
  children() {
    return readdirSync("/proc")
      .filter((pid) => /^\d+$/.test(pid) && !this.#pids().includes(pid))
      .filter((pid) => orEmpty(() => readlinkSync(`/proc/${pid}/cwd`)).startsWith(this.temporary))
      .map((pid) => orEmpty(() => readFileSync(`/proc/${pid}/cmdline`, "utf8")));
  }

  #pids() {
    return this.all.map(({ child }) => String(child.pid));
  }

  descriptors() {
    return readdirSync(`/proc/${this.#pids()[0]}/fd`).length;
  }

  /** What is live after a collection. A reading of a target may be under way, so the lesser of two. */
  async memory() {
    const samples = [await this.#sample(), await this.#sample()];
    return samples.sort((a, b) => a.objects - b.objects)[0];
  }

  async #sample(): Promise<{ objects: number; heapKiB: number; residentMiB: number }> {
    const file = join(this.lab.folder, "memory.json");
    rmSync(file, { force: true });
    this.all[0].child.kill("SIGUSR2");
    return until("its memory", () => JSON.parse(readFileSync(file, "utf8")));
  }

  async #launch(args: string[]) {
    const { folder, plane } = this.lab;
    const env = {
      TMPDIR: this.temporary,
      STORM_FOLDER: folder,
      NODE_OPTIONS: `--import=${new URL("probe.js", import.meta.url)} --disable-warning=ExperimentalWarning`,
    };
    const one = await OperatorProcess.launch({
      kubeconfig: plane.operatorKubeconfig,
      folder,
      env,
      args: ["--log-level", "debug", ...args],
    });
    this.all.push(one);
    void one.exited.then((code) => {
      if (!this.all.includes(one)) return;
      this.all = this.all.filter((other) => other !== one);
      if (!this.#ending.has(one)) {
        const losses = this.log().match(/^(?!\{).*The lease was lost/gm)?.length ?? 0;
        if (code === 2 && losses > this.leasesLost) this.leasesLost++;
        else return void this.breaches.push(`A replica ended by itself with ${code}`);
      }
      this.#launching = this.#launch(args);
    });
  }
}
