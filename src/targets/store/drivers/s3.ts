import type { ClientRequest } from "node:http";
import { S3, type S3ClientConfig, type S3ServiceException } from "@aws-sdk/client-s3";
import type { StoreSettings } from "../../../spec/store-settings.ts";
import { type Connect, expectNoCredentials, quoted, type Secret } from "./driver.ts";

type Credentials = S3ClientConfig["credentials"];

/** The timeout closes idle connections, and leaves those in use alone. */
const POOL = { keepAlive: true, timeout: 5000 };

function keysOf(secret: Secret): Credentials {
  const { accesskey, secretkey, sessiontoken } = secret;
  if (!accesskey || !secretkey) return void expectNoCredentials(secret, "accesskey and secretkey");
  return {
    accessKeyId: accesskey.trim(),
    secretAccessKey: secretkey.trim(),
    sessionToken: sessiontoken?.trim(),
  };
}

function configOf({ endpoint, region, options }: StoreSettings, secret: Secret): S3ClientConfig {
  // Node heeds proxyEnv from 22.21 and 24.5 on.
  const httpsAgent = { ...POOL, ca: secret["ca.crt"], proxyEnv: process.env };
  const common = {
    region: region ?? process.env.AWS_REGION ?? "us-east-1",
    requestHandler: { httpAgent: POOL, httpsAgent },
  };
  const keys = keysOf(secret);
  const assumeRole: Credentials = async () => {
    const { fromTemporaryCredentials } = await import("@aws-sdk/credential-providers");
    return fromTemporaryCredentials({
      masterCredentials: keys,
      params: {
        RoleArn: options.roleArn,
        ExternalId: options.externalId,
        RoleSessionName: "dagspec",
      },
      clientConfig: { ...common, endpoint: options.stsEndpoint },
    })();
  };
  const checksums = options.checksums === "WhenRequired" ? "WHEN_REQUIRED" : "WHEN_SUPPORTED";
  return {
    ...common,
    endpoint,
    credentials: options.roleArn ? assumeRole : keys,
    forcePathStyle: options.pathStyle ?? endpoint !== undefined,
    followRegionRedirects: endpoint === undefined,
    requestChecksumCalculation: checksums,
    responseChecksumValidation: checksums,
  };
}

function statusOf(error: unknown): number | undefined {
  return (error as Partial<S3ServiceException>).$metadata?.httpStatusCode;
}

/** MinIO closes the connection after it refuses a condition, and does not say so. */
function dropRefusedConnections({ middlewareStack }: S3): void {
  middlewareStack.add(
    (next) => async (args) => {
      const result = await next(args);
      const { statusCode, body } = result.response as {
        statusCode: number;
        body: { req?: ClientRequest };
      };
      if (statusCode === 412 && body.req) body.req.shouldKeepAlive = false;
      return result;
    },
    { step: "deserialize", priority: "low" },
  );
}

export const connect: Connect = (settings, secret) => {
  // Its notice about future releases would break a log of JSON lines.
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= "true";
  const s3 = new S3(configOf(settings, secret));
  dropRefusedConnections(s3);
  const { bucket: Bucket, endpoint, options } = settings;
  const encryption = options.kmsKey
    ? { ServerSideEncryption: "aws:kms" as const, SSEKMSKeyId: options.kmsKey }
    : {};
  /** Some releases of Ceph match an ETag only without its quotes. */
  async function ifMatch<T>(etag: string, send: (IfMatch: string) => Promise<T>): Promise<T> {
    return send(etag).catch((error: unknown) => {
      if (!endpoint || statusOf(error) !== 412) throw error;
      return send(etag.replaceAll('"', ""));
    });
  }
  return {
    async list(Prefix, ContinuationToken, abortSignal) {
      const page = await s3.listObjectsV2({ Bucket, Prefix, ContinuationToken }, { abortSignal });
      return {
        objects: (page.Contents ?? []).map(({ Key = "", ETag }) => [Key, quoted(ETag)]),
        next: page.NextContinuationToken,
      };
    },
    async get(Key, abortSignal) {
      const { Body, ETag } = await s3.getObject({ Bucket, Key }, { abortSignal });
      return {
        content: Buffer.from((await Body?.transformToByteArray()) ?? []),
        version: quoted(ETag),
      };
    },
    async put(Key, Body, over, abortSignal) {
      const send = (condition: object): Promise<{ ETag?: string }> =>
        s3.putObject({ Bucket, Key, Body, ...condition, ...encryption }, { abortSignal });
      const { ETag } = await (over === undefined
        ? send({ IfNoneMatch: "*" })
        : ifMatch(over, (IfMatch) => send({ IfMatch })));
      return quoted(ETag);
    },
    delete(Key, version, abortSignal) {
      const send = (IfMatch?: string): Promise<unknown> =>
        s3.deleteObject({ Bucket, Key, IfMatch }, { abortSignal });
      return ifMatch(version, send).catch((error: unknown) => {
        // A compatible store may refuse the condition outright.
        if (endpoint && [400, 501].includes(statusOf(error) ?? 0)) return send();
        throw error;
      });
    },
    faultOf: (error: NodeJS.ErrnoException) => ({
      status: statusOf(error),
      code: error.code ?? error.name,
    }),
    close: () => s3.destroy(),
  };
};
