// `npm start`: runs the operator against a real API server on this machine.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { stringify } from "yaml";
import { ControlPlane } from "./control-plane.ts";
import { OperatorProcess } from "./operator-process.ts";
import { CACHE, CLI, ROOT } from "./paths.ts";
import { run } from "./processes.ts";
import { condaClient } from "./toolchain.ts";

const EXAMPLES = join(ROOT, "examples");

mkdirSync(CACHE, { recursive: true });
const folder = mkdtempSync(join(CACHE, "demo-"));
const repository = join(folder, "dags.git");
const targetFile = join(folder, "target.yaml");
const clusterFolder = join(folder, "cluster");

function step(title: string): void {
  console.log(`\n▸ ${title}`);
}

async function makeTarget(): Promise<void> {
  await run("git", ["init", "--quiet", "--bare", "--initial-branch=main", repository]);
  const spec = {
    namespaces: { names: ["*"] },
    default: true,
    environment: "dev",
    vars: { bucket: "acme-dev" },
    airflow: { version: "3.4" },
    git: { url: pathToFileURL(repository).href, branch: "main", path: "dags" },
  };
  const metadata = { name: "local" };
  writeFileSync(
    targetFile,
    stringify({ apiVersion: "dagspec.dev/v1alpha1", kind: "DagTarget", metadata, spec }),
  );
}

async function showCommits(): Promise<void> {
  step("git log --stat");
  console.log(await run("git", ["-C", repository, "log", "--stat", "--format=%h %s"]));
  console.log(`The repository is ${repository}`);
}

async function withoutCluster(): Promise<void> {
  console.log("No micromamba, mamba or conda is on the PATH, so no API server can be installed.");
  step("dagspec publish examples --target target.yaml");
  console.log(await run(process.execPath, [CLI, "publish", EXAMPLES, "--target", targetFile]));
  await showCommits();
}

function showHowToGoOn(plane: ControlPlane, operator: OperatorProcess): void {
  step("Go on in another terminal");
  console.log(`
  export KUBECONFIG='${plane.kubeconfig}' PATH='${plane.bin}':"$PATH"
  alias dagspec="'${CLI}'" dags="git -C '${repository}'"
  dagspec status
  kubectl edit dagspec hello
  kubectl describe dagspec hello
  kubectl explain dagspec.spec.dag.nodes
  dags log --patch
  curl http://127.0.0.1:${operator.port}/metrics
  tail -f '${operator.logFile}'
`);
}

async function withCluster(): Promise<void> {
  step("Starting etcd and kube-apiserver, and installing the CRDs");
  const plane = await ControlPlane.start(clusterFolder);
  step("Starting the operator");
  const operator = await OperatorProcess.start({ kubeconfig: plane.kubeconfig, folder });
  step("dagspec pack examples | kubectl apply -f target.yaml -f -");
  const packed = await run(process.execPath, [CLI, "pack", EXAMPLES]);
  console.log(await plane.kubectl(["apply", "-f", targetFile, "-f", "-"], packed));
  try {
    await plane.kubectl(["wait", "dagspecs", "--all", "--for=condition=Ready", "--timeout=60s"]);
  } finally {
    step("kubectl get dagspecs");
    console.log(await plane.kubectl(["get", "dagspecs"]));
  }
  await showCommits();
  showHowToGoOn(plane, operator);
  if (process.stdin.isTTY && process.stdout.isTTY) {
    console.log("Press Ctrl-C to end everything.");
    await operator.exited;
  } else console.log("There is no terminal, so the cluster ends here.");
  await operator.stop("SIGTERM");
  await plane.stop();
}

// Leaving runs the exit handlers: the first kills the servers, and this one removes their data.
process.on("exit", () => rmSync(clusterFolder, { recursive: true, force: true, maxRetries: 5 }));
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => process.exit(0));

try {
  await import("./build.ts");
  await makeTarget();
  await (condaClient() ? withCluster() : withoutCluster());
} catch (error) {
  console.error((error as Error).message);
  process.exit(1);
}
