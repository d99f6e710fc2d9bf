import { once } from "node:events";
import type { AddressInfo } from "node:net";
import { restServer } from "../server/rest.ts";
import { Service } from "../server/service.ts";
import { parseAddress } from "./address.ts";
import { type CompileOptions, inputOptions } from "./options.ts";
import { untilInterrupted } from "./signals.ts";
import { loadOptionalTarget } from "./target-file.ts";

export type ServeOptions = CompileOptions & { httpAddr: string };

async function serviceFor(options: CompileOptions): Promise<Service> {
  const target = await loadOptionalTarget(options);
  return new Service(await inputOptions(options, target));
}

export async function serveCommand(options: ServeOptions): Promise<number> {
  const { host, port } = parseAddress("--http-addr", options.httpAddr);
  const server = restServer(await serviceFor(options));
  const { signal } = untilInterrupted();
  await once(server.listen(port, host), "listening");
  const { address, port: bound } = server.address() as AddressInfo;
  console.log(
    `Listening at http://${address.includes(":") ? `[${address}]` : address}:${bound}/api/openapi.json`,
  );
  if (!signal.aborted) await once(signal, "abort");
  server.close().closeAllConnections();
  return 0;
}

/** It serves until its client closes standard input. */
export async function mcpCommand(options: CompileOptions): Promise<number> {
  const service = await serviceFor(options);
  const { mcpServer } = await import("../server/mcp.ts");
  const { serveStdio } = await import("@modelcontextprotocol/server/stdio");
  serveStdio(() => mcpServer(service));
  return 0;
}
