// What the library, REST and MCP have in common.
import { clashes, compileText, type Finding, type InputOptions } from "../compile/inputs.ts";
import { filesIn } from "../compile/read.ts";
import { type Verdict, verdictOf } from "../compile/result.ts";
import { withNotice } from "../reconcile/header.ts";
import { error } from "../spec/diagnostics.ts";

export interface GeneratedDag {
  dagId: string;
  /** The DAG file. */
  code: string;
  /** By name: the DAG file, the expanded document, and what else the DAG needs. */
  files: Record<string, string>;
}

export interface Result extends Verdict {
  /** Those of the specs that are valid. */
  dags: GeneratedDag[];
}

const NAME = "input";

/** Compiles YAML or JSON text. It reads no file of this machine, and runs nothing. */
export function compileInput(
  text: string,
  files: Record<string, string> | undefined,
  options: InputOptions,
): Result {
  const inputs = compileText(
    { name: NAME, text: text.replace(/^\uFEFF/, ""), isFound: false, beside: filesIn(files) },
    options,
  );
  const findings: Finding[] = [...inputs.flatMap((input) => input.findings), ...clashes(inputs)];
  if (inputs.length === 0) {
    findings.push({
      ...error("file", [], "There is no DagSpec manifest or document here."),
      file: NAME,
      position: { line: 1, column: 1 },
    });
  }
  const dags = inputs
    .flatMap(({ dags = [] }) => dags)
    .map(({ dagId, suffix, code: body, companions }) => {
      const code = withNotice(body);
      const beside = companions.map(({ name, content }): [string, string] => [name, content]);
      return { dagId, code, files: { [dagId + suffix]: code, ...Object.fromEntries(beside) } };
    });
  return { ...verdictOf(findings), dags };
}
