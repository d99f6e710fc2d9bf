// What is particular to object stores.
import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { ContainerSASPermissions } from "@azure/storage-blob";
import pMap from "p-map";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { connect } from "../../src/targets/store/drivers/s3.ts";
import { API, useLab } from "../support/lab.ts";
import * as places from "../support/places.ts";
import { refuse, REMOVE, signal, startStoreProxy } from "../support/places.ts";
import { useScratch } from "../support/scratch.ts";
import { dag, manifest } from "../support/specs.ts";

const scratch = useScratch();
const lab = useLab();
const servers: any = {};
beforeAll(async () => {
  const MINIO_KMS_SECRET_KEY = `dags-key:${Buffer.alloc(32).toString("base64")}`;
  [servers.s3, servers.az, servers.gs] = await Promise.all([
    places.minioPlaces(scratch(), { MINIO_KMS_SECRET_KEY }),
    places.azuritePlaces(scratch()),
    places.gcsPlaces(scratch()),
  ]);
});
afterAll(() => Promise.all(Object.values<any>(servers).map((server) => server.stop())));

const CLAIM = ".autoair/state/claim.json.gz";

async function proxied(provider = "s3", tls?) {
  const place = await servers[provider].create();
  const proxy = await startStoreProxy(place.where.endpoint, tls);
  const via = (more = {}) => ({ place: { endpoint: proxy.endpoint, ...more } });
  return { place, proxy, via };
}

const many = (count: number, word?) =>
  Object.fromEntries(Array.from({ length: count }, (_, n) => [`n/d${n}`, dag(`d${n}`, word)]));

test("the operator publishes to MinIO, and its target names each fault", async () => {
  const { place, proxy, via } = await proxied();
  const team = await lab.bareTeam();
  const spec = place.spec({ ...via({ url: "s3://later/dags" }), interval: "1s" });
  await lab.putSecret("keys", { ...place.secret, secretkey: "wrong-secret" });
  await lab.plane.call("POST", `${API}/dagtargets`, manifest("DagTarget", team.name, spec));
  lab.targets.push(team.target);
  const says = (text) => team.target.when(text, (one) => JSON.stringify(one.status).includes(text));
  await says("the credentials were refused (SignatureDoesNotMatch)");
  await lab.putSecret("keys", place.secret);
  await says("Cannot list s3://later/dags: it does not exist (NoSuchBucket).");
  await team.target.is("TargetUnavailable");

  proxy.intercept = async ({ method }, response, serve) =>
    method === "GET" ? (await serve())() : refuse(response, 403, "AccessDenied");
  await servers.s3.s3.createBucket({ Bucket: "later" });
  const resource = await team.create("a", dag("a"));
  expect((await team.target.is("PushRejected")).message).toBe(
    "Cannot write to s3://later/dags: permission denied (AccessDenied).",
  );
  proxy.intercept = undefined;
  await resource.is("Published");
  await resource.patch({ dag: dag("a", "two") });
  const published = await resource.is("Published");
  const { revision } = published.status.targets[0];
  await team.target.is("Available");
  const target = await team.target.when("current", ({ status }) => status.revision === revision);

  proxy.take();
  await lab.restartOperator();
  await vi.waitUntil(() => proxy.requests.filter(({ key }) => !key).length >= 3, 30_000);
  expect(proxy.take().filter((one) => /^(PUT|DELETE)/.test(one))).toEqual([]);
  expect([(await resource.get()).metadata, (await team.target.get()).metadata]).toEqual([
    published.metadata,
    target.metadata,
  ]);
  await resource.delete();
  expect(Object.keys(await place.objects("s3://later/dags"))).toEqual([
    ".autoair/history/a.json.gz",
  ]);
  expect(lab.operator.log()).not.toMatch(/wrong-secret|only-for-this-test/);
});

test("writes come in order, and an idle check is one listing", async () => {
  const { place, proxy, via } = await proxied();
  await place.publish({ "n/a": dag("a") });
  await place.publish({ "n/a": dag("b", "one", { output_mode: "loader" }) }, via());
  const writes = proxy.take().filter((one) => /^(PUT|DELETE)/.test(one));
  expect(writes.filter((one) => !one.includes("history"))).toEqual([
    ...[`PUT ${CLAIM}`, expect.stringMatching(/^PUT _dagspec_/)],
    ...["PUT b.autoair.json", "PUT b.dagspec.json", "PUT b.py"],
    ...["DELETE a.py", "DELETE a.autoair.json", `DELETE ${CLAIM}`],
  ]);
  const target = place.open(via());
  await target.list(signal);
  proxy.take();
  expect([await target.list(signal), proxy.take()]).toEqual([undefined, ["LIST"]]);
});

