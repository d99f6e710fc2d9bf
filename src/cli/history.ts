import { namespaceOf } from "../reconcile/files.ts";
import { isError, printable, quote, summarize } from "../spec/diagnostics.ts";
import { type Document, document as schema } from "../spec/document.ts";
import { parseDocument } from "../spec/parse-document.ts";
import { readYaml } from "../spec/read-yaml.ts";
import { lostInManifest, manifestYaml, resourceNameFor } from "../spec/write-manifest.ts";
import type { Version } from "../targets/target.ts";
import { openHere } from "./open-target.ts";
import { untilInterrupted } from "./signals.ts";
import { loadTarget, type TargetFile } from "./target-file.ts";

export interface HistoryOptions {
  target: string;
  show?: string;
  bare?: boolean;
}

/** So that a slip of the hand does not pick some version. */
const MIN_PREFIX = 4;
const REMINDER =
  "# History holds the DAG only. Keep your own targets, deletionPolicy and labels.\n";

function linesOf({ id, time, summary, owner, author, message, sourceRevision }: Version): string[] {
  const details = {
    Owner: owner && !summary.includes(owner) ? owner : undefined,
    Author: author,
    Message: message,
    Source: sourceRevision,
  };
  return [
    `${id}  ${time.toISOString().replace(/\.\d+/, "")}  ${summary}`,
    ...Object.entries(details).flatMap(([name, text]) => (text ? `    ${name}: ${text}` : [])),
  ].map(printable);
}

/** By its id, the start of it, or the whole of a commit id that it is the start of. */
function choose(versions: Version[], wanted: string): Version {
  const exact = versions.filter(({ id }) => id === wanted);
  const alike = versions.filter(
    ({ id }) =>
      (wanted.length >= MIN_PREFIX && id.startsWith(wanted)) ||
      (/^[0-9a-f]{40}$/.test(wanted) && id.length >= MIN_PREFIX && wanted.startsWith(id)),
  );
  const [only, ...others] = exact.length > 0 ? exact : alike;
  if (only && others.length === 0) return only;
  const fault = only ? "Several versions start with" : "This DAG has no version";
  throw new Error(`${fault} ${quote(wanted)}. Leave out --show to list them.`);
}

function documentIn(content: Buffer, { id }: Version): Document {
  const [read] = readYaml(content.toString());
  const { value, diagnostics } = parseDocument(read?.value);
  const [fault] = [...(read?.diagnostics ?? []), ...diagnostics].filter(isError);
  if (value && !fault) return value;
  const cause = fault ? summarize(fault) : "";
  throw new Error(`The document of version ${id} is invalid. ${cause} --bare prints it as it is.`);
}

/** Prints the manifest, and says whether it keeps all of the document. */
function showManifest(document: Document, { owner }: Version, file: TargetFile): boolean {
  const known = owner?.slice(owner.indexOf("/") + 1);
  const name = resourceNameFor(known ?? document.dag_id);
  if (name !== known) {
    const cause = owner ? `${owner} is no Kubernetes name` : "This version names no owner";
    console.error(printable(`warning: ${cause}, so the manifest is named ${name}.`));
  }
  // Naming a target that the DAG goes to anyway would take the DAG out of its other targets.
  const spec = file.receives(document.team)
    ? undefined
    : { targets: [{ name: file.settings.name }] };
  const namespace = owner && namespaceOf(owner);
  process.stdout.write(REMINDER + manifestYaml(document, { name, namespace, spec }));
  const losses = lostInManifest(document);
  for (const loss of losses) console.error(`warning: ${summarize(loss)}`);
  if (losses.length > 0) console.error("--bare prints the document without these losses.");
  return losses.length === 0;
}

async function show(version: Version, file: TargetFile, bare = false): Promise<number> {
  const content = await version.document();
  if (!content) throw new Error(`Version ${version.id} removed the DAG. Choose an earlier one.`);
  if (!bare) return showManifest(documentIn(content, version), version, file) ? 0 : 1;
  process.stdout.write(content);
  return 0;
}

export async function historyCommand(dagId: string, options: HistoryOptions): Promise<number> {
  if (!schema.shape.dag_id.safeParse(dagId).success)
    throw new Error(`${quote(dagId)} is not a dag_id.`);
  if (options.bare && options.show === undefined) throw new Error("--bare needs --show.");
  const file = await loadTarget(options.target);
  const target = await openHere(file);
  try {
    const versions = await target.history(dagId, untilInterrupted().signal);
    if (versions.length === 0) throw new Error(`${file.settings.name} has no history of ${dagId}.`);
    if (options.show !== undefined)
      return await show(choose(versions, options.show), file, options.bare);
    console.log(versions.flatMap(linesOf).join("\n"));
    return 0;
  } finally {
    await target.close();
  }
}
