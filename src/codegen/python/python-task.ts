import { CONTEXT_NAMES } from "../../catalog/context.ts";
import { boundParameters, parametersOf, type PythonNode } from "../../spec/nodes.ts";
import { argument } from "./arguments.ts";
import { bind, instantiate, taskKeywords } from "./task-settings.ts";
import * as py from "./tree.ts";
import type { Writer } from "./writer.ts";

/** These cut the function's source out of the file and dedent it, which would change a string in it. */
const SHIPS_SOURCE = /virtualenv|external_python|docker|kubernetes|stub/;

function signature(node: PythonNode): string[] {
  const names = parametersOf(node).filter((name) => !(name === "loop" && node.uses_loop_context));
  // Airflow gives context parameters a default, and only keyword-only ones may follow a default.
  const first = names.findIndex((name) => CONTEXT_NAMES.has(name));
  const mixed = first >= 0 && names.slice(first).some((name) => !CONTEXT_NAMES.has(name));
  // A run may lack a part of the context, as one that an asset starts lacks a logical date.
  const bound = boundParameters(node);
  const written = names.map((name) =>
    CONTEXT_NAMES.has(name) && !bound.includes(name) ? `${name}=None` : name,
  );
  return [
    ...(mixed || node.uses_loop_context ? ["*"] : []),
    ...written,
    ...(node.uses_loop_context ? ["loop=None"] : []),
    ...(node.context_parameter ? [`**${node.context_parameter}`] : []),
  ];
}

/** A task's function, without its decorators. */
export function functionOf(node: PythonNode, name: string): Omit<py.Definition, "decorators"> {
  return { name, parameters: signature(node), body: [py.code(node.code)], isAsync: node.is_async };
}

export function pythonTask(node: PythonNode, writer: Writer): py.Statement[] {
  const { values, variables } = writer;
  const { scope } = values;
  const { decorator: kind = "task" } = node;
  const name = variables.functionOf(node);
  const definition = functionOf(node, name);
  const own = values.keywords(node.multiple_outputs ? { multiple_outputs: true } : {});
  for (const [key, value] of Object.entries(node.decorator_kwargs ?? {}))
    own[key] = argument(writer.catalog.decorator(kind), key, value, values);
  const callee = scope.airflow("task") + (kind === "task" ? "" : `.${kind}`);
  const keywords = taskKeywords(node, own, writer);
  const call = (decorated: string): py.Statement[] =>
    bind(
      node,
      instantiate(decorated, values.keywords(node.arguments), node, (_, value) => values.of(value)),
      writer,
    );

  const imported = node.python_callable && scope.object(node.python_callable);
  if (imported || SHIPS_SOURCE.test(kind)) {
    if (!imported) scope.definitions.push(py.define({ ...definition, decorators: [] }));
    const decorated = scope.claim(`run_${imported ? node.function_name : name}`);
    const python_callable = py.name(imported || name);
    return [
      py.assign(decorated, py.call(callee, [], { python_callable, ...keywords })),
      ...call(decorated),
    ];
  }
  const result = node.is_result ? [py.name(scope.airflow("result"))] : [];
  return [
    py.define({ decorators: [...result, py.call(callee, [], keywords)], ...definition }),
    ...call(name),
  ];
}
