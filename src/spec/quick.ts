// Stand-ins for two built-ins that V8 runs slowly, for the code that every task passes through.

/** `{...under, ...over}`. That spread gives each result a hidden class of its own, which slows all its readers. */
export function extended<A extends object, B extends object>(
  under: A,
  over: B,
): Omit<A, keyof B> & B {
  return Object.assign({}, under, over);
}

/** `items.flatMap(make)`, several times as fast. */
export function flatMap<T, U>(items: Iterable<T>, make: (item: T) => readonly U[]): U[] {
  const all: U[] = [];
  for (const item of items) for (const made of make(item)) all.push(made);
  return all;
}
