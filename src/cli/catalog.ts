import { stringify } from "yaml";
import { buildCatalog } from "../airflow/build-catalog.ts";
import { Catalog } from "../catalog/catalog.ts";
import { type Described, lookUp, searchCatalog } from "../catalog/listing.ts";
import { formatCatalog } from "../catalog/format.ts";
import { parseCatalog } from "../catalog/schema.ts";
import { printable, quote, summarize, truncate } from "../spec/diagnostics.ts";
import { airflowVersion, NEWEST_AIRFLOW } from "../spec/versions.ts";
import { loadCatalogs } from "./catalog-files.ts";
import { checked } from "./options.ts";
import { columns, write } from "./output.ts";

export interface CatalogBuildOptions {
  python: string;
  package?: string[];
  output?: string;
}

export interface CatalogOptions {
  airflow?: string;
  catalog?: string[];
}

export async function catalogBuildCommand(options: CatalogBuildOptions): Promise<number> {
  const { catalog, skipped } = await buildCatalog(options.python, { packages: options.package });
  const { value, diagnostics } = parseCatalog(catalog);
  if (!value) throw new Error(`The probe's answer is invalid. ${diagnostics.map(summarize)[0]}`);
  for (const [name, reason] of Object.entries(skipped)) {
    console.error(printable(`Left out ${name}: ${truncate(reason, 200)}`));
  }
  write(options.output, formatCatalog(value));
  return 0;
}

export async function openCatalog(options: CatalogOptions): Promise<Catalog> {
  const version = checked("--airflow", airflowVersion, options.airflow ?? NEWEST_AIRFLOW);
  return new Catalog(version, await loadCatalogs(options.catalog ?? []));
}

function table(rows: string[][]): string {
  return columns(rows)
    .map((line) => `${printable(line)}\n`)
    .join("");
}

function asText(entry: Described): string {
  const title = `${entry.kind} ${printable(entry.name)}\n`;
  if ("declaration" in entry) return title + stringify(entry.declaration);
  const rows = entry.parameters.map(({ name, types, required, templated, choices }) => {
    const notes = [
      required && "required",
      templated && "templated",
      choices && `one of ${choices.join(", ")}`,
    ];
    return [name, types.join(" | ") || "any", notes.filter(Boolean).join("; ")];
  });
  return title + (entry.deprecated ? "Deprecated.\n" : "") + table(rows);
}

export async function catalogSearchCommand(
  words: string[],
  options: CatalogOptions,
): Promise<number> {
  const found = searchCatalog(await openCatalog(options), words.join(" "));
  if (found.length === 0)
    console.error(`Nothing in the catalog matches ${quote(words.join(" "))}.`);
  process.stdout.write(table(found.map(({ kind, name }) => [kind, name])));
  return found.length > 0 ? 0 : 1;
}

export async function catalogShowCommand(name: string, options: CatalogOptions): Promise<number> {
  const found = lookUp(await openCatalog(options), name);
  if ("fault" in found) console.error(found.fault);
  else process.stdout.write(found.map(asText).join("\n"));
  return "fault" in found ? 1 : 0;
}
