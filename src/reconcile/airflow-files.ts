// Which of Airflow's files are ours, and what its errors say.
import { posix } from "node:path";
import type { AirflowDag, AirflowFile, ImportFailure } from "../airflow/api.ts";
import { printable, truncate } from "../spec/diagnostics.ts";
import { sha256 } from "../spec/sha256.ts";

const MAX_CAUSE = 200;
const MAX_TAIL = 600;
const MAX_FILE_NAME = 500;
/** Addresses, times and commits differ from one parse to the next. */
const VARYING = /0x[\da-f]+|\d{4}-\d\d-\d\d[T ][\d:.,]+|\b[\da-f]{32,}\b|PID: \d+/gi;

export function nameOf({ bundle, path }: AirflowFile): string {
  return truncate(printable(bundle ? `${bundle}:/${path}` : path), MAX_FILE_NAME);
}

/** The same for the same fault. */
export function idOf({ trace }: ImportFailure): string {
  return sha256(trace.replace(VARYING, "")).slice(0, 16);
}

/** The last line first, since lists show only one, and then the end of the traceback. */
export function describeFailure({ trace }: ImportFailure): string {
  const lines = trace
    .trimEnd()
    .slice(-MAX_TAIL * 10)
    .split(/\r?\n/)
    .map(printable);
  const cause = truncate(lines.at(-1) ?? "", MAX_CAUSE);
  if (lines.length === 1) return cause;
  const all = lines.join("\n");
  const tail = all.length > MAX_TAIL ? `…${all.slice(-MAX_TAIL).replace(/^\p{Cs}/u, "")}` : all;
  return `${cause}\n${tail}`;
}

/** Airflow's root may lie above or below the target's. Each file that it loads shows where. */
export class AirflowFiles {
  /** Airflow's name for each of our folders. */
  readonly #folders = new Map<string, string>();
  /** Where each bundle lay at its latest parse. */
  readonly #roots = new Map<string | undefined, { root: string; parsedAt: number }>();
  #failures = new Map<string, ImportFailure[]>();

  constructor(readonly bundle: string | undefined) {}

  learn(path: string, name: string): void {
    this.#folders.set(posix.dirname(path), posix.dirname(name));
  }

  learnRoots(dags: AirflowDag[]): void {
    for (const { file, absolutePath, parsedAt } of dags) {
      const isNewest = parsedAt >= (this.#roots.get(file.bundle)?.parsedAt ?? 0);
      if (isNewest && absolutePath.endsWith(`/${file.path}`))
        this.#roots.set(file.bundle, { root: absolutePath.slice(0, -file.path.length), parsedAt });
    }
  }

  isInBundle({ bundle }: AirflowFile): boolean {
    return !this.bundle || !bundle || bundle === this.bundle;
  }

  couldBe(path: string, file: AirflowFile): boolean {
    if (!this.isInBundle(file)) return false;
    const [ours, theirs] = [`/${path}`, `/${file.path}`];
    if (!ours.endsWith(theirs) && !theirs.endsWith(ours)) return false;
    const folder = this.#folders.get(posix.dirname(path));
    return folder === undefined || folder === posix.dirname(nameOf(file));
  }

  setFailures(failures: ImportFailure[]): void {
    this.#failures = new Map();
    for (const { trace, file } of failures) {
      const failure = { trace, file: this.#withinBundle(file) };
      const name = posix.basename(failure.file.path);
      this.#failures.set(name, [...(this.#failures.get(name) ?? []), failure]);
    }
  }

  failureOf(path: string): ImportFailure | undefined {
    return this.#failures.get(posix.basename(path))?.find(({ file }) => this.couldBe(path, file));
  }

  /** Airflow 3.0 gives an error's absolute path, but a DAG's path within its bundle. */
  #withinBundle({ bundle, path }: AirflowFile): AirflowFile {
    const { root = "" } = this.#roots.get(bundle) ?? {};
    return { bundle, path: path.startsWith(root) ? path.slice(root.length) : path };
  }
}
