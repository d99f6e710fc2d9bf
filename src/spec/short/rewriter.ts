import type { Code } from "../codes.ts";
import { type Data, type DataMap, isMap, orderedMap, own } from "../data.ts";
import { error, type Path, quote } from "../diagnostics.ts";
import { durationSeconds } from "../durations.ts";
import { classAdvice, fieldAdvice } from "../habits.ts";
import { callbacks } from "../task.ts";
import type { ClassKind, Expansion, Signature } from "./context.ts";
import type { Layer, Move } from "./layers.ts";
import { argument, argumentsFor, imported, isNumber, listOf } from "./values.ts";
import { extended } from "../quick.ts";

export const EVENTS = Object.keys(callbacks.shape);
const CALLBACK_KEYS = EVENTS.map((event) => [event, `${event}_callback`] as const);
const MAX_SEARCHES = 100;
const MAX_CANDIDATES = 8;

/** The full path for a class name. After an error it is a stand-in, so that the rest is checked. */
export function classPath(kind: ClassKind, name: Data, at: Path, expansion: Expansion): Data {
  if (typeof name !== "string" || !/^[A-Za-z_]\w*$/.test(name)) return name;
  const byName = expansion.classes.byName(kind);
  const [only, ...others] = byName.get(name) ?? [];
  if (only && others.length === 0) return only;
  // Each search compares with every class of the catalog.
  const searches = expansion.diagnostics.length < MAX_SEARCHES;
  const noun = kind.slice(0, -1);
  const [message, fix] = only
    ? [
        `The catalog has several ${kind} named ${name}.`,
        `Use one of: ${[only, ...others].slice(0, MAX_CANDIDATES).join(", ")}.`,
      ]
    : [
        `The catalog has no ${noun} named ${quote(name)}.`,
        (searches ? classAdvice(name, [...byName.keys()]) : undefined) ??
          "Find it with dagspec catalog search.",
      ];
  expansion.diagnostics.push(error("class_name", at, message, fix));
  return "unknown.Class";
}

/** Rewrites one map's short forms, and remembers where each part was typed. */
export class Rewriter implements Layer {
  fields: DataMap;
  readonly moves: Move[] = [];

  constructor(
    typed: DataMap,
    readonly at: Path,
    readonly expansion: Expansion,
  ) {
    this.fields = extended(typed, {});
  }

  fail(code: Code, key: string, message: string, fix?: string): void {
    this.expansion.diagnostics.push(error(code, [...this.at, key], message, fix));
    delete this.fields[key];
  }

  change(key: string, rewrite: (value: Data) => Data): void {
    const value = this.fields[key];
    if (value != null) this.fields[key] = rewrite(value);
  }

  /** Moves a field to another name, or into the map `section`. */
  move(key: string, section: string | undefined, name: string, value: Data): void {
    const map = section ? (this.fields[section] ?? {}) : this.fields;
    if (!isMap(map)) return void delete this.fields[key];
    if (own(map, name) != null) {
      return this.fail(
        "schema",
        key,
        `This is also given as ${section ? `${section}.` : ""}${name}.`,
      );
    }
    delete this.fields[key];
    if (section) this.fields[section] = orderedMap([...Object.entries(map), [name, value]]);
    else this.fields[name] = value;
    this.moves.push([section ? [section, name] : [name], [key]]);
  }

  /** Rewrites a map within this one. */
  inner(path: Path, typed: Data, rewrite: (inner: Rewriter) => void, from = path): Data {
    if (!isMap(typed)) return typed;
    const inner = new Rewriter(typed, [...this.at, ...from], this.expansion);
    rewrite(inner);
    for (const [to, origin] of inner.moves)
      this.moves.push([
        [...path, ...to],
        [...from, ...origin],
      ]);
    return inner.fields;
  }

  each(key: string, rewrite: (inner: Rewriter) => void): void {
    this.change(key, (list) =>
      Array.isArray(list) ? list.map((item, at) => this.inner([key, at], item, rewrite)) : list,
    );
  }

