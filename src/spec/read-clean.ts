// Reads text that has nothing to remark on, about ten times as fast as the thorough reader.
// It gives up on all else, and leaves the explaining to that reader.
import {
  COLLECTION_STYLE,
  type Event,
  EVENT_ID,
  getScalarValue,
  parseEvents,
  SCALAR_STYLE,
} from "js-yaml";
import { type Data, isMap, MAX_DEPTH } from "./data.ts";
import { type Dialect, isSurprising, mapIn, plainKey, plainScalar } from "./scalars.ts";

/** Beyond this, the thorough reader counts the values. */
const MAX_EVENTS = 2_000_000;

const LINE_START = /(?<=\n *["']?)/y;
/** The library lets these pass, where YAML does not: a leading tab, an indented marker, a stray BOM. */
const OVERLOOKED = /^ *\t|^ +(?:---|\.\.\.)|\uFEFF/m;

export function isManifest(value: Data): boolean {
  return isMap(value) && "apiVersion" in value && "kind" in value;
}

function giveUp(): never {
  throw new Error("The text is not clean");
}

class Builder {
  #at = 0;

  constructor(
    readonly text: string,
    readonly events: Event[],
  ) {}

  documents(given: Dialect | undefined): Data[] {
    const values: Data[] = [];
    while (this.#at < this.events.length) {
      const start = this.#next();
      if (start.type !== EVENT_ID.DOCUMENT || start.directives.length > 0) giveUp();
      const dialect = given ?? (this.text.includes("apiVersion") ? "kubectl" : "YAML");
      const value = this.#value(dialect, false);
      if (!this.#closes()) giveUp();
      if (value === null) continue;
      if (!given && isManifest(value) !== (dialect === "kubectl")) giveUp();
      values.push(value);
    }
    return values;
  }

  #next(): Event {
    const event = this.events[this.#at++] ?? giveUp();
    return "tagStart" in event && Math.max(event.tagStart, event.anchorStart) >= 0
      ? giveUp()
      : event;
  }

  /** The library would take `- "a"b:` for an item, and then a key of the map around it. */
  #mustStartLine(offset: number): void {
    LINE_START.lastIndex = offset;
    if (!LINE_START.test(this.text)) giveUp();
  }

  #closes(): boolean {
    const closes = this.events[this.#at]?.type === EVENT_ID.POP;
    if (closes) this.#at++;
    return closes;
  }

  #value(dialect: Dialect, isPosition: boolean): Data {
    const event = this.#next();
    if (event.type === EVENT_ID.MAPPING)
      return this.#map(dialect, isPosition, event.style === COLLECTION_STYLE.BLOCK);
    if (event.type === EVENT_ID.SEQUENCE) {
      const items: Data[] = [];
      while (!this.#closes()) items.push(this.#value(dialect, false));
      return items;
    }
    if (event.type !== EVENT_ID.SCALAR) giveUp();
    const text = getScalarValue(this.text, event);
    if (event.style !== SCALAR_STYLE.PLAIN) return text;
    const value = plainScalar(text, dialect);
    return isSurprising(text, value, dialect) ? giveUp() : value;
  }

  /** A position's `y` becomes "true" for kubectl, which is known and mended. */
  #map(dialect: Dialect, isPosition: boolean, isBlock: boolean): Data {
    const entries: [string, Data][] = [];
    while (!this.#closes()) {
      const event = this.#next();
      if (event.type !== EVENT_ID.SCALAR || event.valueStart < 0) giveUp();
      if (isBlock && entries.length > 0) this.#mustStartLine(event.valueStart);
      const text = getScalarValue(this.text, event);
      const key = event.style === SCALAR_STYLE.PLAIN ? plainKey(text, dialect) : text;
      if (key === "<<" || (key !== text && !isPosition)) giveUp();
      entries.push([key, this.#value(dialect, key === "position")]);
    }
    const map = mapIn(dialect, entries);
    return Object.keys(map).length === entries.length ? map : giveUp();
  }
}

/** JSON.parse has lost nothing if its result is spelled as the text is, but for white space. */
function losslessJson(text: string): Data | undefined {
  if (!/^\s*\{\s*"/.test(text) || /apiVersion|\d{16}|\de\+/.test(text)) return undefined;
  const bare = (json: string): string => json.replace(/\s+/g, "");
  const value = JSON.parse(text) as Data;
  return bare(JSON.stringify(value)) === bare(text) ? value : undefined;
}

/** The values of a stream's documents, without the empty ones. */
export function readClean(text: string, dialect?: Dialect): Data[] | undefined {
  try {
    const json = dialect ? undefined : losslessJson(text);
    if (json) return [json];
    if (OVERLOOKED.test(text)) return undefined;
    const events = parseEvents(text, { maxDepth: MAX_DEPTH });
    return events.length > MAX_EVENTS ? undefined : new Builder(text, events).documents(dialect);
  } catch {
    return undefined;
  }
}
