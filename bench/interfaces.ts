// One spec through each interface that stays running, at a usual size and at ten times that.
import assert from "node:assert";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { CLI } from "../dev/paths.ts";
import { Service, until } from "../dev/processes.ts";
import { makeDocument, randomFrom } from "./inputs.ts";
import { atMost, percentile, type Row, timed } from "./rows.ts";

interface Interface {
  name: string;
  /** Gives whether the document was valid. */
  compile: (document: object) => Promise<boolean>;
  close: () => unknown;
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

export async function interfaceRows(folder: string, seed: number): Promise<Row[]> {
  const random = randomFrom(seed);
  const rows: Row[] = [];
  for (const open of [rest, mcp]) {
    const { name, compile, close } = await open(folder);
    const [small, large] = [[] as number[], [] as number[]];
    for (let round = 0; round < 9; round++) {
      for (const [tasks, times] of [
        [100, small],
        [1000, large],
      ] as const) {
        const document = makeDocument("d", tasks, random);
        times.push(
          await timed(async () => assert(await compile(document), "The input is invalid")),
        );
      }
    }
    await close();
    rows.push(
      atMost(
        12,
        `${name} of 1000 tasks, against 100`,
        percentile(large, 0.5),
        percentile(small, 0.5),
      ),
    );
  }
  return rows;
}
