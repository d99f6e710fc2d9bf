// The way back: a full document as a person would type it.
import { isDeepStrictEqual } from "node:util";
import { type Data, type DataMap, isMap, orderedMap, Tag } from "../data.ts";
import type { Document } from "../document.ts";
import { append } from "../graph.ts";
import type { Classes, ClassKind, Signature } from "./context.ts";
import { inferNames, takeNeeds } from "./links.ts";
import { FIELDS } from "./nodes.ts";
import { EVENTS, podParameter } from "./rewriter.ts";
import { durationText } from "../durations.ts";
import { argument, schedule } from "./values.ts";
import { className } from "../fields.ts";

type Entry = [string, Data];

const DURATIONS = /^(retry_delay|execution_timeout|dagrun_timeout)_seconds$/;
const INFERRED = ["id", "function_name", "code"];
/** Keys that a node would not take for an argument. */
const SHORT_KEYS = new Set([
  "retry_delay",
  "execution_timeout",
  ...EVENTS.map((event) => `${event}_callback`),
]);

/** A parsed value as it would be read from a file. */
export function plainData(value: unknown): Data {
  if (value instanceof Tag) return plainData(value.fields);
  if (Array.isArray(value)) return value.map(plainData);
  if (!isMap(value)) return value as Data;
  const given = Object.entries(value).filter(([, inner]) => inner !== undefined);
  return orderedMap(given.map(([key, inner]) => [key, plainData(inner)]));
}

/** The first spelling that expands to the value, or else the value. */
function spelled(
  value: Data,
  spellings: (Data | undefined)[],
  expand: (short: Data) => Data,
): Data {
  return (
    spellings.find((short) => short !== undefined && isDeepStrictEqual(expand(short), value)) ??
    value
  );
}

function secondsText(value: Data | undefined): string | undefined {
  return typeof value === "number" ? durationText(value) : undefined;
}

function uriOf(asset: Data | undefined): Data | undefined {
  return isMap(asset) && Object.keys(asset).join() === "uri" ? asset.uri : asset;
}

function shortSchedule(full: Data): Data {
  if (!isMap(full)) return full;
  const { expression, preset, seconds, type } = full;
  const conditions = isMap(expression) ? ((expression.items ?? [expression]) as DataMap[]) : [];
  const uris = conditions.map(({ asset }) => uriOf(asset)).filter((uri) => typeof uri === "string");
  return spelled(full, [expression, preset, secondsText(seconds), type, uris], schedule);
}

class Shortener {
  constructor(readonly classes: Classes) {}

