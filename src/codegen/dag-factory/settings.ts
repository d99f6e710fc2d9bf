// The settings that a task and `default_args` both have.
import { defaultArguments } from "../../catalog/inheritance.ts";
import { readExecutorConfig } from "../../catalog/pod-values.ts";
import type { ClassEntry } from "../../catalog/catalog.ts";
import { has } from "../../catalog/symbols.ts";
import { type Data, type DataMap, present } from "../../spec/data.ts";
import type { Path } from "../../spec/diagnostics.ts";
import type { Defaults } from "../../spec/graph.ts";
import { type Callbacks, plainSettings, type Settings } from "../../spec/task.ts";
import { asTagged } from "../../spec/values.ts";
import { callbacks as pythonCallbacks } from "../python/notifiers.ts";
import { settingKeywords } from "../python/settings.ts";
import * as py from "../python/tree.ts";
import { duration, type Fields, type Writer } from "./values.ts";

type Listener = NonNullable<Callbacks["on_failure"]>[number];

function listener(
  { notifier, params, callable }: Listener,
  at: Path,
  writer: Writer,
): Data | undefined {
  const bound = (path: string, given: DataMap = {}): Data | undefined =>
    "callback" in given ? undefined : { callback: path, ...writer.map(given, at) };
  if (notifier) return bound(writer.input.catalog.notifier(notifier)?.path ?? notifier, params);
  const tagged = asTagged(callable);
  if (tagged?.$type === "import") return tagged.path;
  if (tagged?.$type !== "object" || tagged.class !== "functools.partial") return undefined;
  const [target, ...others] = (tagged.args ?? []).map(asTagged);
  return target?.$type === "import" && others.length === 0
    ? bound(target.path, tagged.kwargs)
    : undefined;
}

/** dag-factory takes one callback for an event, but the path that it imports may name a list. */
export function callbacks(events: Callbacks | undefined, at: Path, writer: Writer): DataMap {
  const fields: DataMap = {};
  for (const [event, list] of Object.entries(events ?? {})) {
    if (!list) continue;
    const key = `${event}_callback`;
    const only = list.length === 1 ? list[0] : undefined;
    fields[key] =
      (only && listener(only, [...at, "callbacks", event, 0], writer)) ??
      writer.module.value(
        event,
        (tools) => pythonCallbacks({ [event]: list }, tools)[key] ?? py.list([]),
      );
  }
  return fields;
}

export function settings(given: Settings, at: Path, writer: Writer): DataMap {
  const { retry_exponential_backoff: backoff, retry_policy, executor_config } = given;
  const fields: Fields = {};
  for (const field of Object.keys(plainSettings)) {
    const value = (given as Fields)[field];
    if (field.endsWith("_seconds"))
      fields[field.replace("_seconds", "")] = duration(value as number | undefined);
    else fields[field] = value;
  }
  const config = readExecutorConfig(executor_config)?.value ?? executor_config;
  const isNumber = has(writer.input.catalog.version, "A backoff multiplier");
  return present({
    ...fields,
    executor_config: config && writer.value(config, [...at, "executor_config"]),
    retry_exponential_backoff: isNumber || backoff === undefined ? backoff : backoff > 0,
    retry_policy:
      retry_policy &&
      writer.inModule(
        "retry_policy",
        (tools) => settingKeywords({ retry_policy }, tools).retry_policy ?? py.NONE,
      ),
    ...callbacks(given.callbacks, at, writer),
  });
}

/** The class for which a default is spelled: the first among the DAG's that takes it. */
export function takerOf(name: string, takers: ClassEntry[]): ClassEntry | undefined {
  return takers.find(({ params }) => params.has(name));
}

export function defaultArgs(
  defaults: Defaults | undefined,
  takers: ClassEntry[],
  writer: Writer,
): DataMap | undefined {
  if (!defaults) return undefined;
  const fields = settings(defaults.args, defaults.path, writer);
  for (const [name, value] of defaultArguments(defaults))
    fields[name] = writer.argument(takerOf(name, takers), name, value, [...defaults.path, name]);
  return fields;
}
