import { randomFrom } from "../../../bench/inputs.ts";

/** Seeded choices. */
export class Chance {
  readonly #random: () => number;

  constructor(seed: number) {
    // Neighbouring seeds would start alike.
    this.#random = randomFrom(Math.imul(seed, 0x9e3779b1));
  }

  below(count: number) {
    return Math.floor(this.#random() * count);
  }

  pick<T>(choices: readonly T[]) {
    return choices[this.below(choices.length)];
  }

  /** Each key as often as its number says. */
  weighted<T extends string>(weights: Record<T, number>) {
    const entries = Object.entries<number>(weights);
    return this.pick(entries.flatMap(([key, weight]) => Array<T>(weight).fill(key as T)));
  }

  /** Deals every card once before any comes again. */
  *deal<T>(cards: T[]): Generator<T, never> {
    for (;;)
      for (const deck = [...cards]; deck.length > 0;)
        yield deck.splice(this.below(deck.length), 1)[0];
  }

  /** Choices of their own, which do not depend on when others are made. */
  fork() {
    return new Chance(this.below(2 ** 31));
  }
}
