import { isDeepStrictEqual } from "node:util";
import type { ClassEntry } from "../../catalog/catalog.ts";
import { heirOf } from "../../catalog/inheritance.ts";
import { homeOf } from "../../catalog/symbols.ts";
import { type Data, type DataMap, orderedMap, present } from "../../spec/data.ts";
import { type Path, quote } from "../../spec/diagnostics.ts";
import {
  type OperatorNode,
  parametersOf,
  type PythonNode,
  type TaskNode,
} from "../../spec/nodes.ts";
import { asTagged } from "../../spec/values.ts";
import { operatorPath } from "../python/variables.ts";
import { settings, takerOf } from "./settings.ts";
import { type Fields, type Writer } from "./values.ts";

/** The keys of a task that dag-factory reads itself. */
const OWN_KEYS =
  /^(task_id|operator|decorator|dependencies|task_group_name|expand|partial|variables_as_arguments|python_callable_(name|file))$/;

/** It also rewrites these, before it tells a function's arguments from the decorator's. */
const REWRITTEN = /^(python_callable|inlets|outlets|on_\w+_callback|dag|task_group)$/;

export class TaskWriter {
  constructor(
    readonly writer: Writer,
    readonly takers: ClassEntry[],
  ) {}

  fields(node: OperatorNode | PythonNode): DataMap {
    const { writer } = this;
    const at = writer.input.graph.pathOf(node);
    if (node.mapping?.expand_kwargs != null)
      writer.refuse(
        [...at, "mapping", "expand_kwargs"],
        "dag-factory has no expand_kwargs.",
        "Use expand.",
      );
    for (const field of ["is_setup", "is_teardown", "is_result"])
      if (Reflect.get(node, field))
        writer.lose([...at, field], `dag-factory has no ${field}, so this is a plain task.`);
    if ((node.lineage ?? "inherit") !== "inherit")
      writer.lose([...at, "lineage"], "dag-factory cannot switch lineage.");
    const ends = (["inlets", "outlets"] as const).map((end) => [
      end,
      node[end]?.map((one, index) =>
        one.uri && Object.keys(present(one)).length === 1
          ? one.uri
          : writer.asset(one, [...at, end, index]),
      ),
    ]);
    const common = present({
      ...this.#inherited(node),
      ...settings(node, at, writer),
      ...(node.is_teardown && { trigger_rule: "all_done_setup_success" }),
      ...(Object.fromEntries(ends) as Fields),
      map_index_template: node.mapping?.map_index_template,
    });
    return node.kind === "operator"
      ? this.#operator(node, common, at)
      : this.#decorated(node, common, at);
  }

