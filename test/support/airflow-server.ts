import { randomBytes } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { freePort, run, Service } from "../../dev/processes.ts";
import { pythonWith } from "../../dev/toolchain.ts";
import { airflowEnvironment } from "./airflow.ts";

/** Airflow's API server and DAG processor, on SQLite, reading one folder. */
export class AirflowServer {
  readonly password = randomBytes(12).toString("hex");
  readonly #services: Service[] = [];
  url = "";

  constructor(
    readonly dags: string,
    readonly version: string,
  ) {}

  async start() {
    const port = await freePort();
    this.url = `http://127.0.0.1:${port}`;
    const home = airflowEnvironment(this.dags).AIRFLOW_HOME;
    for (const folder of [home, this.dags]) mkdirSync(folder, { recursive: true });
    const passwords = join(home, "passwords.json");
    writeFileSync(passwords, JSON.stringify({ admin: this.password, viewer: this.password }));
    const bin = dirname(pythonWith(`airflow-${this.version}`));
    const env = {
      ...airflowEnvironment(this.dags),
      PATH: `${bin}:${process.env.PATH}`,
      TMPDIR: home,
      PYTHONPATH: this.dags,
      AIRFLOW__API__BASE_URL: this.url,
      AIRFLOW__API__SECRET_KEY: randomBytes(32).toString("hex"),
      AIRFLOW__API_AUTH__JWT_SECRET: randomBytes(64).toString("hex"),
      // Without one, Airflow 3.0 cannot sign a token with today's PyJWT.
      AIRFLOW__API_AUTH__JWT_ISSUER: "test",
      // Short, so that every run renews tokens.
      AIRFLOW__API_AUTH__JWT_EXPIRATION_TIME: "5",
      AIRFLOW__API_AUTH__JWT_LEEWAY: "1",
      AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_USERS: "admin:admin,viewer:viewer",
      AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_PASSWORDS_FILE: passwords,
      AIRFLOW__CORE__MIN_SERIALIZED_DAG_UPDATE_INTERVAL: "2",
      AIRFLOW__DAG_PROCESSOR__REFRESH_INTERVAL: "1",
      AIRFLOW__DAG_PROCESSOR__BUNDLE_REFRESH_CHECK_INTERVAL: "1",
      AIRFLOW__DAG_PROCESSOR__MIN_FILE_PROCESS_INTERVAL: "2",
    };
    const airflow = join(bin, "airflow");
    await run(airflow, ["db", "migrate"], { env });
    const start = (...args: string[]) => {
      const service = new Service(airflow, args, join(home, `${args[0]}.log`), env);
      this.#services.push(service);
      return service;
    };
    start("dag-processor");
    const server = start("api-server", "--apps=core", "--host=127.0.0.1", `--port=${port}`);
    await server.ready(async () => (await fetch(`${this.url}/api/v2/version`)).ok);
    return this;
  }

  async call(method: string, path: string, body?: object): Promise<any> {
    const headers = { "content-type": "application/json" };
    const user = JSON.stringify({ username: "admin", password: this.password });
    const login = await fetch(`${this.url}/auth/token`, { method: "POST", headers, body: user });
    const { access_token } = (await login.json()) as any;
    const response = await fetch(`${this.url}/api/v2${path}`, {
      method,
      headers: { ...headers, authorization: `Bearer ${access_token}` },
      body: body && JSON.stringify(body),
    });
    if (!response.ok) throw new Error(`${method} ${path} gave ${response.status}`);
    return response.json();
  }

  async stop() {
    await Promise.all(this.#services.map((service) => service.stop("SIGTERM")));
  }
}
