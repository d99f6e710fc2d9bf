import { append } from "../spec/graph.ts";
import type { Classes, ClassKind, Signature } from "../spec/short/context.ts";
import { providerOf } from "./bundled.ts";
import type { Catalog } from "./catalog.ts";
import { type ClassEntry } from "./class-entry.ts";
import { EMPTY_OPERATOR } from "./moves.ts";
import { isPodOperator } from "./pods.ts";
import { className } from "../spec/fields.ts";

const known = new WeakMap<Catalog, Classes>();

/** Airflow's own EmptyOperator is the one that people mean, and not OpenLineage's. */
function pathsByName(paths: string[]): Map<string, string[]> {
  const isProvided = (path: string): boolean => providerOf(path) !== undefined;
  const own = new Set(
    paths.filter((path) => path.startsWith("airflow.") && !isProvided(path)).map(className),
  );
  const byName = new Map<string, string[]>();
  for (const path of paths)
    if (!isProvided(path) || !own.has(className(path))) append(byName, className(path), path);
  return byName;
}

function makeClasses(catalog: Catalog): Classes {
  const names = new Map<ClassKind, Map<string, string[]>>();
  const signatures = new Map<ClassEntry, Signature>();
  return {
    byName(kind) {
      const paths = names.get(kind) ?? pathsByName(catalog.paths(kind));
      names.set(kind, paths);
      return paths;
    },
    signature(kind, path) {
      // A decorator that the catalog does not describe takes at least what every operator does.
      const entry =
        kind === "decorators"
          ? (catalog.decorator(path) ?? catalog.operator(EMPTY_OPERATOR))
          : catalog.find(kind, path);
      if (!entry) return undefined;
      if (!signatures.has(entry))
        signatures.set(entry, {
          name: entry.name,
          params: entry.params,
          isPod: isPodOperator(entry),
        });
      return signatures.get(entry);
    },
  };
}

/** What short forms may ask of a catalog. */
export function classesOf(catalog: Catalog): Classes {
  const classes = known.get(catalog) ?? makeClasses(catalog);
  known.set(catalog, classes);
  return classes;
}
