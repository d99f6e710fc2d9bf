import type { AirflowApi, AirflowDag, ImportFailure } from "../airflow/api.ts";
import type { ApiSettings } from "../spec/airflow-api.ts";
import { sha256 } from "../spec/sha256.ts";
import type { AirflowVerdict } from "../spec/status.ts";
import { unpad } from "../targets/store/padding.ts";
import { type AirflowFiles, describeFailure, idOf, nameOf } from "./airflow-files.ts";
import { mostTelling, type Question } from "./airflow-status.ts";
import { dagIdOf } from "./files.ts";
import { readHeader } from "./header.ts";

/** In place of an error's id: Airflow never showed what it made of the earlier content. */
const ANY_ERROR = "any";

type Finding = Pick<AirflowVerdict, "reason" | "message" | "error"> & { file?: string };

/** What Airflow's source of a DAG was found to be. */
interface Reading {
  file: string;
  parsedAt: number;
  content: "this" | "earlier" | "foreign";
}

interface TrackedDag {
  dagId: string;
  path: string;
  /** By file, since Airflow alternates between two files that have one dag_id. */
  readings: Reading[];
}

export interface Context {
  settings: ApiSettings;
  publisherId: string;
  files: AirflowFiles;
}

const awaiting = (message: string): Finding => ({ reason: "AwaitingAirflow", message });
const NOT_YET = awaiting("Airflow has not confirmed this content yet.");

/** Follows one published content of one DagSpec into Airflow. */
export class Tracker {
  readonly dags: TrackedDag[];

  verdict: AirflowVerdict;
  wantsReparse: boolean;
  /** The last call for this DagSpec that failed, until a check of it succeeds. */
  trouble: { message: string; at: number } | undefined;
  /** Airflow's errors name no content, so the previous content's error looks like this one's. */
  #earlierError: string | undefined;
  /** Airflow stores new source at once, but holds back new tasks soon after an earlier change. */
  #tasksMayLag = false;
  #publishedAt = Date.now();
  #loadedAt = Date.now();
  #otherFileAt = Date.now();

