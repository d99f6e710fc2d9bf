// A document's values, in dag-factory's spelling.
import type { ClassEntry } from "../../catalog/catalog.ts";
import { readPodArgument } from "../../catalog/pod-values.ts";
import { type AirflowSymbol, homeOf, isAirflow2 } from "../../catalog/symbols.ts";
import type { Asset, AssetExpression } from "../../spec/assets.ts";
import {
  approximate,
  type Data,
  type DataMap,
  isMap,
  orderedMap,
  present,
  walk,
} from "../../spec/data.ts";
import { parseIsoDate } from "../../spec/dates.ts";
import { type Diagnostic, error, type Path, quote, warning } from "../../spec/diagnostics.ts";
import { asTagged, type Tagged } from "../../spec/values.ts";
import { type ExportInput, LOSS } from "../exporter.ts";
import { argument } from "../python/arguments.ts";
import { asset } from "../python/assets.ts";
import type * as py from "../python/tree.ts";
import type { Tools } from "../python/writer.ts";
import { Module } from "./module.ts";

export type Fields = Record<string, Data | undefined>;

function construct(path: string, args: Data[], keywords: Fields = {}): DataMap {
  return { __type__: path, ...(args.length > 0 && { __args__: args }), ...present(keywords) };
}

export function duration(seconds: number | undefined): Data | undefined {
  return seconds === undefined ? undefined : construct("datetime.timedelta", [], { seconds });
}

function resolved(path: string): DataMap {
  return construct("pkgutil.resolve_name", [path]);
}

/** One export under way. */
export class Writer {
  readonly diagnostics: Diagnostic[] = [];
  readonly module: Module;

  constructor(readonly input: ExportInput) {
    this.module = new Module(input.document, input.catalog);
  }

  lose(path: Path, message: string): undefined {
    this.diagnostics.push(warning(LOSS, path, message));
  }

  refuse(path: Path, message: string, fix?: string): null {
    this.diagnostics.push(error("export", path, message, fix));
    return null;
  }

  airflow(symbol: AirflowSymbol, args: Data[], keywords?: Fields): DataMap {
    const { module, member } = homeOf(symbol, this.input.catalog.version);
    return construct(`${module}.${member}`, args, keywords);
  }

  inModule(wish: string, write: (tools: Tools) => py.Expr): DataMap {
    return resolved(this.module.value(wish, write));
  }

  map(given: Fields | undefined, at: Path): DataMap {
    const entries = Object.entries(present(given ?? {}));
    for (const [key] of entries.filter(([name]) => /^__(type|args|and|or|join)__$/.test(name)))
      this.refuse([...at, key], `dag-factory would act on the key ${quote(key)}.`);
    return orderedMap(entries.map(([key, one]) => [key, this.value(one, [...at, key])]));
  }

  value(given: Data, at: Path): Data {
    if (Array.isArray(given)) return given.map((item, index) => this.value(item, [...at, index]));
    if (isMap(given)) return this.map(given, at);
    const tagged = asTagged(given);
    return tagged ? this.#tagged(tagged, given, at) : given;
  }

  /** As the constructor of `entry` needs it. */
  argument(entry: ClassEntry | undefined, name: string, given: Data, at: Path): Data {
    const number = approximate(given);
    if (typeof number === "number" && entry?.takesTimedelta(name)) return duration(number) ?? null;
    let needsPython = name === "params" && !!entry?.path.includes(".hitl.");
    walk(given, (inner) => void (needsPython ||= asTagged(inner)?.$type === "file"));
    if (needsPython)
      return this.inModule(name, ({ values }) => argument(entry, name, given, values));
    return this.value(readPodArgument(entry, name, given)?.value ?? given, at);
  }

  asset(given: Asset, at: Path): Data {
    const { name, uri, group, extra, watchers } = given;
    if (watchers?.length) return this.inModule("asset", ({ values }) => asset(given, values));
    const identity = isAirflow2(this.input.catalog.version)
      ? { uri: uri || name }
      : { name: name || undefined, uri: uri || undefined };
    return this.airflow(
      "Asset",
      [],
      this.map({ ...identity, group: group || undefined, extra }, at),
    );
  }

  condition(given: AssetExpression, at: Path): Data {
    if (given.op === "asset") return this.asset(given.asset, [...at, "asset"]);
    if (given.op === "alias") return this.airflow("AssetAlias", [given.name]);
    const items = given.items.map((item, index) => this.condition(item, [...at, "items", index]));
    return items.length === 1
      ? (items[0] as Data)
      : this.airflow(given.op === "all" ? "AssetAll" : "AssetAny", items);
  }

  #tagged(tagged: Tagged, given: Data, at: Path): Data {
    switch (tagged.$type) {
      case "none":
        return null;
      case "timedelta":
        return duration(tagged.seconds) ?? null;
      case "import":
        return resolved(tagged.path);
      case "datetime": {
        const { offset, parts = [], text = "" } = parseIsoDate(tagged.value) ?? {};
        return offset ? construct("pendulum.parse", [text]) : construct("datetime.datetime", parts);
      }
      case "object": {
        const args = this.value(tagged.args ?? [], [...at, "args"]) as Data[];
        return construct(tagged.class, args, this.map(tagged.kwargs, [...at, "kwargs"]));
      }
      case "xcom":
        return this.#pulled(tagged, at);
      default:
        return this.inModule(tagged.$type, ({ values }) => values.of(given));
    }
  }

  #pulled({ node, key }: Extract<Tagged, { $type: "xcom" }>, at: Path): string {
    const { graph } = this.input;
    const producer = graph.get(node);
    this.lose(at, "dag-factory cannot pass this XCom, so Jinja pulls it and gives it as text.");
    const keyed = key === undefined ? "" : `, key=${JSON.stringify(key)}`;
    return `{{ ti.xcom_pull(task_ids=${JSON.stringify(producer && graph.fullId(producer))}${keyed}) }}`;
  }
}
