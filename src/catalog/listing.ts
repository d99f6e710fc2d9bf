import { classAdvice } from "../spec/habits.ts";
import type { Catalog } from "./catalog.ts";
import { typesOf } from "./class-entry.ts";
import { plainJson } from "./config.ts";
import type { Data } from "../spec/data.ts";
import { quote } from "../spec/diagnostics.ts";
import { className } from "../spec/fields.ts";

interface Listed {
  kind: string;
  /** What a document calls it. */
  name: string;
}

interface ParameterFacts {
  name: string;
  types: string[];
  required: boolean;
  templated: boolean;
  choices: string[] | undefined;
}

/** A class has parameters. What a catalog file declares has its declaration. */
export type Described = Listed &
  ({ deprecated: boolean; parameters: ParameterFacts[] } | { declaration: unknown });

function listAll(catalog: Catalog): (Listed & { describe: () => Described })[] {
  const classes = (["operators", "notifiers"] as const).flatMap((section) =>
    catalog.paths(section).map((path) => {
      const listed = { kind: section.slice(0, -1), name: path };
      const describe = (): Described => {
        const entry = catalog.find(section, path);
        const parameters = Object.entries(entry?.described.params ?? {}).map(
          ([name, { type, choices, required = false }]) => {
            return {
              name,
              types: typesOf(type),
              required,
              templated: !!entry?.templateFields.includes(name),
              choices,
            };
          },
        );
        return { ...listed, deprecated: !!entry?.isDeprecated, parameters };
      };
      return { ...listed, describe };
    }),
  );
  const declared = (kind: string, name: string, entry: object): (typeof classes)[number] => {
    return { kind, name, describe: () => ({ kind, name, declaration: plainJson(entry as Data) }) };
  };
  return [
    ...classes,
    ...catalog.blueprints.map((one) => declared("blueprint", one.name, one)),
    ...catalog.nodeKinds.map((one) => declared("node kind", one.name, one)),
    ...catalog.templates.map((one) => declared("template", one.id, one)),
  ];
}

/** The entries whose kind and name hold every word. */
export function searchCatalog(catalog: Catalog, words: string): Listed[] {
  const wanted = words.toLowerCase().split(/\s+/);
  return listAll(catalog)
    .filter(({ kind, name }) =>
      wanted.every((word) => `${kind} ${name}`.toLowerCase().includes(word)),
    )
    .map(({ kind, name }) => ({ kind, name }));
}

/** Each entry with this name, import path or class name, or why there is none. */
export function lookUp(catalog: Catalog, name: string): Described[] | { fault: string } {
  const all = listAll(catalog);
  const path = catalog.operator(name)?.path ?? name;
  const found = all.filter((one) => one.name === path || className(one.name) === name);
  if (found.length > 0) return found.map(({ describe }) => describe());
  const fix =
    classAdvice(
      className(name),
      all.map((one) => className(one.name)),
    ) ?? "Try a search.";
  return { fault: `The catalog has no ${quote(name)}. ${fix}` };
}
