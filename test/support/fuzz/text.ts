// Texts from a grammar, and slips of the hand in them.
import fc from "fast-check";

/** Evenly, where fast-check would favour the first and the last. */
export const choices = (most: number) =>
  fc.noBias(fc.array(fc.nat(1e6), { minLength: most, maxLength: most }));

/**
 * Sentences of a grammar, starting from its first rule. A rule's alternatives name other rules as
 * `<rule>`. Its first alternative must lead to an end: it is taken once the choices run out.
 */
export function sentences(rules: Record<string, string[]>, size = 40) {
  const reference = new RegExp(`<(${Object.keys(rules).join("|")})>`, "g");
  return choices(size).map((picks) => {
    let at = 0;
    const expand = (_, name: string): string =>
      rules[name]![(picks[at++] ?? 0) % rules[name]!.length]!.replace(reference, expand);
    return expand("", Object.keys(rules)[0]!);
  });
}

/** Alternatives that are written with two spaces, or a line break, between them. */
export const either = (text: string) => text.trim().split(/ {2,}|\s*\n\s*/);

/** The texts with up to `most` tokens dropped, doubled, or replaced or joined by one of `words`. */
export function mutated(texts: fc.Arbitrary<string>, words: string[], most = 2) {
  return fc.tuple(texts, fc.array(choices(3), { maxLength: most })).map(([text, slips]) => {
    const tokens: string[] = text.match(/\w+|[^]/gu) ?? [];
    for (const [place, kind, word] of slips) {
      const [at, other] = [place! % (tokens.length + 1), words[word! % words.length]!];
      const own = tokens[at] ?? "";
      tokens[at] = ["", own + own, other, other + own, ` ${other} ${own}`][kind! % 5]!;
    }
    return tokens.join("");
  });
}

/** What readers and writers of text tend to trip over. */
export const AWKWARD = [
  ..."\"'`\\\n\r\t\f\v\0 #$%&*,-./:;<=>?@[]{}()|~!01é😀\x1b\x7f\x85\xa0\u2028\u202e\ufeff\uffff",
  ...either(String.raw`"""  '''  {{  }}  {%  %}  {#  #}  $1  $&  ---  ...  <<  \x  \N  \u  ..`),
  ...either("__proto__  constructor  toString  $type  $ref  null  true  no  None  1e3  1.0  -1"),
  ...["\ud800", "\r\n", "\\\n", ": ", " #", "- ", "${{ vars.a }}", "{{ ds }}", "{% raw %}"],
];

export const awkwardText = fc.noBias(
  fc.string({ unit: fc.constantFrom(...AWKWARD), maxLength: 6 }),
);
