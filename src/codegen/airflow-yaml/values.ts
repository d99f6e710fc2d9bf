// A document's values, which are rendered, as Airflow's, which are literal unless marked.
import { coerced, MARKERS } from "../../catalog/airflow-yaml.ts";
import type { ClassEntry } from "../../catalog/catalog.ts";
import { typesOf } from "../../catalog/class-entry.ts";
import {
  approximate,
  type Data,
  type DataMap,
  ExactNumber,
  isMap,
  orderedMap,
  walk,
} from "../../spec/data.ts";
import { parseIsoDate } from "../../spec/dates.ts";
import { type Path, quote } from "../../spec/diagnostics.ts";
import { bareTemplate, namesFile, type Rendering, textOf } from "../../spec/jinja-text.ts";
import { insidePath } from "../../spec/short/fill.ts";
import { durationText } from "../../spec/durations.ts";
import { asTagged, type Tagged } from "../../spec/values.ts";
import type { Findings } from "./findings.ts";

const SENSOR_SECONDS = ["poke_interval", "timeout", "max_wait"];

/** Text that is written without quotes, so that YAML takes it for a date. */
export function timestamp(text: string): Data {
  return new ExactNumber(text);
}

/** The plain data behind the two objects that YAML has itself. */
function yamlObject(value: Tagged): Data | undefined {
  if (value.$type !== "object" || value.kwargs) return undefined;
  const args = value.args ?? [];
  if (value.class === "datetime.date" && args.every((part) => typeof part === "number")) {
    const text = args.map((part, at) => String(part).padStart(at === 0 ? 4 : 2, "0")).join("-");
    return parseIsoDate(text) && timestamp(text);
  }
  const [pairs] = args;
  const isPair = (pair: Data): pair is [string, Data] =>
    Array.isArray(pair) && pair.length === 2 && typeof pair[0] === "string";
  const isDict = value.class === "builtins.dict" && args.length === 1 && Array.isArray(pairs);
  return isDict && pairs.every(isPair) ? orderedMap(pairs) : undefined;
}

/** Where a value stands. */
interface Place {
  rendering?: Rendering | undefined;
  takesMarkers: boolean;
}

export class Values {
  constructor(
    readonly findings: Findings,
    readonly taskId: (node: string) => string,
    readonly hasSearchPath: boolean,
  ) {}

  duration(seconds: number, at: Path): Data {
    const text = Number.isInteger(seconds) ? durationText(seconds) : undefined;
    return text ?? this.findings.refuse(at, "a fraction of a second here", "Use whole seconds.");
  }

  /** A setting of the DAG or of a task. */
  setting(value: Data, at: Path): Data {
    const plain = this.#write(value, at, { takesMarkers: false });
    walk(plain, (_, path) => {
      const key = String(path.at(-1));
      if (MARKERS.has(key)) this.findings.refuse([...at, ...path], `the key ${key} in a setting`);
    });
    return plain;
  }

  /** An entry of `run`. */
  handlerArgument(value: Data, at: Path): Data {
    walk(value, (inner, path) => {
      const tagged = asTagged(inner);
      const isWhole = tagged?.$type === "xcom" && tagged.key === undefined && path.length === 0;
      if (!tagged || isWhole || tagged.$type === "none" || isMap(yamlObject(tagged))) return;
      this.findings.refuse([...at, ...path], "more than JSON and whole XComs as a stub's argument");
    });
    return this.#write(value, at, { takesMarkers: true });
  }

  /** An entry of `with`. */
  argument(entry: ClassEntry, name: string, value: Data, at: Path, rendering?: Rendering): Data {
    const written =
      this.temporal(entry, name, value, at) ??
      this.#write(value, at, { rendering, takesMarkers: true });
    const isMisread =
      typeof value === "string" && typeof written === "string" && coerced(entry, name, written);
    if (!isMisread) return written;
    return rendering
      ? { $t: value }
      : this.findings.refuse(at, "a string that looks like a date or a duration here");
  }

  /** A duration, where the parameter takes one. */
  temporal(entry: ClassEntry, name: string, value: Data, at: Path): Data | undefined {
    const tagged = asTagged(value);
    const number = approximate(value);
    if (typeof number === "number" && entry.takesTimedelta(name)) return this.duration(number, at);
    if (tagged?.$type !== "timedelta") return undefined;
    // Airflow reads only the class's own signature, and a sensor inherits these.
    if (entry.params.has("soft_fail") && SENSOR_SECONDS.includes(name)) return tagged.seconds;
    const types = typesOf(entry.params.get(name)?.type);
    const isRead = types.includes("timedelta") && !types.includes("datetime");
    return isRead ? this.duration(tagged.seconds, at) : undefined;
  }

  #write(value: Data, at: Path, place: Place): Data {
    const tagged = asTagged(value);
    if (tagged) return this.#tagged(tagged, at, place);
    if (typeof value === "string") {
      const text = this.#text(value, at, place.rendering);
      if (place.takesMarkers || !isMap(text)) return text;
      return this.findings.refuse(at, "a template in a map with a key that starts with $");
    }
    if (Array.isArray(value))
      return value.map((item, index) => this.#write(item, [...at, index], place));
    return isMap(value) ? this.#map(value, at, place) : value;
  }

  #map(value: DataMap, at: Path, place: Place): Data {
    const entries = Object.entries(value);
    const isConstant = place.takesMarkers && entries.some(([key]) => key.startsWith("$"));
    const inside = isConstant ? { ...place, takesMarkers: false } : place;
    const map = orderedMap(
      entries.map(([key, inner]) => [key, this.#write(inner, [...at, key], inside)]),
    );
    return isConstant ? { $const: map } : map;
  }

  #text(text: string, at: Path, rendering: Rendering | undefined): Data {
    if (!rendering) return text;
    if (namesFile(text, rendering)) {
      if (this.hasSearchPath)
        return this.findings.refuse(at, "a file from template_searchpath", "Include its text.");
      if (/^[\w./-]+$/.test(text) && insidePath(text) !== undefined) {
        this.findings.warn(at, `The YAML Dag loads only if ${quote(text)} lies beside it.`);
        return { $t: { $f: text } };
      }
      const message = "A Python DAG would take this for a file's name. The YAML Dag does not.";
      this.findings.warn(at, message);
    }
    return textOf(text, rendering) ?? { $t: bareTemplate(text) };
  }

  #tagged(value: Tagged, at: Path, place: Place): Data {
    if (value.$type === "none") return null;
    if (value.$type === "datetime") return timestamp(parseIsoDate(value.value)?.text ?? "");
    if (value.$type === "xcom" && place.takesMarkers) {
      const task = this.taskId(value.node);
      return { $x: value.key === undefined ? task : { task, key: value.key } };
    }
    const plain = yamlObject(value);
    if (plain !== undefined) return this.#write(plain, at, place);
    const what =
      value.$type === "object" ? `an object of ${value.class}` : `a ${value.$type} value`;
    return this.findings.refuse(at, `${what} here`);
  }
}
