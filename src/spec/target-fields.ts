import * as z from "zod";
import { resourceName } from "./dag-spec.ts";
import { durationSeconds } from "./durations.ts";
import * as f from "./fields.ts";

/** Go's spelling, as in other Kubernetes resources. */
const DURATION = /^(\d{1,6}(ms|s|m|h))+$/;

function durationMs(text: string): number {
  return Math.round((durationSeconds(text) ?? NaN) * 1000);
}

export function duration(shortest: string, longest: string): z.ZodType<number> {
  return f
    .matching(DURATION, "a duration such as 30s, 5m or 1h30m", 40)
    .transform(durationMs)
    .refine(
      (ms) => ms >= durationMs(shortest) && ms <= durationMs(longest),
      `Expected a duration from ${shortest} to ${longest}.`,
    );
}

export const secretRef = z.strictObject({ name: resourceName.describe("The Secret's name.") });

export const httpUrl = f.matching(
  /^https?:\/\/[^\p{Cc}\s/@?#]+(\/[^\p{Cc}\s?#]*)?$/u,
  "an https:// or http:// URL without credentials or a query",
  2000,
);
