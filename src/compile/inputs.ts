// From a file's text to its compiled specs, with each finding's place.
import { posix } from "node:path";
import { type Data, isMap, own, valueAt } from "../spec/data.ts";
import {
  type Diagnostic,
  error,
  isError,
  type Path,
  printable,
  quote,
  startsWith,
  under,
} from "../spec/diagnostics.ts";
import { append } from "../spec/graph.ts";
import { type Manifest, manifestsIn, parseManifest } from "../spec/manifest.ts";
import { droppedNull } from "../spec/nulls.ts";
import { type Located, type Position, readYaml, type YamlDocument } from "../spec/read-yaml.ts";
import type { Files } from "../spec/short/context.ts";
import { insidePath, isInclude } from "../spec/short/fill.ts";
import { compileDocument, compileSpec, fragileNullsIn, parseEnvelope } from "./compile.ts";
import type { CompiledDag } from "./output.ts";
import type { CompileSettings } from "./settings.ts";

export interface SourceText {
  name: string;
  text: string;
  /** Found in a folder, where files of other kinds may lie too. */
  isFound: boolean;
  beside: Files;
}

export type Finding = Located & {
  file: string;
  /** The text of its line. */
  source?: string | undefined;
};

/** One DagSpec manifest or bare document, compiled. */
export interface Input {
  file: string;
  /** `namespace/name`. A bare document is named by its dag_id. */
  owner: string | undefined;
  /** Undefined for a bare document. */
  manifest: Manifest | undefined;
  /** Undefined if there is an error. */
  dags: CompiledDag[] | undefined;
  findings: Finding[];
  /** Where the spec starts in its file. */
  locate: () => Position;
}

export interface InputOptions {
  settingsFor: (namespace: string) => CompileSettings;
  namespace: string;
  /** Without it, DagTargets are passed over. */
  checkTarget?: (manifest: Data) => Diagnostic[];
}

export function locateAll(
  file: string,
  document: YamlDocument,
  diagnostics: Diagnostic[],
): Finding[] {
  return diagnostics.map((found) => ({
    ...found,
    file,
    position: document.locate(found.path, found.within),
  }));
}

type Compiled = Pick<Input, "owner" | "manifest" | "dags"> & {
  at: Path;
  diagnostics: Diagnostic[];
};

function compileManifest(
  value: Data,
  at: Path,
  beside: Files,
  { settingsFor, namespace: fallback }: InputOptions,
): Compiled {
  const { value: manifest, diagnostics: outer } = parseManifest(value);
  const spec = valueAt(value, ["spec"]);
  const namespace = manifest?.metadata.namespace ?? fallback;
  const { value: dags, diagnostics } = compileSpec(spec, settingsFor(namespace), beside);
  const nulls = fragileNullsIn(spec, settingsFor(namespace), beside).map(droppedNull);
  const owner = manifest && `${namespace}/${manifest.metadata.name}`;
  return {
    owner,
    manifest,
    dags,
    at,
    diagnostics: under(at, [...outer, ...diagnostics, ...nulls]),
  };
}

function compileBare(
  value: Data,
  beside: Files,
  { settingsFor, namespace }: InputOptions,
): Compiled {
  const { value: dag, diagnostics } = compileDocument(value, settingsFor(namespace), beside);
  if (!dag && isDagFactory(value)) {
    const message = "This looks like a file of dag-factory.";
    const found = error("file", [], message, "Convert it with dagspec import-dag-factory.");
    return { ...NOTHING, at: [], diagnostics: [found] };
  }
  const dagId = dag?.dagId ?? valueAt(value, ["dag_id"]);
  const owner = typeof dagId === "string" ? `${namespace}/${dagId}` : undefined;
  return { owner, manifest: undefined, dags: dag && [dag], at: [], diagnostics };
}

export function isDocument(value: Data): boolean {
  // dbt's manifest.json has nodes too, as a map.
  return (
    isMap(value) && ("dag_id" in value || "spec_version" in value || Array.isArray(value.nodes))
  );
}

function isDagFactory(value: Data): boolean {
  return (
    isMap(value) &&
    !isDocument(value) &&
    Object.values(value).some((one) => isMap(one) && "tasks" in one)
  );
}

const NOTHING = { owner: undefined, manifest: undefined, dags: undefined };

