import * as z from "zod";
import { parseTarget, selectionOf, type TargetSettings } from "../spec/dag-target.ts";
import { type Diagnostic, isError, printable, startsWith, under } from "../spec/diagnostics.ts";
import { manifestsIn, parseManifest } from "../spec/manifest.ts";
import { decodeSecret } from "../targets/secret.ts";
import { type SecretSource, TargetError } from "../targets/target.ts";
import { listFiles, readDocuments } from "./files.ts";
import { locateAll } from "../compile/inputs.ts";
import { asText } from "./report.ts";

export interface TargetFile {
  settings: TargetSettings;
  /** Whether a DAG of this team comes here without naming the target. */
  receives: (team: string | undefined) => boolean;
  annotations: Record<string, string>;
  secrets: SecretSource;
}

const strings = z.record(z.string(), z.string()).optional();
const secretManifest = z.object({
  kind: z.literal("Secret"),
  metadata: z.object({ name: z.string() }),
  data: strings,
  stringData: strings,
});

/** What is wrong with a DagTarget manifest. */
export function checkTarget(item: unknown): Diagnostic[] {
  const { value, diagnostics } = parseManifest(item);
  return value ? parseTarget(value.metadata.name, value.spec).diagnostics : diagnostics;
}

/** The target that `--target` names, where that flag may be left out. */
export async function loadOptionalTarget({
  target,
}: {
  target?: string;
}): Promise<TargetFile | undefined> {
  return target === undefined ? undefined : loadTarget(target);
}

/** Reads a file that holds one DagTarget, and any Secrets that it names. */
export async function loadTarget(file: string): Promise<TargetFile> {
  const shown = printable(file);
  if (listFiles([file]).some(({ isFound }) => isFound)) throw new Error(`${shown} is a folder.`);
  const documents = await readDocuments(file);
  const listed = documents.flatMap((document) =>
    manifestsIn(document.value ?? null).map((one) => ({ ...one, document })),
  );
  const [only, ...others] = listed.filter(({ kind }) => kind === "DagTarget");
  const manifest = parseManifest(only?.item);
  const target = manifest.value && parseTarget(manifest.value.metadata.name, manifest.value.spec);
  const findings = [
    ...documents.flatMap(({ diagnostics }) =>
      diagnostics.filter(isError).map((found) => ({ ...found, file })),
    ),
    ...(only
      ? locateAll(file, only.document, under(only.at, (target ?? manifest).diagnostics))
      : []),
  ];
  if (findings.length > 0) throw new Error(`The target is invalid.\n${asText(findings).trimEnd()}`);
  if (!target?.value || others.length > 0)
    throw new Error(`${shown} must hold exactly one DagTarget.`);

  // A variable such as 3.10 would otherwise change every DAG unnoticed.
  const altered = only?.document.diagnostics.filter(({ path }) => startsWith(path, only.at)) ?? [];
  process.stderr.write(asText(altered.map((found) => ({ ...found, file }))));

  const secrets: SecretSource = (name) => {
    const all = listed.map(({ item }) => secretManifest.safeParse(item).data);
    const secret = all.find((one) => one?.metadata.name === name);
    if (secret) return decodeSecret(secret);
    const fix = "Add it, or remove secretRef to use your own credentials.";
    throw new TargetError(
      "unavailable",
      `${shown} holds no Secret ${name} with text values. ${fix}`,
    );
  };
  const { isDefault, teams } = selectionOf(manifest.value?.spec);
  return {
    settings: target.value,
    receives: (team) => isDefault || (team !== undefined && teams.includes(team)),
    annotations: manifest.value?.metadata.annotations ?? {},
    secrets,
  };
}
