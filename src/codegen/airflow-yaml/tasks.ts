import { renderingOf } from "../../catalog/airflow-yaml.ts";
import type { ClassEntry } from "../../catalog/catalog.ts";
import { type Heir, heirOf } from "../../catalog/inheritance.ts";
import { EMPTY_OPERATOR } from "../../catalog/moves.ts";
import { readExecutorConfig, readPodArgument } from "../../catalog/pod-values.ts";
import { type Data, type DataMap, isMap, orderedMap } from "../../spec/data.ts";
import { keywordsField, keywordsOf, type PythonNode, type TaskNode } from "../../spec/nodes.ts";
import { plainSettings } from "../../spec/task.ts";
import type { ExportInput } from "../exporter.ts";
import type { Values } from "./values.ts";

const SETTINGS = [...Object.keys(plainSettings), "retry_exponential_backoff"];

/** The template that holds what tasks take from the DAG's `default_args`. */
export const DEFAULTS = "defaults";

function* missingFeatures(task: TaskNode): Iterable<[string[], string]> {
  if (task.mapping) yield [["mapping"], "a mapped task"];
  if (task.is_setup) yield [["is_setup"], "a setup task"];
  if (task.is_teardown) yield [["is_teardown"], "a teardown task"];
  if (task.retry_policy) yield [["retry_policy"], "a retry policy"];
  if (task.lineage && task.lineage !== "inherit") yield [["lineage"], "a lineage switch"];
  for (const end of ["inlets", "outlets"] as const) if (task[end]?.length) yield [[end], "assets"];
  for (const [event, list] of Object.entries(task.callbacks ?? {}))
    if (list?.length) yield [["callbacks", event], "callbacks"];
  if (readExecutorConfig(task.executor_config))
    yield [["executor_config", "pod_override"], "a pod_override"];
}

export class TaskWriter {
  /** The settings that every task shares. */
  readonly defaults: DataMap = {};

  constructor(
    readonly input: ExportInput,
    readonly values: Values,
  ) {}

  /** A task, but for its id and its needs. */
  write(node: TaskNode): DataMap {
    const { graph, catalog } = this.input;
    const heir = heirOf(node, graph, catalog);
    const { task, pathOf } = heir;
    if (task.kind === "python_task" && task.decorator !== "stub") {
      this.values.findings.refuse(pathOf("code"), "a Python task");
      return {};
    }
    for (const [path, what] of missingFeatures(task))
      this.values.findings.refuse(pathOf(...path), what);
    const own: DataMap = {};
    for (const [name, value, within] of this.#settings(heir)) {
      if (pathOf(...within)[0] === "default_args") {
        this.defaults[name] = value;
        own.extends = DEFAULTS;
      } else own[name] = value;
    }
    if (task.kind === "python_task") return { ...own, ...this.#stub(task, heir) };
    const entry = catalog.entryOf(task);
    if (!entry) throw new Error(`The catalog has no class for ${task.id}.`);
    const given = this.#arguments(heir, entry);
    return {
      ...(entry.path !== EMPTY_OPERATOR && { uses: entry.path }),
      ...own,
      ...(given.length > 0 && { with: orderedMap(given) }),
    };
  }

  /** BaseOperator's arguments, each with its path in the task. */
  *#settings({ task, pathOf }: Heir): Iterable<[string, Data, string[]]> {
    const { values } = this;
    const base = this.input.catalog.baseOperator;
    for (const field of SETTINGS) {
      const value = Reflect.get(task, field) as Data | undefined;
      if (value === undefined) continue;
      const name = field.replace(/_seconds$/, "");
      const isDuration = name !== field && (Number.isInteger(value) || base.takesTimedelta(name));
      const at = pathOf(field);
      yield [
        name,
        isDuration ? values.duration(value as number, at) : values.setting(value, at),
        [field],
      ];
    }
    for (const [name, value] of Object.entries(keywordsOf(task) ?? {})) {
      if (!base.params.has(name)) continue;
      const within = [keywordsField(task), name];
      const at = pathOf(...within);
      if (name === "default_args") values.findings.refuse(at, "a task's own default_args");
      yield [name, values.temporal(base, name, value, at) ?? values.setting(value, at), within];
    }
  }

  #arguments({ task, pathOf }: Heir, entry: ClassEntry): [string, Data][] {
    const { catalog, document } = this.input;
    const given = keywordsOf(task) ?? {};
    const native = given.render_template_as_native_obj ?? document.render_template_as_native_obj;
    if (entry.path.includes(".hitl.") && Object.values(given.params ?? {}).some(isMap))
      this.values.findings.refuse(pathOf("params", "params"), "the fields of a form");
    return Object.entries(given)
      .filter(([name]) => !catalog.baseOperator.params.has(name))
      .map(([name, typed]) => {
        const value = readPodArgument(entry, name, typed)?.value ?? typed;
        const rendering = renderingOf(entry, name, native === true);
        return [name, this.values.argument(entry, name, value, pathOf("params", name), rendering)];
      });
  }

  #stub(task: PythonNode, { pathOf }: Heir): DataMap {
    const { values } = this;
    const base = this.input.catalog.baseOperator;
    for (const name of Object.keys(task.decorator_kwargs ?? {}))
      if (!base.params.has(name))
        values.findings.refuse(pathOf("decorator_kwargs", name), "this argument of a stub");
    if (task.extra_parameters?.length)
      values.findings.refuse(pathOf("extra_parameters"), "a stub's parameters without values");
    const run = Object.entries(task.arguments ?? {}).map(([name, value]): [string, Data] => [
      name,
      values.handlerArgument(value, pathOf("arguments", name)),
    ]);
    return { ...(task.multiple_outputs && { multiple_outputs: true }), run: orderedMap(run) };
  }
}
