// What specs ask of a target where no cluster holds them, for `publish` and `diff`.
import { type Claim, HOLD, originOf } from "../reconcile/claim.ts";
import { digestOf, namespaceOf, render } from "../reconcile/files.ts";
import { admits } from "../reconcile/selection.ts";
import { routingOf } from "../reconcile/source.ts";
import { ANNOTATIONS } from "../spec/dag-spec.ts";
import type { TargetSettings } from "../spec/dag-target.ts";
import type { Input } from "../compile/inputs.ts";

export interface Intent {
  claim: Claim | undefined;
  note?: string | undefined;
  failed?: boolean;
}

function intentOf(owner: string, { manifest, dags }: Input, settings: TargetSettings): Intent {
  const routing = manifest && routingOf(manifest.spec);
  if (!dags) return { claim: HOLD, failed: true };
  if (routing?.targets?.includes(settings.name) === false) {
    return { claim: undefined, note: "skipped: its targets do not include this one" };
  }
  if (routing?.suspend) return { claim: HOLD, note: "skipped: suspended" };
  // A selector needs a cluster's labels, and a bare document has no namespace to refuse.
  const { namespaces } = settings;
  if (
    manifest &&
    !namespaces.selector &&
    !admits(namespaces, { name: namespaceOf(owner), labels: {} })
  ) {
    return {
      claim: HOLD,
      note: "NotAllowed: The DagTarget does not admit this namespace.",
      failed: true,
    };
  }
  const rendered = dags.map((dag) => render(dag, owner, settings));
  const files = rendered.map((one) => one.files);
  const output = { dags: files, digest: digestOf(files), render: () => rendered };
  const annotations = manifest?.metadata.annotations ?? {};
  return {
    claim: {
      intent: "publish",
      key: output.digest,
      recorded: {},
      output,
      generation: 0,
      createdAt: "",
      overwrite: annotations[ANNOTATIONS.overwrite],
      origin: originOf(annotations),
    },
    note: routing?.paused === undefined ? undefined : "spec.paused is left to the operator",
  };
}

/** What each owner asks of the target. With no claim, its files do not belong there. */
export function intentsOf(inputs: Input[], settings: TargetSettings): Map<string, Intent> {
  const intents = new Map<string, Intent>();
  for (const input of inputs) {
    const { owner, file } = input;
    if (owner === undefined) continue;
    const twice = { claim: HOLD, note: `given twice, again in ${file}`, failed: true };
    intents.set(owner, intents.has(owner) ? twice : intentOf(owner, input, settings));
  }
  return intents;
}

/** A publisher of its own, so that the CLI and an operator never take each other's files. */
export function cliPublisher(publisherId: string): string {
  return `cli:${publisherId}`;
}
