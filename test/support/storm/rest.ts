// What the operator may hold, and may have said, when a round of a storm is over.
import { readdirSync } from "node:fs";
import { expect } from "vitest";
import { until } from "../../../dev/processes.ts";
import type { Storm } from "./storm.ts";

/** Waits until no process, temporary file or further cache is left. */
export function expectTidy({ replicas }: Storm, caches: number) {
  return until("a tidy place", () => {
    expect([replicas.children(), readdirSync(replicas.temporary)]).toEqual([[], []]);
    expect(readdirSync(replicas.cache)).toHaveLength(caches);
    return true;
  });
}

/** What a lone operator holds between two readings of its targets. */
export async function usageAtRest(storm: Storm, mostDescriptors = Infinity) {
  const { replicas, sites } = storm;
  await expectTidy(storm, sites.filter((site) => "git" in site.spec()).length);
  const descriptors = await until("idle connections to close", () => {
    const count = replicas.descriptors();
    expect(count).toBeLessThanOrEqual(mostDescriptors);
    return replicas.children().length === 0 && count;
  });
  return { descriptors, ...(await replicas.memory()) };
}

export async function expectNoCredential({ lab, replicas, checks, people, sites }: Storm) {
  const metrics = await (await (await replicas.leader()).get("/metrics")).text();
  const events = [...(await people.team.events()), ...(await people.team.events("default"))];
  const texts = [replicas.log(), metrics, ...checks.outputs, ...events.map(({ note }) => note)];
  // A message may be cut short within a long token.
  const credentials = [lab.plane.operatorToken, ...sites.flatMap((site) => site.credentials)].map(
    (one) => one.slice(0, 60),
  );
  const lines = texts.flatMap((text = "") => text.split("\n"));
  expect(lines.filter((line) => credentials.some((one) => line.includes(one)))).toEqual([]);
}
