import { renderingOf } from "../../catalog/airflow-yaml.ts";
import { isAirflow2 } from "../../catalog/symbols.ts";
import type { DataMap } from "../../spec/data.ts";
import { type Diagnostic, quote } from "../../spec/diagnostics.ts";
import { templateFor } from "../../spec/jinja-text.ts";
import { MAX_TAG } from "../../spec/document.ts";
import { cronExpression, scheduleFor } from "../cron.ts";
import type { ImportedDag, ImportInput } from "../importer.ts";
import { COMMAND, DOCUMENTATION } from "./command.ts";
import { at, caution, finding, itemsOf, type Part, placeOf, textOf } from "./parts.ts";

const BASH_OPERATOR = "airflow.providers.standard.operators.bash.BashOperator";

const USUAL_RETRIES = 3;
export const ID = /^[A-Za-z_][\w.-]{0,127}$/;
export const ID_RULE = "a letter or _, and then up to 127 letters, digits, _, . or -";

const PRESET = /^@(once|hourly|daily|weekly|monthly|yearly|annually|midnight)$/;
const VALUE = "(\\d+|[a-z]{3})";
const RANGE = `(\\*|${VALUE}(-${VALUE})?)(/[1-9]\\d{0,2})?`;
const list = (term: string): string => `(${term})(,(${term}))*`;
const FIELDS = [
  list(RANGE),
  list(RANGE),
  `\\?|${list(`${RANGE}|l`)}`,
  list(RANGE),
  `\\?|${list(RANGE)}|${list(`${VALUE}#[1-5]`)}`,
];
/** FLUID's terms. Validation checks the numbers and names. */
const CRON = new RegExp(`^${FIELDS.map((field) => `(${field})`).join(" ")}$`, "i");

/** What all DAGs of a contract share. */
export interface Product {
  id: string;
  contractPath: string;
  /** The variables that the contract reads, with spaces between. */
  variables: string;
  input: ImportInput;
}

/** The build's cron, or why FLUID would not schedule it. */
function cronOf(build: Part): Part | Diagnostic | undefined {
  const trigger = at(build, "execution", "trigger");
  if (!trigger) return undefined;
  const engine = at(build, "execution", "orchestration", "engine");
  if (engine && textOf(engine) !== "airflow")
    return caution(engine, "This build's engine is not airflow, so it gets no DAG.");
  const type = at(trigger, "type");
  if (type && textOf(type) !== "schedule") {
    const message = `This build gets no DAG: a cron DAG would drop what a trigger of type ${quote(textOf(type) ?? "?")} means.`;
    return caution(type, message);
  }
  const cron = at(trigger, "schedule") ?? at(trigger, "cron");
  return cron ?? caution(trigger, "This trigger has no cron, so the build gets no DAG.");
}

function scheduleOf(cron: Part, { sourceAirflow }: ImportInput): DataMap | undefined {
  const text = cronExpression(textOf(cron) ?? "");
  const preset = textOf(cron)?.trim().toLowerCase() ?? "";
  if (!PRESET.test(preset) && (preset.startsWith("@") || text.length > 1000 || !CRON.test(text)))
    return undefined;
  const given = preset.startsWith("@") ? preset : text;
  // FLUID gives Airflow a bare string, which Airflow 2 reads as data intervals.
  return isAirflow2(sourceAirflow) && given !== "@once"
    ? { type: "cron", expression: cronExpression(given), data_interval: true }
    : scheduleFor(given);
}

function attemptsOf(build: Part): Part | undefined {
  return at(build, "execution", "retries", "maxAttempts");
}

function retriesOf(build: Part): number {
  const attempts = attemptsOf(build)?.value;
  if (typeof attempts !== "number" || !Number.isInteger(attempts)) return USUAL_RETRIES;
  return Math.min(Math.max(attempts - 1, 0), 10);
}

function taskOf(build: string, { contractPath, variables, input }: Product): DataMap {
  const bash = input.catalog.operator(BASH_OPERATOR);
  const rendering = bash && renderingOf(bash, "env", false);
  // An id may end in .sh, which Airflow would take for a file to load.
  const plain = (text: string): string => (rendering ? templateFor(text, rendering) : text);
  const env = {
    FLUID_DAG_CONTRACT: plain(contractPath),
    FLUID_DAG_ENV: plain(input.environment ?? ""),
    FLUID_DAG_BUILD_ID: plain(build),
    FLUID_DAG_CONTRACT_ENV: variables,
  };
  return {
    task_id: "fluid_apply",
    operator: BASH_OPERATOR,
    params: { bash_command: COMMAND, env, append_env: true, skip_on_exit_code: { $type: "none" } },
  };
}

function dagOf(build: Part, cron: Part, product: Product): ImportedDag | Diagnostic {
  const id = textOf(at(build, "id")) ?? "";
  if (!ID.test(id))
    return finding(at(build, "id") ?? build, `A scheduled build needs an id of ${ID_RULE}.`);
  const schedule = scheduleOf(cron, product.input);
  if (!schedule)
    return finding(cron, "FLUID takes five cron fields, or a preset such as @daily, and not this.");
  const zone = at(build, "execution", "trigger", "timezone");
  if (zone && !/^[\w/+-]+$/.test(textOf(zone) ?? ""))
    return finding(zone, "Expected an IANA time zone, such as Europe/Dublin.");
  const document = {
    dag_id: [product.id, product.input.environment, id].filter(Boolean).join("__"),
    description: `fluid apply ${product.id} --build-id ${id}`,
    doc_md: DOCUMENTATION,
    schedule,
    timezone: textOf(zone) ?? "UTC",
    start_date: "2026-01-01",
    catchup: false,
    max_active_runs: 1,
    tags: [...new Set(["fluid", product.id.slice(0, MAX_TAG)])],
    default_args: {
      owner: "fluid",
      retries: retriesOf(build),
      retry_delay_seconds: 5 * 60,
      execution_timeout_seconds: 3 * 3600,
    },
    nodes: [taskOf(id, product)],
  };
  const places: Record<string, Part | undefined> = { schedule: cron, timezone: zone };
  return { document, locate: ([field = ""]) => placeOf(places[field] ?? build) };
}

/** A DAG for each build with a cron trigger, and a finding for each other trigger. */
export function* readBuilds(builds: Part[], product: Product): Iterable<ImportedDag | Diagnostic> {
  const seen = new Set<string | undefined>();
  for (const build of builds) {
    const waits = at(build, "dependencies");
    if (waits && itemsOf(waits)?.length)
      yield caution(waits, "No DAG follows this: each build runs only by its own cron.");
    const cron = cronOf(build);
    if (!cron) continue;
    const attempts = attemptsOf(build);
    if (attempts && !Number.isInteger(attempts.value)) {
      const message = `This is not a whole number, so the build gets ${USUAL_RETRIES} retries.`;
      yield caution(attempts, message, "Write it without quotes or a point.");
    }
    const id = textOf(at(build, "id"));
    if ("severity" in cron) yield cron;
    else if (id !== undefined && seen.size === seen.add(id).size)
      yield finding(build, `An earlier build has the id ${quote(id)}.`);
    else yield dagOf(build, cron, product);
  }
}
