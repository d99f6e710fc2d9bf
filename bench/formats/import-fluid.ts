import { toYaml } from "../../src/spec/write-yaml.ts";

/** A contract of `size` cron builds, which share a few variables. */
export function sample(size: number, random: () => number): Record<string, string> {
  const below = (limit: number): number => Math.floor(random() * limit);
  const builds = Array.from({ length: size }, (_, at) => ({
    id: `build_${at}`,
    properties: { sql: `select ${random()} from {{ env.DATABASE_${below(5)} }}.orders` },
    execution: {
      trigger: {
        type: "schedule",
        cron: `${below(60)} ${below(24)} * * *`,
        timezone: "Europe/Dublin",
      },
      retries: { maxAttempts: 1 + below(5) },
    },
  }));
  return { "contract.fluid.yaml": toYaml({ fluidVersion: "0.7.5", id: "sample", builds }) };
}
