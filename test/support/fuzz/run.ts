// `npm run fuzz` multiplies the cases and changes the seed.
import fc from "fast-check";

const seed = Number(process.env.FUZZ_SEED ?? 1);
const scale = Number(process.env.FUZZ_SCALE ?? 1);

if (process.env.FUZZ_SEED) console.log(`FUZZ_SEED=${seed} FUZZ_SCALE=${scale}`);

export function forAll<T>(cases: number, inputs: fc.Arbitrary<T>, holds: (input: T) => void) {
  fc.assert(
    fc.property(inputs, (one) => void holds(one)),
    { seed, numRuns: cases * scale },
  );
}

/** For a judge in another process, which takes all cases at once. */
export function sample<T>(cases: number, inputs: fc.Arbitrary<T>): T[] {
  return fc.sample(inputs, { seed, numRuns: cases * scale });
}
