import type { TargetSettings } from "../spec/dag-target.ts";
import type { DeletionWave } from "../spec/status.ts";

const WINDOW_MS = 10 * 60_000;
const LONGEST_WAIT_MS = 5 * 60_000;
const MAX_WAVES = 100;

/** Gathers deletions into waves, and limits how many DAGs may go in ten minutes. */
export class DeletionGuard {
  /** When each waiting owner asked for its removal, and when we heard of it. */
  readonly #waiting = new Map<string, { requestedAt: number; heardAt: number }>();
  #lastHeardAt = 0;

  constructor(
    readonly settings: TargetSettings["deletionGuard"],
    public waves: DeletionWave[],
    readonly store: (waves: DeletionWave[]) => Promise<void>,
  ) {}

  add(owner: string, requestedAt: number): void {
    this.#lastHeardAt = Date.now();
    this.#waiting.set(owner, { requestedAt, heardAt: this.#lastHeardAt });
  }

  delete(owner: string): void {
    this.#waiting.delete(owner);
  }

  owners(): string[] {
    return [...this.#waiting.keys()];
  }

  dueAt(): number {
    const [first] = this.#waiting.values();
    if (!first) return Infinity;
    return Math.min(this.#lastHeardAt + this.settings.delayMs, first.heardAt + LONGEST_WAIT_MS);
  }

  /** How many DAGs may go, or undefined until the wave is due. */
  allowance(): number | undefined {
    if (Date.now() < this.dueAt()) return undefined;
    const counted = this.#relevantWaves().reduce((sum, { count }) => sum + count, 0);
    return this.settings.max - counted;
  }

  /**
   * Call before the write, with a file that it removes, so that no crash loses the count. A held
   * wave has none, and counts too, so that the stragglers of a mass deletion are held with it.
   */
  record(count: number, removing?: string): Promise<void> {
    const waves = [...this.#relevantWaves(), { time: new Date().toISOString(), count, removing }];
    const [oldest, next] = waves;
    if (waves.length > MAX_WAVES && oldest && next) {
      waves.splice(0, 2, { time: next.time, count: oldest.count + next.count });
    }
    return this.#keep(waves);
  }

  /** Once the target has been read, a wave whose write did not land counts no more. */
  async settle(isRemoved: (path: string) => boolean): Promise<void> {
    const last = this.waves.at(-1);
    if (!last?.removing) return;
    const landed = isRemoved(last.removing) ? [{ time: last.time, count: last.count }] : [];
    await this.#keep([...this.waves.slice(0, -1), ...landed]);
  }

  async #keep(waves: DeletionWave[]): Promise<void> {
    await this.store(waves);
    this.waves = waves;
  }

  /** The window counts back from the request, so a long outage does not let the rest through. */
  #relevantWaves(): DeletionWave[] {
    let earliest = Date.now();
    for (const { requestedAt } of this.#waiting.values())
      earliest = Math.min(earliest, requestedAt);
    return this.waves.filter(({ time }) => Date.parse(time) > earliest - WINDOW_MS);
  }
}
