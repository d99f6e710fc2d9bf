import type { Document } from "../../spec/document.ts";
import { tooManyWaits } from "../../spec/wiring.ts";
import type { Exported, ExportInput } from "../exporter.ts";
import { type Alert, callbackAlerts, hoist, named, successMail } from "./alerts.ts";
import { conditionsOf, isBranch, isShortCircuit } from "./conditions.ts";
import { type Configuration, configurationOf } from "./configuration.ts";
import { Context } from "./context.ts";
import { expression, literal } from "./ids.ts";
import { print, type PrintedStage } from "./print.ts";
import { Triggers } from "./schedule.ts";
import { sensorOf } from "./sensors.ts";
import { type Stage, stagesOf } from "./stages.ts";
import { bridge, type Step, stepsOf } from "./steps.ts";
import { isRedundant, PLACEMENT, reportIdle, reportSettings, type Task, taskOf } from "./tasks.ts";

/** The first line is exported. The second says how to publish the document, and not what it does. */
const HANDLED = [
  ...[
    "dag_id",
    "timezone",
    "schedule",
    "tags",
    "max_active_runs",
    "default_args",
    "params",
    "callbacks",
    "nodes",
    "edges",
  ],
  ...["spec_version", "output_mode", "team", "environments", "source"],
];

function reportDocument({ source: { document, graph }, losses }: Context): void {
  losses.rest(document, HANDLED, (field) => [field]);
  if (document.max_active_runs)
    losses.add(
      ["max_active_runs"],
      "At this limit Orchestra skips a new run, where Airflow queues it.",
    );
  for (const node of graph.nodes) {
    if (node.kind === "note" && node.include_in_docs)
      losses.dropped(graph.pathOf(node, "text"), node.text);
    if (node.kind !== "task_group") continue;
    losses.rest(node, [...PLACEMENT, "group_id", "prefix_group_id", "default_args"], (field) =>
      graph.pathOf(node, field),
    );
  }
  graph.edges.forEach(({ label }, index) =>
    losses.rest({ label }, [], (field) => ["edges", index, field]),
  );
}

/** A mail that is sent exactly when everything else has succeeded is an alert. */
function finalMail(steps: Step[], { losses }: Context): { step: Step; alert: Alert } | undefined {
  const [step, other] = steps.filter(({ downstream }) => downstream.size === 0);
  const isStraight = steps.every(
    (one) => one.rule === "all_success" && !isBranch(one) && !isShortCircuit(one),
  );
  const alert =
    step && !other && steps.length > 1 && isStraight && !step.task?.mapping && successMail(step);
  if (!alert) return undefined;
  losses.add(
    step.pathOf(),
    "This mail is now the pipeline's success alert: it keeps only its recipients and a short, fixed subject.",
  );
  return { step, alert };
}

/** Leaves out the steps that are no tasks in Orchestra. */
function reduce(
  all: Step[],
  triggers: Triggers,
  context: Context,
): { steps: Step[]; sensor?: object | undefined; alerts: Alert[] } {
  const steps = new Set(all);
  const remove = (step: Step): void => {
    reportSettings(step, context.losses);
    bridge(step);
    steps.delete(step);
    context.byName.delete(step.name);
    context.byNodeId.delete(step.node.id);
  };
  for (const step of all) {
    if (!isRedundant(step)) continue;
    reportIdle(step, context);
    remove(step);
  }
  const opening = sensorOf([...steps], triggers, context);
  opening?.steps.forEach(remove);
  const mail = finalMail([...steps], context);
  if (mail) remove(mail.step);

  return { steps: [...steps], sensor: opening?.sensor, alerts: mail ? [mail.alert] : [] };
}

function unlessEmpty<T extends object>(value: T): T | undefined {
  return Object.values(value).some((one) => one !== undefined) ? value : undefined;
}

interface Pipeline {
  stages: Map<Step, Stage>;
  tasks: Map<Step, Task>;
  configuration: Configuration;
}

function stageBody(
  stage: Stage,
  { stages, tasks, configuration }: Pipeline,
  { source, losses }: Context,
): PrintedStage {
  const { graph, document } = source;
  const taskBody = (step: Step): object => {
    const { job, alerts, configuration: own } = tasks.get(step) as Task;
    return {
      name: losses.name(step.name, step.pathOf()),
      ...job,
      depends_on: [...step.upstream].filter((one) => stages.get(one) === stage).map(({ id }) => id),
      // A stage takes neither tags nor a configuration.
      tags: unlessEmpty((document.tags ?? []).map(literal)),
      configuration:
        JSON.stringify(own) === JSON.stringify(configuration) ? undefined : unlessEmpty(own),
      alerts: named(alerts),
    };
  };
  const [first] = stage.steps as [Step];
  const matrix = tasks.get(first)?.matrix;
  const before = new Set(
    stage.steps.flatMap(({ upstream }) => [...upstream].map((one) => stages.get(one)?.id)),
  );
  before.delete(stage.id);
  const body = {
    name: losses.name(graph.fullId(stage.node), graph.pathOf(stage.node)),
    depends_on: [...before],
    condition: stage.condition && expression(stage.condition),
    matrix: matrix && {
      inputs: { item: matrix.items },
      max_parallel: first.task?.max_active_tis_per_dagrun,
    },
    tasks: Object.fromEntries(stage.steps.map((step) => [step.id, taskBody(step)])),
  };
  const nodes = [stage, ...stage.steps].map(({ node }) => Number(graph.pathOf(node)[1]));
  return { id: stage.id, body, nodes };
}

function concurrency({ max_active_runs }: Document): object | undefined {
  return unlessEmpty({ max_active: max_active_runs });
}

export function exportOrchestra(source: ExportInput): Exported {
  const { document, graph, catalog } = source;
  const all = stepsOf(graph, catalog);
  if (!all) return { text: "", diagnostics: [tooManyWaits()] };
  const context = new Context(source, all);
  const { losses } = context;
  reportDocument(context);
  const triggers = new Triggers(document, losses);
  const configuration = configurationOf(
    document.default_args ?? {},
    (field) => ["default_args", field],
    losses,
  );
  const { steps, sensor, alerts } = reduce(all, triggers, context);
  const stages = stagesOf(steps, conditionsOf(steps, losses), graph);
  const tasks = new Map(steps.toReversed().map((step) => [step, taskOf(step, context)]));
  const common = hoist([...tasks.values()].map((task) => task.alerts));
  const root = {
    version: "v1",
    name: losses.name(document.dag_id, ["dag_id"]),
    // Beside a sensor, a schedule would start runs that do not wait for it.
    schedule: sensor ? undefined : unlessEmpty(triggers.ticks),
    sensors: sensor && { start: sensor },
    trigger_events: unlessEmpty(triggers.events),
    configuration: unlessEmpty({ ...configuration, concurrency: concurrency(document) }),
    inputs: unlessEmpty(Object.fromEntries(context.inputs.declared)),
    alerts: named([
      ...common,
      ...callbackAlerts(document.callbacks, (...path) => path, context),
      ...alerts,
    ]),
  };
  const printed = [...new Set(stages.values())].map((stage) =>
    stageBody(stage, { stages, tasks, configuration }, context),
  );
  return { text: print(root, printed, losses.all), diagnostics: losses.all };
}
