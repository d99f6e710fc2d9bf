// Airflow merges less deeply than a document's own templates do, so these are resolved here.
import { type Data, type DataMap, isMap, own } from "../../spec/data.ts";
import { type Path, quote } from "../../spec/diagnostics.ts";
import { MAX_EXTENDS } from "../../spec/short/nodes.ts";
import { listOf } from "../../spec/short/values.ts";
import type { Source } from "./source.ts";

const FIELD_COST = 20;

export interface Field {
  value: Data;
  /** Where it is written, in the task or in a template. */
  at: Path;
  /** The entries of `with` or `run`. */
  entries?: Fields | undefined;
}

export type Fields = Map<string, Field>;

export function fieldsOf(map: DataMap, at: Path): Fields {
  return new Map(Object.entries(map).map(([key, value]) => [key, { value, at: [...at, key] }]));
}

export class Templates {
  readonly #resolved = new Map<string, Fields>();
  #names: string[] | undefined;

  constructor(
    readonly all: DataMap,
    readonly source: Source,
  ) {}

  /** The fields of a task or template, over those that it extends. */
  resolve({ extends: names, ...written }: DataMap, at: Path, within: string[] = []): Fields {
    const last = fieldsOf(written, at);
    for (const field of [last.get("with"), last.get("run")])
      if (field && isMap(field.value)) field.entries = fieldsOf(field.value, field.at);
    const merged: Fields = new Map();
    const parents = listOf(names ?? []).map((name) =>
      this.#template(name, [...at, "extends"], within),
    );
    for (const layer of [...parents, last]) {
      for (const [key, field] of layer ?? []) {
        const under = field.entries && merged.get(key)?.entries;
        const entries = under ? new Map([...under, ...(field.entries ?? [])]) : field.entries;
        merged.set(key, { ...field, entries });
        this.source.spend(FIELD_COST * (1 + (entries?.size ?? 0)), at);
      }
    }
    return merged;
  }

  #template(name: Data, at: Path, within: string[]): Fields | null {
    const { source } = this;
    if (typeof name !== "string") return source.fail(at, "Expected the name of a template.");
    const known = this.#resolved.get(name);
    if (known) return known;
    const template = own(this.all, name);
    if (!isMap(template)) {
      const fix = source.hint(name, (this.#names ??= Object.keys(this.all)));
      return source.fail(at, `No template is named ${quote(name)}.`, fix);
    }
    if (within.includes(name)) return source.fail(at, `${quote(name)} extends itself.`);
    if (within.length >= MAX_EXTENDS)
      return source.fail(at, `Templates extend each other more than ${MAX_EXTENDS} deep.`);
    const fields = this.resolve(template, ["templates", name], [...within, name]);
    this.#resolved.set(name, fields);
    return fields;
  }
}
