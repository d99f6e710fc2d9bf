// Remotes that are large in one way or another.
import { join } from "node:path";
import { run } from "../dev/processes.ts";
import { withHeader } from "../src/reconcile/header.ts";
import type { Change } from "../src/targets/target.ts";
import { makeDocument } from "./inputs.ts";
import { newRepository } from "./places.ts";

export interface Shape {
  /** Our folder, and how many DAGs it holds. */
  path: string;
  dags: number;
  otherFiles: number;
  commits: number;
}

/** A new version of a DAG, as large as one of 20 tasks. */
export function dagFiles(dagId: string, random: () => number): (Change & { content: Buffer })[] {
  const owner = `default/${dagId}`;
  const document = JSON.stringify(makeDocument(dagId, 20, random), undefined, 2);
  const code = withHeader({ publisher: "bench", owner, dagId, companions: [] }, document);
  const common = { dagId, note: { owner, summary: `update ${dagId} (${owner})` } };
  return [
    { ...common, role: "document", path: `${dagId}.autoair.json`, content: Buffer.from(document) },
    { ...common, role: "dag", path: `${dagId}.py`, content: Buffer.from(code) },
  ];
}

/** Each later commit edits one of the other files, or where there are none, a DAG. */
export async function filledRepository(
  repository: string,
  { path, dags, otherFiles, commits }: Shape,
  random: () => number,
): Promise<void> {
  const data = (text: string): string => `data ${Buffer.byteLength(text)}\n${text}\n`;
  const file = (name: string, text: string): string => `M 100644 inline ${name}\n${data(text)}`;
  const commit = (files: string[]): string =>
    `commit refs/heads/main\ncommitter Bench <bench@example.com> now\n${data("Work")}${files.join("")}`;
  const dag = (n: number): string =>
    dagFiles(`dag_${n}`, random)
      .map((one) => file(join(path, one.path), String(one.content)))
      .join("");
  const other = (n: number): string =>
    file(`service${n % 50}/part${n % 2000}/m${n}.py`, Array.from({ length: 20 }, random).join());
  const edit = (): string =>
    otherFiles ? other(Math.floor(random() * otherFiles)) : dag(Math.floor(random() * dags));
  const times = (length: number, make: (n: number) => string): string[] =>
    Array.from({ length }, (_, n) => make(n));
  const first = commit([...times(dags, dag), ...times(otherFiles, other)]);
  const input = first + times(commits - 1, () => commit([edit()])).join("");
  await newRepository(repository);
  const git = ["-C", repository];
  await run("git", [...git, "-c", "core.compression=1", "fast-import", "--date-format=now"], {
    input,
  });
  // As on a forge.
  await run("git", [...git, "config", "uploadpack.allowFilter", "true"]);
  await run("git", [...git, "config", "receive.autogc", "false"]);
}
