// The short forms of a document's own fields, and of the settings that tasks take.
import { isMap } from "../data.ts";
import type { Signature } from "./context.ts";
import { notifier, type Rewriter } from "./rewriter.ts";
import { argument, schedule } from "./values.ts";

/** Most tasks have none of the fields that `taskSettings` rewrites. */
const HAS_SHORT_FORM = /^(retry_|execution_timeout|callbacks$|on_\w+_callback$)/;

export function taskSettings(task: Rewriter): void {
  if (!Object.keys(task.fields).some((key) => HAS_SHORT_FORM.test(key))) return;
  task.durations("retry_delay", "execution_timeout");
  task.callbacks();
  task.change("retry_policy", (policy) =>
    task.inner(["retry_policy"], policy, (inner) =>
      inner.each("rules", (rule) => rule.durations("retry_delay")),
    ),
  );
  // Before Airflow 3.2 this was a switch, which doubled the delay.
  task.change("retry_exponential_backoff", (value) =>
    typeof value === "boolean" ? 2 * Number(value) : value,
  );
}

/** `signatures` are those of the tasks, which tell what an argument's string stands for. */
export function defaultArgs(holder: Rewriter, signatures: Signature[]): void {
  holder.change("default_args", (typed) =>
    holder.inner(["default_args"], typed, (defaults) => {
      taskSettings(defaults);
      defaults.list("email");
      for (const name of Object.keys(defaults.fields)) {
        const taker = signatures.find(({ params }) => params.has(name));
        defaults.change(name, (value) => argument(taker, name, value));
      }
    }),
  );
}

/** For a document, a target's defaults or an overlay. */
export function dagSettings(dag: Rewriter, signatures: Signature[]): void {
  if (dag.fields.schedule != null && !isMap(dag.fields.schedule)) {
    for (const field of ["expression", "expressions", "preset", "seconds"])
      dag.moves.push([["schedule", field], ["schedule"]]);
  }
  if (Array.isArray(dag.fields.schedule))
    dag.moves.push([["schedule", "expression", "items"], ["schedule"]]);
  dag.change("schedule", schedule);
  dag.durations("dagrun_timeout");
  dag.callbacks();
  dag.list("template_searchpath");
  defaultArgs(dag, signatures);
  dag.each("deadlines", (deadline) => {
    deadline.durations("interval");
    deadline.change("callback", (callback) => deadline.inner(["callback"], callback, notifier));
  });
  dag.change("params", (params) => {
    if (!isMap(params)) return params;
    const full = Object.entries(params).map(([name, param]) => {
      if (isMap(param) || param === null) return [name, param];
      dag.moves.push([
        ["params", name, "default"],
        ["params", name],
      ]);
      return [name, { default: param }];
    });
    return Object.fromEntries(full) as typeof params;
  });
}
