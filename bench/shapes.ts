// Documents of shapes other than the usual one. Each grows in step with its size.
import { makeDocument } from "./inputs.ts";

export type Shape = (dagId: string, size: number, random: () => number) => object;

const BASH = "airflow.providers.standard.operators.bash.BashOperator";

function times<T>(count: number, make: (index: number) => T): T[] {
  return Array.from({ length: count }, (_, index) => make(index));
}

function shell(id: string, command: string, more = {}): object {
  return {
    kind: "operator",
    id,
    task_id: id,
    operator: BASH,
    params: { bash_command: command },
    ...more,
  };
}

function documentOf(dag_id: string, nodes: object[], links: [string, string][]): object {
  const edges = links.map(([source, target]) => ({ source, target }));
  return { spec_version: 3, dag_id, nodes, edges };
}

const chain = (count: number, prefix: string): [string, string][] =>
  times(count - 1, (at) => [`${prefix}${at}`, `${prefix}${at + 1}`]);

const shells = (count: number, random: () => number): object[] =>
  times(count, (at) => shell(`t${at}`, `echo ${random()} {{ ds }}`));

/** One task feeds all others, which all feed the last. */
const wide: Shape = (dagId, size, random) =>
  documentOf(
    dagId,
    shells(size, random),
    times(size - 2, (at) => `t${at + 1}`).flatMap((id): [string, string][] => [
      ["t0", id],
      [id, `t${size - 1}`],
    ]),
  );

const deep: Shape = (dagId, size, random) =>
  documentOf(dagId, shells(size, random), chain(size, "t"));

/** A chain of groups, each with a group in it that holds two tasks. */
const grouped: Shape = (dagId, size, random) =>
  documentOf(
    dagId,
    times(size / 2, (at) => [
      { kind: "task_group", id: `g${at}`, group_id: `g${at}` },
      { kind: "task_group", id: `h${at}`, group_id: `h${at}`, parent_group: `g${at}` },
      ...["a", "b"].map((name) => shell(name + at, `echo ${random()}`, { parent_group: `h${at}` })),
    ]).flat(),
    [...chain(size / 2, "g"), ...times(size / 2, (at): [string, string] => [`a${at}`, `b${at}`])],
  );

const body = (number: number): string => `import json
from collections import Counter

seen = Counter()
for name, rows in {"a": [${number}], "b": []}.items():
    try:
        seen[name] += sum(row * 2 for row in rows if row > 0)
    except (TypeError, ValueError) as error:
        raise RuntimeError(f"{name!r} failed: {error}") from error
with open("/dev/null", "w") as sink:
    json.dump({key: round(value, 2) for key, value in seen.items()}, sink)
return sorted(seen, key=lambda key: -seen[key])[:3]`;

const python: Shape = (dagId, size, random) =>
  documentOf(
    dagId,
    times(size, (at) => {
      const id = `t${at}`;
      return {
        kind: "python_task",
        id,
        task_id: id,
        function_name: `f${at}`,
        code: body(random()),
      };
    }),
    chain(size, "t"),
  );

/** Ten tasks, each with a script of `size` lines. */
const longStrings: Shape = (dagId, size, random) =>
  documentOf(
    dagId,
    times(10, (at) =>
      shell(
        `t${at}`,
        times(size, () => `echo "größe ${random()}" --day {{ ds | upper }}`).join("\n"),
      ),
    ),
    chain(10, "t"),
  );

export const SHAPES: Record<string, Shape> = {
  usual: makeDocument,
  wide,
  deep,
  "many groups": grouped,
  "much Python": python,
  "long strings": longStrings,
};
