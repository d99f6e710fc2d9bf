import { type Dependency, edgeRank } from "../../spec/dependencies.ts";
import { append, type Graph } from "../../spec/graph.ts";
import type { Node } from "../../spec/nodes.ts";
import * as py from "./tree.ts";
import type { Writer } from "./writer.ts";
import { flatMap } from "../../spec/quick.ts";

function statements(edges: Dependency[], { variables, values }: Writer): py.Statement[] {
  const variable = (node: Node): py.Expr => py.name(variables.of(node));
  const bySource = new Map<Node, py.Expr[]>();
  const labelled: py.Statement[] = [];
  for (const { source, target, label } of edges) {
    if (!label) append(bySource, source, variable(target));
    else {
      // `a >> Label(…) >> b` would link whole groups where the edge crosses into one.
      const edge_modifier = py.call(values.scope.airflow("Label"), [py.string(label)]);
      labelled.push(
        py.evaluate(
          py.call(`${variables.of(source)}.set_downstream`, [variable(target)], { edge_modifier }),
        ),
      );
    }
  }
  const plain = [...bySource].map(([source, targets]) => {
    const [only] = targets;
    return py.shift(variables.of(source), only && targets.length === 1 ? only : py.list(targets));
  });
  return [...plain, ...labelled];
}

export function edges(all: Dependency[], graph: Graph, writer: Writer): py.Statement[] {
  const byRank = new Map<number, Dependency[]>();
  for (const edge of all) append(byRank, edgeRank(edge, graph), edge);
  return flatMap(
    [...byRank].sort(([a], [b]) => b - a),
    ([, ranked]) => statements(ranked, writer),
  );
}
