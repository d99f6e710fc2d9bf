import { once } from "node:events";
import { createServer } from "node:https";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";

/** The part of Airflow's API that we use, for what a real one is too slow for: size and outages. */
export class AirflowStandIn {
  readonly dags = new Map<string, any>();
  readonly calls: string[] = [];
  errors: any[] = [];
  token = "first-token";
  /** Answers every call with this status. */
  failWith: number | undefined;
  url = "";
  readonly #server;
  #clock = Date.now();

  constructor(tls) {
    this.#server = createServer(tls, async (request, response) => {
      const url = new URL(request.url!, this.url);
      this.calls.push(`${request.method} ${url.pathname}`);
      const [status, body = {}] = this.#answer(request, url, await text(request));
      response.writeHead(status).end(JSON.stringify(body));
    });
  }

  async start() {
    await once(this.#server.listen(0, "127.0.0.1"), "listening");
    this.url = `https://127.0.0.1:${(this.#server.address() as AddressInfo).port}`;
    return this;
  }

  stop() {
    this.#server.close().closeAllConnections();
  }

  /** Each parse is a minute after the last. */
  parse(dag_id: string, content: string, relative_fileloc = `${dag_id}.py`) {
    this.dags.set(dag_id, {
      is_paused: false,
      ...this.dags.get(dag_id),
      ...{ dag_id, content, relative_fileloc, bundle_name: "main", is_stale: false },
      fileloc: `/bundles/main/${relative_fileloc}`,
      last_parsed_time: new Date((this.#clock += 60_000)).toISOString(),
      file_token: `file-${dag_id}`,
    });
  }

  fail(filename: string, stack_trace: string) {
    this.errors = this.errors.filter((error) => error.filename !== filename);
    this.errors.push({ filename, stack_trace, bundle_name: "main" });
  }

  count(pattern: RegExp) {
    return this.calls.filter((call) => pattern.test(call)).length;
  }

  #answer({ method, headers }, url: URL, body: string): [number, object?] {
    if (this.failWith) return [this.failWith];
    if (url.pathname === "/auth/token") return [201, { access_token: this.token }];
    if (headers.authorization !== `Bearer ${this.token}`) return [403];
    const [, , , kind, id] = url.pathname.split("/");
    if (kind === "parseDagFile") return [201];
    if (id) {
      const dag = this.dags.get(id);
      if (dag && method === "PATCH") Object.assign(dag, JSON.parse(body));
      if (kind === "dags" && dag?.cannotBeDeserialized) return [500];
      return dag ? [200, dag] : [404];
    }
    const [key, all] =
      kind === "dags" ? ["dags", [...this.dags.values()]] : ["import_errors", this.errors];
    const [offset, limit] = ["offset", "limit"].map((name) => Number(url.searchParams.get(name)));
    const page = all.slice(offset, offset! + Math.min(limit!, 100));
    return [200, { [key]: page, total_entries: all.length }];
  }
}
