import { backOff } from "../reconcile/pacing.ts";
import { turn } from "../reconcile/turns.ts";

/** Resolves to how long to wait before another pass, if one is needed without any event. */
export type Work = (key: string) => Promise<number | undefined>;

interface QueueObserver {
  added(): void;
  started(waitedMs: number): void;
  finished(key: string, tookMs: number, result: "success" | "requeue_after" | Error): void;
}

/**
 * A queue of keys. A key waits at most once and never runs twice at a time, and failures back off.
 * Namespaces take turns, so that one team's flood does not hold up another's edit.
 */
export class WorkQueue {
  /** Waiting keys by namespace, each with the time that it was added. */
  readonly #waiting = new Map<string, Map<string, number>>();
  readonly #running = new Map<string, { since: number; again: boolean }>();
  readonly #timers = new Map<string, { at: number; timer: NodeJS.Timeout }>();
  readonly #failures = new Map<string, number>();
  readonly #sleepers: (() => void)[] = [];
  depth = 0;

  constructor(readonly observer: QueueObserver) {}

  get isIdle(): boolean {
    return this.depth === 0 && this.#running.size === 0;
  }

  /** How long each running key has been at work. */
  runningMs(): number[] {
    return [...this.#running.values()].map(({ since }) => performance.now() - since);
  }

  add(key: string): void {
    const running = this.#running.get(key);
    if (running) return void (running.again = true);
    const namespace = key.slice(0, key.indexOf("/") + 1);
    const line = this.#waiting.get(namespace) ?? new Map<string, number>();
    if (line.has(key)) return;
    this.#waiting.set(namespace, line.set(key, performance.now()));
    this.depth++;
    this.observer.added();
    this.#sleepers.pop()?.();
  }

  /** Of two times for one key, the earlier holds. */
  addAfter(key: string, delayMs: number): void {
    const at = performance.now() + delayMs;
    if ((this.#timers.get(key)?.at ?? Infinity) <= at) return;
    this.#cancelTimer(key);
    const timer = setTimeout(() => {
      this.#timers.delete(key);
      this.add(key);
    }, delayMs);
    this.#timers.set(key, { at, timer: timer.unref() });
  }

  /** Works until the signal, and then lets the running passes end. */
  async run(workers: number, work: Work, signal: AbortSignal): Promise<void> {
    signal.addEventListener("abort", () => this.#sleepers.splice(0).forEach((wake) => wake()));
    const worker = async (): Promise<void> => {
      while (!signal.aborted) {
        const key = this.#take();
        if (key === undefined) await new Promise<void>((wake) => this.#sleepers.push(wake));
        else await this.#pass(key, work);
        // Passes that make no call would otherwise keep watches and probes waiting.
        await turn();
      }
    };
    await Promise.all(Array.from({ length: workers }, worker));
  }

  #take(): string | undefined {
    const [turn] = this.#waiting;
    const [next] = turn?.[1] ?? [];
    if (!turn || !next) return undefined;
    const [[namespace, line], [key, addedAt]] = [turn, next];
    line.delete(key);
    this.#waiting.delete(namespace);
    if (line.size > 0) this.#waiting.set(namespace, line);
    this.depth--;
    this.observer.started(performance.now() - addedAt);
    return key;
  }

  async #pass(key: string, work: Work): Promise<void> {
    const running = { since: performance.now(), again: false };
    this.#running.set(key, running);
    this.#cancelTimer(key);
    const result = await work(key).catch((error: Error) => error);
    this.#running.delete(key);
    const failures = result instanceof Error ? (this.#failures.get(key) ?? 0) + 1 : 0;
    if (failures > 0) this.#failures.set(key, failures);
    else this.#failures.delete(key);

    const delay = result instanceof Error ? backOff(failures, 50, 30_000) : result;
    const outcome = delay === undefined ? "success" : "requeue_after";
    this.observer.finished(
      key,
      performance.now() - running.since,
      result instanceof Error ? result : outcome,
    );
    if (running.again) this.add(key);
    else if (delay !== undefined) this.addAfter(key, delay);
  }

  #cancelTimer(key: string): void {
    clearTimeout(this.#timers.get(key)?.timer);
    this.#timers.delete(key);
  }
}
