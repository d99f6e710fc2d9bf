// What people do during a storm, and the model of what they have asked for.
import { setTimeout as sleep } from "node:timers/promises";
import { until } from "../../../dev/processes.ts";
import { condition, type Team } from "../lab.ts";
import { dag } from "../specs.ts";
import type { Chance } from "./chance.ts";
import type { Site } from "./site.ts";

const SHARED_IDS = ["shared_a", "shared_b", "shared_c", "shared_d"];
/** Faults go on meanwhile, so several retries in a row may fail, each a minute after the last. */
export const PATIENCE_MS = 240_000;

export interface Resource {
  name: string;
  lives: boolean;
  dagId: string;
  /** All that it has asked for. */
  dagIds: Set<string>;
  edit: number;
  sites: Site[];
  /** What keeps the last edit from being published. */
  state: "valid" | "spoilt" | "suspended";
  /** By target, the last edit at which the resource asked to leave it. */
  leftAt: Record<string, number>;
  /** Its file in its one target has been edited by hand. */
  isEdited?: boolean;
}

/** The API server may be down, or may have done it and died before its answer. */
export function retrying(call: () => Promise<unknown>, alreadyDone = "none") {
  const attempt = () =>
    call().then(
      () => true,
      (error) => error.message.startsWith(alreadyDone) || Promise.reject(error),
    );
  return until("the API server", attempt, PATIENCE_MS);
}

export class People {
  /** All that have ever lived, by name. */
  readonly resources = new Map<string, Resource>();
  readonly done: Record<string, number> = {};
  /** Each person does one thing at a time, and waits for no other. */
  readonly #persons: { act: () => Promise<string>; busy: Promise<unknown> }[] = [];
  #edits = 0;

