import { BUNDLED_PROVIDERS, distributionOf, providerOf } from "../catalog/bundled.ts";
import { Catalog, type ClassSection } from "../catalog/catalog.ts";
import { type ClassEntry } from "../catalog/class-entry.ts";
import { readPodArgument } from "../catalog/pod-values.ts";
import type { Data, DataMap } from "../spec/data.ts";
import { type Diagnostic, didYouMean, error, quote } from "../spec/diagnostics.ts";
import { classAdvice } from "../spec/habits.ts";
import { asTagged } from "../spec/values.ts";
import { AIRFLOW_VERSIONS, atLeast } from "../spec/versions.ts";
import { checkValue } from "./catalog-values.ts";
import { className } from "../spec/fields.ts";

const HOW_TO_ADD =
  "To add it, run dagspec catalog build --python PATH --package PACKAGE, and give the result to --catalog or the target's airflow.catalog.";

export type Complaint = [message: string, fix?: string];

export function missingProvider(what: string, provider: string, catalog: Catalog): Complaint {
  const needs = `${what} needs ${distributionOf(provider)}`;
  const since = BUNDLED_PROVIDERS.get(provider);
  if (since && !atLeast(catalog.version, since)) {
    return [`${needs}, which needs Airflow ${since} or later, not ${catalog.version}.`];
  }
  return [
    `${needs}, which the catalog does not list.`,
    `Install it, then run dagspec catalog build or add ${provider} to providers in a catalog file.`,
  ];
}

function inOtherVersions(
  section: ClassSection,
  path: string,
  catalog: Catalog,
): string | undefined {
  if (!path.startsWith("airflow.")) return undefined;
  const having = AIRFLOW_VERSIONS.filter((version) => new Catalog(version).find(section, path));
  const [first] = having;
  if (first === undefined) return undefined;
  return atLeast(catalog.version, first)
    ? `${className(path)} was last in Airflow ${having.at(-1)}, and is not in ${catalog.version}.`
    : `${className(path)} needs Airflow ${first} or later, not ${catalog.version}.`;
}

/** The same class in another module, or else a class whose name is close. */
function suggestPath(path: string, known: string[]): string | undefined {
  const name = className(path);
  const namesakes = known.filter((one) => className(one) === name);
  const guess = classAdvice(name, known.map(className));
  const [best] =
    namesakes.length > 0
      ? namesakes
      : known.filter((one) => guess?.includes(`"${className(one)}"`));
  // A quote would cut a long path short, and the catalog's paths hold no special characters.
  return best && `Did you mean ${best}?`;
}

export function notInCatalog(section: ClassSection, path: string, guess?: string): Complaint {
  const message = `The catalog has no ${section.slice(0, -1)} ${quote(path)}.`;
  return [message, guess ? `${guess} ${HOW_TO_ADD}` : HOW_TO_ADD];
}

export function unknownClass(section: ClassSection, path: string, catalog: Catalog): Complaint {
  const provider = providerOf(path);
  if (provider && !catalog.hasProvider(provider)) {
    return missingProvider(className(path), provider, catalog);
  }
  const elsewhere = inOtherVersions(section, path, catalog);
  if (elsewhere) return [elsewhere];
  return notInCatalog(section, path, suggestPath(path, catalog.paths(section)));
}

export function unknownParameter(entry: ClassEntry, name: string): Diagnostic {
  const fix = didYouMean(name, entry.params.keys());
  return error("param", [name], `${entry.name} has no parameter ${quote(name)}.`, fix);
}

/** Checks one keyword's name and value. Paths start at the keyword. */
export function checkKeyword(entry: ClassEntry, name: string, value: Data): Diagnostic[] {
  const param = entry.params.get(name);
  if (!param) return entry.isOpen ? [] : [unknownParameter(entry, name)];
  const pod = readPodArgument(entry, name, value);
  if (pod) return pod.diagnostics;
  const wrong = checkValue(name, value, param);
  return wrong ? [wrong] : [];
}

export function isBlank(value: Data): boolean {
  if (typeof value === "string") return value.trim() === "";
  return value === null || asTagged(value)?.$type === "none";
}

/** Checks one required parameter. Paths start at the keyword. */
export function checkRequired(
  entry: ClassEntry,
  name: string,
  given: DataMap,
): Diagnostic | undefined {
  const value = Object.hasOwn(given, name) ? given[name] : undefined;
  if (value === undefined) return error("param", [name], `${entry.name} requires ${name}.`);
  if (!isBlank(value)) return undefined;
  return error("param", [name], `${entry.name} requires ${name}, which is blank.`);
}
