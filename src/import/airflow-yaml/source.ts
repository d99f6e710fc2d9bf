import { type Diagnostic, error, fewHints, type Path, warning } from "../../spec/diagnostics.ts";
import { MAX_REPEATED, TooLarge } from "../../spec/short/context.ts";
import type { ImportInput } from "../importer.ts";

/** One document of a YAML Dag file, while it is read. */
export class Source {
  readonly diagnostics: Diagnostic[] = [];
  readonly hint = fewHints();
  #spent = 0;

  constructor(
    readonly input: ImportInput,
    /** It has the proposal's `compatibility_date`, and not `$schema`. */
    readonly isProposal: boolean,
  ) {}

  fail(path: Path, message: string, fix?: string): null {
    this.diagnostics.push(error("import", path, message, fix));
    return null;
  }

  warn(path: Path, message: string, fix?: string): void {
    this.diagnostics.push(warning("import", path, message, fix));
  }

  /** Counts what templates and files repeat. */
  spend(characters: number, at: Path): void {
    if ((this.#spent += characters) > MAX_REPEATED) throw new TooLarge(at);
  }
}
