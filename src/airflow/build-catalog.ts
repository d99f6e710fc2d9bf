import { runProbe } from "./probe.ts";

const TIMEOUT_MS = 15 * 60_000;

interface BuiltCatalog {
  /** A catalog file's content, not yet parsed. */
  catalog: unknown;
  /** Why each module or class that was left out could not be read. */
  skipped: Record<string, string>;
}

/** Describes the classes in packages or modules; with none, in Airflow and all its providers. */
export async function buildCatalog(
  python: string,
  { packages = [] }: { packages?: string[] | undefined } = {},
): Promise<BuiltCatalog> {
  const prepare = (): Promise<string[]> => Promise.resolve(packages);
  const answer = await runProbe(python, { name: "catalog", prepare, timeoutMs: TIMEOUT_MS });
  return answer as BuiltCatalog;
}
