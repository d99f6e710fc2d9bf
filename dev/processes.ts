import { type ChildProcess, execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync, readFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";

export interface RunOptions {
  input?: string | Buffer;
  cwd?: string;
  env?: NodeJS.ProcessEnv;
}

export interface Finished {
  status: number;
  stdout: string;
  stderr: string;
}

/** Runs a program to its end, whatever its status. */
export function attempt(
  program: string,
  args: string[],
  options: RunOptions = {},
): Promise<Finished> {
  const settings = {
    cwd: options.cwd,
    env: { ...process.env, ...options.env },
    maxBuffer: 2 ** 30,
  };
  return new Promise((resolve) => {
    const child = execFile(program, args, settings, (error, stdout, stderr) => {
      const status = error ? Number(error.code) || -1 : 0;
      resolve({ status, stdout, stderr: status < 0 ? `${error?.message}\n${stderr}` : stderr });
    });
    child.stdin?.on("error", () => undefined).end(options.input);
  });
}

/** The output of a program that must succeed. */
export async function run(program: string, args: string[], options?: RunOptions): Promise<string> {
  const { status, stdout, stderr } = await attempt(program, args, options);
  if (status !== 0)
    throw new Error(`${program} ${args.join(" ")} gave ${status}:\n${stderr}${stdout}`);
  return stdout;
}

/** Retries until the probe gives something other than false or undefined, and does not throw. */
export async function until<T>(
  what: string,
  probe: () => Promise<T | false | undefined> | T | false | undefined,
  timeoutMs = 60_000,
): Promise<T> {
  const deadline = Date.now() + timeoutMs;
  for (let pauseMs = 25; ; pauseMs = Math.min(2 * pauseMs, 100)) {
    let cause: unknown;
    try {
      const result = await probe();
      if (result !== false && result !== undefined) return result;
    } catch (error) {
      cause = error;
    }
    if (Date.now() > deadline) throw new Error(`Timed out waiting for ${what}`, { cause });
    await sleep(pauseMs);
  }
}

export async function freePort(): Promise<number> {
  // Below the range that the system hands to outgoing connections, which could take it meanwhile.
  const server = createServer().listen(15_000 + Math.floor(Math.random() * 15_000), "127.0.0.1");
  try {
    await once(server, "listening");
  } catch {
    return freePort();
  }
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

const running = new Set<ChildProcess>();
process.on("exit", () => running.forEach((child) => child.kill("SIGKILL")));

/** A program in the background, with its output in a file. It never outlives this process. */
export class Service {
  readonly child: ChildProcess;
  readonly exited: Promise<number | null>;

  constructor(
    program: string,
    args: string[],
    readonly logFile: string,
    env: NodeJS.ProcessEnv = {},
  ) {
    const log = openSync(logFile, "a");
    this.child = spawn(program, args, {
      stdio: ["ignore", log, log],
      env: { ...process.env, ...env },
    });
    closeSync(log);
    running.add(this.child);
    this.exited = once(this.child, "exit").then(([code]) => {
      running.delete(this.child);
      return code as number | null;
    });
  }

  log(): string {
    return readFileSync(this.logFile, "utf8");
  }

  /** Waits for a probe to pass, and shows the end of the log if the program dies first. */
  async ready(probe: () => Promise<boolean>): Promise<void> {
    const name = this.child.spawnfile;
    await until(name, async () => !running.has(this.child) || (await probe()));
    if (!running.has(this.child)) throw new Error(`${name} ended:\n${this.log().slice(-3000)}`);
  }

  stop(signal: NodeJS.Signals = "SIGKILL"): Promise<number | null> {
    this.child.kill(signal);
    return this.exited;
  }
}
