import type { Readable } from "node:stream";
import { simpleGit } from "simple-git";
import { TargetError } from "../target.ts";
import type { Access } from "./access.ts";

export interface GitResult {
  ok: boolean;
  stdout: Buffer;
  /** Standard error, with any credential removed. */
  stderr: string;
}

export interface RunOptions {
  folder: string;
  timeoutMs: number;
  signal: AbortSignal;
  input?: Buffer;
  access?: Access;
}

/** What git may inherit: how to find programs, the user's own settings, proxies and trust roots. */
const INHERITED =
  /^(PATH|HOME|USER|LOGNAME|TMPDIR|XDG_\w+|SSH_AUTH_SOCK|SSL_CERT_\w+|GIT_SSL_CA(INFO|PATH)|(HTTPS?|ALL|NO)_PROXY)$/i;

const CONFIG: Access["config"] = [
  // The cache is replaced whole when it has grown, so git must not tidy it in the background.
  ["gc.auto", "0"],
  ["maintenance.auto", "false"],
  // Unpacking takes another process, which compresses everything again.
  ["fastimport.unpackLimit", "0"],
  ["core.compression", "1"],
];

function configOf({ access }: RunOptions): Access["config"] {
  return [...CONFIG, ...(access?.config ?? [])];
}

function environment(options: RunOptions): Record<string, string | undefined> {
  const { folder, access } = options;
  const config = configOf(options);
  return {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => INHERITED.test(name))),
    ...access?.env,
    ...Object.fromEntries(config.map(([key], index) => [`GIT_CONFIG_KEY_${index}`, key])),
    ...Object.fromEntries(config.map(([, value], index) => [`GIT_CONFIG_VALUE_${index}`, value])),
    GIT_CONFIG_COUNT: String(config.length),
    // Without this, git would look for a repository above a damaged cache.
    GIT_DIR: folder,
    GIT_TERMINAL_PROMPT: "0",
    LC_ALL: "C",
  };
}

function scrub(text: string, secrets: string[] = []): string {
  const hidden = secrets.reduce((rest, one) => (one ? rest.replaceAll(one, "***") : rest), text);
  return hidden.replace(/(https?:\/\/)[^/\s]*@/g, "$1***@");
}

function allOf(pipe: Readable): Promise<Buffer> {
  const chunks: Buffer[] = [];
  pipe.on("data", (chunk: Buffer) => chunks.push(chunk));
  return new Promise((resolve) => pipe.once("close", () => resolve(Buffer.concat(chunks))));
}

function spawnGit(args: string[], options: RunOptions, abort: AbortSignal): Promise<GitResult> {
  const env = environment(options);
  return new Promise((resolve, reject) => {
    let output = Promise.resolve<Buffer[]>([]);
    const git = simpleGit({
      abort,
      input: () => options.input,
      allowEnvironment: Object.keys(env),
      allowConfig: configOf(options).map(([key]) => key),
      unsafe: {
        allowUnsafeAskPass: true,
        allowUnsafeConfigEnvCount: true,
        allowUnsafeCredentialHelper: true,
        allowUnsafeSshCommand: true,
      },
      // With false for either, simple-git leaks a promise for each command.
      completion: { onClose: true, onExit: true },
      // simple-git takes a killed git, or a silent failure, for success. Only exit code 0 is.
      errors(error, { exitCode, stdOut }) {
        // Taken away, or simple-git would make two more copies.
        stdOut.length = 0;
        output.then(([stdout = Buffer.alloc(0), said = ""]) => {
          const stderr = scrub(said.toString(), options.access?.secrets);
          const reason = stderr || (error instanceof Error ? error.message : "");
          resolve({ ok: exitCode === 0, stdout, stderr: reason });
        }, reject);
        return undefined;
      },
    });
    git.outputHandler((_command, stdout, stderr) => {
      const pipes = [stdout, stderr] as Readable[];
      // Output may still come after git has exited.
      output = Promise.all(pipes.map(allOf));
      // simple-git waits 50 ms after a command that printed nothing.
      process.nextTick(() => stderr.emit("data", Buffer.alloc(0)));
      // A helper of a killed git holds the pipes until its own deadline, and would hold us with them.
      for (const pipe of pipes) abort.addEventListener("abort", () => pipe.destroy());
    });
    abort.addEventListener("abort", () => reject(abort.reason as Error));
    git.env(env).raw(args).catch(reject);
  });
}

/** Runs one git command. It throws only if git did not get to answer. */
export async function runGit(args: string[], options: RunOptions): Promise<GitResult> {
  const { timeoutMs, signal } = options;
  signal.throwIfAborted();
  const stop = new AbortController();
  const cancel = (): void => stop.abort(signal.reason);
  const timer = setTimeout(() => {
    stop.abort(
      new TargetError("unavailable", `git ${args[0]} timed out after ${timeoutMs / 1000}s.`),
    );
  }, timeoutMs);
  signal.addEventListener("abort", cancel);
  try {
    return await spawnGit(args, options, stop.signal);
  } finally {
    clearTimeout(timer);
    signal.removeEventListener("abort", cancel);
  }
}
