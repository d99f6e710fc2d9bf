import { join } from "node:path";
import { LOSS } from "../codegen/exporter.ts";
import type { CompiledDag } from "../compile/output.ts";
import { beside, render } from "../reconcile/files.ts";
import { withNotice } from "../reconcile/header.ts";
import { type Input } from "../compile/inputs.ts";
import { loadInputs } from "./inputs.ts";
import { write } from "./output.ts";
import { printFindings } from "./report.ts";
import { type CompileOptions, inputOptions } from "./options.ts";
import { loadOptionalTarget, type TargetFile } from "./target-file.ts";

export type GenerateOptions = CompileOptions & { output?: string };

/** A DAG file and what it needs to load. Only a target gives a header its publisher. */
function filesOf(
  dag: CompiledDag,
  owner: string,
  target: TargetFile | undefined,
  isExport: boolean,
): { path: string; code: string; needs: CompiledDag["companions"] } {
  const needs = dag.companions.slice(1);
  if (!target || isExport) {
    return {
      path: dag.dagId + dag.suffix,
      code: isExport ? dag.code : withNotice(dag.code),
      needs,
    };
  }
  const { files, contents } = render(dag, owner, target.settings);
  return { path: files.path, code: String(contents.get(files.path)), needs };
}

export async function generateCommand(paths: string[], options: GenerateOptions): Promise<number> {
  const target = await loadOptionalTarget(options);
  const inputs = await loadInputs(paths, await inputOptions(options, target));
  printFindings(inputs);
  const files = inputs.flatMap(({ dags = [], owner = "" }) =>
    dags.map((dag) => ({ dagId: dag.dagId, ...filesOf(dag, owner, target, !!options.exportAs) })),
  );

  const { output } = options;
  const isFolder = output !== undefined && !/\.(py|ya?ml)$/.test(output);
  if (!isFolder && Math.max(inputs.length, files.length) > 1)
    throw new Error(
      `There are ${Math.max(inputs.length, files.length)} DAGs. Name a folder with -o.`,
    );
  const seen = new Set<string>();
  const repeated = files.find(({ dagId }) => seen.size === seen.add(dagId).size);
  if (repeated) {
    console.error(
      `error: More than one spec has the dag_id ${repeated.dagId}. Nothing was written.`,
    );
    return 1;
  }
  for (const { path, code, needs } of files) {
    if (needs.length > 0 && !isFolder)
      throw new Error("This DAG comes with other files. Name a folder with -o.");
    if (output === undefined) process.stdout.write(code);
    else write(isFolder ? join(output, path) : output, code);
    for (const { name, content } of needs) write(join(output ?? "", beside(path, name)), content);
  }
  const isWhole = ({ dags, findings }: Input): boolean =>
    !!dags && !findings.some(({ code }) => code === LOSS);
  return inputs.every(isWhole) ? 0 : 1;
}
