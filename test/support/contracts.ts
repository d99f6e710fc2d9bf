// FLUID contracts.
import { toYaml } from "../../src/spec/write-yaml.ts";

export const build = (id, trigger = {}, { execution = {}, ...more }: any = {}) => ({
  id,
  ...more,
  execution: { trigger: { type: "schedule", cron: "0 2 * * *", ...trigger }, ...execution },
});

export const contract = (id, builds, more = {}) =>
  toYaml({ fluidVersion: "0.7.5", kind: "DataProduct", id, ...more, builds });
