// Every kind of target, each on loopback, and a person who works in it by hand.
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdirSync } from "node:fs";
import { createServer, request as send } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { ContainerClient, StorageSharedKeyCredential } from "@azure/storage-blob";
import { startMinio } from "../../dev/minio.ts";
import { freePort, Service } from "../../dev/processes.ts";
import { azurite, fakeGcsServer } from "../../dev/toolchain.ts";
import { DEFAULT_SETTINGS } from "../../src/compile/settings.ts";
import { publishOnce } from "../../src/reconcile/publish-once.ts";
import { Source } from "../../src/reconcile/source.ts";
import { parseTarget } from "../../src/spec/dag-target.ts";
import { openTarget } from "../../src/targets/open.ts";
import { Bucket } from "../../src/targets/store/bucket.ts";
import { startGitea } from "./gitea.ts";
import { Remote } from "./remote.ts";

process.env.AWS_EC2_METADATA_DISABLED = "true";
process.env.METADATA_SERVER_DETECTION = "none";

export const { signal } = new AbortController();
export const REMOVE = { intent: "remove", key: "remove", recorded: {}, requestedAt: 0 };

const unique = () => `t${randomBytes(5).toString("hex")}`;

/** A target's spec and Secret. `more` changes the spec, and `more.place` the part that says where. */
export abstract class Place {
  abstract readonly field: "git" | "objectStorage";

  constructor(
    readonly where: any,
    public secret: Record<string, string> | undefined,
    readonly cache = "",
  ) {}

  /** Every file as it is stored, bookkeeping aside. */
  abstract contents(): Promise<Record<string, string>>;
  /** A null removes the file. */
  abstract byHand(files: Record<string, string | null>): Promise<void>;

  async files() {
    return Object.keys(await this.contents()).sort();
  }

  spec({ place = {}, ...more }: any = {}) {
    const secretRef = this.secret && { name: "keys" };
    return {
      namespaces: { names: ["*"] },
      airflow: { version: "3.4" },
      deletionGuard: { delay: "0s", max: 10_000 },
      [this.field]: { ...this.where, secretRef, ...place },
      ...more,
    };
  }

  settings(more?) {
    const { value, diagnostics } = parseTarget("prod", this.spec(more));
    if (!value) throw new Error(JSON.stringify(diagnostics));
    return value;
  }

  open(more?) {
    return openTarget(this.settings(more), () => this.secret!, this.cache);
  }

  /** One run of a fresh publisher. Each owner gives a document or a claim. Gives the reasons of those that failed. */
  async publish(wishes: Record<string, any>, { origin, until = signal, ...more }: any = {}) {
    const settings = this.settings(more);
    const claims = Object.entries(wishes).map(([owner, wish]): [string, any] => {
      if (wish.intent) return [owner, wish];
      const { output } = new Source(owner, { dag: wish }).compileFor(settings, DEFAULT_SETTINGS);
      const claim = { intent: "publish", key: "k", recorded: {}, generation: 1, createdAt: "" };
      return [owner, { ...claim, output, origin }];
    });
    const { problems } = await publishOnce(settings, this.open(more), new Map(claims), until);
    return Object.fromEntries([...problems].map(([owner, { reason }]) => [owner, reason]));
  }
}

export class GitPlace extends Place {
  readonly field = "git";

  constructor(
    readonly remote: Remote,
    url: string,
    cache: string,
    secret?,
    readonly pushTo = remote,
  ) {
    super({ url, path: "dags", pushesPerMinute: 1000 }, secret, cache);
  }

  async contents() {
    const paths = (await this.remote.files()).filter((path) => path.startsWith("dags/"));
    const read = async (path) => [path.slice(5), await this.remote.read(path)];
    return Object.fromEntries(await Promise.all(paths.map(read)));
  }

  byHand(files) {
    const entries = Object.entries<any>(files).map(([path, text]) => [join("dags", path), text]);
    return this.pushTo.commit(Object.fromEntries(entries));
  }
}

class StorePlace extends Place {
  readonly field = "objectStorage";

  /** The objects of the prefix, or of the whole bucket, with no logic on top. */
  async #bucket(url = this.where.url) {
    const bucket = new Bucket(this.settings({ place: { url } }).place as any, () => this.secret!);
    await bucket.connect();
    return bucket;
  }

  async objects(url?: string) {
    const bucket = await this.#bucket(url);
    const paths = [...(await bucket.list(signal)).keys()].sort();
    const read = async (path) => [path, (await bucket.get(path, signal))!.content];
    const objects: Record<string, Buffer> = Object.fromEntries(await Promise.all(paths.map(read)));
    bucket.close();
    return objects;
  }

  /** State that is left behind shows here. */
  async contents() {
    return Object.fromEntries(
      Object.entries(await this.objects())
        .filter(([path]) => !path.startsWith(".autoair/history/"))
        .map(([path, content]) => [path, content.toString()]),
    );
  }

  async byHand(files) {
    const bucket = await this.#bucket(this.where.url.replace(/\/dags$/, ""));
    for (const [path, text] of Object.entries<any>(files)) {
      const key = join("dags", path);
      const { version } = (await bucket.get(key, signal)) ?? {};
      if (text === null) await bucket.delete(key, version!, signal);
      else await bucket.put(key, Buffer.from(text), version, signal);
    }
    bucket.close();
  }
}

