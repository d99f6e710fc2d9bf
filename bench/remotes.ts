// Reading and writing large and slow targets, against bare git and a bare S3 client.
import { cpSync, mkdirSync, writeFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { paginateListObjectsV2 } from "@aws-sdk/client-s3";
import { GitServer } from "../dev/git-server.ts";
import { startMinio } from "../dev/minio.ts";
import { run } from "../dev/processes.ts";
import { Holdings } from "../src/reconcile/holdings.ts";
import { parseTarget } from "../src/spec/dag-target.ts";
import { openTarget } from "../src/targets/open.ts";
import type { Target } from "../src/targets/target.ts";
import { randomFrom } from "./inputs.ts";
import { gitIn, inParallel, targetFor } from "./places.ts";
import { dagFiles, filledRepository, type Shape } from "./repositories.ts";
import { atMost, percentile, type Row, timed } from "./rows.ts";

const ROUNDS = 5;
const EDITED = "dag_0";
const MANY: Shape = { path: "dags", dags: 5000, otherFiles: 0, commits: 100 };
const CROWDED: Shape = { path: "dags", dags: 100, otherFiles: 50_000, commits: 5000 };
const SITES: [name: string, shape: Shape, delayMs: number][] = [
  ["50 ms away", { path: "dags", dags: 100, otherFiles: 0, commits: 100 }, 50],
  ["beside 50,000 files and 5,000 commits", CROWDED, 0],
  ["above 50,000 files and 5,000 commits", { ...CROWDED, path: "" }, 0],
  ["with 5,000 DAGs", MANY, 0],
];

const { signal } = new AbortController();

/** A target as a publisher uses it. */
class Ours {
  readonly #holdings = new Holdings("bench");
  readonly target: Target;

  constructor(place: object, cache: string, secret: Record<string, string> = {}) {
    const { spec } = targetFor("bench", place) as { spec: object };
    const { value: settings } = parseTarget("bench", spec);
    if (!settings) throw new Error("The target is invalid.");
    this.target = openTarget(settings, () => secret, cache);
  }

  async sync(dags: number): Promise<void> {
    await this.#holdings.refresh(this.target, signal);
    const { length } = [...this.#holdings.owners()];
    if (length !== dags) throw new Error(`${length} of ${dags} DAGs were found.`);
  }

  async edit(changes: ReturnType<typeof dagFiles>): Promise<void> {
    this.#holdings.apply(changes, await this.target.write(changes, "Edit\n", signal));
  }

  async check(): Promise<void> {
    if (await this.#holdings.refresh(this.target, signal)) throw new Error("The target changed.");
  }
}

type Work = () => Promise<unknown>;

/** The median time of each side, taken in turns. */
async function inTurns(rounds: number, ours: Work, bare: Work): Promise<[number, number]> {
  const [mine, theirs]: [number[], number[]] = [[], []];
  for (let round = 0; round < rounds; round++) {
    mine.push(await timed(ours));
    theirs.push(await timed(bare));
  }
  return [percentile(mine, 0.5), percentile(theirs, 0.5)];
}

/** Each side has a copy of the repository. The goal is twice bare git's time for the same job. */
async function gitRows(
  folder: string,
  [name, shape, delayMs]: (typeof SITES)[number],
  random: () => number,
): Promise<Row[]> {
  await filledRepository(join(folder, "ours.git"), shape, random);
  cpSync(join(folder, "ours.git"), join(folder, "bare.git"), { recursive: true });
  const server = await new GitServer(folder).start();
  server.intercept = async (_request, _response, serve) => {
    const answer = await serve();
    await sleep(delayMs);
    answer();
  };
  const path = shape.path || undefined;
  const ours = new Ours({ git: { url: `${server.url}/ours.git`, path } }, folder);
  const [url, clone] = [`${server.url}/bare.git`, join(folder, "clone")];
  const git = gitIn(clone);
  const bareEdit = async (): Promise<void> => {
    for (const { path, content } of dagFiles(EDITED, random))
      writeFileSync(join(clone, shape.path, path), content);
    await git("commit", "--quiet", "--all", "--message=Edit");
    await git("push", "--quiet");
  };
  const bareHistory = async (): Promise<void> => {
    await git("clone", "--bare", "--filter=blob:none", url, "../history");
    await git("-C", "../history", "log", "--", join(shape.path, `${EDITED}.*`));
  };
  const row = async (work: string, ...turns: Parameters<typeof inTurns>): Promise<Row> =>
    atMost(2, `Git ${name}: ${work}`, ...(await inTurns(...turns)));
  const rows = [
    await row(
      "first sync, against a shallow clone",
      1,
      () => ours.sync(shape.dags),
      () => run("git", ["clone", "--depth=1", url, clone]),
    ),
    await row(
      "one edit, against commit and push",
      ROUNDS,
      () => ours.edit(dagFiles(EDITED, random)),
      bareEdit,
    ),
    await row(
      "idle check, against ls-remote",
      ROUNDS,
      () => ours.check(),
      () => git("ls-remote"),
    ),
    await row(
      "history, against a blobless clone and log",
      1,
      () => ours.target.history(EDITED, signal),
      bareHistory,
    ),
  ];
  await ours.target.close();
  server.stop();
  return rows;
}

/** Fills the bucket from a repository of 5,000 DAGs, through MinIO's unpacking of archives. */
async function s3Rows(folder: string, repository: string, random: () => number): Promise<Row[]> {
  const { endpoint, keys, s3, service } = await startMinio(folder);
  const [Bucket, archive] = ["bench", join(folder, "dags.tar")];
  await run("git", ["-C", repository, "archive", "--output", archive, "main"]);
  await s3.createBucket({ Bucket });
  const Metadata = { "snowball-auto-extract": "true", "minio-snowball-ignore-dirs": "true" };
  await s3.putObject({ Bucket, Key: "dags.tar", Body: await readFile(archive), Metadata });
  const objectStorage = { url: "s3://bench/dags/", endpoint, secretRef: { name: "keys" } };
  const ours = new Ours({ objectStorage }, folder, keys);
  const list = async (): Promise<string[]> => {
    const found: string[] = [];
    const pages = paginateListObjectsV2({ client: s3 }, { Bucket, Prefix: "dags/" });
    for await (const { Contents = [] } of pages) found.push(...Contents.map(({ Key = "" }) => Key));
    return found;
  };
  const download = async (Key: string): Promise<unknown> =>
    (await s3.getObject({ Bucket, Key })).Body?.transformToByteArray();
  const first = await inTurns(
    1,
    () => ours.sync(MANY.dags),
    async () => inParallel(await list(), download),
  );
  const idle = await inTurns(1, () => ours.check(), list);
  const lone = new Ours(
    { objectStorage: { ...objectStorage, url: "s3://bench/a/" } },
    folder,
    keys,
  );
  await lone.sync(0);
  const edit = (side: Ours) => (): Promise<void> => side.edit(dagFiles(EDITED, random));
  const edits = await inTurns(3 * ROUNDS, edit(ours), edit(lone));
  for (const side of [ours, lone]) await side.target.close();
  await service.stop();
  return [
    atMost(2, "S3 with 5,000 DAGs: first sync, against downloading them", ...first),
    atMost(1.3, "S3 with 5,000 DAGs: one edit, against the same with one DAG", ...edits),
    atMost(2, "S3 with 5,000 DAGs: idle check, against a listing", ...idle),
  ];
}

export async function remoteRows(folder: string, seed: number): Promise<Row[]> {
  const random = randomFrom(seed);
  const rows: Row[] = [];
  for (const [index, site] of SITES.entries()) {
    const own = join(folder, `remote-${index}`);
    mkdirSync(own, { recursive: true });
    rows.push(...(await gitRows(own, site, random)));
    if (site[1] === MANY) rows.push(...(await s3Rows(own, join(own, "ours.git"), random)));
  }
  return rows;
}