function compileAll(file: SourceText, document: YamlDocument, options: InputOptions): Compiled[] {
  const { value } = document;
  const { beside } = file;
  if (value === undefined) return [{ ...NOTHING, at: [], diagnostics: [] }];
  if (!document.isManifest)
    return file.isFound && !isDocument(value) ? [] : [compileBare(value, beside, options)];
  return manifestsIn(value).flatMap(({ item, at, kind, isOurs }) => {
    if (kind === "DagSpec" || (isOurs && kind !== "DagTarget"))
      return compileManifest(item, at, beside, options);
    const found = isOurs && options.checkTarget?.(item);
    return found ? { ...NOTHING, at, diagnostics: under(at, found) } : [];
  });
}

/** The file, other than the spec's own, that holds the text which a finding is inside. */
function otherFile(
  { path, within }: Diagnostic,
  root: Data | undefined,
  at: Path,
): string | undefined {
  const value = valueAt(root, path);
  if (within && isInclude(value) && typeof value.path === "string") return insidePath(value.path);
  return within && startsWith(path, [...at, "spec", "files"])
    ? String(path[at.length + 2])
    : undefined;
}

/** `texts` keeps each file's lines, for all the documents of a stream. */
function placer(
  { name, text, beside }: SourceText,
  document: YamlDocument,
  texts: Map<string, string[]>,
): (found: Diagnostic | Located, at: Path) => Finding {
  const shown = (found: Located, file: string, content: string): Finding => {
    if (!texts.has(file)) texts.set(file, content.split(/\r\n?|\n/));
    const isPrivate =
      found.code === "secret" ||
      (document.value === undefined && /^kind: *["']?Secret/m.test(content));
    return {
      ...found,
      file,
      source: isPrivate ? undefined : texts.get(file)?.[found.position.line - 1],
    };
  };
  return (found, at) => {
    if ("position" in found) return shown(found, name, text);
    const other = otherFile(found, document.value, at);
    const files = valueAt(document.value, [...at, "spec", "files"]);
    const isPacked = other !== undefined && isMap(files) && own(files, other) !== undefined;
    const file = other === undefined || isPacked ? undefined : beside(other);
    if (file && "text" in file && found.within) {
      const position = { line: found.within.line, column: found.within.column ?? 1 };
      return shown({ ...found, position }, posix.join(posix.dirname(name), other ?? ""), file.text);
    }
    const position = document.locate(
      isPacked ? [...at, "spec", "files", other] : found.path,
      found.within,
    );
    return shown({ ...found, position }, name, text);
  };
}

/** Compiles every DagSpec and bare document in a text. Manifests of other kinds are passed over. */
export function compileText(
  source: SourceText,
  options: InputOptions,
  documents = readYaml(source.text),
): Input[] {
  const texts = new Map<string, string[]>();
  return documents.flatMap((document) => {
    const place = placer(source, document, texts);
    return compileAll(source, document, options).map(({ at, diagnostics, dags, ...rest }) => {
      const read = document.diagnostics.filter(({ path }) => startsWith(path, at));
      const findings = [...read, ...diagnostics].map((found) => place(found, at));
      const locate = (): Position => document.locate(at);
      return {
        ...rest,
        file: source.name,
        locate,
        findings,
        dags: findings.some(isError) ? undefined : dags,
      };
    });
  });
}

function mayMeet(a: Input, b: Input): boolean {
  const [first, second] = [a, b].map(
    ({ manifest }) => parseEnvelope(manifest?.spec).value?.targets,
  );
  return !first || !second || first.some(({ name }) => second.some((other) => other.name === name));
}

/** The specs that repeat an earlier one's dag_id, unless each names targets of its own. */
export function clashes(inputs: Input[]): Finding[] {
  const byId = new Map<string, Input[]>();
  return inputs.flatMap((input) =>
    (input.dags ?? []).flatMap(({ dagId }) => {
      const rival = byId.get(dagId)?.find((earlier) => mayMeet(earlier, input));
      append(byId, dagId, input);
      if (!rival) return [];
      const message = `The dag_id ${quote(dagId)} is also that of ${printable(rival.file)}:${rival.locate().line}.`;
      return {
        ...error("duplicate_dag_id", [], message, "Rename one DAG."),
        file: input.file,
        position: input.locate(),
      };
    }),
  );
}
