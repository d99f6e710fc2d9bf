// Which Orchestra job does an operator's work.
import { type Data, isMap } from "../../spec/data.ts";
import type { Arguments, Job } from "./arguments.ts";
import { NO_PIPELINE } from "./schedule.ts";
import { bigQuery, check, query } from "./sql.ts";

type Convert = (args: Arguments) => Job | undefined;
type Parameters = Job["parameters"];

const DBT = /^dbt\s[^;&|<>`\n]+((;|&&)\s*dbt\s[^;&|<>`\n]+)*;?$/;
const PYTHON_FILE = /^python3? +[\w./-]+\.py( [^;&|<>`\n]*)?$/;
const PYTHON = { package_manager: "PIP", python_version: "3.12" };
const AWS = ["aws_conn_id", "aws_default"] as const;

/** There is none unless the required parameters are all there. */
function job(
  name: string,
  connection: string | undefined,
  required: Parameters,
  optional: Parameters = {},
): Job | undefined {
  const [integration = "", integration_job = ""] = name.split(" ");
  if (Object.values(required).includes(undefined)) return undefined;
  return { integration, integration_job, connection, parameters: { ...required, ...optional } };
}

function dbt(args: Arguments, commands: string, directory: string): Job | undefined {
  args.note(
    undefined,
    "Orchestra runs dbt from the repository of its default dbt Core connection.",
  );
  return job(
    "DBT_CORE DBT_CORE_EXECUTE",
    undefined,
    { commands, ...PYTHON },
    { project_dir: args.text(directory) },
  );
}

function shell(args: Arguments): Job | undefined {
  const isRemote = args.step.type === "SSHOperator";
  const command = args.text(isRemote ? "command" : "bash_command");
  if (command === undefined) return undefined;
  if (DBT.test(command.trim())) return dbt(args, command.trim(), "cwd");
  const name = "LINUX_SSH LINUX_SSH_EXECUTE_COMMAND";
  if (isRemote) return job(name, args.connection("ssh_conn_id", "ssh_default"), { command });
  if (PYTHON_FILE.test(command)) {
    args.note(
      undefined,
      "Orchestra runs this file from the repository of its default Python connection.",
    );
    const parameters = { source: "GIT", command: command.replace(/^python3/, "python"), ...PYTHON };
    return job("PYTHON PYTHON_EXECUTE_SCRIPT", undefined, parameters, {
      project_dir: args.text("cwd"),
    });
  }
  args.note(
    undefined,
    "Orchestra has no local shell: this runs over SSH, where exit code 99 fails and does not skip.",
  );
  return job(name, args.context.connection("bash", args.step.pathOf()), { command });
}

function cosmos(args: Arguments): Job | undefined {
  const verb = /^Dbt([A-Z][a-z]+)/.exec(args.step.type)?.[1]?.toLowerCase();
  const flags = ["select", "exclude"].flatMap((name) => {
    const words = [args.get(name) ?? []].flat().filter((one) => typeof one === "string");
    return words.length > 0 ? [`--${name}`, ...words] : [];
  });
  const commands = ["dbt", verb, ...flags].join(" ");
  return DBT.test(commands.trim()) ? dbt(args, commands, "project_dir") : undefined;
}

function http(args: Arguments): Job | undefined {
  const method = args.text("method")?.toUpperCase() ?? "POST";
  if (!["GET", "POST", "PUT"].includes(method)) return undefined;
  // Airflow sends a map as a query or a form, which a body of JSON is not.
  const isBody = method !== "GET" && !isMap(args.step.keywords.data);
  return job(
    "HTTP HTTP_REQUEST",
    args.connection("http_conn_id", "http_default"),
    { path: args.text("endpoint") ?? "/", method },
    { body: isBody ? args.text("data") : undefined, custom_headers: args.text("headers") },
  );
}

function slack(args: Arguments): Job | undefined {
  const isWebhook = args.step.type === "SlackWebhookOperator";
  return job(
    "SLACK SEND_SLACK_MESSAGE",
    args.connection(isWebhook ? "slack_webhook_conn_id" : "slack_conn_id", "slack_api_default"),
    { channel_name: args.text("channel") ?? (isWebhook ? undefined : "#general") },
    { text: args.text(isWebhook ? "message" : "text"), blocks: args.text("blocks") },
  );
}

function triggerPipeline(args: Arguments): Job | undefined {
  args.raw("trigger_dag_id");
  args.note("trigger_dag_id", "Put the UUID of this DAG's pipeline in pipeline_id.");
  args.waits("wait_for_completion", false);
  const inputs = isMap(args.step.keywords.conf) ? args.get("conf") : undefined;
  return job(
    "ORCHESTRA TRIGGER_PIPELINE",
    undefined,
    { pipeline_id: NO_PIPELINE },
    { run_inputs: inputs },
  );
}

function pod(args: Arguments): Job | undefined {
  const { type, id, keywords } = args.step;
  const image = args.text("image");
  const isGke = type.startsWith("GKE");
  if (type === "KubernetesPodOperator")
    args.note(
      undefined,
      "This runs as a Job on EKS. For another cloud, use GKE_RUN_JOB or AKS_RUN_JOB.",
    );
  const variables = isMap(keywords.env_vars) ? args.get("env_vars") : undefined;
  const env = isMap(variables)
    ? Object.entries(variables).map(([name, value]) => ({ name, value }))
    : undefined;
  const container = {
    name: "base",
    image,
    command: args.get("cmds"),
    args: args.get("arguments"),
    env,
  };
  const name =
    args.text("name") ??
    id
      .toLowerCase()
      .replace(/^[_-]+/, "")
      .replaceAll("_", "-");
  const spec = {
    restartPolicy: "Never",
    serviceAccountName: args.text("service_account_name"),
    containers: [container],
  };
  const manifest = {
    ...{ apiVersion: "batch/v1", kind: "Job" },
    metadata: { generateName: `${name}-`, namespace: args.text("namespace") },
    spec: { backoffLimit: 0, template: { spec } },
  };
  const field = isGke
    ? "gcp_conn_id"
    : type.startsWith("Eks")
      ? "aws_conn_id"
      : "kubernetes_conn_id";
  return job(
    isGke ? "GKE GKE_RUN_JOB" : "AWS_EKS AWS_EKS_RUN_JOB",
    args.connection(field, "kubernetes_default"),
    {
      job_manifest: image && args.json("arguments", manifest as unknown as Data),
    },
  );
}

function ecs(args: Arguments): Job | undefined {
  const field = "network_configuration";
  const { awsvpcConfiguration } = args.fields(args.get(field), ["awsvpcConfiguration"], field);
  const network = isMap(awsvpcConfiguration) ? awsvpcConfiguration : {};
  const joined = (ids: Data | undefined): string | undefined =>
    Array.isArray(ids) ? ids.filter((id) => typeof id === "string").join(",") : undefined;
  args.waits("wait_for_completion");
  if (isMap(args.step.keywords.overrides) && Object.keys(args.step.keywords.overrides).length === 0)
    args.raw("overrides");
  return job("AWS_ECS AWS_ECS_RUN_TASK", args.connection(...AWS), {
    cluster: args.text("cluster"),
    task_definition: args.text("task_definition"),
    subnet_ids: joined(network.subnets),
    security_group_ids: joined(network.securityGroups),
    assign_public_ip: network.assignPublicIp === "ENABLED",
  });
}

/** A job whose parameters are the operator's arguments, each as `parameter: argument`. */
function renamed(
  name: string,
  [connection, fallback]: readonly [string, string],
  required: Record<string, string>,
  optional: Record<string, string> = {},
): Convert {
  return (args) => {
    const read = (names: Record<string, string>): Parameters =>
      Object.fromEntries(Object.entries(names).map(([ours, theirs]) => [ours, args.text(theirs)]));
    for (const flag of ["wait_for_completion", "wait_for_termination"]) args.waits(flag);
    return job(name, args.connection(connection, fallback), read(required), read(optional));
  };
}

function airbyte(args: Arguments): Job | undefined {
  args.note(undefined, "This uses Airbyte Cloud. For your own server, use AIRBYTE_SERVER_JOB.");
  const parameters = { connection_id: args.text("connection_id"), job_type: "sync" };
  return job(
    "AIRBYTE_CLOUD AIRBYTE_CLOUD_JOB",
    args.connection("airbyte_conn_id", "airbyte_default"),
    parameters,
  );
}

function tableau(args: Arguments): Job | undefined {
  if (args.raw("resource") !== "workbooks" || args.raw("method") !== "refresh") return undefined;
  if (args.raw("match_with") !== "name") return undefined;
  args.note(undefined, "Set TABLEAU_PROJECT in Orchestra's environment to the workbook's project.");
  return job(
    "TABLEAU_CLOUD TABLEAU_REFRESH_WORKBOOK",
    args.connection("tableau_conn_id", "tableau_default"),
    {
      project_name: "${{ ENV.TABLEAU_PROJECT }}",
      workbook_name: args.text("find"),
    },
  );
}

const OPERATORS: [RegExp, Convert][] = [
  [/^(Bash|SSH)Operator$/, shell],
  [/^Dbt(Run|Test|Build|Seed|Snapshot)LocalOperator$/, cosmos],
  [/^(SQLExecuteQuery|Snowflake(SqlApi)?|Postgres|RedshiftData|DatabricksSql)Operator$/, query],
  [/^(SQL|Snowflake)CheckOperator$/, check],
  [/^BigQueryInsertJobOperator$/, bigQuery],
  [/^(Simple)?HttpOperator$/, http],
  [/^Slack(APIPost|Webhook)Operator$/, slack],
  [/^TriggerDagRunOperator$/, triggerPipeline],
  [/^(Kubernetes|Eks|GKEStart)PodOperator$/, pod],
  [/^EcsRunTaskOperator$/, ecs],
  [
    /^GlueJobOperator$/,
    renamed(
      "AWS_GLUE AWS_GLUE_RUN_JOB",
      AWS,
      { job_name: "job_name" },
      { arguments: "script_args" },
    ),
  ],
  [
    /^LambdaInvokeFunctionOperator$/,
    renamed(
      "AWS_LAMBDA AWS_LAMBDA_EXECUTE_ASYNC_FUNCTION",
      AWS,
      { function_name: "function_name" },
      { payload: "payload" },
    ),
  ],
  [
    /^DbtCloudRunJobOperator$/,
    renamed("DBT DBT_RUNJOB", ["dbt_cloud_conn_id", "dbt_cloud_default"], { job_id: "job_id" }),
  ],
  [
    /^FivetranOperator$/,
    renamed("FIVETRAN FIVETRAN_SYNC_ALL", ["fivetran_conn_id", "fivetran_default"], {
      connector_id: "connector_id",
    }),
  ],
  [
    /^PowerBIDatasetRefreshOperator$/,
    renamed(
      "POWER_BI POWER_BI_REFRESH_DATASET",
      ["conn_id", "powerbi_default"],
      { dataset_id: "dataset_id" },
      { workspace_id: "group_id" },
    ),
  ],
  [/^AirbyteTriggerSyncOperator$/, airbyte],
  [/^TableauOperator$/, tableau],
];

const SETS_OUTPUTS =
  /^(HTTP_REQUEST|AWS_LAMBDA_|(SNOWFLAKE|POSTGRES|GCP_BQ)_RUN_QUERY|DATABRICKS_|PYTHON_)/;

export function operatorJob(args: Arguments): Job | undefined {
  const found = OPERATORS.find(([pattern]) => pattern.test(args.step.type))?.[1](args);
  if (!found || !args.context.outputs.has(args.step)) return found;
  if (SETS_OUTPUTS.test(found.integration_job)) found.parameters.set_outputs = true;
  else args.note(undefined, "Later tasks read this task's XCom, but its job sets no outputs.");
  return found;
}
