// Functions, which dag-factory takes by path, by file and name, or as a lambda.
import { type Data, type DataMap, isMap, own } from "../../spec/data.ts";
import { type Path, quote } from "../../spec/diagnostics.ts";
import { importPath } from "../../spec/fields.ts";
import { imported } from "../../spec/short/values.ts";
import { object } from "../values.ts";
import type { Source } from "./source.ts";
import { value, values, without } from "./values.ts";

/** A DAG file imports from the DAGs folder, where dag-factory loads a file by its path. */
function inFile(source: Source, file: Data, name: Data, at: Path): Data {
  if (typeof file !== "string" || typeof name !== "string")
    return source.fail(at, "Expected both a file and the name of a function in it.");
  const belowDags = /^(?:.*\/dags|\$[^/]*)\/(.*)$/s.exec(file)?.[1];
  const relative = belowDags ?? source.fileAt(file)?.path ?? file.slice(file.lastIndexOf("/") + 1);
  const module = relative.replace(/\.py$/, "").replaceAll("/", ".");
  const path = `${module}.${name}`;
  if (!importPath.safeParse(path).success) {
    const fix = "Give the file and its folders names that are Python identifiers.";
    return source.fail(at, `Python cannot import ${quote(path)}.`, fix);
  }
  const fix = `Keep ${relative} in Airflow's DAGs folder or on its PYTHONPATH.`;
  source.warn(at, `The function is now imported as ${path}.`, fix);
  return imported(path);
}

function lambda(source: Source, text: Data, name: string, at: Path): Data {
  const [, parameters, body] =
    (typeof text === "string" && /^\s*lambda\b([^:]*):(.+)$/s.exec(text)) || [];
  if (!body) return source.fail(at, "Expected a lambda.");
  return {
    $type: "function",
    source: `def ${name}(${parameters?.trim()}):\n    return (${body.trim()})`,
  };
}

/** Takes `<stem>_name` and `<stem>_file`, or `<stem>_lambda`, out of the fields. */
export function takeFunction(
  source: Source,
  fields: DataMap,
  stem: string,
  at: Path,
): Data | undefined {
  const keys = [`${stem}_name`, `${stem}_file`, `${stem}_lambda`];
  const [name, file, text] = keys.map((key) => own(fields, key));
  for (const key of keys) delete fields[key];
  if (name != null || file != null)
    return inFile(source, file ?? null, name ?? null, [...at, `${stem}_file`]);
  return text == null ? undefined : lambda(source, text, stem, [...at, `${stem}_lambda`]);
}

function listener(source: Source, given: Data, at: Path): Data {
  if (typeof given === "string") return { callable: imported(given) };
  if (isMap(given) && "__type__" in given) return { callable: value(source, given, at) };
  if (!isMap(given) || typeof given.callback !== "string")
    return source.fail(at, "Expected a function's path, or a map with callback.");
  const [path, params] = [given.callback, values(source, without(given, "callback"), at)];
  if (source.input.catalog.notifier(path)) return { notifier: path, params };
  // dag-factory constructs a notifier, and binds the arguments of anything else.
  const isNotifier = /\.notifications\.|\.[A-Z]\w*$/.test(path);
  return {
    callable: isNotifier
      ? object(path, [], params)
      : object("functools.partial", [imported(path)], params),
  };
}

/** Takes the callbacks of these events out of the fields, and gives them as a document's field. */
export function takeCallbacks(
  source: Source,
  fields: DataMap,
  events: string[],
  at: Path,
): DataMap {
  const callbacks: DataMap = {};
  for (const event of events) {
    const key = `${event}_callback`;
    const [given, loaded] = [fields[key], takeFunction(source, fields, key, at)];
    delete fields[key];
    if (loaded !== undefined) {
      if (given != null) source.ignored([...at, key], `${key}_file outranks it.`);
      callbacks[event] = [{ callable: loaded }];
    } else if (Array.isArray(given)) {
      callbacks[event] = given.map((one, index) => listener(source, one, [...at, key, index]));
    } else if (given !== undefined) {
      callbacks[event] = given === null ? [] : [listener(source, given, [...at, key])];
    }
  }
  return Object.keys(callbacks).length > 0 ? { callbacks } : {};
}
