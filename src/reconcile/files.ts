import { posix } from "node:path";
import type { CompiledDag } from "../compile/output.ts";
import type { TargetSettings } from "../spec/dag-target.ts";
import { DAG_SUFFIXES, DATA_SUFFIX, RUNTIME_PREFIX, SPEC_SUFFIX } from "../spec/document.ts";
import { sha256 } from "../spec/sha256.ts";
import { type Header, withHeader } from "./header.ts";

const OUR_KIND_OF_PATH = /^([a-z0-9-]+\/)?([\w.-]+)(\.py|\.yaml|\.autoair\.json|\.dagspec\.json)$/;

export interface HashedFile {
  path: string;
  /** Undefined for a file that is missing. */
  hash: string | undefined;
}

/** A DAG file and the files beside it, by their hashes. */
export interface DagFiles {
  dagId: string;
  path: string;
  hash: string;
  /** The document first. */
  companions: HashedFile[];
  preserves?: Header["preserves"];
}

export interface Rendered {
  files: DagFiles;
  /** By path, in the order of writing: the DAG file comes last. */
  contents: Map<string, Buffer>;
}

export type Placement = Pick<TargetSettings, "publisherId" | "layout">;

export function namespaceOf(owner: string): string {
  return owner.slice(0, owner.indexOf("/"));
}

/** The loader's runtime, which all stubs in a folder use. */
export function isShared(path: string): boolean {
  return posix.basename(path).startsWith(RUNTIME_PREFIX);
}

export function isDagPath(path: string): boolean {
  return DAG_SUFFIXES.some((suffix) => path.endsWith(suffix)) && !isShared(path);
}

export function beside(dagPath: string, name: string): string {
  return dagPath.slice(0, dagPath.indexOf("/") + 1) + name;
}

/** A header can be edited, so it is believed only about files that could be this DAG's. */
export function canAccompany(dagId: string, name: string): boolean {
  return name === dagId + SPEC_SUFFIX || name === dagId + DATA_SUFFIX || isShared(name);
}

/** The dag_id that a path would belong to, if some layout of ours could have made the path. */
export function dagIdOf(path: string): string | undefined {
  return isShared(path) ? undefined : OUR_KIND_OF_PATH.exec(path)?.[2];
}

export function couldBeOurs(path: string): boolean {
  return OUR_KIND_OF_PATH.test(path);
}

export function dagPath(layout: Placement["layout"], owner: string, name: string): string {
  return `${layout === "Namespace" ? `${namespaceOf(owner)}/` : ""}${name}`;
}

export function pathsOf(dags: DagFiles[]): string[] {
  return dags.flatMap(({ path, companions }) => [path, ...companions.map((file) => file.path)]);
}

export function render(
  dag: CompiledDag,
  owner: string,
  { layout, publisherId }: Placement,
): Rendered {
  const { dagId, code, model } = dag;
  const path = dagPath(layout, owner, dagId + dag.suffix);
  const contents = new Map<string, Buffer>();
  const hashes = dag.companions.map(({ name, content }): [string, string] => {
    const bytes = Buffer.from(content);
    contents.set(beside(path, name), bytes);
    return [name, sha256(bytes)];
  });
  const short = (text: string): string => sha256(text).slice(0, 16);
  const preserves: Header["preserves"] =
    model === undefined ? undefined : [short(code), short(model)];
  const header = { publisher: publisherId, owner, dagId, companions: hashes, preserves };
  const file = Buffer.from(withHeader(header, code));
  const companions = hashes.map(([name, hash]) => ({ path: beside(path, name), hash }));
  return {
    files: { dagId, path, hash: sha256(file), companions, preserves },
    contents: contents.set(path, file),
  };
}

/** One name for a set of files and their content. */
export function digestOf(dags: DagFiles[], salt = ""): string {
  const lines = dags.map(
    ({ path, hash, companions }) =>
      `${path} ${hash} ${companions.map((file) => file.hash).join(" ")}\n`,
  );
  return `sha256:${sha256(salt + lines.sort().join(""))}`;
}
