import { isDeepStrictEqual } from "node:util";
import type { AirflowApi, AirflowDag } from "../airflow/api.ts";
import { printable } from "../spec/diagnostics.ts";
import type { AirflowVerdict } from "../spec/status.ts";
import { AirflowFiles } from "./airflow-files.ts";
import type { Question } from "./airflow-status.ts";
import { type Context, Tracker } from "./airflow-tracker.ts";
import { Alarm, backOff } from "./pacing.ts";

const SOONEST_CHECK_MS = 1000;
const LONGEST_BACK_OFF_MS = 60_000;
const WORKERS = 4;
/** Up to this many pending DagSpecs are asked for by name. For more, the list is cheaper. */
const FEW = 20;
/** Each request refreshes the whole bundle, and Airflow parses changed files first anyway. */
const MAX_REPARSES = 10;
/** A check gives up after this many failed DagSpecs. The next one starts with the others. */
const MAX_TROUBLES = 10;

interface WatchHooks {
  /** An owner's verdict has changed. */
  judged(owner: string): void;
  checked(): void;
}

/** Asks one target's Airflow about all its DagSpecs, apart from publishing. */
export class AirflowWatch {
  /** Undefined before the first check. */
  health: { failure: string | undefined } | undefined;
  readonly #trackers = new Map<string, Tracker>();
  readonly #context: Context;
  readonly #alarm = new Alarm();
  /** Any file of ours. Asking for its reparse makes Airflow find new files beside it. */
  #someToken: string | undefined;
  #listAt = 0;
  #peekAt = Infinity;
  #askedAt = 0;
  #restUntil = 0;
  #failures = 0;

  constructor(
    context: Omit<Context, "files">,
    readonly intervalMs: number,
    readonly hooks: WatchHooks,
  ) {
    this.#context = { ...context, files: new AirflowFiles(context.settings.bundle) };
  }

  /** Gives what is known now, and keeps following. */
  ask(owner: string, question: Question): AirflowVerdict {
    const previous = this.#trackers.get(owner);
    const before = previous?.question;
    const tracker =
      previous && before?.digest === question.digest
        ? previous
        : new Tracker(owner, question, this.#context, previous);
    tracker.update(question);
    this.#trackers.set(owner, tracker);
    if (
      tracker.isPending &&
      (before?.output !== question.output || before?.paused !== question.paused)
    ) {
      this.#askedAt = Date.now();
      this.#peekAt = Math.min(this.#peekAt, Date.now() + SOONEST_CHECK_MS);
      this.#alarm.ring();
    }
    return tracker.verdict;
  }

  forget(owner: string): void {
    this.#trackers.delete(owner);
  }

  checkNow(): void {
    this.#listAt = 0;
    this.#alarm.ring();
  }

  async run(api: AirflowApi, signal: AbortSignal): Promise<void> {
    signal.addEventListener("abort", () => this.#alarm.ring());
    while (!signal.aborted) {
      const peekAt = this.#failures > 0 ? Infinity : Math.max(this.#peekAt, this.#restUntil);
      const due = Math.min(this.#listAt, peekAt);
      if (due > Date.now()) await this.#alarm.sleep(due - Date.now());
      else await this.#pass(api, signal);
    }
  }

  async #pass(api: AirflowApi, signal: AbortSignal): Promise<void> {
    const startedAt = Date.now();
    let failure: string | undefined;
    this.#peekAt = Infinity;
    try {
      await this.#check(api);
      this.#failures = 0;
      const troubles = [...this.#trackers.values()].flatMap(
        ({ trouble }) => trouble?.message ?? [],
      );
      failure = troubles.sort()[0];
    } catch (error) {
      failure = printable((error as Error).message);
      this.#listAt = Date.now() + backOff(++this.#failures, SOONEST_CHECK_MS, LONGEST_BACK_OFF_MS);
    }
    if (signal.aborted) return;
    // A stream of edits keeps Airflow busy for a quarter of the time at most.
    this.#restUntil = Date.now() + 3 * (Date.now() - startedAt);
    // An answer is likeliest soon after a publish.
    const delay = Math.max(SOONEST_CHECK_MS, (Date.now() - this.#askedAt) / 4);
    if (this.#pending().length > 0) this.#peekAt = Math.min(this.#peekAt, Date.now() + delay);
    this.health = { failure };
    this.hooks.checked();
  }

  #pending(): Tracker[] {
    return [...this.#trackers.values()].filter(({ isPending }) => isPending);
  }

  async #check(api: AirflowApi): Promise<void> {
    const pending = this.#pending();
    const lists = this.#listAt <= Date.now() || pending.length > FEW;
    if (!lists && pending.length === 0) return;
    // Taken before Airflow is asked, so that nothing is judged by an answer older than itself.
    const trackers = lists ? [...this.#trackers.values()] : pending;
    const found = await (lists
      ? this.#list(api)
      : api.dagsNamed(pending.flatMap(({ dags }) => dags.map(({ dagId }) => dagId))));
    const rows = new Map<string, AirflowDag | undefined>(found.map((row) => [row.dagId, row]));
    this.#context.files.learnRoots(found);
    this.#context.files.setFailures(await api.importErrors());

    const waiting = trackers.toSorted((a, b) => (b.trouble?.at ?? 0) - (a.trouble?.at ?? 0));
    let troubles = 0;
    const work = async (): Promise<void> => {
      for (let next = waiting.pop(); next && troubles < MAX_TROUBLES; next = waiting.pop()) {
        await this.#follow(api, next, rows);
        if (next.trouble) troubles++;
      }
    };
    await Promise.all(Array.from({ length: WORKERS }, work));
    await this.#reparse(api, trackers, rows);
  }

  async #list(api: AirflowApi): Promise<AirflowDag[]> {
    this.#listAt = Infinity;
    const all = await api.dags();
    this.#listAt = Math.min(this.#listAt, Date.now() + this.intervalMs);
    return all;
  }

  async #follow(
    api: AirflowApi,
    tracker: Tracker,
    rows: Map<string, AirflowDag | undefined>,
  ): Promise<void> {
    const { owner, dags, verdict } = tracker;
    if (this.#trackers.get(owner) !== tracker) return;
    try {
      // A list also lacks what moved between its pages, and what we may no longer see.
      for (const { dagId } of verdict.reason === "Loaded" ? dags : [])
        if (!rows.has(dagId)) rows.set(dagId, await api.dag(dagId));
      const own = dags.map(({ dagId }) => rows.get(dagId));
      await tracker.judge(api, own);
      if (tracker.verdict.reason === "Loaded") this.#someToken = own[0]?.fileToken;
      await tracker.applyPause(api, own);
      tracker.trouble = undefined;
    } catch (error) {
      tracker.trouble = { message: printable((error as Error).message), at: Date.now() };
    }
    if (!isDeepStrictEqual(verdict, tracker.verdict)) this.hooks.judged(owner);
  }

  async #reparse(
    api: AirflowApi,
    trackers: Tracker[],
    rows: Map<string, AirflowDag | undefined>,
  ): Promise<void> {
    const { files } = this.#context;
    const tokens = new Set<string>();
    for (const tracker of trackers.filter(({ wantsReparse }) => wantsReparse)) {
      tracker.wantsReparse = false;
      for (const { dagId, path } of tracker.verdict.reason === "Loaded" ? [] : tracker.dags) {
        const row = rows.get(dagId);
        const token = row && files.couldBe(path, row.file) ? row.fileToken : this.#someToken;
        if (token) tokens.add(token);
      }
    }
    for (const token of [...tokens].slice(0, MAX_REPARSES)) await api.reparse(token);
  }
}
