import { posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { describeChanges } from "../explain/difference.ts";
import { type ChangedDag, changesAsMarkdown, linesOf } from "../explain/markdown.ts";
import { type FileVersion, type Patch, patchesAsMarkdown, patchOf } from "../explain/patch.ts";
import { count } from "../explain/words.ts";
import { isShared } from "../reconcile/files.ts";
import { own } from "../spec/data.ts";
import { printable } from "../spec/diagnostics.ts";
import { SPEC_SUFFIX } from "../spec/document.ts";
import { type DagVersion, type Given, givenDags, heldDags } from "./diff-sides.ts";
import { loadInputs } from "./inputs.ts";
import { type CompileOptions, inputOptions } from "./options.ts";
import { printFindings } from "./report.ts";
import { loadOptionalTarget } from "./target-file.ts";
import { paint } from "./terminal.ts";

export interface DiffOptions extends CompileOptions {
  format: "text" | "markdown";
  all?: boolean;
  offline?: boolean;
  exitCode?: boolean;
}

/** GitHub, the strictest forge, takes 65,536 characters in a comment. */
const MAX_COMMENT = 60_000;
const MAX_WORDS = 40_000;
const DIFFERS = 3;

interface Difference {
  dagId: string;
  old: DagVersion | undefined;
  now: DagVersion | undefined;
}

interface Comparison {
  old: Map<string, DagVersion>;
  given: Given;
  /** Whether the given specs are all there are, so that a DAG which they lack is removed. */
  isWhole: boolean;
}

async function compare(paths: string[], options: DiffOptions): Promise<Comparison> {
  const target = await loadOptionalTarget(options);
  const settings = await inputOptions(options, target);
  if (target && !options.offline) {
    const inputs = await loadInputs(paths, settings);
    printFindings(inputs);
    const given = givenDags(inputs, target);
    return { given, old: await heldDags(target, given), isWhole: options.all ?? false };
  }
  if (paths.length !== 2)
    throw new Error("Give OLD and NEW, or compare with a target by --target.");
  const before = await loadInputs(paths.slice(0, 1), { ...settings, mayBeEmpty: true });
  const after = await loadInputs(paths.slice(1), { ...settings, mayBeEmpty: before.length > 0 });
  printFindings(after);
  const given = givenDags(after);
  // A change that mends a spec must pass.
  for (const { file } of before.filter(({ dags }) => !dags))
    given.notes.push(`${file} is invalid, so its DAGs count as absent from OLD.`);
  return { given, old: givenDags(before).dags, isWhole: true };
}

function differencesOf({ old, given, isWhole }: Comparison): Difference[] {
  // A spec with errors may stand for any DAG.
  const isRemoved = ({ owner }: DagVersion): boolean =>
    !given.held.has(owner) && (given.owners.has(owner) || (isWhole && given.failures === 0));
  return [...new Set([...old.keys(), ...given.dags.keys()])]
    .sort()
    .map((dagId) => ({ dagId, old: old.get(dagId), now: given.dags.get(dagId) }))
    .filter(({ old, now }) =>
      now ? !isDeepStrictEqual(old?.files, now.files) : old && isRemoved(old),
    );
}

/** What has become of a DAG's file in the target, or will. */
function notesOn({ files, owner, header }: DagVersion, now: DagVersion | undefined): string[] {
  const [from, to] = [files[0]?.path, now?.files[0]?.path];
  return [
    header?.intact === false && `${from} was edited in the target`,
    !owner && `${from} in the target was not written by dagspec`,
    header && now && owner !== now.owner && `${from} in the target belongs to ${owner}`,
    to && from !== to && `Moved ${from} to ${to}`,
  ].filter((note) => typeof note === "string");
}

function inWords({ dagId, old, now }: Difference): ChangedDag {
  const [before, after] = [old?.document(), now?.document()];
  const notes = old ? notesOn(old, now) : [];
  if (old && !before) notes.push("The target holds no readable document of this DAG");
  // With nothing to compare it with, the DAG must not be called new.
  const dag = { title: dagId, before: old && (before ?? after), after, notes };
  if (notes.length + describeChanges(dag.before, after).length > 0) return dag;
  return { ...dag, notes: ["No change to the document's tasks or settings; the files differ"] };
}

/** The files that differ, each once. A document's diff would mostly repeat the words. */
function patchesOf(differences: Difference[]): (() => Patch)[] {
  const patches = new Map<string, () => Patch>();
  for (const { old, now } of differences) {
    const [before, after] = [old, now].map(
      (version) =>
        new Map(version?.files.map((file, at) => [at ? posix.basename(file.path) : "", file])),
    ) as [Map<string, FileVersion>, Map<string, FileVersion>];
    const changed = [...new Set([...after.keys(), ...before.keys()])].filter(
      (name) => before.get(name)?.text !== after.get(name)?.text,
    );
    // Other DAGs may go on using a runtime that this one leaves.
    const its = changed.filter((name) => after.has(name) || !isShared(name));
    const telling = its.filter((name) => !name.endsWith(SPEC_SUFFIX));
    for (const name of telling.length > 0 ? telling : its) {
      const [from, to] = [before.get(name), after.get(name)];
      patches.set(`${from?.path} ${to?.path}`, () => patchOf(from, to));
    }
  }
  return [...patches.values()];
}

function summaryOf(differences: Difference[], { old, given }: Comparison): string {
  const added = differences.filter((one) => !one.old).length;
  const removed = differences.filter((one) => !one.now).length;
  const changed = differences.length - added - removed;
  const unchanged = given.dags.size - added - changed;
  const others = old.size - changed - unchanged - removed;
  return [
    `${count(changed, "DAG")} changed, ${added} added, ${removed} removed, ${unchanged} the same.`,
    ...(given.failures > 0 ? [`${count(given.failures, "spec")} with errors left out.`] : []),
    ...(others > 0 ? [`${count(others, "other DAG")} not compared.`] : []),
  ].join(" ");
}

const LINE_STYLES = { "+": "green", "-": "red", "@": "cyan" } as const;

function printText(differences: Difference[], summary: string): void {
  const colour = paint(process.stdout);
  for (const dag of differences.map(inWords)) {
    const lines = linesOf(dag).map((line) => `  ${printable(line)}\n`);
    process.stdout.write(`${colour("bold", dag.title)}\n${lines.join("")}\n`);
  }
  for (const patch of patchesOf(differences)) {
    const lines = patch().lines.map((line, at) => {
      const style = at < 2 ? "bold" : own(LINE_STYLES, line.charAt(0));
      return style ? colour(style, line) : line;
    });
    process.stdout.write(`${lines.join("\n")}\n\n`);
  }
  console.log(summary);
}

function printMarkdown(differences: Difference[], summary: string): void {
  const words =
    `**${summary}**\n\n${changesAsMarkdown(differences.map(inWords), MAX_WORDS)}`.trimEnd();
  console.log(words + patchesAsMarkdown(patchesOf(differences), MAX_COMMENT - words.length));
}

export async function diffCommand(paths: string[], options: DiffOptions): Promise<number> {
  const comparison = await compare(paths, options);
  const differences = differencesOf(comparison);
  for (const note of new Set(comparison.given.notes)) console.error(printable(note));
  const print = options.format === "markdown" ? printMarkdown : printText;
  print(differences, summaryOf(differences, comparison));
  if (comparison.given.failures > 0) return 1;
  return options.exitCode && differences.length > 0 ? DIFFERS : 0;
}
