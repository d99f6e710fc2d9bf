import type { Catalog } from "../../catalog/catalog.ts";
import { type Dependency, dependencies, inOrder } from "../../spec/dependencies.ts";
import type { Document } from "../../spec/document.ts";
import { append, type Graph, isDisabled } from "../../spec/graph.ts";
import type { Node } from "../../spec/nodes.ts";
import { dagCall } from "./dag.ts";
import { DefaultsWriter } from "./defaults.ts";
import { edges } from "./edges.ts";
import { blueprint, group, loop } from "./groups.ts";
import { operator } from "./operator.ts";
import { print } from "./print.ts";
import { pythonTask } from "./python-task.ts";
import { DAG_VARIABLE, Scope } from "./scope.ts";
import { lineage } from "./task-settings.ts";
import * as py from "./tree.ts";
import { Values } from "./values.ts";
import { Variables } from "./variables.ts";
import type { Writer } from "./writer.ts";
import { flatMap } from "../../spec/quick.ts";

function task(node: Node, writer: Writer): py.Statement[] {
  if (node.kind === "operator") return operator(node, writer);
  if (node.kind === "blueprint") return blueprint(node, writer);
  return node.kind === "python_task" ? pythonTask(node, writer) : [];
}

/** Groups, then tasks, then loops, then edges. A loop's members and edges go into its function. */
function dagBody(graph: Graph, writer: Writer): py.Statement[] {
  const loopOf = (node: Node): Node | undefined =>
    graph.parent(node)?.loop ? graph.parent(node) : undefined;
  const tasks = new Map<Node | undefined, Node[]>();
  const links = new Map<Node | undefined, Dependency[]>();
  const producers = (node: Node): (Node | undefined)[] =>
    graph.xcoms(node).map(({ producer }) => graph.get(producer));
  for (const node of inOrder(
    graph.nodes.filter((one) => !isDisabled(one)),
    producers,
  ))
    append(tasks, loopOf(node), node);
  for (const edge of dependencies(graph)) append(links, loopOf(edge.source), edge);
  const tasksIn = (owner?: Node): py.Statement[] =>
    flatMap(tasks.get(owner) ?? [], (node) => task(node, writer));
  const edgesIn = (owner?: Node): py.Statement[] => [
    py.BLANK,
    ...edges(links.get(owner) ?? [], graph, writer),
  ];

  const groups = inOrder(
    graph.nodes.filter((node) => node.kind === "task_group"),
    (node) => [graph.parent(node)],
  );
  return [
    ...groups.filter((node) => !node.loop).map((node) => group(node, writer)),
    py.BLANK,
    ...tasksIn(),
    ...groups.flatMap((node) =>
      node.loop ? loop(node, [...tasksIn(node), ...edgesIn(node)], writer) : [],
    ),
    ...edgesIn(),
  ];
}

/** The Python module for a valid document whose overlay is applied and custom nodes expanded. */
export function generatePython(document: Document, graph: Graph, catalog: Catalog): string {
  const scope = new Scope(catalog.version);
  const variables = new Variables(graph, scope, catalog);
  const values = new Values(scope, document.dag_id, (id, key) => variables.xcom(id, key));
  const tools = { catalog, values, variables };
  const writer = { defaults: new DefaultsWriter(graph, tools), ...tools };
  // Tasks inherit the DAG's lineage switch when they are made, and may then override it.
  const body = [...lineage(DAG_VARIABLE, document.lineage, values), ...dagBody(graph, writer)];
  const dag = py.withBlock(dagCall(document, writer), DAG_VARIABLE, body);
  const opensWithFunction = scope.definitions[0]?.kind === "block";
  return `${scope.imports()}\n${opensWithFunction ? "\n" : ""}${print([...scope.definitions, py.BLANK, dag])}`;
}