test("many DAGs take three uploads each, side by side and bounded, and their list is paged", async () => {
  const { place, proxy, via } = await proxied();
  let [inFlight, most] = [0, 0];
  proxy.intercept = async (_request, _response, serve) => {
    most = Math.max(most, ++inFlight);
    const answer = await serve();
    inFlight--;
    answer();
  };
  expect(await place.publish(many(340), via())).toEqual({});
  expect(proxy.take().length).toBe(1 + 340 * 3 + 4 * 3);
  expect(most).toBeGreaterThan(1);
  expect(most).toBeLessThanOrEqual(16);
  expect((await place.open(via()).list(signal))!.files.size).toBe(680);
  expect(proxy.take()).toEqual(["LIST", "LIST"]);
});

test.each(["az", "gs"])("%s: a list is followed through its pages", async (provider) => {
  const { place, proxy, via } = await proxied(provider);
  await place.publish(many(3));
  const size = provider === "az" ? "maxresults" : "maxResults";
  proxy.intercept = async (request, _response, serve) => {
    request.url = `${request.url.replace(/&?maxResults=\d+/, "")}&${size}=4`;
    (await serve())();
  };
  // A shared key would sign the query.
  if (place.container) {
    const permissions = ContainerSASPermissions.parse("rl");
    const expiresOn = new Date(Date.now() + 600_000);
    const url = await place.container.generateSasUrl({ permissions, expiresOn });
    place.secret = { sasKey: new URL(url).search };
  }
  expect((await place.open(via()).list(signal))!.files.size).toBe(6);
  expect(proxy.take()).toHaveLength(3);
});

test("no version has the size of a recent one, even across a removal", async () => {
  const place = await servers.s3.create();
  const sizes = { "a.py": new Set(), "a.dagspec.json": new Set() };
  const words = ["one", "two", "one", "six", "ten"];
  for (const word of words) {
    if (word === "ten") await place.publish({ "n/a": REMOVE });
    expect(await place.publish({ "n/a": dag("a", word, { output_mode: "loader" }) })).toEqual({});
    const objects = await place.objects();
    for (const path in sizes) sizes[path].add(objects[path].length);
    expect(JSON.parse(objects["a.dagspec.json"]).program.join()).toContain(word);
  }
  expect(Object.values(sizes).map(({ size }) => size)).toEqual([5, 5]);

  const wish = { "n/a": dag("a", "ten", { output_mode: "loader" }) };
  const before = await place.objects();
  expect([await place.publish(wish), await place.objects()]).toEqual([{}, before]);
  await place.byHand({ "a.py": `${before["a.py"]}x = 1\n` });
  expect(await place.publish(wish)).toEqual({ "n/a": "Drifted" });
});

test("history is one object, keeps what was replaced, and has a limit", async () => {
  const place = await servers.s3.create();
  await place.byHand({ "a.py": "# adopted\n" });
  await place.publish({ "n/a": dag("a") }, { adopt: ["a.py"] });
  await place.publish({ "n/a": dag("a", "two") });
  const edited = `${(await place.contents())["a.py"]}# by hand\n`;
  await place.byHand({ "a.py": edited });
  await place.publish({ "n/a": dag("a", "two") }, { onDrift: "Restore" });
  const { ".autoair/history/a.json.gz": history, ...rest } = await place.objects();
  expect(Object.keys(rest)).toEqual(["a.autoair.json", "a.py"]);
  expect(JSON.parse(`${gunzipSync(history)}`).versions.map((one) => one.replaced)).toEqual([
    { "a.py": edited },
    undefined,
    { "a.py": "# adopted\n" },
  ]);
  await place.publish({ "n/a": dag("a", "six") }, { place: { historyLimit: 2 } });
  expect((await place.open().history("a", signal)).map(({ summary }) => summary)).toEqual([
    "update a (n/a)",
    "update a (n/a); kept the replaced a.py",
  ]);
});

test("a refused file or a damaged history holds back only its owner, whose files stay as they were", async () => {
  const { place, proxy, via } = await proxied();
  await place.publish(many(4));
  await place.byHand({ ".autoair/history/d1.json.gz": "damaged" });
  const before = await place.contents();
  proxy.intercept = async ({ method, key }, response, serve) =>
    `${method} ${key}` === "PUT d2.py" ? refuse(response, 403, "AccessDenied") : (await serve())();
  expect(await place.publish(many(4, "two"), via())).toEqual({
    "n/d1": "PushRejected",
    "n/d2": "PushRejected",
  });
  const changed = Object.entries(await place.contents()).filter(([at, is]) => before[at] !== is);
  expect(changed.map(([path]) => path)).toEqual([
    ...["d0.autoair.json", "d0.py", "d3.autoair.json", "d3.py"],
  ]);
});

