import { count } from "../explain/words.ts";
import { withNotice } from "../reconcile/header.ts";
import { error, isError, printable } from "../spec/diagnostics.ts";
import { clashes, type Finding, type Input } from "../compile/inputs.ts";
import { loadInputs } from "./inputs.ts";
import { REPORTS } from "./report.ts";
import { type CompileOptions, inputOptions } from "./options.ts";
import { checkTarget, loadOptionalTarget } from "./target-file.ts";

export type ValidateOptions = CompileOptions & {
  format: keyof typeof REPORTS;
  importCheck?: string;
  watch?: boolean;
};

/** Loads every valid spec's files in the user's own Airflow. */
async function importFindings(python: string, inputs: Input[]): Promise<Finding[]> {
  const { importCheck } = await import("../airflow/import-check.ts");
  const files: Record<string, string> = {};
  for (const { dagId, suffix, code, companions } of inputs.flatMap(({ dags = [] }) => dags)) {
    files[dagId + suffix] = withNotice(code);
    for (const { name, content } of companions.slice(1)) files[name] = content;
  }
  const failures = await importCheck(python, files);
  return inputs.flatMap(({ dags = [], file, locate }) =>
    dags.flatMap(({ dagId, suffix }) => {
      const failure = failures[dagId + suffix];
      if (failure === undefined) return [];
      const message = `Airflow cannot load the file: ${printable(failure.replace(/\s*\n\s*/g, " | "))}`;
      return [{ ...error("import", [], message), file, position: locate() }];
    }),
  );
}

export async function validateCommand(paths: string[], options: ValidateOptions): Promise<number> {
  const target = await loadOptionalTarget(options);
  const inputs = await loadInputs(paths, { ...(await inputOptions(options, target)), checkTarget });
  const imported =
    options.importCheck === undefined ? [] : await importFindings(options.importCheck, inputs);
  const findings = [...inputs.flatMap((input) => input.findings), ...clashes(inputs), ...imported];
  const errors = findings.filter(isError).length;
  const totals = `${count(inputs.length, "spec")}: ${count(errors, "error")}, ${count(findings.length - errors, "warning")}\n`;
  const isForPeople = options.format === "text" || options.format === "github";
  process.stdout.write(REPORTS[options.format](findings) + (isForPeople ? totals : ""));
  return errors > 0 ? 1 : 0;
}
