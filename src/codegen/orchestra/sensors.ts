// Orchestra's sensors start a pipeline, so only those that the whole DAG waits for can be one.
import { approximate, type Data, type DataMap, orderedMap } from "../../spec/data.ts";
import { asTagged } from "../../spec/values.ts";
import { Arguments } from "./arguments.ts";
import type { Context } from "./context.ts";
import { literal } from "./ids.ts";
import { NO_PIPELINE, type Triggers } from "./schedule.ts";
import { databaseOf, statementOf } from "./sql.ts";
import type { Step } from "./steps.ts";

const AIRFLOW_TIMEOUT_SECONDS = 604_800;

interface Check {
  integration: string;
  sensor_type: string;
  parameters: Record<string, Data | undefined>;
  connection?: string | undefined;
}

function s3(args: Arguments): Check | undefined {
  const key = args.raw("bucket_key");
  if (typeof key !== "string") return undefined;
  const [, bucket = args.text("bucket_name"), prefix = ""] =
    /^(?:s3:\/\/([^/]+)\/)?([^]*)$/.exec(literal(key)) ?? [];
  args.note("bucket_key", "Orchestra passes on any key that starts with this.");
  const connection = args.connection("aws_conn_id", "aws_default");
  return {
    integration: "AWS_S3",
    sensor_type: "AWS_S3_FILE",
    parameters: { bucket_name: bucket, prefix },
    connection,
  };
}

function sql(args: Arguments): Check | undefined {
  const integration = databaseOf(args);
  if (!integration || integration === "AWS_REDSHIFT") return undefined;
  args.note(
    "sql",
    "Orchestra passes on any row, even a count of 0. Make the query return none until it is time.",
  );
  const parameters = { query: statementOf(args) };
  return {
    integration,
    sensor_type: `${integration}_QUERY`,
    parameters,
    connection: args.connection("conn_id"),
  };
}

function sftp(args: Arguments): Check {
  const connection = args.connection("sftp_conn_id", "sftp_default");
  return { integration: "SFTP", sensor_type: "SFTP_FILE", parameters: {}, connection };
}

function pipeline(args: Arguments): Check {
  args.raw("external_dag_id");
  args.note(
    "external_dag_id",
    "Put the UUID of this DAG's pipeline in pipeline_id. Orchestra does not match logical dates.",
  );
  const parameters = { pipeline_id: NO_PIPELINE, status: "SUCCEEDED" };
  return { integration: "ORCHESTRA", sensor_type: "ORCHESTRA_PIPELINE_STATUS", parameters };
}

const CHECKS = new Map<string, (args: Arguments) => Check | undefined>([
  ["S3KeySensor", s3],
  ["SqlSensor", sql],
  ["SFTPSensor", sftp],
  ["ExternalTaskSensor", pipeline],
]);

/** Before a run, there are no inputs, outputs or dates to fill a template with. */
function isCheck(step: Step, { source }: Context): boolean {
  const isStatic = !/\{[{%]/.test(
    JSON.stringify(
      Object.values(step.keywords)
        .flat()
        .filter((one) => typeof one === "string"),
    ),
  );
  const isRead = [...step.downstream].some(({ node }) =>
    source.graph.xcoms(node).some(({ producer }) => producer === step.node.id),
  );
  return CHECKS.has(step.type) && isStatic && !isRead && !step.task?.mapping;
}

function seconds(value: Data | undefined, otherwise: number): number {
  const tag = asTagged(value);
  const number = tag?.$type === "timedelta" ? tag.seconds : approximate(value);
  return typeof number === "number" ? number : otherwise;
}

/** The sensor that takes the schedule's place, and the steps that it stands for. */
export function sensorOf(
  steps: Step[],
  triggers: Triggers,
  context: Context,
): { sensor: object; steps: Step[] } | undefined {
  const roots = steps.filter(({ upstream }) => upstream.size === 0);
  const { tick, gap = 0 } = triggers.only ?? {};
  const followers = [...new Set(roots.flatMap(({ downstream }) => [...downstream]))];
  const gatesAll = (root: Step): boolean =>
    isCheck(root, context) && root.downstream.size === followers.length;
  if (!tick || gap < 2 || followers.length === 0 || !roots.every(gatesAll)) return undefined;
  if (steps.some(({ rule }) => rule !== "all_success")) return undefined;

  const all = roots.map((step) => new Arguments(step, context));
  const checks = all.map((args) => [args.step.id, CHECKS.get(args.step.type)?.(args)]);
  if (checks.some(([, check]) => !check)) return undefined;
  const least = (name: string, otherwise: number): number =>
    Math.min(...all.map((args) => seconds(args.raw(name), otherwise)));
  const timeout = Math.max(
    Math.min(Math.ceil(least("timeout", AIRFLOW_TIMEOUT_SECONDS) / 60), gap - 1),
    1,
  );
  const frequency = Math.min(Math.max(Math.ceil(least("poke_interval", 60)), 60), 600);
  for (const args of all) {
    args.raw("mode");
    args.reportUnread();
    const message = `This sensor now starts the pipeline, checking every ${frequency} seconds for ${timeout} minutes.`;
    args.note(
      undefined,
      `${message} It has no retries or alerts, and a run started by hand does not wait for it.`,
    );
  }
  const name = context.losses.name(context.source.document.dag_id, ["dag_id"]);
  const sensor = {
    name,
    ...tick,
    timeout_mins: timeout,
    frequency_secs: frequency,
    checks: orderedMap(checks as [string, DataMap][]),
  };
  return { sensor, steps: roots };
}
