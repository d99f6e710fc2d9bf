// Valid data with a few of its parts changed.
import fc from "fast-check";
import { anyPython, templates } from "./grammars.ts";
import { AWKWARD, awkwardText, choices } from "./text.ts";

type Place = [parent: any, key: string];

function placesIn(value: unknown): Place[] {
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value).flatMap(([key, inner]) => [
    [value, key] as Place,
    ...placesIn(inner),
  ]);
}

const ODD = [
  null,
  true,
  false,
  0,
  -1,
  0.5,
  1e-7,
  2 ** 31,
  1e15,
  "",
  [],
  {},
  [null],
  [[]],
  { a: {} },
];

/** Plain assignment would not make a key of `__proto__`. */
function put([parent, key]: Place, value: unknown) {
  const flags = { enumerable: true, writable: true, configurable: true };
  Object.defineProperty(parent, key, { value: structuredClone(value), ...flags });
}

function change(root: unknown, [where, how, which]: number[], text: string) {
  const places = placesIn(root);
  const pick = <T>(items: T[], by = which!) => items[by % items.length]!;
  if (places.length === 0) return;
  const [place, [donor, name]] = [pick(places, where), pick(places)];
  const [parent, key] = place;
  const isList = Array.isArray(parent);
  const texts = places.filter(([holder, at]) => typeof holder[at] === "string");
  const editText = (edit: (old: string) => string) => () => {
    const one = pick(texts, where);
    if (one) put(one, edit(one[0][one[1]]));
  };
  const drop = () => (isList ? parent.splice(+key, 1) : delete parent[key]);
  const copyTo = (other: string) => put([parent, isList ? `${parent.length}` : other], parent[key]);
  const changes = [
    drop,
    () => put(place, pick(ODD)),
    () => put(place, donor[name]),
    () => put(place, [parent[key]]),
    () => copyTo(name),
    () => (copyTo(pick(AWKWARD)), drop()),
    () => isList || put([parent, name], donor[name]),
    editText(() => text),
    editText(() => pick(AWKWARD)),
    editText((old) => old + text),
    editText((old) => old.slice(0, which! % 9) + pick(AWKWARD) + old.slice(which! % 9)),
  ];
  pick(changes, how)();
}

const text = fc.oneof(awkwardText, templates, anyPython);

export function damaged(values: fc.Arbitrary<unknown>) {
  const changes = fc.array(fc.tuple(choices(3), text), { minLength: 1, maxLength: 2 });
  return fc.tuple(values, changes).map(([value, all]) => {
    const copy = JSON.parse(JSON.stringify(value));
    for (const [picks, words] of all) change(copy, picks, words);
    return copy;
  });
}
