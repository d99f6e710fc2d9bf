// What must hold during a storm and after it. Nothing here asks the operator for a pass.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "vitest";
import { CLI } from "../../../dev/paths.ts";
import { run, until } from "../../../dev/processes.ts";
import { compile } from "../../../src/index.ts";
import { API, condition } from "../lab.ts";
import { manifest } from "../specs.ts";
import { PATIENCE_MS, type People, type Resource } from "./people.ts";
import { type Files, type Site, stampIn } from "./site.ts";

export class Checks {
  readyStates = 0;
  conflicts = 0;
  /** Every status and command line that was seen. */
  readonly outputs = new Set<string>();

  constructor(
    readonly people: People,
    readonly breaches: string[],
    readonly scratch: (files: Files) => string,
  ) {
    for (const site of people.sites) {
      site.onGone = (name, edit) => {
        if (!(people.resources.get(name)!.leftAt[site.name] > edit))
          breaches.push(`${name} went missing from ${site.name} after edit ${edit}`);
      };
    }
  }

  /** Sees each state of each DagSpec and DagTarget, through restarts and compactions, until the signal. */
  watch(signal: AbortSignal) {
    return Promise.all(["dagspecs", "dagtargets"].map((kind) => this.#watch(kind, signal)));
  }

  /** Waits until all is as people have asked. Then it mends what is spoilt or clashes, and compares the files. */
  async settle() {
    const { people } = this;
    const reasons = await this.#atRest();
    const stuck = people.living.filter(
      ({ name }) => !/^(Published|Drifted)$/.test(reasons.get(name)),
    );
    this.conflicts += stuck.filter(({ name }) => reasons.get(name) === "DagIdConflict").length;
    for (const one of stuck) await people.write(one, { dagId: `${one.name}_own` });
    if (stuck.length > 0) await this.#atRest();
    await Promise.all(people.sites.map((site) => this.#expectContents(site)));
  }

  /** Gives each living resource's reason, once it is the right one and all others have gone. */
  #atRest() {
    const { team, living } = this.people;
    const read = async () => {
      if (this.breaches.length > 0) return new Map();
      await sleep(200);
      const { items } = await team.lab.plane.call<any>("GET", `${API}/dagspecs`);
      const reasons = new Map<string, any>(
        items.map((one) => {
          const { reason, observedGeneration } = condition(one) ?? {};
          return [one.metadata.name, observedGeneration === one.metadata.generation && reason];
        }),
      );
      // Who wins a dag_id depends on the timing, but a loser needs a rival that wants it or cannot move.
      const isRival = (one: Resource, other: Resource) =>
        other !== one &&
        (reasons.get(other.name) === "Published"
          ? other.dagId === one.dagId && other.sites.some((site) => one.sites.includes(site))
          : other.dagIds.has(one.dagId));
      const expected = (one: Resource) => {
        if (one.state !== "valid") return one.state === "spoilt" ? "InvalidSpec" : "Suspended";
        if (one.isEdited) return "Drifted";
        const lost =
          reasons.get(one.name) === "DagIdConflict" && living.some((other) => isRival(one, other));
        return lost ? "DagIdConflict" : "Published";
      };
      expect(Object.fromEntries(reasons)).toEqual(
        Object.fromEntries(living.map((one) => [one.name, expected(one)])),
      );
      return reasons;
    };
    return until("every resource", read, PATIENCE_MS).finally(() =>
      expect(this.breaches).toEqual([]),
    );
  }

  async #expectContents(site: Site) {
    const expected = { ...(await this.#generated(site)), ...site.byHand };
    // A hand-edited file keeps its document beside it.
    const isKept = (path: string) =>
      !(path in expected) && path.replace(".autoair.json", ".py") in site.byHand;
    // Neither a target's edit nor a merged removal shows in a DagSpec's generation.
    await until(
      `the files in ${site.name}`,
      async () => {
        if (site.name === "review") await this.#pruneWithdrawnHandovers(site);
        const stored = Object.entries(await site.contents()).filter(([path]) => !isKept(path));
        expect(Object.fromEntries(stored)).toEqual(expected);
        return true;
      },
      PATIENCE_MS,
    );
    await site.target.is("Available");
    await site.look();
    expect(this.breaches).toEqual([]);
  }

  /** A file whose heir withdrew from review stays, as if a person had closed its removal. */
  async #pruneWithdrawnHandovers(site: Site) {
    const { orphans = [], orphanDigest } = (await site.target.get()).status;
    const hadHeir = ({ path }) =>
      [...this.people.resources.values()].filter(({ dagIds }) =>
        dagIds.has(path.replace(".py", "")),
      ).length > 1;
    if (orphans.length > 0 && orphans.every(hadHeir))
      await site.target.annotate("prune-orphans", orphanDigest);
  }

  /** The files of the living resources that no one has edited by hand, from the CLI. */
  async #generated(site: Site): Promise<Files> {
    const { people } = this;
    const items = people.living
      .filter(({ isEdited, sites }) => !isEdited && sites.includes(site))
      .map((one) => manifest("DagSpec", one.name, people.specOf(one)));
    if (items.length === 0) return {};
    const { spec } = await site.target.get();
    const cwd = this.scratch({
      "target.json": JSON.stringify(manifest("DagTarget", site.name, spec)),
      "all.json": JSON.stringify({ apiVersion: "v1", kind: "List", items }),
    });
    await run(
      CLI,
      ["generate", "all.json", "--target", "target.json", "-n", people.team.name, "-o", "out/"],
      { cwd },
    );
    const folder = site.settings.layout === "Namespace" ? people.team.name : "";
    return Object.fromEntries(
      items.flatMap((item) => {
        const [{ dagId, files }] = compile(item, { defaults: site.settings.defaults }).dags;
        return [
          [
            join(folder, `${dagId}.py`),
            readFileSync(join(cwd, "out", folder, `${dagId}.py`), "utf8"),
          ],
          [join(folder, `${dagId}.autoair.json`), files[`${dagId}.autoair.json`]],
        ];
      }),
    );
  }

  async #watch(kind: string, signal: AbortSignal) {
    let version = "";
    while (!signal.aborted) {
      try {
        const path = `${API}/${kind}?watch=true&resourceVersion=${version}`;
        const input = await this.people.team.lab.plane.open("GET", path);
        for await (const line of createInterface({ input, signal })) {
          const { object } = JSON.parse(line);
          version = object?.metadata?.resourceVersion ?? "";
          for (const { message } of object.status?.conditions ?? []) this.outputs.add(message);
          if (object.kind === "DagSpec")
            this.#checkReady(object).catch((error) => this.breaches.push(error.stack));
        }
        input.destroy();
      } catch {
        await sleep(100);
      }
    }
  }

  async #checkReady(object) {
    const { metadata, spec } = object;
    const ready = condition(object);
    const { name, edit } = stampIn(JSON.stringify(spec.dag))!;
    if (ready?.status !== "True" || ready.observedGeneration !== metadata.generation) return;
    this.readyStates++;
    for (const site of this.people.sites.filter((one) =>
      spec.targets.some((target) => target.name === one.name),
    )) {
      if (!site.published.has(`${name} ${edit}`)) await site.look();
      if (!site.published.has(`${name} ${edit}`))
        this.breaches.push(
          `Edit ${edit} of ${metadata.name} was Ready before it was in ${site.name}`,
        );
    }
  }
}
