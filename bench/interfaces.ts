// One spec of each shape through each interface, at a usual size and at ten times that.
import assert from "node:assert";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { stringify } from "yaml";
import { CLI, ROOT } from "../dev/paths.ts";
import { attempt, freePort, Service, until } from "../dev/processes.ts";
import { randomFrom } from "./inputs.ts";
import { resource, specsIn } from "./places.ts";
import { atMost, percentile, type Row, timed } from "./rows.ts";
import { type Shape, SHAPES } from "./shapes.ts";
import { type Resource, Stage } from "./stage.ts";

const SIZES = [100, 1000];

interface Interface {
  name: string;
  rounds?: number;
  /** Work before the clock starts. */
  prepare?: (document: object) => unknown;
  /** Gives whether the document was valid. */
  compile: (document: object) => Promise<boolean> | boolean;
  close?: () => unknown;
}

async function rest(folder: string): Promise<Interface> {
  const server = new Service(
    CLI,
    ["serve", "--http-addr", "127.0.0.1:0"],
    join(folder, "rest.log"),
  );
  const url = await until("the server", () => /http:.*(?=\/api)/.exec(server.log())?.[0]);
  return {
    name: "`serve`",
    async compile(document) {
      const body = JSON.stringify(document);
      const response = await fetch(`${url}/api/codegen`, { method: "POST", body });
      return ((await response.json()) as { valid: boolean }).valid;
    },
    close: () => server.stop(),
  };
}

async function mcp(): Promise<Interface> {
  const client = new Client({ name: "bench", version: "1" });
  await client.connect(new StdioClientTransport({ command: CLI, args: ["mcp"] }));
  return {
    name: "`mcp`",
    compile: async (spec) =>
      !(await client.callTool({ name: "generate_code", arguments: { spec } })).isError,
    close: () => client.close(),
  };
}

function command(folder: string): Interface {
  const file = join(folder, "shape.yaml");
  return {
    name: "`generate`",
    rounds: 3,
    prepare: (document) => writeFileSync(file, stringify(document)),
    compile: async () => (await attempt(CLI, ["generate", file])).status === 0,
  };
}

async function library(): Promise<Interface> {
  const url = pathToFileURL(join(ROOT, "dist/index.js")).href;
  const { compile } = (await import(url)) as typeof import("../src/index.ts");
  return { name: "The library", compile: (document) => compile(document).valid };
}

const EMPTY = { resources: 0, namespaces: 1, targets: 1 };

/** From an accepted DagSpec until it is Ready. */
async function operator(folder: string): Promise<Interface> {
  const stage = await Stage.set(folder, EMPTY, 0);
  await stage.launch();
  await stage.liftPushLimit();
  let [made, count] = [{} as Resource, 0];
  return {
    name: "The operator",
    rounds: 3,
    async prepare(document) {
      const dag = { ...document, dag_id: `d${count++}` };
      made = await stage.plane.call("POST", specsIn(0), resource("DagSpec", dag.dag_id, { dag }));
    },
    compile: async () => (await stage.untilReady(made)) > 0,
    close: () => stage.strike(),
  };
}

/** A server-side dry run, which the API server passes to the webhook. */
async function webhook(folder: string): Promise<Interface> {
  const [stage, port] = [await Stage.set(folder, EMPTY, 0), await freePort()];
  const { plane } = stage;
  const metadata = { name: "dagspec-operator-webhook" };
  const rule = { apiGroups: ["dagspec.dev"], apiVersions: ["*"], resources: ["dagspecs"] };
  const hook = {
    ...{ name: "validate.dagspec.dev", admissionReviewVersions: ["v1"], sideEffects: "None" },
    clientConfig: { url: `https://127.0.0.1:${port}/` },
    rules: [{ ...rule, operations: ["CREATE"] }],
  };
  await plane.call("POST", "/api/v1/namespaces/default/secrets", { metadata });
  const configurations = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations";
  await plane.call("POST", configurations, { metadata, webhooks: [hook] });
  await stage.launch(["--webhook-addr", `127.0.0.1:${port}`]);
  const compile = async (dag: object): Promise<boolean> =>
    !!(await plane.call("POST", `${specsIn(0)}?dryRun=All`, resource("DagSpec", "d", { dag })));
  await until("the webhook", () =>
    compile({ dag_id: "." }).then(
      () => false,
      ({ message }: Error) => message.includes("denied"),
    ),
  );
  return { name: "The webhook", compile, close: () => stage.strike() };
}

/** The median times at each size, which take turns. */
async function timesOf(through: Interface, shape: Shape, random: () => number): Promise<number[]> {
  const times = SIZES.map((): number[] => []);
  for (let round = 0; round < (through.rounds ?? 7); round++) {
    for (const [index, size] of SIZES.entries()) {
      const document = shape("d", size, random);
      await through.prepare?.(document);
      times[index]?.push(
        await timed(async () => assert(await through.compile(document), "The input is invalid")),
      );
    }
  }
  return times.map((some) => percentile(some, 0.5));
}

/** For each interface, the usual shape and whichever grows fastest. */
export async function interfaceRows(folder: string, seed: number): Promise<Row[]> {
  const random = randomFrom(seed);
  const rows: Row[] = [];
  for (const open of [library, rest, mcp, command, webhook, operator]) {
    const through = await open(folder);
    const all: { row: Row; growth: number }[] = [];
    for (const [name, shape] of Object.entries(SHAPES)) {
      const [small = NaN, large = NaN] = await timesOf(through, shape, random);
      all.push({
        row: atMost(12, `${through.name}, ${name}`, large, small),
        growth: large / small,
      });
    }
    await through.close?.();
    const worst = Math.max(...all.map(({ growth }) => growth));
    rows.push(
      ...all.filter(({ growth }, at) => at === 0 || growth === worst).map(({ row }) => row),
    );
  }
  return rows;
}
