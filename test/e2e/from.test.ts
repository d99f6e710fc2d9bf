// The operator's part in other formats, on one cluster.
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { CLI } from "../../dev/paths.ts";
import { run } from "../../dev/processes.ts";
import { build, contract } from "../support/contracts.ts";
import { useLab } from "../support/lab.ts";
import { ssh } from "../support/orchestra-samples.ts";
import { useScratch } from "../support/scratch.ts";
import { dag, manifest } from "../support/specs.ts";

const scratch = useScratch();
const lab = useLab();
const from = { format: "DagSpec", path: "dags/all.yaml" };
const document = (id, more = "") =>
  `dag_id: ${id}\nnodes:\n  - {task_id: t, code: {$type: include, path: body.py}, arguments: {z: 1.0, a: null}${more}}\n`;

test("a file's DAGs arrive without loss, are valid together, and leave one by one", async () => {
  const team = await lab.team({ default: true });
  const folder = scratch({
    "spec.json": JSON.stringify(manifest("DagSpec", "all", { from })),
    "dags/all.yaml": `${document("a")}---\n${document("b")}`,
    "dags/body.py": "return z",
  });
  const packed = await run(CLI, ["pack", join(folder, "spec.json")]);
  await lab.plane.kubectl(["apply", "-n", team.name, "-f", "-"], packed);
  const spec = team.spec("all");
  await spec.is("Published");
  expect(await team.remote.read("dags/b.py")).toContain("(z=1.0, a=None)");

  const head = await team.remote.head();
  const edit = (text) => spec.patch({ files: { [from.path]: text } });
  await edit(`${document("a", ", retries: 1")}---\n${document("b", ", retries: x")}`);
  expect((await spec.is("InvalidSpec")).message).toContain(
    'spec.files["dags/all.yaml"]: Line 7: nodes[0].retries',
  );
  await edit("# nothing\n");
  expect((await spec.is("InvalidSpec")).message).toContain("holds no DAG");
  expect(await team.remote.head()).toBe(head);

  await edit(document("b"));
  await spec.is("Published");
  expect(await team.remote.dags()).toEqual(["dags/b.py"]);
});

test("a changed output mode moves the file, and an Airflow that cannot read YAML is named", async () => {
  const team = await lab.team();
  const spec = await team.publish("a", dag("a"));
  await spec.patch({ dag: { output_mode: "yaml" } });
  await spec.is("Published");
  expect([await team.remote.files(), (await team.remote.log()).length]).toEqual([
    ["dags/a.autoair.json", "dags/a.yaml"],
    2,
  ]);
  await team.remote.append("dags/a.yaml");
  await spec.is("Drifted");
  await team.target.patch({ airflow: { version: "3.3" } });
  expect((await spec.is("InvalidSpec")).message).toContain("needs Airflow 3.4");
});

test("a FLUID product's edits and deletion remove only its own DAGs", async () => {
  const team = await lab.team();
  const path = "products/orders/contract.fluid.yaml";
  const source = (id, ...builds) => ({
    from: { format: "Fluid", path },
    files: {
      [path]: contract(
        id,
        builds.map((one) => build(one)),
      ),
    },
  });
  const orders = await team.publish("orders", undefined, source("orders", "load", "audit"));
  await team.publish("returns", undefined, source("returns", "load"));
  const others = await team.remote.read("dags/returns__load.py");

  await orders.patch(source("orders", "load"));
  await orders.is("Published");
  expect(await team.remote.dags()).toEqual(["dags/orders__load.py", "dags/returns__load.py"]);

  const copy = await team.create("copy", undefined, source("returns", "load"));
  await copy.is("DagIdConflict");
  await copy.delete();
  await orders.delete();
  expect(await team.remote.dags()).toEqual(["dags/returns__load.py"]);
  expect(await team.remote.read("dags/returns__load.py")).toBe(others);
});

test("the operator publishes a pipeline to an Orchestra target, and warns of its losses", async () => {
  const team = await lab.team({
    format: "Orchestra",
    airflow: undefined,
    orchestra: { connections: { box: "box_12345" } },
  });
  const spec = await team.publish("load", {
    dag_id: "load",
    default_args: { ssh_conn_id: "box" },
    nodes: [ssh("work", { pool: "few" })],
  });
  const text = await team.remote.read("dags/load.yaml");
  expect(parse(text).pipeline.work.tasks.work.connection).toBe("box_12345");
  expect(text).toContain("# MANUAL: nodes[0].pool");
  expect((await spec.get()).status.diagnostics).toMatchObject([
    { severity: "warning", code: "loss", path: "spec.dag.nodes[0].pool" },
  ]);
  await spec.delete();
  expect(await team.remote.files()).not.toContain("dags/load.yaml");
});
