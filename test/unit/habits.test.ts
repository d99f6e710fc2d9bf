// What newcomers write, and the advice that they get.
import { expect, test } from "vitest";
import { compile } from "../../src/index.ts";
import { manifest } from "../support/specs.ts";

const said = (input) => compile(input).diagnostics.map(({ message, fix }) => `${message} ${fix}`);
const withNode = (node) => ({ dag_id: "a", nodes: [{ task_id: "t", ...node }] });
const shell = { operator: "BashOperator", bash_command: "true" };

test.each([
  [{ dag_id: "a", tasks: [] }, 'under "nodes"'],
  [manifest("DagSpec", "a", { dag_id: "a" }), "under spec.dag"],
  [{ orders: { tasks: [] } }, "dagspec import-dag-factory"],
  [{ dag_id: "a", nodes: [{ group_id: "g", tasks: [] }] }, "parent_group"],
  [withNode({ ...shell, depends_on: [] }), 'Did you mean "needs"?'],
  [withNode({ ...shell, expand: {} }), 'under "mapping"'],
  [withNode({ code: "pass", op_kwargs: {} }), 'of the task decorator. Did you mean "arguments"?'],
  [withNode({ code: "print(ds)" }), "extra_parameters"],
  [withNode({ code: "print(context)" }), "context_parameter: context"],
  [withNode({ code: "import os\ndef load():\n    return os.sep" }), "which nothing calls"],
  [withNode({ operator: "PostgresOperator" }), '"SQLExecuteQueryOperator"'],
  [withNode({ operator: "BashOperater" }), '"BashOperator"'],
  [withNode({ operator: "acme.MyOperator" }), '"acme.MyOperator". To add it'],
])("%j is told of %s", (input, advice) => {
  expect(said(input)).toEqual([expect.stringContaining(advice)]);
});

test("a body may define a function that it calls", () => {
  expect(said(withNode({ code: "def one():\n    return 1\nreturn one()" }))).toEqual([]);
});
