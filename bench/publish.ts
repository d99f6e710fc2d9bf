// Publishing many new DAGs with no cluster: our whole command, against AutoAir in process.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { paginateListObjectsV2 } from "@aws-sdk/client-s3";
import { GitServer } from "../dev/git-server.ts";
import { startMinio } from "../dev/minio.ts";
import { CLI } from "../dev/paths.ts";
import { run } from "../dev/processes.ts";
import { makeDocument, randomFrom } from "./inputs.ts";
import { askPeers } from "./peers.ts";
import { gitIn, newRepository, targetFor } from "./places.ts";
import { faster, type Row, timed } from "./rows.ts";

/** Each side publishes to a place of its own, which has its name. */
const SIDES = ["ours", "theirs"];

class Contest {
  readonly #specs: string;
  readonly #documents: string;

  constructor(
    readonly folder: string,
    readonly count: number,
    seed: number,
  ) {
    [this.#specs, this.#documents] = [join(folder, "specs"), join(folder, "documents.json")];
    const random = randomFrom(seed);
    const documents = Array.from({ length: count }, (_, n) => makeDocument(`dag_${n}`, 20, random));
    mkdirSync(this.#specs, { recursive: true });
    for (const [n, document] of documents.entries())
      writeFileSync(join(this.#specs, `dag_${n}.json`), JSON.stringify(document));
    writeFileSync(this.#documents, JSON.stringify(documents));
  }

  ours(place: object, env: NodeJS.ProcessEnv = {}): Promise<number> {
    const file = join(this.folder, "target.json");
    writeFileSync(file, JSON.stringify(targetFor("bench", place)));
    const args = [CLI, "publish", this.#specs, "--target", file];
    return timed(() => run(process.execPath, args, { env }));
  }

  theirs(settings: object): Promise<number> {
    const args = ["deploy", this.#documents, JSON.stringify(settings), join(this.folder, "local")];
    return askPeers(this.folder, args, "peers-s3");
  }

  expectAll(side: string, paths: string[]): void {
    const { length } = paths.filter((path) => /^dags\/dag_\d+\.py$/.test(path));
    if (length !== this.count) throw new Error(`${side}: ${length} of ${this.count} DAGs arrived.`);
  }
}

async function gitRow(contest: Contest): Promise<Row> {
  const { folder, count } = contest;
  const git = (side: string, ...args: string[]): Promise<string> =>
    gitIn(join(folder, `${side}.git`))(...args);
  for (const side of SIDES) {
    await newRepository(join(folder, `${side}.git`));
    const tree = (await git(side, "mktree")).trim();
    const commit = await git(side, "commit-tree", "-m", "Start", tree);
    await git(side, "update-ref", "refs/heads/main", commit.trim());
  }
  const server = await new GitServer(folder).start();
  const ours = await contest.ours({ git: { url: `${server.url}/ours.git`, path: "dags" } });
  const theirs = await contest.theirs({
    mode: "git",
    git: {
      ...{ repo: `${server.url}/theirs.git`, base_branch: "main", subdir: "dags", mode: "push" },
      cache_dir: join(folder, "clone"),
    },
  });
  server.stop();
  for (const side of SIDES)
    contest.expectAll(side, (await git(side, "ls-tree", "-r", "--name-only", "main")).split("\n"));
  return faster(10, `Publish ${count} DAGs to git, against AutoAir`, ours, theirs);
}

async function s3Row(contest: Contest): Promise<Row> {
  const { endpoint, keys, s3, service } = await startMinio(contest.folder);
  for (const Bucket of SIDES) await s3.createBucket({ Bucket });
  const ours = await contest.ours(
    { objectStorage: { url: "s3://ours/dags/", endpoint } },
    {
      AWS_PROFILE: undefined,
      AWS_ACCESS_KEY_ID: keys.accesskey,
      AWS_SECRET_ACCESS_KEY: keys.secretkey,
      AWS_EC2_METADATA_DISABLED: "true",
    },
  );
  const theirs = await contest.theirs({
    mode: "object",
    object_url: "s3://theirs/dags/",
    storage_options: { endpoint_url: endpoint, key: keys.accesskey, secret: keys.secretkey },
  });
  for (const Bucket of SIDES) {
    const paths: string[] = [];
    for await (const { Contents = [] } of paginateListObjectsV2({ client: s3 }, { Bucket }))
      paths.push(...Contents.map(({ Key = "" }) => Key));
    contest.expectAll(Bucket, paths);
  }
  await service.stop();
  return faster(2, `Publish ${contest.count} DAGs to S3, against AutoAir`, ours, theirs);
}

export async function publishRows(folder: string, count: number, seed: number): Promise<Row[]> {
  const contest = new Contest(join(folder, "publish"), count, seed);
  return [await gitRow(contest), await s3Row(contest)];
}
