#!/usr/bin/env node
import { Command, CommanderError, Option } from "commander";
import manifest from "../../package.json" with { type: "json" };
import type { CatalogBuildOptions, CatalogOptions } from "./catalog.ts";
import type { DiffOptions } from "./diff.ts";
import type { GenerateOptions } from "./generate.ts";
import type { GraphOptions } from "./graph.ts";
import type { HistoryOptions } from "./history.ts";
import type { ExportFormat } from "../codegen/formats.ts";
import type { SourceFormat } from "../spec/dag-spec.ts";
import type { ImportOptions } from "./import-output.ts";
import type { SchemaFlags } from "./export-schema.ts";
import type { InitOptions } from "./init.ts";
import type { ServeOptions } from "./serve.ts";
import type { CompileOptions } from "./options.ts";
import type { PythonImportOptions } from "./import-python.ts";
import type { OperatorFlags } from "./operator.ts";
import type { PublishOptions } from "./publish.ts";
import type { StatusOptions } from "./status.ts";
import type { ValidateOptions } from "./validate.ts";

// Each command loads its own modules, so that `validate` does not pay for Kubernetes or git.

const PATHS = "documents, manifests or folders; - reads standard input";

const program = new Command("dagspec")
  .description("Compiles DagSpecs into Airflow DAG files and publishes them.")
  .version(manifest.version)
  .showHelpAfterError("(add --help for usage)")
  .exitOverride();

function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

function catalogOption(): Option {
  return new Option("--catalog <file>", "adds your own operators; may be repeated").argParser(
    collect,
  );
}

function airflowOption(): Option {
  return new Option("--airflow <version>", "the Airflow version (default: the newest tested)");
}

function example(line: string): ["after", string] {
  return ["after", `\nExample:\n  dagspec ${line}`];
}

function pathsCommand(name: string, description: string, usage: string): Command {
  return compilerCommand(name, description, usage).argument("<path...>", PATHS);
}

function compilerCommand(name: string, description: string, usage: string): Command {
  return program
    .command(name)
    .description(description)
    .option("-n, --namespace <name>", "the namespace of manifests that name none", "default")
    .addOption(catalogOption())
    .option("--var <name=value>", "sets ${{ vars.name }}; may be repeated", collect)
    .addHelpText(...example(`${name} ${usage}`));
}

function withCompileOptions(command: Command): Command {
  return command
    .addOption(airflowOption())
    .option("--env <name>", "the overlay to apply")
    .option("--target <file>", "take both, and the policy, from a DagTarget manifest");
}

program
  .command("init")
  .description("write a starter manifest")
  .argument("[dag_id]", "the DAG's id", "my_dag")
  .option("-n, --namespace <name>", "the manifest's namespace")
  .option("-o, --output <file>", "- for standard output (default: named after the DAG)")
  .addHelpText(...example("init orders -n sales"))
  .action(async (dagId: string, options: InitOptions) => {
    process.exitCode = (await import("./init.ts")).initCommand(dagId, options);
  });

withCompileOptions(pathsCommand("validate", "report every fault of each spec", "dags/ --env prod"))
  .addOption(
    new Option("--format <format>", "the output")
      .choices(["text", "json", "github", "sarif"])
      .default("text"),
  )
  .option("--import-check <python>", "also load the result in the Airflow of this Python")
  .option("--watch", "validate again whenever a file changes")
  .action(async (paths: string[], options: ValidateOptions) => {
    const command = options.watch
      ? (await import("./watch.ts")).watchCommand
      : (await import("./validate.ts")).validateCommand;
    process.exitCode = await command(paths, options);
  });

withCompileOptions(pathsCommand("generate", "write DAG files", "orders.yaml -o orders.py"))
  .option("-o, --output <path>", "a .py file or a folder (default: standard output)")
  .action(async (paths: string[], options: GenerateOptions) => {
    process.exitCode = await (await import("./generate.ts")).generateCommand(paths, options);
  });

pathsCommand("publish", "publish to a target, with no cluster", "dags/ --target prod.yaml")
  .requiredOption("--target <file>", "a DagTarget manifest, with its Secret if it names one")
  .option("--dry-run", "show what would change, and write nothing")
  .action(async (paths: string[], options: PublishOptions) => {
    process.exitCode = await (await import("./publish.ts")).publishCommand(paths, options);
  });