  constructor(
    readonly owner: string,
    public question: Question,
    readonly context: Context,
    previous: Tracker | undefined,
  ) {
    const { digest, paths, earlierDigest } = question;
    const { settings, files } = context;
    this.dags = paths.map((path) => ({ path, dagId: dagIdOf(path) ?? "", readings: [] }));
    const known = previous?.verdict ?? question.recorded;
    this.wantsReparse = earlierDigest !== digest;
    if (known?.digest === digest) {
      this.verdict = known;
      this.#recall(known);
      return;
    }
    const wasEdited = this.wantsReparse && earlierDigest !== undefined;
    const restedMs = previous && known?.reason === "Loaded" ? Date.now() - previous.#loadedAt : 0;
    this.#tasksMayLag = wasEdited && restedMs < settings.minUpdateMs;
    if (wasEdited) this.#earlierError = errorBefore(known);
    else if (this.wantsReparse) {
      const left = paths.map((path) => files.failureOf(path)).find(Boolean);
      this.#earlierError = left && idOf(left);
    }
    this.verdict = { ...NOT_YET, error: this.#earlierError, digest, url: settings.url };
  }

  update(question: Question): void {
    const [was, is] = [this.question.drifted, question.drifted];
    this.question = question;
    if (!was && !is) return;
    for (const dag of this.dags) dag.readings = [];
    this.#publishedAt = Date.now();
    this.#earlierError = ANY_ERROR;
    this.#tasksMayLag = this.wantsReparse = true;
    this.verdict = { ...this.verdict, ...NOT_YET, error: ANY_ERROR, files: undefined };
  }

  /** Whether a look before the next interval is likely to show something new. */
  get isPending(): boolean {
    const { output, paused } = this.question;
    const mayApply = paused === true || (paused === false && this.verdict.reason === "Loaded");
    if (mayApply && this.verdict.paused !== paused) return true;
    return output !== undefined && this.verdict.reason === "AwaitingAirflow";
  }

  /** Brings the verdict up to date, given Airflow's record of each DAG. */
  async judge(api: AirflowApi, rows: (AirflowDag | undefined)[]): Promise<void> {
    if (!this.question.output) return;
    const findings: Finding[] = [];
    for (const [at, dag] of this.dags.entries())
      findings.push(await this.#find(api, dag, rows[at]));
    const { reason, message, error } = mostTelling(findings) ?? NOT_YET;
    const { verdict, context } = this;
    if (reason === "OtherFile") this.#otherFileAt = Date.now();
    if (this.#stands(reason, error)) return;
    const isLoaded = reason === "Loaded";
    if (isLoaded && verdict.reason !== "Loaded") this.#loadedAt = Date.now();
    if (isLoaded || reason === "ImportError") this.#earlierError = undefined;
    this.verdict = {
      ...verdict,
      url: context.settings.url,
      reason,
      message,
      error: error ?? this.#earlierError,
      files: isLoaded ? findings.map(({ file = "" }) => file) : undefined,
    };
  }

  /** A pause takes effect at once. A resume waits, so that it cannot start earlier content. */
  async applyPause(api: AirflowApi, rows: (AirflowDag | undefined)[]): Promise<void> {
    const { paused, output } = this.question;
    const { reason } = this.verdict;
    const mayChange = paused === true || (output !== undefined && reason === "Loaded");
    let applied = paused !== undefined && reason !== "OtherFile";
    try {
      if (paused === undefined || !applied) return;
      for (const [at, dag] of this.dags.entries()) {
        const row = rows[at];
        if (row?.paused === paused) continue;
        // Anyone can choose the dag_id of someone else's DAG.
        if (row && mayChange && (await this.#read(api, dag, row)).content !== "foreign")
          await api.setPaused(dag.dagId, paused);
        else applied = false;
      }
    } catch (error) {
      applied = false;
      throw error;
    } finally {
      this.verdict = { ...this.verdict, paused: applied ? paused : undefined };
    }
  }

  /** Status is proof enough after a restart, so that no source is fetched again. */
  #recall({ reason, error, url, files = [] }: AirflowVerdict): void {
    this.#earlierError = reason === "AwaitingAirflow" ? error : undefined;
    this.#tasksMayLag = reason !== "Loaded";
    if (url !== this.context.settings.url) return;
    for (const [at, dag] of this.dags.entries()) {
      const file = files[at];
      if (file === undefined) continue;
      dag.readings.push({ file, parsedAt: 0, content: "this" });
      this.context.files.learn(dag.path, file);
    }
  }

  /** Keeps status from following what changes with each parse. */
  #stands(reason: AirflowVerdict["reason"], error: string | undefined): boolean {
    const { verdict, context } = this;
    if (reason === "ImportError") return verdict.reason === reason && verdict.error === error;
    return (
      verdict.reason === "OtherFile" && Date.now() - this.#otherFileAt < context.settings.syncMs
    );
  }

  async #find(api: AirflowApi, dag: TrackedDag, row: AirflowDag | undefined): Promise<Finding> {
    const { files } = this.context;
    const failure = files.failureOf(dag.path);
    if (failure) return this.#failed(dag, failure);
    if (!row) return awaiting(`Airflow has no DAG ${dag.dagId} yet.`);
    if (row.broken && files.couldBe(dag.path, row.file)) {
      if (this.verdict.reason === "ImportError") return this.verdict;
      return awaiting(`Airflow has an import error for ${dag.dagId}, but does not show it to us.`);
    }
    if (row.stale) return awaiting(`Airflow has no file for DAG ${dag.dagId} now.`);
    const { content, file, parsedAt } = await this.#read(api, dag, row);
    if (content === "this") return this.#parsed(dag, row.parsedAt - parsedAt);
    if (content === "earlier") return NOT_YET;
    if (files.couldBe(dag.path, row.file))
      return awaiting(`Airflow has ${dag.dagId} from ${file}, with content that is not ours.`);
    return { reason: "OtherFile", message: `Airflow has ${dag.dagId} from another file: ${file}.` };
  }

  #parsed({ readings }: TrackedDag, heldMs: number): Finding {
    if (this.#tasksMayLag && heldMs < this.context.settings.minUpdateMs)
      return awaiting("Airflow has this source, but may not have stored its tasks yet.");
    const file = readings.findLast(({ content }) => content === "this")?.file;
    return { reason: "Loaded", message: "Airflow has parsed this content.", file };
  }

  #failed({ path }: TrackedDag, failure: ImportFailure): Finding {
    const [error, words] = [idOf(failure), describeFailure(failure)];
    const mayBeEarlier = this.#earlierError === error || this.#earlierError === ANY_ERROR;
    if (mayBeEarlier && Date.now() - this.#publishedAt < this.context.settings.syncMs) {
      const message = `Airflow's error for ${path} may be about earlier content: ${words}`;
      // The wording stays, though addresses in it may not.
      const shown = this.verdict.message.startsWith(message.split("\n")[0] ?? "");
      return awaiting(shown ? this.verdict.message : message);
    }
    return { reason: "ImportError", error, message: `Airflow cannot import ${path}: ${words}` };
  }

  /** Fetches source only where it may have become ours since the last look. */
  async #read(api: AirflowApi, dag: TrackedDag, row: AirflowDag): Promise<Reading> {
    const { files } = this.context;
    const file = nameOf(row.file);
    if (!files.isInBundle(row.file)) return { file, parsedAt: row.parsedAt, content: "foreign" };
    const last = dag.readings.find((one) => one.file === file);
    const isElsewhere = last?.content === "foreign" && !files.couldBe(dag.path, row.file);
    if (last && (last.content === "this" || isElsewhere || last.parsedAt === row.parsedAt))
      return last;
    const content = this.#classify(dag, (await api.source(row)) ?? "");
    const reading = { file, parsedAt: row.parsedAt, content };
    // The DAG may have passed to another file between the two calls.
    if (content !== "foreign" && !files.couldBe(dag.path, row.file)) {
      const again = await api.dag(dag.dagId);
      if (again && nameOf(again.file) !== file) return { ...reading, content: "foreign" };
    }
    dag.readings = [...dag.readings.filter((one) => one !== last), reading];
    if (content === "this") files.learn(dag.path, file);
    return reading;
  }

  /** The header has the hash of a loader's data too, so the DAG file stands for all. */
  #classify({ path }: TrackedDag, source: string): Reading["content"] {
    const { output } = this.question;
    const bytes = unpad(path, Buffer.from(source));
    const header = readHeader(bytes);
    if (header?.owner !== this.owner || header.publisher !== this.context.publisherId)
      return "foreign";
    if (output?.dags.find((dag) => dag.path === path)?.hash === sha256(bytes)) return "this";
    if (header.intact) return "earlier";
    // Airflow reads files as text, which changes the line ends of preserved code.
    const ours = output
      ?.render()
      .find(({ files }) => files.path === path)
      ?.contents.get(path);
    return ours?.toString().replace(/\r\n?/g, "\n") === bytes.toString() ? "this" : "earlier";
  }
}

function errorBefore(verdict: AirflowVerdict | undefined): string | undefined {
  if (verdict?.reason === "Loaded") return undefined;
  return verdict?.reason === "ImportError" ? verdict.error : ANY_ERROR;
}
