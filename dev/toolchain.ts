// Installs the real servers and tools, pinned, into the ignored cache.
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { CACHE, ROOT } from "./paths.ts";

const CONDA_PACKAGES = {
  cluster: ["kubernetes-server=1.34.3", "kubernetes-client=1.34.3", "etcd=3.4.16"],
  gnupg: ["gnupg=2.5.18"],
  tools: ["gitea=1.25.5", "openssh=10.5p1", "python=3.12.15", "uv=0.12.21", "ruff=0.16.9"],
  observers: ["prometheus=2.34.0", "lua=5.1.5"],
  go: ["go-nocgo=1.26.3"],
  minio: ["minio-server=2025.01.20.14.49.07"],
  deploy: ["kubernetes-helm=4.2.0", "kustomize=5.8.1"],
  actionlint: ["actionlint=1.7.12"],
  engine: ["buildah=1.43.0", "podman=5.8.2", "netavark=1.17.2", "runc=1.4.1"],
  node: ["nodejs=24.16.0"],
};

export function condaClient(): string | undefined {
  return ["micromamba", "mamba", "conda"].find(
    (name) => spawnSync(name, ["--version"]).status === 0,
  );
}

export function show(program: string, args: string[], env = process.env): void {
  const { status } = spawnSync(program, args, { stdio: ["ignore", 2, 2], env });
  if (status !== 0) throw new Error(`${program} ${args.join(" ")} failed.`);
}

/** A folder in the cache that is made again when its recipe changes or its making was cut short. */
export function cached(name: string, recipe: string, make: (folder: string) => void): string {
  const folder = join(CACHE, name);
  const stamp = join(folder, ".recipe");
  const hash = createHash("sha256").update(recipe).digest("hex");
  if (!existsSync(stamp) || readFileSync(stamp, "utf8") !== hash) {
    console.error(`Installing ${name} into .cache/…`);
    rmSync(folder, { recursive: true, force: true });
    make(folder);
    writeFileSync(stamp, hash);
  }
  return join(folder, "bin");
}

/** The `bin` folder of a set of conda-forge packages. */
export function condaBin(name: keyof typeof CONDA_PACKAGES): string {
  const packages = CONDA_PACKAGES[name];
  return cached(name, packages.join(" "), (folder) => {
    const client = condaClient();
    if (!client) throw new Error("This needs micromamba, mamba or conda on the PATH.");
    const channel = ["--override-channels", "--channel", "conda-forge"];
    show(client, ["create", "--yes", "--prefix", folder, ...channel, ...packages]);
  });
}

/** The folder of an npm package that only some tests need, and that is too large for every install. */
function npmPackage(name: string, version: string): string {
  const bin = cached(name.replace(/\W+/g, "-"), version, (folder) => {
    const quiet = ["--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"];
    show("npm", ["install", "--prefix", folder, ...quiet, `${name}@${version}`]);
  });
  return join(bin, "../node_modules", name);
}

/** Mermaid's parser, and the DOM that it needs. */
export function mermaidPackages(): { mermaid: string; jsdom: string } {
  return { mermaid: npmPackage("mermaid", "11.12.0"), jsdom: npmPackage("jsdom", "26.1.0") };
}

/** GitHub's own description of its REST API. */
export function githubDescription(): string {
  return join(npmPackage("@octokit/openapi", "24.0.0"), "generated/api.github.com.json");
}

/** A program from its Go module. One that is not optimised builds sooner. */
function goProgram(name: string, module: string, version: string, optimise = false): string {
  const bin = cached(name, version, (folder) => {
    const work = join(folder, "work");
    mkdirSync(work, { recursive: true });
    const go = (...args: string[]): void =>
      show(join(condaBin("go"), "go"), ["-C", work, ...args], {
        ...process.env,
        CGO_ENABLED: "0",
        GOCACHE: join(work, "build"),
        GOFLAGS: "-modcacherw",
        GOMODCACHE: join(work, "modules"),
        GOROOT: undefined,
        GOTOOLCHAIN: "local",
      });
    // `go install` refuses a module that replaces some of its own parts, as etcd does.
    go("mod", "init", "tool");
    go("get", `${module}@${version}`);
    const flags = ["-ldflags=-s -w", ...(optimise ? [] : ["-gcflags=all=-N -l"])];
    go("build", "-o", join(folder, "bin", name), ...flags, module);
    rmSync(work, { recursive: true });
  });
  return join(bin, name);
}

export const yamlLanguageServer = (): string => npmPackage("yaml-language-server", "1.19.2");
export const azurite = (): string => npmPackage("azurite", "3.37.0");
export const fakeGcsServer = (): string =>
  goProgram("fake-gcs-server", "github.com/fsouza/fake-gcs-server", "v1.56.1");
/** With conda-forge's, which is too old for Kubernetes 1.34, no list is served from the API server's cache. */
export const currentEtcd = (): string =>
  goProgram("etcd", "go.etcd.io/etcd/server/v3", "v3.6.17", true);

/** A folder for PYTHONPATH. Each of our Airflows has the packages that dag-factory needs. */
export function dagFactory(version: "0.23.0" | "1.1.0"): string {
  const [tools, pinned] = [condaBin("tools"), `dag-factory==${version}`];
  const bin = cached(`dag-factory-${version}`, pinned, (folder) => {
    const where = ["--python", join(tools, "python"), "--target", folder];
    show(join(tools, "uv"), ["pip", "install", "--quiet", "--no-deps", ...where, pinned]);
  });
  return join(bin, "..");
}

/** The Python of a virtual environment that holds exactly `dev/requirements/<name>.txt`. */
export function pythonWith(name: string): string {
  const tools = condaBin("tools");
  const requirements = join(ROOT, "dev/requirements", `${name}.txt`);
  const recipe = CONDA_PACKAGES.tools.join(" ") + readFileSync(requirements, "utf8");
  const bin = cached(name, recipe, (folder) => {
    const uv = join(tools, "uv");
    show(uv, ["venv", "--quiet", "--python", join(tools, "python"), folder]);
    show(uv, [
      "pip",
      "install",
      "--quiet",
      "--compile-bytecode",
      "--no-deps",
      "--python",
      folder,
      "-r",
      requirements,
    ]);
  });
  return join(bin, "python");
}
