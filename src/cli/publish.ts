import { count } from "../explain/words.ts";
import { describeStep } from "../reconcile/changes.ts";
import { pruneClaim, PRUNER } from "../reconcile/claim.ts";
import { digestOf } from "../reconcile/files.ts";
import { publishOnce, type PublishResult } from "../reconcile/publish-once.ts";
import { ANNOTATIONS } from "../spec/dag-spec.ts";
import { printable } from "../spec/diagnostics.ts";
import type { Target } from "../targets/target.ts";
import { loadInputs } from "./inputs.ts";
import { cliPublisher, intentsOf } from "./intents.ts";
import { printFindings } from "./report.ts";
import { openHere } from "./open-target.ts";
import { untilInterrupted } from "./signals.ts";
import { type CompileOptions, inputOptions } from "./options.ts";
import { loadTarget } from "./target-file.ts";

export interface PublishOptions extends CompileOptions {
  target: string;
  dryRun?: boolean;
}

/** Reads like the target, and pretends to write. */
function readOnly(target: Target): Target {
  return {
    writesPerMinute: Infinity,
    list: (signal) => target.list(signal, true),
    read: (files, signal) => target.read(files, signal),
    write: () => Promise.resolve({ revision: undefined, files: new Map() }),
    history: (dagId, signal) => target.history(dagId, signal),
    close: () => target.close(),
  };
}

function report(
  { steps, problems, orphans, revision, pullRequests }: PublishResult,
  dryRun = false,
): void {
  for (const step of steps) console.log(`${dryRun ? "would " : ""}${describeStep(step)}`);
  for (const [owner, { reason, message }] of problems)
    console.error(`${owner}: ${reason}: ${message}`);
  for (const url of pullRequests) console.log(`proposed in ${url}`);
  for (const { path, header } of orphans) console.log(`orphan ${path} (${header.owner})`);
  if (orphans.length > 0) {
    console.log(
      `To remove these, annotate the target with ${ANNOTATIONS.pruneOrphans}=${digestOf(orphans)}`,
    );
  }
  const ending = dryRun ? " planned" : revision ? `; the target is at ${revision}` : "";
  console.log(count(steps.length, "change") + ending);
}

export async function publishCommand(paths: string[], options: PublishOptions): Promise<number> {
  const file = await loadTarget(options.target);
  if (file.settings.suspend) throw new Error("The target is suspended.");
  const settings = { ...file.settings, publisherId: cliPublisher(file.settings.publisherId) };
  const inputs = await loadInputs(paths, await inputOptions(options, file));
  printFindings(inputs);
  const intents = intentsOf(inputs, settings);
  const claims = new Map([...intents].map(([owner, { claim }]) => [owner, claim]));
  // An unreadable file may be the owner of a seeming orphan.
  const complete = inputs.every(({ owner }) => owner !== undefined);
  if (complete) claims.set(PRUNER, pruneClaim(file.annotations[ANNOTATIONS.pruneOrphans]));

  const opened = await openHere({ ...file, settings });
  const target = options.dryRun ? readOnly(opened) : opened;
  const result = await publishOnce(settings, target, claims, untilInterrupted().signal);

  for (const [owner, { note }] of intents) if (note) console.error(printable(`${owner}: ${note}`));
  report(complete ? result : { ...result, orphans: [] }, options.dryRun);
  const failed =
    !complete || result.problems.size > 0 || [...intents.values()].some((one) => one.failed);
  return failed ? 1 : 0;
}
