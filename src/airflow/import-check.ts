import { join, sep } from "node:path";
import { lastLines, runProbe, writeDagFile } from "./probe.ts";

const START_MS = 120_000;
const PER_FILE_MS = 30_000;

/**
 * Loads and serializes each `.py` file in a real Airflow, and gives the end of the traceback for
 * each that fails. Other files lie beside them. This runs the files' code.
 */
export async function importCheck(
  python: string,
  files: Record<string, string>,
  timeoutMs = START_MS + PER_FILE_MS * Object.keys(files).length,
): Promise<Record<string, string>> {
  let folder = "";
  const prepare = async (scratch: string): Promise<string[]> => {
    folder = join(scratch, "dags") + sep;
    for (const [name, text] of Object.entries(files)) await writeDagFile(folder, name, text);
    return [folder];
  };
  const errors = await runProbe(python, { name: "import", prepare, timeoutMs });
  return Object.fromEntries(
    Object.entries(errors as Record<string, string>).map(([name, traceback]) => [
      name,
      lastLines(traceback.replaceAll(folder, "")),
    ]),
  );
}
