import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { DATA_SUFFIX, RUNTIME_PREFIX } from "../../spec/document.ts";
import { sha256 } from "../../spec/sha256.ts";

/** A file that lies beside a DAG file. */
export interface Companion {
  name: string;
  content: string;
}

let runtime: Companion | undefined;

/** Named by its content, so that stubs from different releases can share a folder. */
function readRuntime(): Companion {
  const content = readFileSync(createRequire(import.meta.url).resolve("#python/loader.py"), "utf8");
  const hash = sha256(content).slice(0, 16);
  return { name: `${RUNTIME_PREFIX}${hash}.py`, content };
}

/** A stub, and beside it the program that python mode would have written, as data. */
export function generateLoader(
  dagId: string,
  program: string,
): { code: string; companions: Companion[] } {
  runtime ??= readRuntime();
  const code = `import runpy
from pathlib import Path

runtime = Path(__file__).with_name("${runtime.name}")
runpy.run_path(str(runtime))["load"](globals())
`;
  const content = `${JSON.stringify({ program: program.trimEnd().split("\n") }, null, 1)}\n`;
  return { code, companions: [{ name: dagId + DATA_SUFFIX, content }, runtime] };
}
