// Parts of a document that more than one importer makes.
import type { Data, DataMap } from "../spec/data.ts";
import { asTagged } from "../spec/values.ts";

/** Leaves room for a number, within the length of a node's id. */
const MAX_ID_STEM = 90;

/** A name as a node's id, which is narrower than a task's. Two names can give the same. */
export function idStem(name: string): string {
  return name.replace(/[^\w-]/g, "_").slice(-MAX_ID_STEM);
}

export function object(path: string, args: Data[], kwargs: DataMap = {}): DataMap {
  return {
    $type: "object",
    class: path,
    ...(args.length > 0 && { args }),
    ...(Object.keys(kwargs).length > 0 && { kwargs }),
  };
}

export function duration(seconds: number): DataMap {
  return seconds < 0
    ? object("datetime.timedelta", [], { seconds })
    : { $type: "timedelta", seconds };
}

/** The text of a date, whether or not it was in quotes. */
export function dateText(value: Data): Data {
  const tagged = asTagged(value);
  return tagged?.$type === "datetime" ? tagged.value : value;
}
