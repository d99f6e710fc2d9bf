import { spawn } from "node:child_process";
import { mkdir, mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { dirname, join, sep } from "node:path";
import { printable, quote } from "../spec/diagnostics.ts";

const KEPT_CHARACTERS = 8000;
const TRACEBACK_LINES = 8;
const STEP = 0x1e;

interface ProbeJob {
  name: "catalog" | "import" | "describe";
  /** The probe's arguments, given a scratch folder for whatever it should read. */
  prepare: (scratch: string) => Promise<string[]>;
  timeoutMs: number;
  /** Called each time that the probe starts on a file. */
  onStep?: () => void;
}

/** The end of a traceback, which is where its cause stands. */
export function lastLines(text: string): string {
  return text.trimEnd().split(/\r?\n/).slice(-TRACEBACK_LINES).map(printable).join("\n");
}

/** Writes a new file for the probe to load, and gives its path. */
export async function writeDagFile(folder: string, name: string, text: string): Promise<string> {
  const path = join(folder, name);
  if (!path.startsWith(join(folder, sep))) throw new Error(`${quote(name)} leaves the DAG folder.`);
  await mkdir(dirname(path), { recursive: true });
  await writeFile(path, text, { flag: "wx" });
  return path;
}

function environment(scratch: string): NodeJS.ProcessEnv {
  return {
    ...process.env,
    AIRFLOW_HOME: join(scratch, "home"),
    AIRFLOW__CORE__LOAD_EXAMPLES: "False",
    // Cloud libraries would otherwise ask a metadata server for credentials as they load.
    AWS_EC2_METADATA_DISABLED: "true",
    METADATA_SERVER_DETECTION: "none",
    NO_GCE_CHECK: "true",
  };
}

function execute(python: string, args: string[], scratch: string, job: ProbeJob): Promise<void> {
  const { timeoutMs: timeout, onStep } = job;
  const shown = printable(python);
  return new Promise((resolve, reject) => {
    const child = spawn(python, args, {
      env: environment(scratch),
      stdio: ["ignore", "pipe", "pipe"],
      signal: AbortSignal.timeout(timeout),
      killSignal: "SIGKILL",
    });
    child.stdout.on("data", (bytes: Buffer) => {
      for (const byte of bytes) if (byte === STEP) onStep?.();
    });
    let errors = "";
    child.stderr.setEncoding("utf8").on("data", (text: string) => {
      errors = (errors + text).slice(-KEPT_CHARACTERS);
    });
    child.on("error", ({ name, code }: NodeJS.ErrnoException) => {
      // A process that the probe started may still hold the pipe.
      child.stdout.destroy();
      child.stderr.destroy();
      const reason =
        name === "AbortError" ? `took over ${timeout / 1000} s` : `cannot run (${code})`;
      reject(new Error(`${shown} ${reason}.`));
    });
    // A process that a DAG file started may hold this pipe for ever.
    child.on("exit", () => child.stdout.destroy());
    child.on("close", (status) => {
      if (status === 0) resolve();
      else reject(new Error(`The probe failed in ${shown}.\n${lastLines(errors)}`.trimEnd()));
    });
  });
}

/** Runs python/probe.py in an Airflow home of its own, and gives its answer. */
export async function runProbe(python: string, job: ProbeJob): Promise<unknown> {
  const script = createRequire(import.meta.url).resolve("#python/probe.py");
  const scratch = await mkdtemp(join(tmpdir(), "dagspec-probe-"));
  try {
    const output = join(scratch, "answer.json");
    const args = ["-B", script, job.name, output, ...(await job.prepare(scratch))];
    await execute(python, args, scratch, job);
    const answer = await readFile(output, "utf8").catch(() => {
      throw new Error(`${printable(python)} ended without an answer from the probe.`);
    });
    return JSON.parse(answer);
  } finally {
    await rm(scratch, { recursive: true, force: true, maxRetries: 3 });
  }
}
