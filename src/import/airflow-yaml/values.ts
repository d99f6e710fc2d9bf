// Airflow's values, which are literal unless marked, as a document's, which are rendered.
import { posix } from "node:path";
import { type Marker, MARKERS, secondsIn } from "../../catalog/airflow-yaml.ts";
import { type Data, isMap, orderedMap, Tag, walk } from "../../spec/data.ts";
import { didYouMean, type Path, quote } from "../../spec/diagnostics.ts";
import { inlineTemplate, type Rendering, templateFor } from "../../spec/jinja-text.ts";
import { hasVariable, insidePath } from "../../spec/short/fill.ts";
import { dateText } from "../values.ts";
import type { Source } from "./source.ts";
import type { Field } from "./templates.ts";

/** Where a value stands. */
export interface Place {
  /** Undefined where Airflow leaves a Python DAG's strings alone. */
  rendering: Rendering | undefined;
  /** Why a marker cannot stand here. */
  refuses: (marker: Marker, isKeyed: boolean, isNested: boolean) => string | undefined;
  /** The id of a task's node. */
  nodeOf: (task: string, at: Path) => string | null;
}

export function seconds({ value, at }: Field, source: Source): Data {
  if (typeof value !== "string") return setting({ value, at }, source);
  const fix = "Write whole weeks, days, hours, minutes and seconds, as in 1h30m or PT1H30M.";
  return secondsIn(value) ?? source.fail(at, `${quote(value)} is not a duration.`, fix);
}

function unfilled(text: string, at: Path, source: Source): Data {
  source.spend(text.length, at);
  if (!hasVariable(text)) return text;
  return source.fail(at, "A document would take ${{ vars.… }} in this text for its own variable.");
}

function timestamp(value: Tag): Data {
  const text = dateText(value) as string;
  if (!/^\d{4}-\d\d-\d\d$/.test(text)) return { $type: "datetime", value: text };
  return { $type: "object", class: "datetime.date", args: text.split("-").map(Number) };
}

/** A value in which nothing is a marker. */
function verbatim(value: Data, at: Path, source: Source, rendering?: Rendering): Data {
  source.spend(1, at);
  if (typeof value === "string")
    return unfilled(rendering ? templateFor(value, rendering) : value, at, source);
  if (value instanceof Tag) return timestamp(value);
  if (Array.isArray(value))
    return value.map((item, index) => verbatim(item, [...at, index], source, rendering));
  if (!isMap(value)) return value;
  const entries = Object.entries(value).map(([key, inner]): [string, Data] => [
    key,
    verbatim(inner, [...at, key], source, rendering),
  ]);
  // In a map of a document, this key would make it something else.
  return "$type" in value
    ? { $type: "object", class: "builtins.dict", args: [entries] }
    : orderedMap(entries);
}

/** A setting of the DAG or of a task. */
export function setting({ value, at }: Field, source: Source): Data {
  walk(value, (_, path) => {
    if (MARKERS.has(String(path.at(-1))))
      source.fail([...at, ...path], "A marker can stand only under with or run.");
  });
  return verbatim(value, at, source);
}

/** Airflow's params hold only values, where a document's are descriptions. */
export function asDefaults(params: Data): Data {
  if (!isMap(params)) return params;
  return orderedMap(Object.entries(params).map(([name, value]) => [name, { default: value }]));
}

function markerOf(value: Data): [Marker, Data] | undefined {
  const [first, second] = isMap(value) ? Object.entries(value) : [];
  const marker = first && !second && MARKERS.get(first[0]);
  return marker ? [marker, first[1]] : undefined;
}

class ArgumentReader {
  constructor(
    readonly place: Place,
    readonly source: Source,
  ) {}

  read(value: Data, at: Path, isNested = true): Data {
    const { place, source } = this;
    const marked = markerOf(value);
    if (marked) return this.#marked(marked, at, isNested);
    if (Array.isArray(value)) return value.map((item, index) => this.read(item, [...at, index]));
    if (!isMap(value)) return verbatim(value, at, source, place.rendering);
    const reserved = Object.keys(value).find((key) => key.startsWith("$"));
    if (reserved !== undefined) {
      const isKnown = MARKERS.has(reserved);
      const message = isKnown ? "A marker must be the only key of its map." : "This is no marker.";
      return source.fail([...at, reserved], message, "If it is data, put the map under $const.");
    }
    const entries = Object.entries(value);
    return orderedMap(entries.map(([key, inner]) => [key, this.read(inner, [...at, key])]));
  }

  #marked([marker, inner]: [Marker, Data], at: Path, isNested: boolean): Data {
    const { place, source } = this;
    if (marker === "$const") return verbatim(inner, [...at, marker], source, place.rendering);
    const refusal = place.refuses(marker, isMap(inner) && inner.key != null, isNested);
    if (refusal) return source.fail(at, refusal);
    if (marker === "$x") return this.#xcom(inner, at);
    if (marker === "$f") {
      const text = this.#file(inner, at);
      return source.isProposal && text !== null
        ? this.#template(text, at)
        : verbatim(text, at, source, place.rendering);
    }
    const [nested, path = null] = markerOf(inner) ?? [];
    if (nested !== "$f" && typeof inner !== "string")
      return source.fail(at, "$t takes a string or a $f.");
    const text = typeof inner === "string" ? inner : this.#file(path, at);
    return text === null ? null : this.#template(text, at);
  }

  #template(text: string, at: Path): Data {
    const { rendering } = this.place;
    return unfilled(rendering ? inlineTemplate(text, rendering) : text, at, this.source);
  }

  #xcom(target: Data, at: Path): Data {
    const { task, key = null, ...rest } = isMap(target) ? target : { task: target };
    const isKey = key === null || typeof key === "string";
    if (typeof task !== "string" || !isKey || Object.keys(rest).length > 0)
      return this.source.fail(at, "$x takes a task's id, or a map of task and key.");
    const node = this.place.nodeOf(task, at);
    return { $type: "xcom", node, key: key && unfilled(key, at, this.source) };
  }

  #file(path: Data, at: Path): string | null {
    const { source } = this;
    if (typeof path !== "string") return source.fail(at, "$f takes the path of a file.");
    const inside = insidePath(path);
    if (inside === undefined)
      return source.fail(at, `${quote(path)} is not a path inside this file's folder.`);
    const file = source.input.files(posix.join(posix.dirname(source.input.path), inside));
    return "fault" in file ? source.fail(at, file.fault, file.fix) : file.text;
  }
}

/** An entry of `with` or `run`. */
export function argument({ value, at }: Field, place: Place, source: Source): Data {
  return new ArgumentReader(place, source).read(value, at, false);
}

export function unknownKey(key: string, at: Path, known: Iterable<string>, source: Source): void {
  source.fail(at, `${quote(key)} cannot be carried into a document.`, didYouMean(key, known));
}