withCompileOptions(
  pathsCommand(
    "diff",
    "show what would change in a target, or between two folders or files",
    "dags/ --target prod.yaml\n  dagspec diff old/ new/ --format markdown",
  ),
)
  .addOption(
    new Option("--format <format>", "the output").choices(["text", "markdown"]).default("text"),
  )
  .option("--all", "the paths are all that the target should hold: show its other DAGs as removed")
  .option("--offline", "compare OLD with NEW, and take only the settings from --target")
  .option("--exit-code", "exit with 3 if anything differs")
  .action(async (paths: string[], options: DiffOptions) => {
    process.exitCode = await (await import("./diff.ts")).diffCommand(paths, options);
  });

withCompileOptions(
  pathsCommand(
    "graph",
    "draw a DAG's tasks, or the map of several DAGs",
    "orders.yaml -o orders.svg",
  ),
)
  .addOption(
    new Option("--format <format>", "default: by the output's ending, else mermaid").choices([
      "svg",
      "mermaid",
      "dot",
    ]),
  )
  .option("--dag <dag_id>", "draw the tasks of this one among several")
  .option("-o, --output <file>", "default: standard output")
  .action(async (paths: string[], options: GraphOptions) => {
    process.exitCode = await (await import("./graph.ts")).graphCommand(paths, options);
  });

program
  .command("status")
  .description("show the cluster's DAGs, and why any is not Ready")
  .option(
    "-n, --namespace <name>",
    'one namespace, or "all" (default: all if you may, else your own)',
  )
  .option("--target <name>", "only this DagTarget")
  .option("--long", "list every DagSpec, however many there are")
  .option("-w, --watch", "go on, and report each change")
  .option("--kubeconfig <file>", "default: $KUBECONFIG or ~/.kube/config")
  .addHelpText(...example("status -n sales --watch"))
  .action(async (options: StatusOptions) => {
    process.exitCode = await (await import("./status.ts")).statusCommand(options);
  });

program
  .command("history")
  .description("list a DAG's published versions, or print one as a manifest")
  .argument("<dag>", "the dag_id")
  .requiredOption("--target <file>", "a DagTarget manifest, with its Secret if it names one")
  .option("--show <version>", "print this version as a DagSpec manifest")
  .option("--bare", "with --show, print the bare document, exactly as it was published")
  .addHelpText(...example("history orders --target prod.yaml --show 3f2a9c1"))
  .action(async (dagId: string, options: HistoryOptions) => {
    process.exitCode = await (await import("./history.ts")).historyCommand(dagId, options);
  });

program
  .command("pack")
  .description("print manifests that hold the files which they include")
  .argument("<path...>", PATHS)
  .option("--env <name>", "also pack this overlay of a FLUID contract; may be repeated", collect)
  .addHelpText(...example("pack dags/ | kubectl apply -f -"))
  .action(async (paths: string[], { env }: { env?: string[] }) => {
    process.exitCode = await (await import("./pack.ts")).packCommand(paths, env);
  });

function importCommand(name: string, what: string): Command {
  const command = program
    .command(name)
    .description(`turn ${what} into DagSpec manifests`)
    .argument("<path...>", "files or folders")
    .option("-o, --output <folder>", "a file for each DAG (default: standard output)")
    .option("-n, --namespace <name>", "the namespace to put into the manifests")
    .addOption(catalogOption())
    .addHelpText(...example(`${name} old/ -o dags/`));
  return withCompileOptions(command);
}

function sourceAirflowOption(): Option {
  return new Option(
    "--source-airflow <version>",
    "the Airflow that they have run on (default: --airflow)",
  );
}

function importAction(
  format: SourceFormat,
): (paths: string[], options: ImportOptions) => Promise<void> {
  return async (paths, options) => {
    process.exitCode = await (await import("./import.ts")).importCommand(format, paths, options);
  };
}

importCommand("import-yaml", "Airflow's YAML Dags").action(importAction("AirflowYaml"));

importCommand("import-dag-factory", "dag-factory's files")
  .addOption(sourceAirflowOption())
  .option("--verify <python>", "prove each DAG equal, in an Airflow that has dag-factory")
  .action(importAction("DagFactory"));

importCommand("import-fluid", "FLUID contracts")
  .addOption(sourceAirflowOption())
  .option("--contract-path <path>", "where tasks find the contract (default: its path here)")
  .action(importAction("Fluid"));

importCommand("import-python", "hand-written DAG files")
  .requiredOption("--python <path>", "the Python of the Airflow that loads them")
  .option("--timeout <seconds>", "the longest that one file may take to load", "60")
  .action(async (paths: string[], options: PythonImportOptions) => {
    process.exitCode = await (
      await import("./import-python.ts")
    ).importPythonCommand(paths, options);
  });