export async function gitPlaces(folder: string) {
  const create = async () => {
    const remote = await Remote.create(folder, unique());
    return new GitPlace(remote, remote.url, folder);
  };
  return { create, stop: () => undefined };
}

export async function giteaPlaces(folder: string) {
  const { createRepository, username, password, service } = await startGitea(folder);
  const create = async () => {
    const { http, remote } = await createRepository(unique());
    const url = http.replace("//", `//${username}:${password}@`);
    const pushTo = Object.assign(new Remote(remote.path), { url });
    return new GitPlace(remote, http, folder, { username, password }, pushTo);
  };
  return { create, stop: () => service.stop() };
}

export async function folderPlaces(folder: string) {
  const create = async () => {
    const path = join(folder, unique(), "dags");
    mkdirSync(path, { recursive: true });
    return new StorePlace({ url: `file://${path}` }, undefined);
  };
  return { create, stop: () => undefined };
}

export async function minioPlaces(folder: string, env = {}) {
  const minio = await startMinio(folder, env);
  const create = async () => {
    const Bucket = unique();
    await minio.s3.createBucket({ Bucket });
    const where = { url: `s3://${Bucket}/dags`, endpoint: minio.endpoint };
    return Object.assign(new StorePlace(where, minio.keys), { Bucket });
  };
  return { ...minio, create, stop: () => minio.service.stop() };
}

export async function azuritePlaces(folder: string) {
  const [port, accountKey] = [await freePort(), randomBytes(32).toString("base64")];
  const service = new Service(
    process.execPath,
    [
      join(azurite(), "dist/src/blob/main.js"),
      ...["--blobHost", "127.0.0.1", "--blobPort", `${port}`, "--inMemoryPersistence"],
      ...["--silent", "--disableTelemetry", "--skipApiVersionCheck"],
    ],
    join(folder, "azurite.log"),
    { AZURITE_ACCOUNTS: `devstoreaccount1:${accountKey}` },
  );
  const endpoint = `http://127.0.0.1:${port}/devstoreaccount1`;
  await service.ready(async () => Boolean(await fetch(endpoint)));
  const create = async () => {
    const name = unique();
    const key = new StorageSharedKeyCredential("devstoreaccount1", accountKey);
    const container = new ContainerClient(`${endpoint}/${name}`, key);
    await container.create();
    const place = new StorePlace({ url: `az://${name}/dags`, endpoint }, { accountKey });
    return Object.assign(place, { container });
  };
  return { create, stop: () => service.stop() };
}

export async function gcsPlaces(folder: string) {
  const port = await freePort();
  const service = new Service(
    fakeGcsServer(),
    ["-scheme=http", "-host=127.0.0.1", `-port=${port}`, "-backend=memory", "-log-level=error"],
    join(folder, "gcs.log"),
  );
  const endpoint = `http://127.0.0.1:${port}`;
  await service.ready(async () => (await fetch(`${endpoint}/storage/v1/b`)).ok);
  const create = async () => {
    const name = unique();
    await fetch(`${endpoint}/storage/v1/b`, { method: "POST", body: JSON.stringify({ name }) });
    return new StorePlace({ url: `gs://${name}/dags`, endpoint }, undefined);
  };
  return { create, stop: () => service.stop() };
}

export const refuse = (response, status: number, code: string) =>
  response
    .writeHead(status)
    .end(`<Error><Code>${code}</Code><Message>${unique()}</Message></Error>`);

/** Stands before a store. `intercept` works as on a GitServer. */
export async function startStoreProxy(endpoint: string, tls?: { cert: Buffer; key: Buffer }) {
  const { port, pathname } = new URL(endpoint);
  const handle = async (request, response) => {
    const { method, headers } = request;
    const body = await buffer(request);
    const serve = async () => {
      const sent = send({ host: "127.0.0.1", port, method, path: request.url, headers }).end(body);
      const [answer] = await once(sent, "response");
      const content = await buffer(answer);
      return () => response.writeHead(answer.statusCode, answer.headers).end(content);
    };
    request.key = new URL(request.url, endpoint).pathname.split("/dags/")[1];
    proxy.requests.push(request);
    await (proxy.intercept ? proxy.intercept(request, response, serve) : (await serve())());
  };
  const listener = (request, response) => handle(request, response).catch(() => response.destroy());
  const server = tls ? createTlsServer(tls, listener) : createServer(listener);
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  const origin = `${tls ? "https" : "http"}://127.0.0.1:${(server.address() as any).port}`;
  const proxy = {
    endpoint: origin + pathname,
    requests: [] as any[],
    intercept: undefined as any,
    /** Each request since the last call, as `METHOD path`. */
    take: () =>
      proxy.requests.splice(0).map(({ method, key }) => (key ? `${method} ${key}` : "LIST")),
    stop: () => server.close().closeAllConnections(),
  };
  return proxy;
}
