// A task can wait only for its siblings, and a stage only for whole stages.
import { append, type Graph } from "../../spec/graph.ts";
import type { GroupNode, Node } from "../../spec/nodes.ts";
import { Ids } from "./ids.ts";
import { ancestry, type Step } from "./steps.ts";

export interface Stage {
  id: string;
  /** The group, or the only task. */
  node: Node;
  steps: Step[];
  condition: string | undefined;
}

/** Whether one stage for these steps leaves every order and every condition as it is. */
function canShare(members: Step[], conditions: Map<Step, string>): boolean {
  const inside = new Set(members);
  const outside = (side: "upstream" | "downstream"): Step[] =>
    [...new Set(members.flatMap((step) => [...step[side]]))].filter((step) => !inside.has(step));
  const ends = (side: "upstream" | "downstream"): Step[] =>
    members.filter((step) => ![...step[side]].some((other) => inside.has(other)));
  /** Only steps without a condition hand a failure on. */
  const follows = (step: Step, earlier: Step[]): boolean => {
    if (earlier.every((one) => step.upstream.has(one))) return true;
    const least = earlier.reduce((rank, one) => Math.min(rank, one.rank), Infinity);
    const missing = new Set(earlier);
    ancestry(step, (one) => {
      missing.delete(one);
      return missing.size > 0 && one.rank > least && !conditions.has(one);
    });
    return missing.size === 0;
  };

  const [first, last, before] = [
    new Set(ends("upstream")),
    ends("downstream"),
    outside("upstream"),
  ];
  const condition = members[0] && conditions.get(members[0]);
  const fits = (step: Step): boolean => {
    // A matrix repeats its whole stage.
    if (step.task?.mapping) return false;
    if (first.has(step)) return conditions.get(step) === condition && follows(step, before);
    return (
      !conditions.has(step) && (!condition || [...step.upstream].every((one) => inside.has(one)))
    );
  };
  return members.every(fits) && outside("downstream").every((step) => follows(step, last));
}

/** Each step's stage: that of the outermost group that can be one, or else its own. */
export function stagesOf(
  steps: Step[],
  conditions: Map<Step, string>,
  graph: Graph,
): Map<Step, Stage> {
  const members = new Map<GroupNode, Step[]>();
  for (const step of steps) for (const group of step.groups) append(members, group, step);
  const shared = new Set(
    [...members].filter(([, all]) => canShare(all, conditions)).map(([group]) => group),
  );
  const owners = new Map<Node, Step[]>();
  for (const step of steps)
    append(owners, step.groups.findLast((group) => shared.has(group)) ?? step.node, step);

  const ids = new Ids();
  for (const step of steps) if (owners.has(step.node)) ids.claim(step.id);
  const stages = new Map<Step, Stage>();
  for (const [node, held] of owners) {
    const [first] = held as [Step];
    const id = node === first.node ? first.id : ids.claim(graph.fullId(node));
    const stage = { id, node, steps: held, condition: conditions.get(first) };
    for (const step of held) stages.set(step, stage);
  }
  return stages;
}
