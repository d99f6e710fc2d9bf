// From a document as it was typed to a parsed one, with findings that point at what was typed.
import { classesOf } from "../catalog/classes.ts";
import { type Data, isMap, own, toJson, valueAt } from "../spec/data.ts";
import {
  type Diagnostic,
  fewHints,
  formatPath,
  isError,
  type Path,
  quote,
  summarize,
} from "../spec/diagnostics.ts";
import type { Document } from "../spec/document.ts";
import { withoutNullKeys, hasNullKeys } from "../spec/nulls.ts";
import { checkInput, isRefusal, parseFields } from "../spec/parse-document.ts";
import { type Files, IN_DEFAULTS } from "../spec/short/context.ts";
import { expand } from "../spec/short/expand.ts";
import { insidePath } from "../spec/short/fill.ts";
import type { CompileSettings } from "./settings.ts";
import { extended } from "../spec/quick.ts";

/** The files of a resource's `spec.files`, and else those of `beside`. */
export function filesIn(texts: Record<string, string> = {}, beside?: Files): Files {
  const byPath = new Map(Object.entries(texts).map(([key, text]) => [insidePath(key), text]));
  const [names, hint] = [Object.keys(texts), fewHints()];
  return (path) => {
    const text = own(texts, path) ?? byPath.get(path);
    if (text !== undefined) return { text };
    if (beside) return beside(path);
    const fix = hint(path, names) ?? "Add it, as dagspec pack does.";
    return { fault: `spec.files has no ${quote(path)}.`, fix, isMissing: true };
  };
}

export interface Read {
  /** As it is published, and with the environment's node patches. Undefined if it is malformed. */
  documents: { stored: Document; patched: Document } | undefined;
  /** The expanded data of a malformed document, unless it was refused outright. */
  malformed?: unknown;
  origin: (path: Path) => Path;
  /** Gives all findings, once those about the expanded document are known. */
  report: (later: Diagnostic[]) => Diagnostic[];
}

/** A finding about the target's defaults has no place in the document, and a warning no reader. */
function placed(found: Diagnostic): Diagnostic[] {
  if (found.path[0] !== IN_DEFAULTS) return [found];
  const message = `The target's ${formatPath(["defaults", ...found.path.slice(1)])}: ${found.message}`;
  return isError(found) ? [{ ...found, path: [], message }] : [];
}

/** What failed to expand has a stand-in, which is not the user's to hear about. */
function spoiledBy({ code, path }: Diagnostic): Path {
  if (code === "extends") return path.slice(0, path.lastIndexOf("extends"));
  return code === "include" ? path.slice(0, -1) : path;
}

function insideAny(faults: Diagnostic[]): (found: Diagnostic) => boolean {
  const spoiled = new Set(faults.filter(isError).map((one) => JSON.stringify(spoiledBy(one))));
  return ({ path }) =>
    spoiled.size > 0 && path.some((_, at) => spoiled.has(JSON.stringify(path.slice(0, at + 1))));
}

function reporter(all: Diagnostic[], origin: Read["origin"]): Read["report"] {
  const isUnfilled = insideAny(all.filter(({ code }) => code === "variable"));
  const early = all.filter((found) => found.code === "variable" || !isUnfilled(found));
  const isSequel = insideAny(all);
  return (later) => {
    if (all.length + later.length === 0) return [];
    const typed = later
      .map((found) => ({ ...found, path: origin(found.path) }))
      .filter((found) => !isSequel(found));
    // A template's fault shows in each node that extends it.
    return [
      ...new Map(
        [...early, ...typed].flatMap(placed).map((found) => [summarize(found), found]),
      ).values(),
    ];
  };
}

export function readDocument(input: unknown, settings: CompileSettings, files: Files): Read {
  const early = checkInput(input);
  const refused = (all: Diagnostic[]): Read => ({
    documents: undefined,
    origin: (path) => path,
    report: () => all.flatMap(placed),
  });
  if (early.some(isRefusal)) return refused(early);
  const { stored, patched, origin, diagnostics } = expand(
    input,
    extended(settings, { files, classes: classesOf(settings.catalog) }),
  );
  if (diagnostics.some(isRefusal)) return refused(diagnostics);
  const base = parseFields(stored);
  const inEffect = patched && base.value ? parseFields(patched) : base;
  const report = reporter([...early, ...diagnostics], origin);
  return {
    documents: base.value && inEffect.value && { stored: base.value, patched: inEffect.value },
    malformed: patched ?? stored,
    origin,
    report: (later) => report([...inEffect.diagnostics, ...later]),
  };
}

function* differences(a: unknown, b: unknown, path: Path): Iterable<Path> {
  if (typeof a !== "object" || typeof b !== "object" || !a || !b)
    return yield* a === b ? [] : [path];
  for (const key of new Set([...Object.keys(a), ...Object.keys(b)])) {
    const step = Array.isArray(a) ? Number(key) : key;
    yield* differences(valueAt(a, [step]), valueAt(b, [step]), [...path, step]);
  }
}

/** The nulls that client-side apply would drop from a document, where that changes the DAG. */
export function fragileNulls(dag: unknown, settings: CompileSettings, files: Files): Path[] {
  if (!isMap(dag) || checkInput(dag).some(isRefusal) || !hasNullKeys(dag)) return [];
  const plain = (typed: Data): [unknown, Read] => {
    const read = readDocument(typed, settings, files);
    return [read.documents && JSON.parse(toJson(read.documents.patched)), read];
  };
  const [[kept, { origin }], [dropped]] = [plain(dag), plain(withoutNullKeys(dag))];
  return kept && dropped ? [...differences(kept, dropped, [])].map(origin) : [];
}