  settings(fields: DataMap): Entry[] {
    return Object.entries(fields).flatMap(([key, value]): Entry[] => {
      if (DURATIONS.test(key)) return [[key.replace(/_seconds$/, ""), secondsText(value) ?? value]];
      if (key === "schedule") return [[key, shortSchedule(value)]];
      if (key === "default_args") return [[key, orderedMap(this.settings(value as DataMap))]];
      if (key === "inlets" || key === "outlets")
        return [[key, (value as Data[]).map((one) => uriOf(one) ?? one)]];
      if (key !== "callbacks" || Object.keys(value as DataMap).length === 0) return [[key, value]];
      return Object.entries(value as DataMap).map(([event, list]) => {
        const listeners = (list as DataMap[]).map((one) => this.#listener(one));
        return [`${event}_callback`, listeners.length === 1 ? (listeners[0] as Data) : listeners];
      });
    });
  }

  node({ kind, ...fields }: DataMap): DataMap {
    const isOperator = kind === "operator";
    const name = (isOperator ? fields.operator : (fields.decorator ?? "task")) as string;
    const signature = this.classes.signature(isOperator ? "operators" : "decorators", name);
    const entries = this.settings(fields).flatMap(([key, value]): Entry[] => {
      if (key === "operator") return [[key, this.#className("operators", name)]];
      if (key !== "params" && key !== "decorator_kwargs") return [[key, value]];
      return this.#arguments(key, value as DataMap, FIELDS.get(kind) as Set<string>, signature);
    });
    return orderedMap(kind === "note" ? [["kind", kind], ...entries] : entries);
  }

  #className(kind: ClassKind, path: string): string {
    const name = className(path);
    return this.classes.byName(kind).get(name)?.join() === path ? name : path;
  }

  /** Beside the other fields if all can be, so that they keep their order. */
  #arguments(
    section: string,
    given: DataMap,
    taken: ReadonlySet<string>,
    signature: Signature | undefined,
  ): Entry[] {
    const entries = Object.entries(given).map(([name, value]): Entry => {
      const spellings = isMap(value) ? [secondsText(value.seconds), value.path, value.value] : [];
      const texts = spellings.filter((one) => typeof one === "string");
      return [name, spelled(value, texts, (short) => argument(signature, name, short))];
    });
    const isFree = ([name]: Entry): boolean =>
      !taken.has(name) &&
      !SHORT_KEYS.has(name) &&
      !!signature?.params.has(name) &&
      (!signature.isPod || podParameter(name, signature) === name);
    return entries.length > 0 && entries.every(isFree) ? entries : [[section, orderedMap(entries)]];
  }

  #listener({ callable, notifier, params = {} }: DataMap): Data {
    if (isMap(callable)) return callable.$type === "import" ? (callable.path as string) : callable;
    const signature = this.classes.signature("notifiers", notifier as string);
    return orderedMap([
      ["notifier", this.#className("notifiers", notifier as string)],
      ...this.#arguments("params", params as DataMap, new Set(["notifier", "params"]), signature),
    ]);
  }
}

/** Leaves out each id and function name that would be inferred. */
function dropInferred(nodes: DataMap[]): DataMap[] {
  const inferred = (some: DataMap[]): DataMap[] => {
    const copies = some.map((node) => ({ ...node }));
    inferNames(copies);
    return copies;
  };
  const without = (node: DataMap, fields: string[]): DataMap =>
    Object.fromEntries(Object.entries(node).filter(([key]) => !fields.includes(key)));
  const guesses = inferred(nodes.map((node) => without(node, INFERRED)));
  const bare = nodes.map((node, at) =>
    without(
      node,
      INFERRED.filter((key) => guesses[at]?.[key] === node[key]),
    ),
  );
  // An id that stays can change what is inferred for another node.
  const again = inferred(bare);
  return again.every(({ id }, at) => id === nodes[at]?.id) ? bare : nodes;
}

/** Each node's `needs`, and the edges that cannot be said so. */
function splitEdges(
  nodes: DataMap[],
  edges: DataMap[],
): { needs: Map<Data | undefined, Data[]>; rest: DataMap[] } {
  const ids = new Set(nodes.map(({ id }) => id));
  const isPlain = ({ label, target }: DataMap): boolean => label === undefined && ids.has(target);
  const needs = new Map<Data | undefined, Data[]>();
  for (const { source, target } of edges.filter(isPlain)) append(needs, target, source ?? null);
  const trial = takeNeeds(nodes.map((node) => ({ ...node, needs: needs.get(node.id) ?? [] })));
  const holds = trial.every(({ edge, index }) => edge.source === needs.get(edge.target)?.[index]);
  return holds
    ? { needs, rest: edges.filter((edge) => !isPlain(edge)) }
    : { needs: new Map(), rest: edges };
}

/** A short form that expands to the same document, but for the order and the ids of its edges. */
export function shorten(document: Document, classes: Classes): DataMap {
  const {
    nodes = [],
    edges = [],
    ...fields
  } = plainData({ ...document, spec_version: undefined }) as DataMap;
  const [full, shortener] = [nodes as DataMap[], new Shortener(classes)];
  const { needs, rest } = splitEdges(full, edges as DataMap[]);
  const short = dropInferred(full).map((node, at) => {
    const own = needs.get(full[at]?.id);
    return { ...shortener.node(node), ...(own && { needs: own }) };
  });
  return {
    ...orderedMap(shortener.settings(fields)),
    ...(short.length > 0 && { nodes: short }),
    ...(rest.length > 0 && { edges: rest }),
  };
}
