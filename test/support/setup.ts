import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { installComponents } from "../../dev/components.ts";
import { ROOT } from "../../dev/paths.ts";
import { run } from "../../dev/processes.ts";
import { condaBin } from "../../dev/toolchain.ts";
import { accessIn, render } from "./chart.ts";

/** Packs the project, and installs it away from the project's own packages. */
async function install() {
  const cwd = mkdtempSync(join(tmpdir(), "dagspec-installed-"));
  writeFileSync(join(cwd, "package.json"), "{}");
  const tarball = await run("npm", ["pack", "--silent", "--pack-destination", cwd], { cwd: ROOT });
  await run("npm", ["install", "--prefer-offline", "--no-audit", join(cwd, tarball.trim())], {
    cwd,
  });
  process.env.INSTALLED_CLI = join(cwd, "node_modules/.bin/dagspec");
  return () => rmSync(cwd, { recursive: true, force: true });
}

/** Builds the CLI and installs the real components, once for all test files. */
export default async function setup(project) {
  installComponents();
  project.provide("operatorAccess", accessIn(await render()));
  // Last on the PATH: it supplies ssh where there is none, and hides nothing.
  process.env.PATH += delimiter + condaBin("tools");
  if (process.env.TEST_INSTALLED) return install();
  await run(process.execPath, ["--import", "tsx", join(ROOT, "dev/build.ts")]);
}