test("undoing a write spares what someone has edited since", async () => {
  const { place, proxy, via } = await proxied();
  await place.publish({ "n/a": dag("a") });
  const before = await place.contents();
  proxy.intercept = async ({ method, key }, response, serve) => {
    if (`${method} ${key}` !== "PUT a.py") return (await serve())();
    await place.byHand({ "a.autoair.json": "theirs" });
    refuse(response, 403, "AccessDenied");
  };
  await place.publish({ "n/a": dag("a", "two") }, via());
  expect(await place.contents()).toEqual({ ...before, "a.autoair.json": "theirs" });
});

test("two publishers fill one prefix at once, and one gets the DAG that both want", async () => {
  const place = await servers.s3.create();
  const results = await pMap(["x", "y"], (publisherId) =>
    place.publish({ "n/own": dag(publisherId), "n/both": dag("both") }, { publisherId }),
  );
  expect(results.flatMap(Object.entries)).toEqual([["n/both", "ForeignFile"]]);
  expect(await place.files()).toHaveLength(6);
});

test("a store that refuses CRC32 headers works with checksums: WhenRequired", async () => {
  const { place, proxy, via } = await proxied();
  proxy.intercept = async ({ rawHeaders }, response, serve) =>
    /checksum/i.test(rawHeaders.join())
      ? refuse(response, 400, "InvalidArgument")
      : (await serve())();
  await expect(place.publish({ "n/a": dag("a") }, via())).rejects.toThrow("InvalidArgument");
  const compatible = via({ options: { checksums: "WhenRequired" } });
  await place.publish({ "n/a": dag("a") }, compatible);
  expect(await place.files()).toHaveLength(2);
  await place.publish({ "n/a": REMOVE }, compatible);
  expect(await place.files()).toEqual([]);
});

test.each([
  ["matches no ETag in quotes", ({ headers }) => headers["if-match"]?.includes('"'), 412],
  ["has no conditional delete", (one) => one.method === "DELETE" && one.headers["if-match"], 501],
])("a store that %s is edited and emptied", async (_, refuses, status) => {
  const { place, proxy, via } = await proxied();
  proxy.intercept = async (request, response, serve) =>
    refuses(request) ? refuse(response, status, "Refused") : (await serve())();
  await place.publish({ "n/a": dag("a") });
  await place.publish({ "n/a": dag("a", "two") }, via());
  expect((await place.contents())["a.py"]).toContain("echo two");
  await place.publish({ "n/a": REMOVE }, via());
  expect([await place.files(), proxy.requests.some(refuses)]).toEqual([[], true]);
});

test("a large write that was cut short is finished with no upload twice", async () => {
  const { place, proxy, via } = await proxied();
  let uploads = 0;
  proxy.intercept = async ({ method }, response, serve) =>
    method !== "GET" && ++uploads > 60 ? response.destroy() : (await serve())();
  await expect(place.publish(many(40), via())).rejects.toThrow("no connection");
  proxy.intercept = undefined;
  proxy.take();
  await place.publish(many(40), via());
  expect(await place.files()).toHaveLength(80);
  // Each DAG has three objects, and the claim was the first of the sixty.
  expect(proxy.take().filter((line) => line.startsWith("PUT"))).toHaveLength(120 - 59);
});

test("MinIO's closing of a connection after a refused condition fails no other request", async () => {
  const { Bucket, where, secret } = await servers.s3.create();
  const driver = connect({ bucket: Bucket, endpoint: where.endpoint, options: {} } as any, secret);
  const put = () => driver.put("a", Buffer.from("a"), undefined, signal);
  await put();
  const refusal = () => put().catch((error) => driver.faultOf(error).status);
  const statuses = await pMap(Array(320).keys(), refusal, { concurrency: 16 });
  expect(new Set(statuses)).toEqual(new Set([412]));
  driver.close!();
});

test("where a store heeds the condition, an edit just before our delete is kept", async () => {
  const { place, proxy, via } = await proxied();
  await place.publish({ "n/a": dag("a") });
  proxy.intercept = async ({ method, key, headers }, response, serve) => {
    if (method !== "DELETE" || key !== "a.py") return (await serve())();
    await place.byHand({ "a.py": "by hand" });
    return headers["if-match"] ? refuse(response, 412, "PreconditionFailed") : (await serve())();
  };
  await place.publish({ "n/a": REMOVE }, via());
  expect((await place.contents())["a.py"]).toBe("by hand");
});

test("GCS: a claim that meets the limit on writes to one name is tried again", async () => {
  const { place, proxy, via } = await proxied("gs");
  const limited = new Set();
  proxy.intercept = async ({ method, url }, response, serve) =>
    method !== "GET" && url.includes("claim") && !limited.has(method) && limited.add(method)
      ? response
          .writeHead(429)
          .end('{"error":{"code":429,"errors":[{"reason":"rateLimitExceeded"}]}}')
      : (await serve())();
  expect(await place.publish(many(3), via())).toEqual({});
  expect([(await place.files()).length, limited.size]).toEqual([6, 2]);
});