  /** A single value stands for a list of it. */
  list(key: string, item: (value: Data) => Data = (value) => value): void {
    if (this.fields[key] != null && !Array.isArray(this.fields[key]))
      this.moves.push([[key, 0], [key]]);
    this.change(key, (value) => listOf(value).map(item));
  }

  /** `x: 5m` and `x_seconds: 5m` are both `x_seconds: 300`. */
  durations(...names: string[]): void {
    for (const name of names) {
      const full = `${name}_seconds`;
      this.change(full, (value) => durationSeconds(value) ?? value);
      const value = this.fields[name];
      if (value === undefined) continue;
      const isSpan = isMap(value) && value.$type === "timedelta" && Object.keys(value).length === 2;
      const given = isSpan ? (value.seconds ?? value) : value;
      const seconds = given === null || isNumber(given) ? given : durationSeconds(given);
      if (seconds !== undefined) this.move(name, undefined, full, seconds);
      else
        this.fail(
          "schema",
          name,
          "Expected a duration such as 30s, 5m or 1h30m, or a number of seconds.",
        );
    }
  }

  /** Moves the fields that are no part of the format into `section`, as arguments of a class. */
  looseArguments(
    section: string,
    known: ReadonlySet<string>,
    signature: Signature | undefined,
  ): void {
    this.change(section, (given) => argumentsFor(signature, given));
    for (const key of Object.keys(this.fields)) {
      if (known.has(key)) continue;
      const name = signature?.isPod ? podParameter(key, signature) : key;
      if (!signature || signature.params.has(name)) {
        this.move(key, section, name, argument(signature, name, this.fields[key] ?? null));
        continue;
      }
      const fix = fieldAdvice(key, [...known, ...signature.params.keys()]);
      this.fail(
        "unknown_field",
        key,
        `This is no field here, and no parameter of ${signature.name.replace(/^The /, "the ")}.`,
        fix,
      );
    }
  }

  /** `on_failure_callback: …` is `callbacks.on_failure`, and one callback stands for a list. */
  callbacks(): void {
    const entries = (path: Path, from: Path, value: Data): Data => {
      if (value === null) return null;
      return listOf(value).map((item, at) => {
        const [to, typed] = [[...path, at], Array.isArray(value) ? [...from, at] : from];
        this.moves.push([to, typed]);
        if (typeof item !== "string" && !(isMap(item) && "$type" in item))
          return this.inner(to, item, notifier, typed);
        this.moves.push([[...to, "callable"], typed]);
        return { callable: typeof item === "string" ? imported(item) : item };
      });
    };
    this.change("callbacks", (events) => {
      if (!isMap(events)) return events;
      const full = Object.entries(events).map(([event, value]) => [
        event,
        entries(["callbacks", event], ["callbacks", event], value),
      ]);
      return Object.fromEntries(full) as DataMap;
    });
    for (const [event, key] of CALLBACK_KEYS) {
      const value = this.fields[key];
      if (value !== undefined)
        this.move(key, "callbacks", event, entries(["callbacks", event], [key], value));
    }
  }
}

const NOTIFIER_FIELDS = new Set(["notifier", "params"]);

export function notifier(entry: Rewriter): void {
  const { expansion, at } = entry;
  entry.change("notifier", (name) => classPath("notifiers", name, [...at, "notifier"], expansion));
  const path = entry.fields.notifier;
  if (typeof path === "string")
    entry.looseArguments("params", NOTIFIER_FIELDS, expansion.classes.signature("notifiers", path));
}

const CONTAINER_NAMES = new Map(
  Object.entries({
    resources: "container_resources",
    env: "env_vars",
    command: "cmds",
    args: "arguments",
  }),
);

/** A pod operator's name for what a manifest calls `key`. */
export function podParameter(key: string, { params }: Signature): string {
  const snake = key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
  return CONTAINER_NAMES.get(key) ?? (params.has(snake) ? snake : key.toLowerCase());
}
