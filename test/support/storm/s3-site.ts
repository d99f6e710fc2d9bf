import { join, relative } from "node:path";
import { fromTemporaryCredentials } from "@aws-sdk/credential-providers";
import { until } from "../../../dev/processes.ts";
import { minioPlaces, startStoreProxy } from "../places.ts";
import { Site } from "./site.ts";

/** A store may add this to a file, to give it a size of its own. */
const PADDING = /\n# dagspec: padding[^\n]*\n$/;
/** A write is whole when this has gone. */
const CLAIM = ".autoair/state/claim.json.gz";

/** A storm's target in MinIO, with temporary credentials that MinIO itself gives out. */
export class S3Site extends Site {
  readonly #texts = new Map<string, string>();
  #minio!: Awaited<ReturnType<typeof minioPlaces>>;
  #proxy!: Awaited<ReturnType<typeof startStoreProxy>>;
  #bucket = "";
  #keys = { accesskey: "", secretkey: "", sessiontoken: "" };

  async start(folder: string) {
    this.#minio = await minioPlaces(folder);
    this.#bucket = (await this.#minio.create()).Bucket;
    this.#proxy = await startStoreProxy(this.#minio.endpoint);
    this.#proxy.intercept = this.interceptor(
      ({ headers }) => headers["x-amz-security-token"] === this.#keys.sessiontoken,
      (response, status) => {
        const [code, name] = status === 401 ? [400, "ExpiredToken"] : [status, "SlowDown"];
        const token = response.req.headers["x-amz-security-token"];
        response
          .writeHead(code)
          .end(`<Error><Code>${name}</Code><Message>${token}</Message></Error>`);
      },
      async ({ method, key }) => {
        this.#proxy.requests.length = 0;
        if (method === "DELETE" && key === CLAIM)
          await this.inTurn(async () => this.saw(this.#texts));
        else if (method !== "GET" && key?.endsWith(".py")) await this.#wrote(key);
      },
    );
    return this;
  }

  spec() {
    const where = { url: `s3://${this.#bucket}/dags`, endpoint: this.#proxy.endpoint };
    return { objectStorage: { ...where, timeout: "4s", secretRef: { name: this.name } } };
  }

  secret() {
    return this.#keys;
  }

  async rotate() {
    const { endpoint, keys } = this.#minio;
    const { accessKeyId, secretAccessKey, sessionToken } = await fromTemporaryCredentials({
      masterCredentials: { accessKeyId: keys.accesskey, secretAccessKey: keys.secretkey },
      params: { RoleArn: "arn:aws:iam::123456789012:role/dags", DurationSeconds: 43_200 },
      clientConfig: { endpoint, region: "us-east-1" },
    })();
    this.#keys = {
      accesskey: accessKeyId,
      secretkey: secretAccessKey,
      sessiontoken: sessionToken!,
    };
    this.credentials.push(secretAccessKey, sessionToken!);
  }

  /** The history is left out, but a claim that was left behind shows. */
  async contents() {
    const { Contents = [] } = await this.#minio.s3.listObjectsV2({ Bucket: this.#bucket });
    const paths = Contents.map(({ Key }) => relative("dags", Key!)).filter(
      (path) => !path.startsWith(".autoair/history/"),
    );
    const read = async (path) => [path, (await this.#read(path)).text.replace(PADDING, "")];
    return Object.fromEntries(await Promise.all(paths.map(read)));
  }

  look() {
    return this.inTurn(async () => undefined);
  }

  stop() {
    this.#proxy.stop();
    return this.#minio.stop();
  }

  protected async change(edit) {
    const { s3 } = this.#minio;
    await until("a change by hand", async () => {
      const versions = new Map<string, string | undefined>();
      const read = async (path) => {
        const { text, version } = await this.#read(path);
        return (versions.set(path, version), text);
      };
      for (const [path, Body] of Object.entries<string | null>(await edit(read))) {
        const where = { Bucket: this.#bucket, Key: join("dags", path) };
        await (Body === null
          ? s3.deleteObject(where)
          : s3.putObject({ ...where, Body, IfMatch: versions.get(path) }));
        if (path.endsWith(".py")) await this.#wrote(path);
      }
      return true;
    });
  }

  #wrote(path: string) {
    return this.inTurn(async () => {
      const { text } = await this.#read(path);
      if (text) this.#texts.set(path, text);
      else this.#texts.delete(path);
      this.saw(this.#texts, false);
    });
  }

  #read(path: string) {
    return this.#minio.s3.getObject({ Bucket: this.#bucket, Key: join("dags", path) }).then(
      async ({ Body, ETag }) => ({ text: await Body!.transformToString(), version: ETag }),
      (error) =>
        error.name === "NoSuchKey" ? { text: "", version: undefined } : Promise.reject(error),
    );
  }
}
