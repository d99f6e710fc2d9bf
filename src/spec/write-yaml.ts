import * as yaml from "yaml";
import { ExactNumber, isMap, Tag } from "./data.ts";
import type { Path } from "./diagnostics.ts";
import { kubectlScalar } from "./scalars.ts";

/** A scalar that is already spelled. */
class Spelled {
  constructor(readonly text: string) {}
}

const SPELLED: yaml.ScalarTag = {
  tag: "!spelled",
  default: true,
  identify: (value) => value instanceof Spelled,
  resolve: (text) => text,
  stringify: ({ value }) => (value as Spelled).text,
};

/** What some readers refuse or take for a line break, and what could steer a terminal. */
const UNPRINTABLE = /(?![\n\t])[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}\uFFFE\uFFFF]/gu;
const WORDS = /^[\p{L}_$/](?:[^\t\n]*\S)?$/u;
const BLOCK = /^\S[^]*\S\n?$/;

/** Bare or as a block where every YAML reader agrees on the meaning, and else in quotes. */
function textFor(text: string, mayBeBlock: boolean): string | Spelled {
  const fits = text.includes("\n")
    ? mayBeBlock && BLOCK.test(text)
    : WORDS.test(text) && kubectlScalar(text) === text && !/^e[-+]?\d+$/i.test(text);
  if (fits && text.search(UNPRINTABLE) < 0) return text;
  const escape = (char: string): string =>
    `\\U${(char.codePointAt(0) ?? 0).toString(16).padStart(8, "0")}`.replace("U0000", "u");
  return new Spelled(JSON.stringify(text).replace(UNPRINTABLE, escape));
}

/** YAML 1.1 takes an exponent for a number only with a point before it and a sign in it. */
function numberFor(text: string): Spelled {
  const [, whole, fraction = ".0", sign, power] =
    /^(-?\d+)(\.\d+)?e([-+]?)(\d+)$/i.exec(text) ?? [];
  return new Spelled(whole ? `${whole}${fraction}e${sign || "+"}${power}` : text);
}

function yamlValue(value: unknown, path: Path, spellsNone: (path: Path) => boolean): unknown {
  if (value === null && typeof path.at(-1) === "string" && spellsNone(path))
    return { $type: "none" };
  if (value instanceof Tag) return yamlValue(value.fields, path, spellsNone);
  if (value instanceof ExactNumber) return numberFor(value.text);
  if (typeof value === "number" && /e/.test(String(value))) return numberFor(String(value));
  if (typeof value === "string") return textFor(value, true);
  if (Array.isArray(value))
    return value.map((item, index) => yamlValue(item, [...path, index], spellsNone));
  if (!isMap(value)) return value;
  const entries = Object.entries(value).filter(([, inner]) => inner !== undefined);
  return new Map(
    entries.map(([key, inner]) => [
      textFor(key, false),
      yamlValue(inner, [...path, key], spellsNone),
    ]),
  );
}

/** YAML that every reader takes for the same data. `spellsNone` says where null is `{$type: none}`. */
export function toYaml(value: unknown, spellsNone: (path: Path) => boolean = () => false): string {
  return yaml.stringify(yamlValue(value, [], spellsNone), {
    customTags: [SPELLED],
    lineWidth: 0,
    blockQuote: "literal",
    aliasDuplicateObjects: false,
  });
}
