// How the forges word a push that did not land.
import { expect, test } from "vitest";
import { pushFailure } from "../../src/targets/git/failures.ts";

const HOOK = "pre-receive hook declined";
const RULES = "push declined due to repository rule violations";

test.each([
  ["stale", "TF401028: The reference 'refs/heads/main' has already been updated", ""],
  ["protected", "TF402455: Pushes to this branch are not permitted", ""],
  ["protected", HOOK, "Permission denied to update branch main."],
  ["protected", HOOK, "Branch refs/heads/main can only be modified through pull requests."],
  ["protected", HOOK, "Gitea: User permission denied for writing."],
  ["protected", RULES, "- Cannot update this protected ref."],
  ["rejected", RULES, "- Push cannot contain secrets"],
  ["unavailable", "Internal Server Error", "Internal Server Error"],
])("%s: %s %s", (kind, reason, said) => {
  const stdout = Buffer.from(`!\tabc:refs/heads/main\t[remote rejected] (${reason})\n`);
  expect(pushFailure({ ok: false, stdout, stderr: `remote: ${said}` })?.kind).toBe(kind);
});