  /** The defaults that Airflow would not pass on to this task, or not in the form that it needs. */
  #inherited(node: TaskNode): Fields {
    const { writer, takers } = this;
    const { graph, catalog } = writer.input;
    const fields: Fields = {};
    for (const { name, value, from, entry } of heirOf(node, graph, catalog).arguments) {
      const spelled = (taker?: ClassEntry): Data =>
        writer.argument(taker, name, value, [...from.path, name]);
      const taker = takerOf(name, takers);
      const isBase = catalog.baseOperator.params.has(name);
      const isPassed =
        node.kind === "operator" || (isBase && !node.mapping && name !== "multiple_outputs");
      if (!isPassed || (taker !== entry && !isDeepStrictEqual(spelled(taker), spelled(entry))))
        fields[name] = spelled(entry);
    }
    return fields;
  }

  #arguments(
    given: DataMap | undefined,
    at: Path,
    write: (name: string, value: Data, at: Path) => Data,
  ): DataMap {
    return orderedMap(
      Object.entries(given ?? {}).map(([name, value]) => [
        name,
        OWN_KEYS.test(name)
          ? this.writer.refuse(
              [...at, name],
              `dag-factory would take ${quote(name)} for a key of its own.`,
            )
          : write(name, value, [...at, name]),
      ]),
    );
  }

  #keyword(entry: ClassEntry | undefined, name: string, value: Data, at: Path): Data {
    const { writer } = this;
    const tagged = asTagged(value);
    if (name === "execution_delta" && value !== null) {
      const seconds = tagged?.$type === "timedelta" ? tagged.seconds : value;
      if (Number.isInteger(seconds)) return `${seconds as number} seconds`;
      return writer.refuse(at, "dag-factory takes only a whole, positive number of seconds here.");
    }
    if (!tagged || !/^(python_callable|execution_date_fn)$/.test(name))
      return writer.argument(entry, name, value, at);
    return tagged.$type === "import"
      ? tagged.path
      : writer.module.value(name, ({ values }) => values.of(value));
  }

  #operator(node: OperatorNode, common: DataMap, at: Path): DataMap {
    const { graph, catalog } = this.writer.input;
    const entry = catalog.operator(node.operator);
    const expand = this.#arguments(
      node.mapping?.expand,
      [...at, "mapping", "expand"],
      (name, value, within) => {
        if (Array.isArray(value))
          return value.map((item, index) =>
            this.writer.argument(entry, name, item, [...within, index]),
          );
        const producer = this.#producer(value);
        if (producer?.kind === "operator") return `${graph.fullId(producer)}.output`;
        return this.writer.refuse(
          within,
          "dag-factory maps an operator only over another operator's output.",
        );
      },
    );
    const params = this.#arguments(node.params, [...at, "params"], (name, value, within) =>
      this.#keyword(entry, name, value, within),
    );
    const fixed = Object.entries({ ...params, ...common }).filter(
      ([name]) => !Object.hasOwn(expand, name),
    );
    return {
      operator: operatorPath(node.operator, catalog),
      ...orderedMap(fixed),
      ...(node.mapping && { expand }),
    };
  }

  #decorated(node: PythonNode, common: DataMap, at: Path): DataMap {
    const { writer } = this;
    const entry = writer.input.catalog.entryOf(node);
    const own = {
      ...this.#arguments(
        node.decorator_kwargs,
        [...at, "decorator_kwargs"],
        (name, value, within) => writer.argument(entry, name, value, within),
      ),
      ...(node.multiple_outputs && { multiple_outputs: true }),
      ...common,
    };
    for (const name of parametersOf(node).filter(
      (one) =>
        Object.hasOwn(own, one) || (REWRITTEN.test(one) && !node.extra_parameters?.includes(one)),
    ))
      writer.refuse(
        at,
        `dag-factory cannot tell the function's ${quote(name)} from the task's.`,
        "Rename the parameter.",
      );
    const expand = this.#arguments(
      node.mapping?.expand,
      [...at, "mapping", "expand"],
      (_, value, within) =>
        Array.isArray(value)
          ? writer.value(value, within)
          : (this.#reference(value) ??
            writer.refuse(
              within,
              "dag-factory maps a function only over a Python task whose whole id is one word.",
            )),
    );
    const given = this.#arguments(node.arguments, [...at, "arguments"], (_, value, within) => {
      if (typeof value === "string" && /^\+\w*(\[["'].*\])?$/.test(value))
        return writer.refuse(within, "dag-factory would take this text for a task's output.");
      return this.#reference(value) ?? writer.value(value, within);
    });
    const fixed = orderedMap(
      Object.entries(given).filter(([name]) => !Object.hasOwn(expand, name)),
    );
    return {
      decorator: this.#decorator(node, entry, at),
      python_callable: node.python_callable ?? writer.module.function(node),
      ...own,
      ...(node.mapping
        ? { ...(Object.keys(fixed).length > 0 && { partial: fixed }), expand }
        : fixed),
    };
  }

  #decorator(
    { decorator: kind = "task" }: PythonNode,
    entry: ClassEntry | undefined,
    at: Path,
  ): Data {
    if (kind === "task") return `${homeOf("task", this.writer.input.catalog.version).module}.task`;
    if (!entry)
      return this.writer.refuse(
        [...at, "decorator"],
        "The catalog does not say where this decorator is.",
      );
    return entry.path.replace(/\w+$/, kind === "stub" ? kind : `${kind}_task`);
  }

  #producer(value: Data): TaskNode | undefined {
    const tagged = asTagged(value);
    return tagged?.$type === "xcom"
      ? (this.writer.input.graph.get(tagged.node) as TaskNode)
      : undefined;
  }

  /** `+task`, which dag-factory resolves only for a Python task whose whole id is one word. */
  #reference(value: Data): string | undefined {
    const [tagged, producer] = [asTagged(value), this.#producer(value)];
    if (tagged?.$type !== "xcom" || producer?.kind !== "python_task") return undefined;
    if (!/^\w+$/.test(this.writer.input.graph.fullId(producer)) || /["'\]]/.test(tagged.key ?? ""))
      return undefined;
    return `+${producer.task_id}${tagged.key === undefined ? "" : `["${tagged.key}"]`}`;
  }
}
