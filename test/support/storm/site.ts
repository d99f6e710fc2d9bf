// A storm's target. It notes what it held after every write, and brings trouble when told to.
import type { Handle } from "../lab.ts";

export type Trouble = "hang" | "fail" | "drop";
/** Texts by path below the target's folder. */
export type Files = Record<string, string>;

/** Each DAG of a storm says whose it is, and from which edit. */
const STAMP = /echo ([\w-]+) (\d+)/;

export function stampIn(text: string) {
  const [, name, edit] = STAMP.exec(text) ?? [];
  return name ? { name, edit: Number(edit) } : undefined;
}

export abstract class Site {
  target!: Handle;
  trouble: Trouble | undefined;
  /** How many requests have met trouble or brought an old credential. */
  hits = 0;
  /** Every credential that has been valid, in each form that is sent. */
  readonly credentials: string[] = [];
  /** What people wrote. */
  byHand: Files = {};
  /** What people have set in the DagTarget. */
  settings = { layout: "Flat", defaults: { tags: ["first"] } };
  /** `name edit`, for each edit that has been here. */
  readonly published = new Set<string>();
  /** Called when a resource's last file has gone, with the edit that it held. */
  onGone: (name: string, edit: number) => void = () => undefined;
  #held = new Map<string, { edit: number; path: string }>();
  #looking: Promise<unknown> = Promise.resolve();
  #changing: Promise<unknown> = Promise.resolve();

  constructor(
    readonly name: string,
    readonly breaches: string[],
  ) {}

  abstract spec(): object;
  abstract secret(): Record<string, string>;
  /** Makes new credentials, and refuses the old ones. */
  abstract rotate(): unknown;
  abstract contents(): Promise<Files>;
  /** One change by hand on top of what is there. A null removes a file. */
  protected abstract change(
    edit: (read: (path: string) => Promise<string>) => Promise<Record<string, string | null>>,
  ): Promise<void>;
  abstract stop(): unknown;

  /** Settles once all that has been written so far has been seen. */
  abstract look(): Promise<unknown>;

  /** Appends a line to the first of these files that exists, or else makes the last. */
  append(paths: string[], line: string) {
    return (this.#changing = this.#changing.then(() => this.#append(paths, line)));
  }

  async #append(paths: string[], line: string) {
    let [path, before] = ["", ""];
    await this.change(async (read) => {
      for (path of paths) if ((before = await read(path))) break;
      return { [path]: before + line };
    });
    if (before !== (this.byHand[path] ?? before))
      this.breaches.push(`${path} was changed in ${this.name}`);
    this.byHand[path] = before + line;
  }

  /** Removes what people wrote, and the documents beside it. */
  async tidy() {
    const mine = (path: string) => path.replace(".autoair.json", ".py") in this.byHand;
    const paths = Object.keys(await this.contents()).filter(mine);
    if (paths.length > 0)
      await this.change(async () => Object.fromEntries(paths.map((path) => [path, null])));
    this.byHand = {};
  }

  protected inTurn(look: () => Promise<unknown>) {
    return (this.#looking = this.#looking.then(look));
  }

  /** Takes in the DAG files after a write. One that is not `whole` may yet be finished or taken back. */
  protected saw(files: Iterable<[path: string, text: string]>, whole = true) {
    const [held, paths] = [new Map<string, { edit: number; path: string }>(), new Set<string>()];
    for (const [path, text] of files) {
      const stamp = stampIn(text);
      if (!stamp) continue;
      paths.add(path);
      this.published.add(`${stamp.name} ${stamp.edit}`);
      if (stamp.edit >= (held.get(stamp.name)?.edit ?? 0)) held.set(stamp.name, { ...stamp, path });
    }
    for (const [name, { edit, path }] of this.#held) {
      const now = held.get(name);
      if (!now && (whole || !paths.has(path))) this.onGone(name, edit);
      if (now && now.edit < edit)
        this.breaches.push(`${name} went back from edit ${edit} to ${now.edit} in ${this.name}`);
    }
    if (whole) this.#held = held;
  }

  /** An interceptor that checks the credentials and brings the present trouble. */
  protected interceptor(
    isAdmitted: (request) => boolean,
    refuse: (response, status: number) => void,
    after?: (request) => unknown,
  ) {
    return async (request, response, serve) => {
      const { trouble } = this;
      if (!isAdmitted(request)) return (this.hits++, refuse(response, 401));
      if (trouble === "hang") return this.hits++;
      if (trouble === "fail") return (this.hits++, refuse(response, 503));
      const answer = await serve();
      await after?.(request);
      const writes = request.method !== "GET" && !request.url.endsWith("/git-upload-pack");
      return trouble === "drop" && writes ? (this.hits++, response.destroy()) : answer();
    };
  }
}
