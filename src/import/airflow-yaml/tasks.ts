import { coerced, type Marker, renderingOf } from "../../catalog/airflow-yaml.ts";
import { Catalog, type ClassEntry } from "../../catalog/catalog.ts";
import { typesOf } from "../../catalog/class-entry.ts";
import { CONTEXT_NAMES } from "../../catalog/context.ts";
import { EMPTY_OPERATOR } from "../../catalog/moves.ts";
import { type Data, type DataMap, isMap, orderedMap, Tag, walk } from "../../spec/data.ts";
import { didYouMean, type Path, quote } from "../../spec/diagnostics.ts";
import { plainSettings } from "../../spec/task.ts";
import { dateText } from "../values.ts";
import type { Source } from "./source.ts";
import type { Field, Fields } from "./templates.ts";
import { argument, asDefaults, type Place, seconds, setting } from "./values.ts";

const STRUCTURE = ["id", "needs", "uses", "with", "run"];
const REFUSED = /^(task_id|dag|task_group|default_args|inlets|outlets|on_\w+_callback)$/;

/** The Airflow whose signatures give a YAML Dag its meaning, whichever is to run it. */
const READER = new Catalog("3.4");

interface DagFacts {
  nodeOf: Place["nodeOf"];
  isNative: boolean;
}

function refusedInRun(marker: Marker, isKeyed: boolean, isNested: boolean): string | undefined {
  if (marker === "$t") return "Airflow renders no template for a task with run.";
  if (marker === "$x" && (isKeyed || isNested))
    return "Under run, $x must be a whole argument and can have no key.";
  return undefined;
}

/** A date or a duration, where the parameter takes one. */
function temporal(entry: ClassEntry, name: string, value: Data): Data | undefined {
  const isDate = typesOf(entry.params.get(name)?.type).includes("datetime");
  const { $const: constant = value } = isMap(value) && Object.keys(value).length === 1 ? value : {};
  const text = isDate ? dateText(constant) : constant;
  return typeof text === "string" ? coerced(entry, name, text) : undefined;
}

/** In a document, a map among a human-in-the-loop task's params describes a field of its form. */
function withForm(uses: Field | undefined, keywords: [string, Data][]): [string, Data][] {
  if (typeof uses?.value !== "string" || !uses.value.includes(".hitl.")) return keywords;
  return keywords.map(([key, value]) => [key, key === "params" ? asDefaults(value) : value]);
}

function mapOrNull(entries: [string, Data][]): DataMap | null {
  return entries.length > 0 ? orderedMap(entries) : null;
}

export class TaskReader {
  readonly #base = READER.baseOperator;

  constructor(
    readonly dag: DagFacts,
    readonly source: Source,
  ) {}

  /** A node, but for its ids. */
  node(fields: Fields, at: Path): DataMap {
    const { source } = this;
    const [uses, given, run] = ["uses", "with", "run"].map((key) =>
      fields.get(key)?.value == null ? undefined : fields.get(key),
    );
    for (const field of [given, run])
      if (field && !field.entries) source.fail(field.at, "Expected a map.");
    const { own, keywords } = this.#settings(fields);
    if (run) {
      const beside = uses ?? (given?.entries?.size ? given : undefined);
      if (beside) source.fail(beside.at, "A task with run has neither uses nor with.");

      return { ...this.#stub(run, own, at), decorator_kwargs: mapOrNull(keywords) };
    }

    const native = fields.get("render_template_as_native_obj")?.value ?? this.dag.isNative;
    const params = [...this.#params(uses, given, native === true), ...withForm(uses, keywords)];
    return {
      kind: "operator",
      operator: uses?.value ?? EMPTY_OPERATOR,
      ...own,
      params: mapOrNull(params),
    };
  }

  /** BaseOperator's arguments: those that are a node's own fields, and the others. */
  #settings(fields: Fields): { own: DataMap; keywords: [string, Data][] } {
    const { source } = this;
    const own: DataMap = {};
    const keywords: [string, Data][] = [];
    for (const [key, field] of fields) {
      if (STRUCTURE.includes(key)) continue;
      if (REFUSED.test(key)) source.fail(field.at, `Airflow's YAML format refuses ${key}.`);
      else if (!this.#base.params.has(key)) {
        const fix =
          didYouMean(key, [...STRUCTURE, "extends", ...this.#base.params.keys()]) ??
          "An operator's own arguments go under with.";
        source.fail(field.at, `${quote(key)} is not a setting of a task.`, fix);
      } else if (Object.hasOwn(plainSettings, `${key}_seconds`))
        own[`${key}_seconds`] = seconds(field, source);
      else if (Object.hasOwn(plainSettings, key) || key === "retry_exponential_backoff")
        own[key] = setting(field, source);
      else keywords.push([key, temporal(this.#base, key, field.value) ?? setting(field, source)]);
    }
    return { own, keywords };
  }

  #params(uses: Field | undefined, given: Field | undefined, isNative: boolean): [string, Data][] {
    const { source } = this;
    const operator = uses?.value ?? EMPTY_OPERATOR;
    const entry = typeof operator === "string" && source.input.catalog.operator(operator);
    if (!entry) {
      const message = "The catalog lacks this operator, so it is unknown which strings it renders.";
      source.fail(uses?.at ?? [], message, "Check the path, or add the class with --catalog.");
      return [];
    }
    const signature = READER.operator(entry.path) ?? entry;
    return [...(given?.entries ?? [])].map(([name, field]) => {
      if (this.#base.params.has(name))
        source.fail(field.at, `${name} is a setting of the task.`, "Move it out of with.");
      const rendering = renderingOf(entry, name, isNative);
      const refusal = `${entry.name} does not render ${quote(name)}, so it takes no marker.`;
      const refuses = (): string | undefined => (rendering ? undefined : refusal);
      const place = { rendering, refuses, nodeOf: this.dag.nodeOf };
      return [name, temporal(signature, name, field.value) ?? argument(field, place, source)];
    });
  }

  #stub(run: Field, own: DataMap, at: Path): DataMap {
    const { source } = this;
    // The arguments reach the handler as they are.
    const place = { rendering: undefined, refuses: refusedInRun, nodeOf: this.dag.nodeOf };
    const given = [...(run.entries ?? [])].map(([name, field]): [string, Data] => {
      if (CONTEXT_NAMES.has(name)) source.fail(field.at, `Airflow reserves the name ${name}.`);
      walk(field.value, (value, path) => {
        if (value instanceof Tag)
          source.fail([...field.at, ...path], "A handler takes no date.", "Put it in quotes.");
      });
      return [name, argument(field, place, source)];
    });
    if (own.queue == null) {
      const fix = "Name the queue of the runtime that has its handler.";
      source.warn(at, 'This task has no queue, so it gets "default".', fix);
    }
    return {
      kind: "python_task",
      decorator: "stub",
      code: "...",
      ...own,
      queue: own.queue ?? "default",
      arguments: mapOrNull(given),
    };
  }
}
