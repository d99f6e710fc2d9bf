// The two sides of a diff: DAGs by their dag_id, from specs or from a target.
import type { Input } from "../compile/inputs.ts";
import type { CompiledDag } from "../compile/output.ts";
import type { FileVersion } from "../explain/patch.ts";
import {
  beside,
  canAccompany,
  couldBeOurs,
  dagIdOf,
  dagPath,
  isDagPath,
} from "../reconcile/files.ts";
import { HOLD } from "../reconcile/claim.ts";
import { type ReadHeader, readHeader, withoutHeader } from "../reconcile/header.ts";
import { documentIn } from "../reconcile/proposal-text.ts";
import { type Document, SPEC_SUFFIX } from "../spec/document.ts";
import { append } from "../spec/graph.ts";
import { cliPublisher, type Intent, intentsOf } from "./intents.ts";
import { openHere } from "./open-target.ts";
import { untilInterrupted } from "./signals.ts";
import type { TargetFile } from "./target-file.ts";
import { progress } from "./terminal.ts";

export interface DagVersion {
  /** Undefined for a file in a target that has no header. */
  owner: string | undefined;
  /** The DAG file, without its header, and then the files beside it. */
  files: FileVersion[];
  /** Read only for a DAG that differs. */
  document: () => Document | undefined;
  header?: ReadHeader | undefined;
}

export interface Given {
  dags: Map<string, DagVersion>;
  /** The owners of specs that are invalid or suspended. Their DAGs are not on their way out. */
  held: Set<string | undefined>;
  owners: Set<string | undefined>;
  /** What the findings do not tell. */
  notes: string[];
  /** How many specs could not be compared. */
  failures: number;
}

/** A target knows only the published document, so that is what must be compared with it. */
function publishedDocument(files: FileVersion[]): Document | undefined {
  const file = files.find(({ path }) => path.endsWith(SPEC_SUFFIX));
  return file && documentIn(Buffer.from(file.text));
}

function versionOf(dag: CompiledDag, owner: string, path: string, inTarget: boolean): DagVersion {
  const companions = dag.companions.map(({ name, content }) => ({
    path: beside(path, name),
    text: content,
  }));
  const files = [{ path, text: dag.code }, ...companions];
  return { owner, files, document: () => (inTarget ? publishedDocument(files) : dag.effective) };
}

/** The DAGs of the valid specs. With a target, those that it would get, where it would put them. */
export function givenDags(inputs: Input[], target?: TargetFile): Given {
  const intents = new Map<string | undefined, Intent>(target && intentsOf(inputs, target.settings));
  const owners = new Set(inputs.map(({ owner }) => owner));
  const given: Given = { dags: new Map(), held: new Set(), owners, notes: [], failures: 0 };
  for (const { owner, dags, file } of inputs) {
    const { claim, note, failed } = intents.get(owner) ?? {};
    if (note && claim?.intent !== "publish") given.notes.push(`${owner}: ${note}`);
    if (!dags || failed) given.failures++;
    if (!dags || !owner || claim === HOLD) given.held.add(owner);
    else if (!target || claim) addDags(given, { owner, dags, file }, target);
  }
  return given;
}

function addDags(
  given: Given,
  { owner, dags, file }: { owner: string; dags: CompiledDag[]; file: string },
  target: TargetFile | undefined,
): void {
  for (const dag of dags) {
    const path = dagPath(target?.settings.layout ?? "Flat", owner, dag.dagId + dag.suffix);
    if (!given.dags.has(dag.dagId))
      given.dags.set(dag.dagId, versionOf(dag, owner, path, !!target));
    else {
      given.notes.push(`The dag_id ${dag.dagId} is given twice, again in ${file}.`);
      given.failures++;
    }
  }
}

async function contentsOf(file: TargetFile): Promise<Map<string, Buffer>> {
  const target = await openHere(file);
  const { signal } = untilInterrupted();
  const contents = new Map<string, Buffer>();
  try {
    const listing = await target.list(signal, true);
    const wanted = new Map([...(listing?.files ?? [])].filter(([path]) => couldBeOurs(path)));
    const reading = progress("Reading the target", wanted.size);
    for await (const [path, content] of target.read(wanted, signal)) {
      contents.set(path, content);
      reading.step();
    }
    reading.end();
  } finally {
    await target.close();
  }
  return contents;
}

function heldVersion(path: string, dagId: string, contents: Map<string, Buffer>): DagVersion {
  const content = contents.get(path) ?? Buffer.alloc(0);
  const read = readHeader(content);
  // A copy under another name is not the DAG that its header names.
  const header = read?.dagId === dagId ? read : undefined;
  const names = header?.companions.map(([name]) => name) ?? [dagId + SPEC_SUFFIX];
  const companions = names
    .filter((name) => canAccompany(dagId, name))
    .map((name) => beside(path, name))
    .filter((one) => contents.has(one))
    .map((one) => ({ path: one, text: String(contents.get(one)) }));
  const text = header ? withoutHeader(String(content)) : String(content);
  const files = [{ path, text }, ...companions];
  return { owner: header?.owner, header, files, document: () => publishedDocument(files) };
}

/** The target's DAGs that the given ones would replace, and the others of its operator or the CLI. */
export async function heldDags(file: TargetFile, given: Given): Promise<Map<string, DagVersion>> {
  const contents = await contentsOf(file);
  const { publisherId } = file.settings;
  const publishers = [publisherId, cliPublisher(publisherId)];
  const candidates = new Map<string, DagVersion[]>();
  for (const path of [...contents.keys()].filter(isDagPath).sort()) {
    const dagId = dagIdOf(path) ?? "";
    append(candidates, dagId, heldVersion(path, dagId, contents));
  }
  const held = new Map<string, DagVersion>();
  for (const [dagId, versions] of candidates) {
    const path = given.dags.get(dagId)?.files[0]?.path;
    const counts = ({ header }: DagVersion): boolean =>
      !!header && (!!path || (!header.retained && publishers.includes(header.publisher)));
    const version = versions.find(({ files }) => files[0]?.path === path) ?? versions.find(counts);
    if (version) held.set(dagId, version);
  }
  return held;
}
