import { printable, truncate } from "../../spec/diagnostics.ts";
import { TargetError } from "../target.ts";
import type { GitResult } from "./run.ts";

const NOISE =
  /^(hint:|warning: filtering not|To |Done$|From |POST |Pushing to |error: failed to push some refs|@+$)/;
/** Each try has its own timing, cache and commit. */
const VARYING = / after \d+ ms|\S*dagspec-cache-\S*|\b(?=[a-f]*\d)[0-9a-f]{7,64}\b(?!\.\w)/g;
const TOO_LARGE = /HTTP 413|exceeds maximum allowed size/;
const MOVED =
  /\((stale info|fetch first|non-fast-forward)\)|but expected|reference already exists|incorrect old value|cannot lock ref|TF401028/;
const PROTECTED =
  /protected (branch|ref)|not allowed to push|currently checked out|through (a )?pull request|permission denied (to update|for writing)|TF402455|TF401027/i;
/** GitHub words an outage as a refusal, with an id and a time that differ at each try. */
const OUTAGE = "(Internal Server Error)";
const DAMAGED =
  /^(?!remote:).*(corrupt|bad object|\.lock'|not a git repository: |unable to (read|unpack)|inflate|is empty|shallow file|bad tree|missing blob|did not send all)/m;

/** What git said, on one line and the same for the same fault, so that status stays quiet. */
export function explain({ stderr }: GitResult): string {
  const lines = stderr
    .split(/[\r\n]+/)
    .map((line) => line.replace(/^(remote|fatal):/, "").trim())
    .filter((line) => line !== "" && !NOISE.test(line));
  const text = [...new Set(lines)].join(" ").replace(VARYING, "");
  const redirect = /error: 30\d/.test(text) ? " Use the URL that it redirects to." : "";
  return printable(truncate(text, 2000)) + redirect;
}

export function isCacheDamaged({ stderr }: GitResult): boolean {
  return DAMAGED.test(stderr);
}

/** Why a push did not land, or undefined if it did. Only git's own report of the ref counts. */
export function pushFailure(result: GitResult): TargetError | undefined {
  const refs = [...result.stdout.toString().matchAll(/^([ *=!+-])\t\S+\t(.*)$/gm)];
  const [, flag, summary = ""] = refs.find(([, one]) => one === "!") ?? refs[0] ?? [];
  if (result.ok && flag !== undefined && flag !== "!") return undefined;
  if (summary.includes(OUTAGE))
    return new TargetError("unavailable", "git push failed: the remote has an internal error.");
  const said = explain(result);
  if ((flag !== "!" || summary.startsWith("[remote failure]")) && !TOO_LARGE.test(said)) {
    return new TargetError("unavailable", `git push failed: ${said}`);
  }
  if (MOVED.test(summary + said)) return new TargetError("stale", "The branch keeps moving.");
  const kind = PROTECTED.test(summary + said) ? "protected" : "rejected";
  return new TargetError(kind, `The remote refused the push: ${said || printable(summary)}`);
}
