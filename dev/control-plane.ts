import { generateKeyPairSync, randomUUID } from "node:crypto";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import type { IncomingMessage } from "node:http";
import { Agent, request } from "node:https";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { ROOT } from "./paths.ts";
import { freePort, run, Service, until } from "./processes.ts";
import { condaBin } from "./toolchain.ts";

const local = (port: number): string => `http://127.0.0.1:${port}`;
const flags = (values: Record<string, string | number>): string[] =>
  Object.entries(values).map(([name, value]) => `--${name}=${value}`);

/** A real etcd and kube-apiserver on loopback, with the CRDs installed. */
export class ControlPlane {
  readonly bin = condaBin("cluster");
  readonly token = randomUUID();
  /** An administrator's. */
  kubeconfig = "";
  /** These two are set by `useAccount`. */
  operatorKubeconfig = "";
  operatorToken = "";
  port = 0;
  #etcdPort = 0;
  #etcd: Service | undefined;
  #apiServer: Service | undefined;
  #agent: Agent | undefined;

  private constructor(readonly folder: string) {}

  static async start(
    folder: string,
    { crds = true, etcd = join(condaBin("cluster"), "etcd") } = {},
  ): Promise<ControlPlane> {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    const plane = new ControlPlane(folder);
    const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
    writeFileSync(plane.#file("accounts.key"), privateKey.export({ type: "sec1", format: "pem" }));
    writeFileSync(plane.#file("tokens.csv"), `${plane.token},admin,admin,system:masters\n`);
    await plane.#startEtcd(etcd);
    plane.port = await freePort();
    plane.kubeconfig = plane.writeKubeconfig("kubeconfig", plane.port, plane.token);
    await plane.startApiServer();
    if (crds) await plane.installCrds();
    return plane;
  }

  /** The API server's self-made certificate and key, valid for 127.0.0.1. */
  get tls(): { cert: Buffer; key: Buffer } {
    const read = (name: string): Buffer => readFileSync(this.#file(`certs/apiserver.${name}`));
    return { cert: read("crt"), key: read("key") };
  }

  writeKubeconfig(name: string, port: number, token: string): string {
    const cluster = {
      server: `https://127.0.0.1:${port}`,
      "certificate-authority": this.#file("certs/apiserver.crt"),
    };
    const config = {
      apiVersion: "v1",
      kind: "Config",
      "current-context": "local",
      clusters: [{ name: "local", cluster }],
      users: [{ name: "local", user: { token } }],
      contexts: [{ name: "local", context: { cluster: "local", user: "local" } }],
    };
    writeFileSync(this.#file(name), JSON.stringify(config), { mode: 0o600 });
    return this.#file(name);
  }

  kubectl(args: string[], input?: string): Promise<string> {
    const own = flags({ kubeconfig: this.kubeconfig, "cache-dir": this.#file("kubectl-cache") });
    return run(join(this.bin, "kubectl"), [...own, ...args], { input });
  }

  /** Gives operators a service account, which must exist, once its roles are in force. */
  async useAccount(namespace: string, name: string): Promise<void> {
    const account = `/api/v1/namespaces/${namespace}/serviceaccounts/${name}`;
    const { status } = await this.call<{ status: { token: string } }>("POST", `${account}/token`, {
      spec: { expirationSeconds: 86_400 },
    });
    this.operatorToken = status.token;
    this.operatorKubeconfig = this.writeKubeconfig(`kubeconfig-${name}`, this.port, status.token);
    const user = `system:serviceaccount:${namespace}:${name}`;
    for (const resource of ["namespaces", "secrets"])
      await until("its roles", () => this.allows(user, { verb: "list", resource, namespace }));
  }

  async allows(user: string, resourceAttributes: Record<string, string>): Promise<boolean> {
    const reviews = "/apis/authorization.k8s.io/v1/subjectaccessreviews";
    const { status } = await this.call<{ status: { allowed: boolean } }>("POST", reviews, {
      spec: { user, resourceAttributes },
    });
    return status.allowed;
  }

  async installCrds(): Promise<void> {
    await this.kubectl(["apply", "-f", join(ROOT, "crds")]);
    await until("the CRDs", () =>
      Promise.all(
        ["dagspecs", "dagtargets"].map((kind) =>
          this.call("GET", `/apis/dagspec.dev/v1alpha1/${kind}`),
        ),
      ),
    );
  }

  /** One call. A PATCH is a merge patch. */
  async call<T = unknown>(method: string, path: string, body?: object): Promise<T> {
    const response = await this.open(method, path, body);
    const answer = await text(response);
    if ((response.statusCode ?? 0) >= 300) throw new Error(`${response.statusCode}: ${answer}`);
    return (answer === "ok" ? answer : JSON.parse(answer)) as T;
  }

  /** Sends a request over a kept-alive connection. */
  open(method: string, path: string, body?: object): Promise<IncomingMessage> {
    this.#agent ??= new Agent({ keepAlive: true, ca: this.tls.cert });
    const headers = {
      authorization: `Bearer ${this.token}`,
      "content-type": method === "PATCH" ? "application/merge-patch+json" : "application/json",
    };
    return new Promise((resolve, reject) => {
      const options = {
        host: "127.0.0.1",
        port: this.port,
        method,
        path,
        headers,
        agent: this.#agent,
      };
      request(options, resolve)
        .on("error", reject)
        .end(body && JSON.stringify(body));
    });
  }

  async startApiServer(): Promise<void> {
    const args = flags({
      "etcd-servers": local(this.#etcdPort),
      "bind-address": "127.0.0.1",
      "advertise-address": "127.0.0.1",
      "endpoint-reconciler-type": "none",
      "secure-port": this.port,
      "cert-dir": this.#file("certs"),
      "authorization-mode": "RBAC",
      "token-auth-file": this.#file("tokens.csv"),
      "service-account-issuer": "https://kubernetes.default.svc",
      "service-account-key-file": this.#file("accounts.key"),
      "service-account-signing-key-file": this.#file("accounts.key"),
      "service-cluster-ip-range": "10.0.0.0/24",
      "shutdown-watch-termination-grace-period": "1s",
      // The newest etcd on conda-forge is too old for this feature.
      "feature-gates": "WatchList=false",
    });
    this.#apiServer = new Service(
      join(this.bin, "kube-apiserver"),
      args,
      this.#file("apiserver.log"),
    );
    await this.#apiServer.ready(async () => {
      await this.call("GET", "/readyz");
      return Boolean(await this.call("GET", "/api/v1/namespaces/default"));
    });
  }

  /** Drops etcd's history, so that old watches and list tokens expire. */
  async compact(): Promise<void> {
    const etcdctl = (...args: string[]): Promise<string> =>
      run(join(this.bin, "etcdctl"), ["--endpoints", local(this.#etcdPort), ...args]);
    const { header } = JSON.parse(await etcdctl("get", "none", "--write-out=json")) as {
      header: { revision: number };
    };
    await etcdctl("compact", String(header.revision));
  }

  async stopApiServer(signal?: NodeJS.Signals): Promise<void> {
    this.#agent?.destroy();
    await this.#apiServer?.stop(signal);
  }

  async stop(): Promise<void> {
    await this.stopApiServer();
    await this.#etcd?.stop();
  }

  async #startEtcd(program: string): Promise<void> {
    this.#etcdPort = await freePort();
    const peer = local(await freePort());
    const args = flags({
      "data-dir": this.#file("etcd"),
      "listen-client-urls": local(this.#etcdPort),
      "advertise-client-urls": local(this.#etcdPort),
      "listen-peer-urls": peer,
      "initial-advertise-peer-urls": peer,
      "initial-cluster": `default=${peer}`,
      // A lone member waits out one election before it serves.
      "heartbeat-interval": 20,
      "election-timeout": 100,
    });
    this.#etcd = new Service(program, args, this.#file("etcd.log"));
    await this.#etcd.ready(async () => (await fetch(`${local(this.#etcdPort)}/health`)).ok);
  }

  #file(name: string): string {
    return join(this.folder, name);
  }
}
