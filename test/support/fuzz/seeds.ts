// The valid inputs that mutation starts from.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { parse } from "yaml";
import { ROOT } from "../../../dev/paths.ts";
import { SCHEMA_URL } from "../../../src/catalog/airflow-yaml.ts";
import { build } from "../contracts.ts";
import { flow, nightly, operators, sensed } from "../orchestra-samples.ts";
import { randomFeatures } from "../random-features.ts";
import { randomGraph } from "../random-specs.ts";
import { BASH } from "../specs.ts";
import { wholeDocument } from "../whole-document.ts";

const read = (path: string) => parse(readFileSync(join(ROOT, path), "utf8"), { merge: true, logLevel: "silent" }); // prettier-ignore

const EXAMPLES = "dbt heartbeat hello partner-feeds stock-report environments/dag pods/dag";

const DOCUMENTS = [
  ...EXAMPLES.split(" ").map((name) => read(`examples/${name}.yaml`)),
  ...[flow, nightly, sensed, wholeDocument],
  ...operators.nodes.map((node) => ({ nodes: [node] })).filter((_, at) => at % 3 === 0),
].map((one) => ({ dag_id: "sample", ...(one.spec?.dag ?? one) }));

export const documents = fc.noBias(
  fc.oneof(
    { weight: 3, arbitrary: fc.constantFrom(...DOCUMENTS) },
    fc
      .oneof(randomFeatures, randomGraph({ mayDisable: true }))
      .map((one) => ({ dag_id: "sample", ...one })),
  ),
);

const FACTORY = "airflow-2/dags.yml features/events.yml features/graphs.yml features/sales/orders.yml legacy/dags.yml pods.yaml warehouse.yaml"; // prettier-ignore

const airflowYaml = {
  $schema: SCHEMA_URL,
  dag_id: "stock",
  start_date: "2026-01-01T00:00:00+02:00",
  dagrun_timeout: "PT1H30M",
  params: { size: 1 },
  schedule: {
    uses: "airflow.sdk.CronTriggerTimetable",
    with: { cron: "0 6 * * *", timezone: "UTC" },
  },
  templates: { shell: { uses: BASH, retry_delay: "5m", with: { env: { A: { $const: "{{" } } } } },
  tasks: [
    { id: "a", extends: "shell", with: { bash_command: { $t: "echo {{ ds }}" } } },
    { id: "b", extends: ["shell"], needs: ["a"], with: { bash_command: { $f: "run.sh" } } },
    { id: "c", queue: "go", run: { rows: { $x: "a" } } },
  ],
};

const contract = {
  fluidVersion: "0.7.6",
  id: "shop",
  orchestration: { engine: "airflow", tasks: [] },
  shared: { retries: { maxAttempts: 2 }, key: "{{ env.KEY }}" },
  builds: [
    build(
      "a",
      { timezone: "Europe/Dublin" },
      { execution: { retries: { $ref: "#/shared/retries" } } },
    ),
    { $ref: "more.yaml#/builds/0" },
  ],
};

/** Each format's sources: its files as data, the main one first. */
export const SOURCES = {
  AirflowYaml: [{ "dag.yaml": airflowYaml, "run.sh": "true" }],
  DagFactory: FACTORY.split(" ").flatMap((name) => {
    const { default: shared, ...dags } = read(`test/fixtures/dag-factory/${name}`);
    return Object.entries(dags).map(([id, dag]) => ({
      "dags.yml": { default: shared, [id]: dag },
      "defaults.yml": { default_args: { start_date: "2026-01-01", retries: 1 } },
    }));
  }),
  Fluid: [
    {
      "contract.fluid.yaml": contract,
      "more.yaml": { builds: [build("b", { cron: "@daily" })] },
      "overlays/prod.yaml": { builds: [build("a", { cron: "5 4 * * MON#2" })] },
    },
  ],
};