  constructor(
    readonly team: Team,
    readonly sites: Site[],
    readonly chance: Chance,
    authors: number,
  ) {
    const hire = (act) => this.#persons.push({ act, busy: Promise.resolve() });
    for (let slot = 0; slot < authors; slot++) hire(this.#author(`r${slot}`, chance.fork()));
    for (const site of sites) {
      hire(this.#administrator(site, chance.fork()));
      // A pruning there would take hand-edited orphans too.
      if (site.name !== "review")
        for (const slot of "ab") hire(this.#meddler(`${site.name}${slot}`, site, chance.fork()));
    }
  }

  get living() {
    return [...this.resources.values()].filter(({ lives }) => lives);
  }

  specOf({ name, dagId, edit, sites, state }: Resource) {
    return {
      dag: dag(
        dagId,
        `${name} ${edit}`,
        state === "spoilt" ? { nodes: [{ task_id: `echo ${name} ${edit}` }] } : {},
      ),
      targets: sites.map((site) => ({ name: site.name })),
      suspend: state === "suspended",
    };
  }

  /** One random operation. */
  act() {
    const person = this.chance.pick(this.#persons);
    return (person.busy = person.busy
      .then(person.act)
      .then((kind) => (this.done[kind] = (this.done[kind] ?? 0) + 1)));
  }

  async write(one: Resource, change: Partial<Resource> = {}) {
    const [handle, before, lived] = [this.team.spec(one.name), one.sites, one.lives];
    // Its last life must have ended, which a target in trouble delays.
    if (!lived) await this.#await(one, "gone", (object) => !object);
    Object.assign(one, { state: "valid", lives: true, edit: ++this.#edits }, change);
    one.dagIds.add(one.dagId);
    for (const site of before) if (!one.sites.includes(site)) one.leftAt[site.name] = one.edit;
    const { dag: document, ...more } = this.specOf(one);
    if (lived) await retrying(() => handle.patch(this.specOf(one)));
    else await retrying(() => this.team.create(one.name, document, more), "409");
  }

  async delete(one: Resource) {
    // Deleted under suspension, it would rightly leave its files.
    if (one.state === "suspended") await this.write(one);
    one.lives = false;
    for (const { name } of this.sites) one.leftAt[name] = ++this.#edits;
    await retrying(() => this.team.spec(one.name).startDeleting(), "404");
  }

  /** Undefined stands for no resource. Many wait at once, so each asks seldom. */
  #await({ name }: Resource, what: string, test: (object) => boolean) {
    const probe = async () => {
      const object = await this.team
        .spec(name)
        .get()
        .catch((error) => (error.message.startsWith("404") ? undefined : Promise.reject(error)));
      return test(object) || sleep(400, false);
    };
    return until(`${name} to be ${what}`, probe, PATIENCE_MS);
  }

  #resource(name: string, dagId: string, sites: Site[] = []) {
    const one: Resource = {
      name,
      dagId,
      dagIds: new Set(),
      sites,
      lives: false,
      edit: 0,
      state: "valid",
      leftAt: {},
    };
    this.resources.set(name, one);
    return one;
  }

  /** Looks after one DAG, whose resource may come back under its old name or a new one. */
  #author(slot: string, chance: Chance) {
    let [one, lives] = [this.#resource(slot, slot), 0];
    const someSites = () => {
      const some = this.sites.filter(({ name }) => chance.below(name === "review" ? 5 : 2) === 0);
      return some.length > 0 ? some : [chance.pick(this.sites.slice(0, 2))];
    };
    return async () => {
      if (!one.lives) {
        if (chance.below(2)) one = this.#resource(`${slot}-${++lives}`, one.dagId);
        return (await this.write(one, { sites: someSites() }), "create");
      }
      const changes = {
        edit: () => ({}),
        rename: () => ({ dagId: `${slot}_${chance.below(3)}` }),
        clash: () => ({ dagId: chance.pick(SHARED_IDS) }),
        retarget: () => ({ sites: someSites() }),
        spoil: () => ({ state: "spoilt" }) as const,
        suspend: () => ({ state: "suspended" }) as const,
      };
      const kind = chance.weighted({
        edit: 6,
        rename: 3,
        clash: 2,
        retarget: 4,
        spoil: 1,
        suspend: 1,
        delete: 3,
      });
      await (kind === "delete" ? this.delete(one) : this.write(one, changes[kind]()));
      return kind;
    };
  }

  /** Publishes a DAG, edits its file by hand, and goes on to edit, rename or delete its resource. */
  #meddler(slot: string, site: Site, chance: Chance) {
    let [one, lives] = [undefined as Resource | undefined, 0];
    return async () => {
      if (!one?.lives) {
        one = this.#resource(`${slot}${++lives}`, `${slot}${lives}`, [site]);
        await this.write(one);
        await this.#await(one, "Ready", (object) => condition(object)?.status === "True");
        one.isEdited = true;
        await site.append([`${this.team.name}/${one.dagId}.py`, `${one.dagId}.py`], "# by hand\n");
        return "hand edit";
      }
      const kind = chance.pick(["edit", "rename", "delete"]);
      if (kind === "delete") await this.delete(one);
      else
        await this.write(one, kind === "rename" ? { dagId: `${one.name}_${chance.below(3)}` } : {});
      return kind;
    };
  }

  /** Adds foreign files, and edits the target so that every DAG in it is compiled anew. */
  #administrator(site: Site, chance: Chance) {
    return async () => {
      if (chance.below(2)) {
        const path = chance.pick(["foreign.py", "lib/foreign.py", "../NOTES.md"]);
        return (await site.append([path], `# ${++this.#edits}\n`), "foreign file");
      }
      // MinIO removes without a condition, so a move could take a hand edit of that very moment.
      const layout = site.name === "git" ? chance.pick(["Flat", "Namespace"]) : "Flat";
      site.settings = { layout, defaults: { tags: [`round${++this.#edits}`] } };
      return (await retrying(() => site.target.patch(site.settings)), "target edit");
    };
  }
}
