import { tmpdir } from "node:os";
import { openTarget } from "../targets/open.ts";
import { sweepScratch } from "../targets/scratch.ts";
import type { Target } from "../targets/target.ts";
import type { TargetFile } from "./target-file.ts";

/** Opens a target with its cache in the temporary folder, and clears what killed runs left there. */
export async function openHere({ settings, secrets }: TargetFile): Promise<Target> {
  await sweepScratch(tmpdir());
  return openTarget(settings, secrets, tmpdir());
}