function exportCommand(name: string, exportAs: ExportFormat, what: string): Command {
  return withCompileOptions(pathsCommand(name, `write ${what}`, "dags/ -o out/"))
    .option("-o, --output <path>", "a .yaml file or a folder (default: standard output)")
    .action(async (paths: string[], options: GenerateOptions) => {
      process.exitCode = await (
        await import("./generate.ts")
      ).generateCommand(paths, { ...options, exportAs });
    });
}

exportCommand("export-yaml", "AirflowYaml", "Airflow's YAML Dags");
exportCommand("export-dag-factory", "DagFactory", "files for dag-factory");
exportCommand("export-orchestra", "Orchestra", "Orchestra pipelines").option(
  "--connection <id=name>",
  "Orchestra's connection for one of Airflow's; may be repeated",
  collect,
);

program
  .command("operator")
  .description("run the controller")
  .option("--kubeconfig <file>", "default: $KUBECONFIG, ~/.kube/config, or the pod's account")
  .option("--namespace <name>", "the operator's own namespace, which holds its Secrets")
  .option("--http-addr <host:port>", "for /metrics, /healthz and /readyz", "127.0.0.1:8080")
  .option("--cache-dir <folder>", "for git caches (default: the temporary folder)")
  .addOption(
    new Option("--log-level <level>").choices(["debug", "info", "warn", "error"]).default("info"),
  )
  .option("--leader-elect", "act only while holding a Lease, so that replicas can stand by")
  .option("--lease-seconds <number>", "how long a standby waits for a silent leader", "15")
  .option("--selector <labels>", "see only the DagSpecs and DagTargets that match", "")
  .option("--webhook-addr <host:port>", "serve the validating webhook")
  .option(
    "--webhook-name <name>",
    "of its configuration and its Secret",
    "dagspec-operator-webhook",
  )
  .addHelpText(...example("operator --namespace dagspec-system --leader-elect"))
  .action(async (options: OperatorFlags) => {
    // First, since loading the rest would already grow the heap.
    (await import("./heap.ts")).keepHeapSmall();
    await (await import("./operator.ts")).operatorCommand(options);
  });

const catalog = program
  .command("catalog")
  .description("describe and look up operators")
  .addHelpText(...example("catalog search slack"));

catalog
  .command("build")
  .description("describe an Airflow installation")
  .requiredOption("--python <path>", "the installation's Python")
  .option("--package <name>", "a package to scan; may be repeated", collect)
  .option("-o, --output <file>", "default: standard output")
  .addHelpText(...example("catalog build --python .venv/bin/python --package acme -o catalog.json"))
  .action(async (options: CatalogBuildOptions) => {
    process.exitCode = await (await import("./catalog.ts")).catalogBuildCommand(options);
  });

catalog
  .command("search")
  .description("find operators and notifiers")
  .argument("<word...>")
  .addOption(airflowOption())
  .addOption(catalogOption())
  .addHelpText(...example("catalog search s3 sensor"))
  .action(async (words: string[], options: CatalogOptions) => {
    process.exitCode = await (await import("./catalog.ts")).catalogSearchCommand(words, options);
  });

catalog
  .command("show")
  .description("list a class's parameters")
  .argument("<name>")
  .addOption(airflowOption())
  .addOption(catalogOption())
  .addHelpText(...example("catalog show BashOperator"))
  .action(async (name: string, options: CatalogOptions) => {
    process.exitCode = await (await import("./catalog.ts")).catalogShowCommand(name, options);
  });

program
  .command("export-schema")
  .description("print the JSON Schema of a document")
  .option("--manifests", "also cover DagSpec and DagTarget manifests")
  .option("--operators", "complete the catalog's operators and their parameters")
  .addOption(airflowOption())
  .addOption(catalogOption())
  .option("-o, --output <file>", "default: standard output")
  .addHelpText(...example("export-schema --manifests --operators -o .vscode/dagspec.json"))
  .action(async (flags: SchemaFlags) => {
    process.exitCode = await (await import("./export-schema.ts")).exportSchemaCommand(flags);
  });

withCompileOptions(
  compilerCommand("serve", "validate and generate over HTTP", "--target prod.yaml"),
)
  .option("--http-addr <host:port>", "where to listen", "127.0.0.1:8090")
  .action(async (options: ServeOptions) => {
    process.exitCode = await (await import("./serve.ts")).serveCommand(options);
  });

withCompileOptions(
  compilerCommand("mcp", "serve MCP on standard input and output", "--airflow 3.3"),
).action(async (options: CompileOptions) => {
  process.exitCode = await (await import("./serve.ts")).mcpCommand(options);
});

// A reader such as `head` may leave early.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
});

try {
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof CommanderError)) console.error(`dagspec: ${(error as Error).message}`);
  process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? 0 : 2;
}
