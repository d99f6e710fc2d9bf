// The packages and Variables that a Python task relies on.
import type { Data, DataMap } from "../../spec/data.ts";
import type { Path } from "../../spec/diagnostics.ts";
import { importsOf, literalOf, statementsOf, tokensOf } from "../../spec/python-tokens.ts";
import type { Arguments } from "./arguments.ts";
import { expression } from "./ids.ts";

/** The modules of the standard library that tasks commonly use, and so need no installing. */
const STANDARD = new Set(
  `base64 collections csv dataclasses datetime decimal functools hashlib io itertools json logging
  math os pathlib random re statistics string sys tempfile textwrap time typing urllib uuid zoneinfo`.split(
    /\s+/,
  ),
);

/** Reports what a script lacks in Orchestra, and adds its Variables to its environment. */
export function reportNeeds(
  { source, path }: { source: string; path: Path },
  { args, environment }: { args: Arguments; environment: DataMap },
  isInstalled: boolean,
): void {
  const { losses, inputs } = args.context;
  const imported = statementsOf(source).flatMap(importsOf);
  const modules = new Set(imported.map(([, dotted]) => dotted.split(".")[0] ?? ""));
  if (modules.delete("airflow")) losses.add(path, "This code uses Airflow, which Orchestra lacks.");
  const missing = [...modules].filter((name) => !STANDARD.has(name));
  if (missing.length > 0 && !isInstalled)
    losses.add(
      path,
      `Unless they come with Python, add a build_command that installs: ${missing.join(", ")}.`,
    );
  const tokens = tokensOf(source);
  tokens.forEach((token, at) => {
    const isRead = token === "Variable" && tokens.slice(at + 1, at + 4).join("") === ".get(";
    const key = isRead && literalOf(tokens[at + 4]);
    if (!key) return;
    const input = inputs.variable(key, path);
    environment[`VARIABLE_${input.toUpperCase()}`] = expression(`inputs.${input}`);
    losses.add(
      path,
      `Read VARIABLE_${input.toUpperCase()} from the environment instead of the Variable.`,
    );
  });
}

export function buildCommand(args: Arguments): string | undefined {
  const listed = [args.raw("requirements") ?? []].flat();
  const isPlain = (one: Data): one is string =>
    typeof one === "string" && /^\w[^'\n{]*(?<!\.txt)$/.test(one);
  if (!listed.every(isPlain)) args.note("requirements", "Only plain package names are installed.");
  const packages = listed.filter(isPlain).map((one) => `'${one}'`);
  return packages.length > 0 ? `pip install ${packages.join(" ")}` : undefined;
}
