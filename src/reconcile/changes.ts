import { count } from "../explain/words.ts";
import { truncate } from "../spec/diagnostics.ts";
import { SPEC_SUFFIX } from "../spec/document.ts";
import { formatNote } from "../targets/git/notes.ts";
import type { Change, Note, Target } from "../targets/target.ts";
import { PRUNER } from "./claim.ts";
import { dagIdOf, isDagPath, isShared } from "./files.ts";
import { markRetained } from "./header.ts";
import type { Holdings } from "./holdings.ts";
import { turn } from "./turns.ts";
import type { Step } from "./plan.ts";

const MAX_SUBJECT = 72;
const MAX_LINE = 200;
const MAX_LINES = 50;

function roleOf(path: string): Change["role"] {
  if (isShared(path)) return "shared";
  if (isDagPath(path)) return "dag";
  return path.endsWith(SPEC_SUFFIX) ? "document" : "data";
}

export function noteOf(step: Step): Note {
  return { owner: step.owner, summary: describeStep(step), ...step.write?.origin };
}

/** The bytes for a plan's steps. A document comes before its DAG file, and removals come last. */
export async function changesFor(
  steps: Step[],
  holdings: Holdings,
  target: Target,
  signal: AbortSignal,
): Promise<Change[]> {
  const changes = new Map<string, Change>();
  const put = (path: string, content: Change["content"], note: Note): unknown =>
    changes.set(path, { path, content, role: roleOf(path), dagId: dagIdOf(path), note });
  for (const step of steps) {
    await turn();
    const note = noteOf(step);
    for (const { contents } of step.write?.output.render() ?? [])
      for (const [path, content] of contents) put(path, content, note);
  }
  const byPath = (field: "markRetained" | "remove"): Map<string, Step> =>
    new Map(steps.flatMap((step) => step[field].map((path) => [path, step] as const)));
  const [marking, leaving] = [byPath("markRetained"), byPath("remove")];
  for await (const [path, content] of target.read(holdings.versionsOf(marking.keys()), signal)) {
    put(path, markRetained(content), noteOf(marking.get(path) as Step));
  }
  const stays = (user: string): boolean =>
    !leaving.has(user) && (!changes.has(user) || marking.has(user));
  for (const [path, step] of leaving) {
    const needed = changes.has(path) || holdings.usersOf(path).some(stays);
    if (!needed && holdings.versionOf(path)) put(path, undefined, noteOf(step));
  }
  return [...changes.values()];
}

export function describeStep({ verb, dagIds, owner }: Step): string {
  const what = dagIds.join(verb === "rename" ? " to " : ", ");
  return truncate(`${verb} ${what}${owner === PRUNER ? "" : ` (${owner})`}`, MAX_LINE);
}

function subjectFor(steps: Step[]): string {
  const [only] = steps;
  if (!only) return "withdraw changes that are no longer wanted";
  if (only && steps.length === 1 && describeStep(only).length <= MAX_SUBJECT)
    return describeStep(only);
  const counts = new Map<string, number>();
  for (const { verb, dagIds } of steps) {
    counts.set(verb, (counts.get(verb) ?? 0) + (verb === "rename" ? 1 : dagIds.length));
  }
  const parts = [...counts].map(([verb, dags]) => `${verb} ${count(dags, "DAG")}`);
  return truncate(parts.join(", "), MAX_SUBJECT);
}

/** A commit message. A step with an origin is always listed, so that history can trace it. */
export function messageFor(steps: Step[], publisherId: string): string {
  const subject = subjectFor(steps);
  const listed = steps.filter((step, index) => index < MAX_LINES || step.write?.origin);
  const lines = listed
    .map((step) => formatNote(noteOf(step)))
    .filter((line) => line !== `- ${subject}`);
  if (listed.length < steps.length) lines.push(`- and ${steps.length - listed.length} more`);
  const paragraphs = [
    subject.charAt(0).toUpperCase() + subject.slice(1),
    lines.join("\n"),
    `Dagspec-Publisher: ${publisherId}`,
  ];
  return `${paragraphs.filter(Boolean).join("\n\n")}\n`;
}
