// Loads DAG files in the user's Airflow, and gives the probe's description of the live objects.
import { readdir, realpath, symlink, writeFile } from "node:fs/promises";
import { basename, dirname, join, resolve, sep } from "node:path";
import type { Facts, Recipe } from "../spec/live.ts";
import { lastLines, runProbe, writeDagFile } from "./probe.ts";

const START_MS = 120_000;
const DEFAULT_SECONDS = 60;
const IMPORT_FRAME = /^ *File "<frozen .*\n/gm;
const FOLDER = "<the DAG's folder>";
const MODULE = "<the DAG's module>";

export interface LiveFile {
  /** The path or the name that was given. */
  name: string;
  dags: Record<string, { facts: Facts; recipe?: Recipe }>;
  error?: string;
  /** The rest comes with recipes. Where the file asked the world for something as it loaded: */
  reads?: { file: string; line: number; what: string }[];
  /** The files outside the Python installation that it imported. */
  modules?: string[];
  /** A catalog's entries for the classes that it uses. */
  operators?: { path: string }[];
  notifiers?: { path: string }[];
}

export interface FileText {
  text: string;
  /** A folder whose content the file finds around it, as if it lay there. */
  beside?: string;
}

/** Paths on disk, or text by file name. Of the texts, those named `.py` are loaded. */
export type DagFiles = string[] | Record<string, string | FileText>;

export interface LoadOptions {
  /** Folders to import from, as Airflow does from its DAG folder. A file's own is always one. */
  importFrom?: string[];
  /** Passes over the files that a .airflowignore in those folders hides. */
  obeyIgnore?: boolean;
  /** How long one file may take. */
  seconds?: number;
  /** Also says how each DAG was written. */
  recipes?: boolean;
  onFile?: (name: string, index: number, total: number) => void;
}

interface Placed {
  name: string;
  path: string;
  /** The spellings of its folder. */
  homes: string[];
}

async function place(files: DagFiles, folder: string): Promise<Placed[]> {
  if (Array.isArray(files))
    return files.map((name) => ({ name, path: resolve(name), homes: [dirname(resolve(name))] }));
  const placed: Placed[] = [];
  for (const [name, given] of Object.entries(files)) {
    const { text, beside } = typeof given === "string" ? { text: given } : given;
    const path = await writeDagFile(folder, name, text);
    const homes = [dirname(path), ...(beside ? [resolve(beside)] : [])];
    if (name.endsWith(".py")) placed.push({ name, path, homes });
  }
  // Only now, so that nothing is ever written through a link.
  for (const [here = "", beside] of new Map(placed.map(({ homes }) => [homes[0], homes[1]]))) {
    if (!beside) continue;
    const taken = new Set(await readdir(here));
    for (const entry of await readdir(beside))
      if (!taken.has(entry)) await symlink(join(beside, entry), join(here, entry));
  }
  return placed;
}

/** Takes out what depends on where a file lies: its folder, and the name that Airflow imports it by. */
function placeless(facts: Facts, homes: string[]): Facts {
  let json = JSON.stringify(facts).replace(/unusual_prefix_[0-9a-f]{40}_[\w-]+/g, MODULE);
  for (const home of homes.filter((one) => one !== sep))
    json = json.replaceAll(JSON.stringify(home).slice(1, -1), FOLDER);
  return JSON.parse(json) as Facts;
}

/** Loads several sets of files in one run of Airflow. This runs the files' code. */
export async function loadLive(
  python: string,
  sets: DagFiles[],
  {
    importFrom = [],
    seconds = DEFAULT_SECONDS,
    recipes = false,
    obeyIgnore,
    onFile,
  }: LoadOptions = {},
): Promise<{ airflow: string; sets: LiveFile[][] }> {
  const placed: Placed[][] = [];
  const prepare = async (scratch: string): Promise<string[]> => {
    for (const [index, set] of sets.entries())
      placed.push(await place(set, join(await realpath(scratch), `dags-${index}`)));
    const shared = importFrom.map((folder) => resolve(folder));
    const files = placed.flat().map(({ path }) => ({ path, folders: [...shared, dirname(path)] }));
    const request = join(scratch, "request.json");
    await writeFile(
      request,
      JSON.stringify({ files, seconds, recipes, obeyed: obeyIgnore ? shared : [] }),
    );
    return [request];
  };
  let started = 0;
  const onStep = (): void => {
    const all = placed.flat();
    onFile?.(all[started]?.name ?? "", started++, all.length);
  };
  const count = sets.reduce((sum, set) => sum + Object.keys(set).length, 0);
  const timeoutMs = Math.min(START_MS + count * Math.ceil(seconds + 1) * 1000, 2 ** 31 - 1);
  const answer = await runProbe(python, { name: "describe", prepare, timeoutMs, onStep });
  const { airflow, files } = answer as { airflow: string; files: Omit<LiveFile, "name">[] };
  const finish = ({ name, path, homes }: Placed): LiveFile => {
    const file = { dags: {}, ...files.shift(), name };
    for (const dag of Object.values<LiveFile["dags"][string]>(file.dags))
      dag.facts = placeless(dag.facts, homes);
    if (file.error)
      file.error = lastLines(file.error.replace(IMPORT_FRAME, "").replaceAll(path, basename(path)));
    return file;
  };
  return { airflow, sets: placed.map((set) => set.map(finish)) };
}
