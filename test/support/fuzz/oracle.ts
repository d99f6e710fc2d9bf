import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { run } from "../../../dev/processes.ts";
import { pythonWith } from "../../../dev/toolchain.ts";

/** What an expression gives for each input as `text`, in Airflow's Python. Null if it raises. */
export async function askPython(setup: string, expression: string, inputs: unknown[]) {
  const script = `import json, sys, warnings\n${setup}\nwarnings.simplefilter("ignore")
def answer(text):
    try: return ${expression}
    except Exception: return None
print(json.dumps([answer(text) for text in json.load(sys.stdin.buffer)]))`;
  const home = mkdtempSync(join(tmpdir(), "dagspec-test-"));
  try {
    const options = { input: JSON.stringify(inputs), env: { AIRFLOW_HOME: home } };
    const output = await run(pythonWith("airflow-3.4"), ["-c", script], options);
    return JSON.parse(output.trim().split("\n").at(-1)!) as unknown[];
  } finally {
    rmSync(home, { recursive: true, force: true });
  }
}
