import { RETAIN } from "./claim.ts";
import { Decider, type Decision, type Resource, type Targets } from "./decider.ts";
import type { State } from "./reasons.ts";
import { selectorOf, selectTargets } from "./selection.ts";
import { invalid } from "./status.ts";

function noTarget(team: string | undefined): State {
  const ofTeam = team ? `lists the team ${team} or ` : "";
  return {
    reason: "NoTarget",
    message: `No DagTarget ${ofTeam}is a default. Name one in spec.targets.`,
  };
}

/** One pass over a live DagSpec. */
export function decide(resource: Resource, targets: Targets): Decision {
  const decider = new Decider(resource, targets);
  const { decision } = decider;
  const { source, namespace, entries } = resource;
  const { routing } = source;
  if (!routing) {
    decision.diagnostics = source.checkAlone();
    for (const entry of entries) decider.hold(entry, invalid(decision.diagnostics));
    return decision;
  }

  const selector = selectorOf(routing);
  const selected = selectTargets(routing, namespace, targets.known);
  for (const name of selected) decider.publishTo(name, selector);
  if (selected.length === 0) decision.states.push(noTarget(routing.team));
  if (!targets.known.some(({ name, settings }) => settings && selected.includes(name))) {
    decision.diagnostics = source.checkAlone();
  }

  for (const entry of decision.entries) decider.askAirflow(entry);

  // Files leave a target only for an edit to this resource, and only once the edit is published.
  const arrived = decision.states.every(({ reason }) => reason === "Published");
  for (const entry of entries) {
    const byEdit = selector === "name" || selector !== entry.selectedBy;
    if (selected.includes(entry.name) || !byEdit || !decider.writable(entry.name)) continue;
    if (arrived) decider.leave(entry.name, { intent: "remove", requestedAt: Date.now() });
    else
      decider.hold(entry, {
        reason: "Deleting",
        message: "The files stay until the edit is published.",
      });
  }
  return decision;
}

/** One pass over a DagSpec that is being deleted. It may go when no entry is left. */
export function decideDeletion(
  resource: Resource,
  targets: Targets,
  requestedAt: number,
): Decision {
  const decider = new Decider(resource, targets);
  const { routing } = resource.source;
  // A spec that cannot be read may have meant Retain, so its files stay.
  if (!routing || (routing.suspend && !routing.retain)) return decider.decision;
  const selected = selectTargets(routing, resource.namespace, targets.known);
  for (const name of new Set([...resource.entries.map((entry) => entry.name), ...selected])) {
    const how = routing.retain ? RETAIN : ({ intent: "remove", requestedAt } as const);
    if (decider.writable(name)) decider.leave(name, how);
    else if (
      routing.retain &&
      resource.entries.some((entry) => entry.name === name && entry.digest)
    ) {
      decider.decision.unmarked.push(name);
    }
  }
  return decider.decision;
}
