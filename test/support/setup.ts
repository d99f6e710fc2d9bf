import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { installComponents } from "../../dev/components.ts";
import { ROOT } from "../../dev/paths.ts";
import { run } from "../../dev/processes.ts";
import { condaBin, fakeGcsServer } from "../../dev/toolchain.ts";
import { accessIn, render } from "./chart.ts";

/** Packs the project, and installs it away from the project's own packages. */
async function install() {
  const cwd = mkdtempSync(join(tmpdir(), "dagspec-installed-"));
  writeFileSync(join(cwd, "package.json"), "{}");
  // One process, so that both steps go on while this one is busy.
  const script =
    'npm pack --silent --pack-destination "$0" && cd "$0" && npm install --prefer-offline --no-audit ./*.tgz';
  await run("sh", ["-c", script, cwd], { cwd: ROOT });
  process.env.INSTALLED_CLI = join(cwd, "node_modules/.bin/dagspec");
  return () => rmSync(cwd, { recursive: true, force: true });
}

async function build() {
  await run(process.execPath, ["--import", "tsx", join(ROOT, "dev/build.ts")]);
}

/** Builds the CLI and installs the real components, once for all test files. */
export default async function setup(project) {
  installComponents();
  const built = process.env.TEST_INSTALLED ? install() : build();
  // On a first run, Go compiles this meanwhile.
  fakeGcsServer();
  const [manifests, removeInstalled] = await Promise.all([render(), built]);
  project.provide("operatorAccess", accessIn(manifests));
  // Last on the PATH: it supplies ssh where there is none, and hides nothing.
  process.env.PATH += delimiter + condaBin("tools");
  return removeInstalled;
}
