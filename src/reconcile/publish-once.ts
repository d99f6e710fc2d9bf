import type { TargetSettings } from "../spec/dag-target.ts";
import type { Target } from "../targets/target.ts";
import type { Claim } from "./claim.ts";
import type { OwnedDag } from "./holdings.ts";
import type { Step } from "./plan.ts";
import { PublishLoop } from "./publish-loop.ts";
import { Publisher } from "./publisher.ts";
import type { State } from "./reasons.ts";

export interface PublishResult {
  steps: Step[];
  revision: string | undefined;
  /** The owners that were not published, and why. */
  problems: Map<string, State>;
  orphans: OwnedDag[];
  /** The pull requests that hold what has not been published yet. */
  pullRequests: Set<string>;
}

/** Runs a publisher until each claim has an outcome. It throws if the target cannot be reached. */
export async function publishOnce(
  settings: TargetSettings,
  target: Target,
  claims: Map<string, Claim | undefined>,
  signal: AbortSignal,
): Promise<PublishResult> {
  let steps: Step[] = [];
  const publisher = new Publisher(settings, target, {
    concluded: () => undefined,
    wrote: (written) => (steps = steps.concat(written)),
    storeWaves: () => Promise.resolve(),
    heldWave: () => undefined,
    siblings: () => [],
  });
  const owners = [...claims]
    .filter(([, claim]) => claim && claim.intent !== "hold")
    .map(([owner]) => owner);
  const isDecided = (owner: string): boolean => publisher.claims.outcomeOf(owner) !== undefined;
  const done = new AbortController();
  const loop = new PublishLoop(publisher, new Set(), (failure) => {
    if (failure?.reason === "TargetUnavailable" || owners.every(isDecided)) done.abort();
  });
  for (const [owner, claim] of claims) loop.submit(owner, claim);
  await loop.run(AbortSignal.any([signal, done.signal]));
  if (!done.signal.aborted) throw new Error("Interrupted.");
  if (loop.failure?.reason === "TargetUnavailable") throw new Error(loop.failure.message);

  const problems = new Map<string, State>();
  const pullRequests = new Set<string>();
  for (const owner of owners) {
    const outcome = publisher.claims.outcomeOf(owner);
    if (outcome?.reason === "AwaitingMerge" || outcome?.reason === "Released") {
      if (outcome.pullRequest) pullRequests.add(outcome.pullRequest);
    } else if (outcome && outcome.reason !== "Published") problems.set(owner, outcome);
  }
  const { revision } = publisher.holdings;
  return { steps, problems, pullRequests, revision, orphans: publisher.orphans() };
}
