// Airflow's REST API: /api/v2 of Airflow 3, and /api/v1 of Airflow 2.
import * as z from "zod";

const PAGE_SIZE = 100;
const MAX_ENTRIES = 200_000;

/** Its message holds no credential. With a status, Airflow has answered. */
export class ApiError extends Error {
  constructor(
    message: string,
    readonly status?: number,
  ) {
    super(message);
  }
}

/** Makes a call below Airflow's base URL. It gives the answer's text, or throws an `ApiError`. */
export type Send = (method: string, path: string, body?: object) => Promise<string>;

/** A file as Airflow names it. Airflow 2 has no bundles, and its paths are absolute. */
export interface AirflowFile {
  bundle: string | undefined;
  path: string;
}

const maybeText = z
  .string()
  .nullish()
  .transform((text) => text ?? undefined);

const dag = z
  .object({
    dag_id: z.string(),
    is_paused: z.boolean().nullable(),
    is_stale: z.boolean().optional(),
    is_active: z.boolean().nullish(),
    has_import_errors: z.boolean().nullish(),
    last_parsed_time: maybeText,
    bundle_name: maybeText,
    relative_fileloc: maybeText,
    fileloc: maybeText,
    file_token: maybeText,
  })
  .transform((row) => ({
    dagId: row.dag_id,
    paused: row.is_paused === true,
    stale: row.is_stale ?? !row.is_active,
    broken: row.has_import_errors === true,
    parsedAt: Date.parse(row.last_parsed_time ?? "") || 0,
    file: { bundle: row.bundle_name, path: row.relative_fileloc ?? row.fileloc ?? "" },
    absolutePath: row.fileloc ?? "",
    fileToken: row.file_token,
  }));

const importError = z
  .object({
    filename: z.string(),
    bundle_name: maybeText,
    stack_trace: z.string(),
  })
  .transform((row) => ({
    trace: row.stack_trace,
    file: { bundle: row.bundle_name, path: row.filename },
  }));

export type AirflowDag = z.infer<typeof dag>;
export type ImportFailure = z.infer<typeof importError>;

export function parseAnswer<T>(shape: z.ZodType<T>, text: string): T {
  try {
    return shape.parse(JSON.parse(text));
  } catch {
    throw new ApiError("The answer is not that of Airflow's API. Check airflow.api.url.");
  }
}

function unless(...statuses: number[]): (error: unknown) => undefined {
  return (error) => {
    if (error instanceof ApiError && statuses.includes(error.status ?? 0)) return undefined;
    throw error;
  };
}

export class AirflowApi {
  readonly #base: string;

  constructor(
    readonly send: Send,
    readonly isAirflow2: boolean,
  ) {
    this.#base = isAirflow2 ? "/api/v1" : "/api/v2";
  }

  /** All DAGs, stale ones included. */
  dags(): Promise<AirflowDag[]> {
    const all = this.isAirflow2 ? "only_active=false" : "exclude_stale=false";
    return this.#list(`/dags?${all}&order_by=dag_id`, "dags", dag);
  }

  importErrors(): Promise<ImportFailure[]> {
    const id = this.isAirflow2 ? "import_error_id" : "id";
    return this.#list(`/importErrors?order_by=${id}`, "import_errors", importError);
  }

  dag(dagId: string): Promise<AirflowDag | undefined> {
    return this.#get(`/dags/${encodeURIComponent(dagId)}`, dag).catch(unless(404));
  }

  /** Those of these DAGs that Airflow has, and maybe others. */
  async dagsNamed(dagIds: string[]): Promise<AirflowDag[]> {
    try {
      const found: (AirflowDag | undefined)[] = [];
      for (const dagId of dagIds) found.push(await this.dag(dagId));
      return found.filter((row) => row !== undefined);
    } catch (error) {
      // Airflow 3 answers 500 for a DAG that it cannot deserialize, but still lists it.
      if (error instanceof ApiError && error.status) return this.dags();
      throw error;
    }
  }

  /** The text of the file that last gave this DAG. */
  async source({ dagId, fileToken = "" }: AirflowDag): Promise<string | undefined> {
    const path = `/dagSources/${encodeURIComponent(this.isAirflow2 ? fileToken : dagId)}`;
    return (await this.#get(path, z.object({ content: maybeText })).catch(unless(404)))?.content;
  }

  async setPaused(dagId: string, paused: boolean): Promise<void> {
    const path = `${this.#base}/dags/${encodeURIComponent(dagId)}?update_mask=is_paused`;
    await this.send("PATCH", path, { is_paused: paused });
  }

  /** Only a hint, which Airflow may refuse. It also makes Airflow 3 refresh the file's bundle. */
  async reparse(token: string): Promise<void> {
    const path = `${this.#base}/parseDagFile/${encodeURIComponent(token)}`;
    await this.send("PUT", path).catch(unless(403, 404, 405, 409));
  }

  async #get<T>(path: string, shape: z.ZodType<T>): Promise<T> {
    return parseAnswer(shape, await this.send("GET", this.#base + path));
  }

  /** Counts what it gets, since Airflow may cap a page below the size asked for. */
  async #list<T>(path: string, key: string, item: z.ZodType<T>): Promise<T[]> {
    const shape = z
      .looseObject({ total_entries: z.number() })
      .transform((page) => ({ total: page.total_entries, items: z.array(item).parse(page[key]) }));
    const all: T[] = [];
    for (;;) {
      const page = await this.#get(`${path}&limit=${PAGE_SIZE}&offset=${all.length}`, shape);
      if (page.total > MAX_ENTRIES) throw new ApiError(`Airflow lists over ${MAX_ENTRIES} ${key}.`);
      all.push(...page.items);
      if (page.items.length === 0 || all.length >= page.total) return all;
    }
  }
}