test("S3: a role is assumed once, and a KMS key encrypts", async () => {
  const { place, proxy, via } = await proxied();
  const roleArn = "arn:aws:iam::123456789012:role/dags";
  const options = { roleArn, stsEndpoint: proxy.endpoint, kmsKey: "dags-key" };
  for (const word of ["one", "two"]) {
    expect(await place.publish({ "n/a": dag("a", word) }, via({ options }))).toEqual({});
    const [first, ...rest] = proxy.requests.splice(0);
    expect(first.method).toBe("POST");
    for (const { headers } of rest) expect(headers).toHaveProperty("x-amz-security-token");
  }
  const head = await servers.s3.s3.headObject({ Bucket: place.Bucket, Key: "dags/a.py" });
  expect(head.SSEKMSKeyId).toContain("dags-key");
});

test("GCS and Azure are told how to encrypt", async () => {
  const [gs, az] = [await proxied("gs"), await proxied("az")];
  await gs.place.publish({ "n/a": dag("a") }, gs.via({ options: { kmsKey: "key" } }));
  await az.place.publish({ "n/a": dag("a") }, az.via({ options: { encryptionScope: "scope" } }));
  const uploads = ({ proxy }) => proxy.requests.filter(({ method }) => /^P/.test(method));
  expect(uploads(gs).map(({ url }) => /kmsKeyName=(\w+)/.exec(url)?.[1])).toEqual(
    Array(4).fill("key"),
  );
  expect(uploads(az).map(({ headers }) => headers["x-ms-encryption-scope"])).toEqual(
    Array(4).fill("scope"),
  );
});

test("with no Secret the SDK finds the credentials, but not with a misspelt one", async () => {
  const place = await servers.s3.create();
  vi.stubEnv("AWS_PROFILE", undefined);
  vi.stubEnv("AWS_ACCESS_KEY_ID", place.secret.accesskey);
  vi.stubEnv("AWS_SECRET_ACCESS_KEY", place.secret.secretkey);
  place.secret = { accessKey: "robot" };
  await expect(place.open().list(signal)).rejects.toThrow("needs accesskey and secretkey");
  place.secret = undefined;
  expect(await place.publish({ "n/a": dag("a") })).toEqual({});
  vi.unstubAllEnvs();
});

test("Azure names a wrong key, and a read-only SAS, without showing either", async () => {
  const place = await servers.az.create();
  const target = place.open();
  place.secret = { accountKey: btoa("wrong") };
  await expect(target.list(signal)).rejects.toThrow(/: the credentials were refused \(\w+\)\.$/);
  const permissions = ContainerSASPermissions.parse("rl");
  const expiresOn = new Date(Date.now() + 600_000);
  const url = await place.container.generateSasUrl({ permissions, expiresOn });
  place.secret = { sasKey: new URL(url).search.slice(1) };
  await target.list(signal);
  const change = { path: "a.py", content: Buffer.from(""), role: "dag", dagId: "a", note: {} };
  await expect(target.write([change], "", signal)).rejects.toMatchObject({
    kind: "protected",
    message: `Cannot write to ${place.where.url}: permission denied (AuthorizationPermissionMismatch).`,
  });
});

test.each(["s3", "az"])("%s: an endpoint's own CA is trusted only by ca.crt", async (provider) => {
  const { place, via } = await proxied(provider, lab.plane.tls);
  await expect(place.open(via()).list(signal)).rejects.toThrow("SELF_SIGNED");
  place.secret = { ...place.secret, "ca.crt": `${lab.plane.tls.cert}` };
  expect(await place.publish({ "n/a": dag("a") }, via())).toEqual({});
});

test.concurrent.each(["s3", "az", "gs"])("%s: silence ends at the deadline", async (provider) => {
  const { place, proxy, via } = await proxied(provider);
  proxy.intercept = () => undefined;
  await expect(place.open(via({ timeout: "1s" })).list(signal)).rejects.toMatchObject({
    kind: "unavailable",
    message: `Cannot list ${place.where.url}: timed out after 1s.`,
  });
  proxy.stop();
});

test("in a folder, a link is foreign and is never followed", async () => {
  const place = await (await places.folderPlaces(scratch())).create();
  const [root, outside] = [new URL(place.where.url).pathname, scratch({ "b.py": "# mine\n" })];
  symlinkSync(outside, join(root, "m"));
  await place.byHand({ "n/keep.txt": "" });
  symlinkSync(join(outside, "b.py"), join(root, "n/b.py"));
  expect(
    await place.publish({ "m/a": dag("a"), "n/b": dag("b") }, { layout: "Namespace" }),
  ).toEqual({ "m/a": "ForeignFile", "n/b": "ForeignFile" });
  expect(readFileSync(join(outside, "b.py"), "utf8")).toBe("# mine\n");
});
