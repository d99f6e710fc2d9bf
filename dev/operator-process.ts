import { join } from "node:path";
import { CLI } from "./paths.ts";
import { freePort, Service } from "./processes.ts";

export interface OperatorSetup {
  kubeconfig: string;
  /** Holds the log and the git caches. */
  folder: string;
  cli?: string;
  args?: string[];
  env?: NodeJS.ProcessEnv;
}

/** The built `dagspec operator`, running as its own process. */
export class OperatorProcess extends Service {
  private constructor(
    readonly port: number,
    { kubeconfig, folder, cli = CLI, args = [], env }: OperatorSetup,
  ) {
    const places = ["--kubeconfig", kubeconfig, "--cache-dir", join(folder, "git-cache")];
    const command = [cli, "operator", ...places, "--http-addr", `127.0.0.1:${port}`, ...args];
    super(process.execPath, command, join(folder, "operator.log"), env);
  }

  /** Starts it, without waiting for its caches. */
  static async launch(setup: OperatorSetup): Promise<OperatorProcess> {
    return new OperatorProcess(await freePort(), setup);
  }

  static async start(setup: OperatorSetup): Promise<OperatorProcess> {
    const operator = await OperatorProcess.launch(setup);
    await operator.synced();
    return operator;
  }

  synced(): Promise<void> {
    return this.ready(async () => (await this.get("/readyz")).ok);
  }

  get(path: string): Promise<Response> {
    return fetch(`http://127.0.0.1:${this.port}${path}`);
  }

  /** The sum of a metric's series whose labels contain this text. */
  async metric(name: string, labels = ""): Promise<number> {
    const lines = (await (await this.get("/metrics")).text()).split("\n");
    return lines
      .filter((line) => line.split(/[{ ]/)[0] === name && line.includes(labels))
      .reduce((sum, line) => sum + Number(line.split(" ").at(-1)), 0);
  }
}
