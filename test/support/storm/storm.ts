// One storm: its targets, replicas, people and faults, and their pace.
import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { Lab } from "../lab.ts";
import { Chance } from "./chance.ts";
import { Checks } from "./checks.ts";
import { clusterFaults, type Fault, siteFaults } from "./faults.ts";
import { GitSite, ReviewSite } from "./git-sites.ts";
import { People } from "./people.ts";
import { Replicas } from "./replicas.ts";
import { S3Site } from "./s3-site.ts";
import type { Site } from "./site.ts";

const PACE_MS = 40;
const MOST_OPERATIONS_AT_ONCE = 16;
const MOST_FAULTS_AT_ONCE = 2;

/** Runs jobs side by side, up to a limit. */
class Jobs {
  readonly #running = new Set<Promise<unknown>>();

  constructor(readonly limit: number) {}

  async add(start: () => Promise<unknown>) {
    while (this.#running.size >= this.limit) await Promise.race(this.#running);
    // One that fails stays, so that the next wait throws.
    const job = start().then(() => this.#running.delete(job));
    job.catch(() => undefined);
    this.#running.add(job);
  }

  finish() {
    return Promise.all(this.#running);
  }
}

export class Storm {
  readonly breaches: string[] = [];
  readonly sites: Site[] = [];
  readonly replicas: Replicas;
  readonly chance: Chance;
  people!: People;
  checks!: Checks;
  /** By kind, the faults that the operator ran into. */
  readonly struck: Record<string, number> = {};
  missed = 0;
  readonly #over = new AbortController();
  readonly #busy = new Map<string, Promise<unknown>>();

  constructor(
    readonly lab: Lab,
    readonly scratch: (files?) => string,
    seed: number,
  ) {
    this.replicas = new Replicas(lab, this.breaches);
    this.chance = new Chance(seed);
    setMaxListeners(0, this.#over.signal);
  }

  async prepare(authors: number, withReviews: boolean) {
    const { lab, breaches, sites } = this;
    const team = await lab.bareTeam();
    const kinds = { git: GitSite, s3: S3Site, ...(withReviews && { review: ReviewSite }) };
    for (const [name, Kind] of Object.entries(kinds)) {
      const site = await new Kind(name, breaches).start(this.scratch());
      sites.push(site);
      await site.rotate();
      await lab.putSecret(name, site.secret());
      const deletionGuard = { delay: "0s", max: 1e6 };
      site.target = await team.createTarget(
        { ...site.spec(), ...site.settings, deletionGuard },
        name,
      );
    }
    this.people = new People(team, sites, this.chance.fork(), authors);
    this.checks = new Checks(this.people, breaches, this.scratch);
    void this.checks.watch(this.#over.signal);
  }

  /** Those that leave the operator's processes alone. */
  outsideFaults() {
    const noteCommands = () =>
      this.replicas.children().forEach((line) => this.checks.outputs.add(line));
    return [
      ...this.sites.flatMap((site) => siteFaults(this.lab, site, noteCommands)),
      ...clusterFaults(this.lab),
    ];
  }

  /** Makes operations, with the faults spread evenly among them, and then checks the outcome. */
  async blow(operations: number, faults: [Fault, ms: number][]) {
    const [acts, strikes] = [new Jobs(MOST_OPERATIONS_AT_ONCE), new Jobs(MOST_FAULTS_AT_ONCE)];
    for (let [done, begun] = [0, 0]; done < operations && this.breaches.length === 0; done++) {
      if (done * faults.length >= begun * operations && begun < faults.length) {
        const [fault, ms] = faults[begun++];
        await strikes.add(() => this.#strike(fault, ms));
      }
      await acts.add(() => this.people.act());
      await sleep(PACE_MS);
    }
    await Promise.all([acts.finish(), strikes.finish()]);
    await this.checks.settle();
  }

  /** Deletes every resource, and then what people wrote, which must leave the targets empty. */
  async clear() {
    await Promise.all(this.people.living.map((one) => this.people.delete(one)));
    await this.checks.settle();
    for (const site of this.sites) await site.tidy();
  }

  async stop() {
    this.#over.abort();
    await this.replicas.stop("SIGKILL");
    for (const site of this.sites) await site.stop();
  }

  #strike({ kind, subject, strike }: Fault, ms: number) {
    const turn = Promise.resolve(this.#busy.get(subject)).then(async () => {
      if (await strike(ms)) this.struck[kind] = (this.struck[kind] ?? 0) + 1;
      else this.missed++;
    });
    this.#busy.set(subject, turn);
    return turn;
  }
}
