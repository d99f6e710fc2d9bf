// An operator's arguments.
import { isDeepStrictEqual } from "node:util";
import { type ClassEntry, typesOf } from "../../catalog/class-entry.ts";
import { type PodValue, readExecutorConfig, readPodArgument } from "../../catalog/pod-values.ts";
import { modelNamed } from "../../catalog/pods.ts";
import { type Data, isMap, orderedMap, Tag } from "../../spec/data.ts";
import { isError, type Path, quote } from "../../spec/diagnostics.ts";
import { hasVariable } from "../../spec/short/fill.ts";
import { plainData } from "../../spec/short/shorten.ts";
import { imported } from "../../spec/short/values.ts";
import { duration } from "../values.ts";
import type { Source } from "./source.ts";
import { dateOf, mapValues, spanOf, value } from "./values.ts";
import { className } from "../../spec/fields.ts";

/** The arguments that Airflow reads as the name of a template file, by how they end. */
const TEMPLATE_FILES = new Map([
  ["sql", /\.(sql|json)$/],
  ["hql", /\.(hql|sql)$/],
  ["query", /\.sql$/],
  ["bash_command", /\.(sh|bash)$/],
]);
const MAYBE_TEMPLATE_FILE = /^\S+\.(sql|hql|sh|json|ya?ml)$/;
const READS_OTHER_FILES = /\{%[-+]?\s*(include|import|from|extends)\s/;

/** Airflow looks for a template beside the DAG's file, and ours will lie elsewhere. */
function templateText(source: Source, name: string, text: string, at: Path): Data {
  const isTemplate = TEMPLATE_FILES.get(name)?.test(text);
  const file = (isTemplate || MAYBE_TEMPLATE_FILE.test(text)) && source.fileAround(text);
  if (!isTemplate) {
    const fix = "If so, put its text into the manifest.";
    if (file)
      source.warn(at, "The operator may read this as a template beside the DAG's file.", fix);
    return text;
  }
  const isSearched = source.fields.template_searchpath != null;
  if (!file) {
    const message = `Airflow reads ${quote(text)} as a template file, which the source's folder lacks.`;
    return isSearched ? text : source.fail(at, message, "Import the folder that holds both.");
  }
  if (hasVariable(file.text) || (!isSearched && READS_OTHER_FILES.test(file.text)))
    return source.fail(
      at,
      `${quote(text)} reads other templates or vars, and so cannot be moved into the DAG.`,
    );
  return file.text.replace(/^\uFEFF/, "").replaceAll("\r\n", "\n");
}

/** Rewrites each constructor of a Kubernetes model within a value. */
function withModels(given: Data, rewrite: (model: string, kwargs: [string, Data][]) => Data): Data {
  if (Array.isArray(given)) return given.map((item) => withModels(item, rewrite));
  if (!isMap(given)) return given;
  const { $type, class: path, args, kwargs = {} } = given;
  const isModel = $type === "object" && !args && /^kubernetes\.client\./.test(path as string);
  if (!isModel || !isMap(kwargs)) return mapValues(given, (inner) => withModels(inner, rewrite));
  return rewrite(
    className(path as string),
    Object.entries(mapValues(kwargs, (inner) => withModels(inner, rewrite))),
  );
}

/** Kubernetes' own YAML, if reading that back gives the very same objects. */
function asKubernetesYaml(given: Data, read: (plain: Data) => PodValue | undefined): Data {
  const plain = withModels(given, (model, kwargs) =>
    orderedMap(kwargs.map(([key, inner]) => [modelNamed(model)?.fields[key]?.[0] ?? key, inner])),
  );
  const back = read(plain);
  if (!back || back.diagnostics.some(isError)) return given;
  const [before, after] = [given, plainData(back.value)].map((one) =>
    withModels(one, (model, kwargs) => [model, Object.fromEntries(kwargs)]),
  );
  return isDeepStrictEqual(before, after) ? plain : given;
}

/** What dag-factory or YAML reads specially for this argument. */
function special(entry: ClassEntry | undefined, name: string, given: Data): Data | undefined {
  const span = name === "execution_delta" ? spanOf(given) : undefined;
  if (span !== undefined) return duration(span);
  const takesDate = typesOf(entry?.params.get(name)?.type).join() === "datetime";
  const date = takesDate && given instanceof Tag && dateOf(given);
  if (date) return { $type: "datetime", value: date.text };
  const isPath = typeof given === "string" && /^(python_callable|execution_date_fn)$/.test(name);
  return isPath ? imported(given) : undefined;
}

/** `entry` is the class that takes the argument, if the catalog has it. */
export function argument(
  source: Source,
  entry: ClassEntry | undefined,
  name: string,
  given: Data,
  at: Path,
): Data {
  const converted = special(entry, name, given) ?? value(source, given, at);
  if (entry?.templateFields.includes(name) ?? true) {
    const read = (one: Data): Data =>
      typeof one === "string" ? templateText(source, name, one, at) : one;
    if (typeof converted === "string") return read(converted);
    if (Array.isArray(converted) && TEMPLATE_FILES.has(name)) return converted.map(read);
  }
  if (typeof converted !== "object") return converted;
  return asKubernetesYaml(converted, (plain) =>
    name === "executor_config" && isMap(plain)
      ? readExecutorConfig(plain)
      : readPodArgument(entry, name, plain),
  );
}
