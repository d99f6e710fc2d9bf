import leven from "leven";
import type { Code } from "./codes.ts";

export type Path = readonly (string | number)[];

export interface Diagnostic {
  severity: "error" | "warning";
  code: Code;
  path: Path;
  message: string;
  fix?: string | undefined;
  /** The place within the text that the path names, or within another file. */
  within?: { file?: string | undefined; line: number; column?: number | undefined } | undefined;
}

export function error(code: Code, path: Path, message: string, fix?: string): Diagnostic {
  return { severity: "error", code, path, message, fix };
}

export function warning(code: Code, path: Path, message: string, fix?: string): Diagnostic {
  return { severity: "warning", code, path, message, fix };
}

export function isError(diagnostic: Diagnostic): boolean {
  return diagnostic.severity === "error";
}

export function distinct(findings: Diagnostic[]): Diagnostic[] {
  return [...new Map(findings.map((found) => [JSON.stringify(found), found])).values()];
}

/** Re-roots findings about a part at the place where that part stands in the whole. */
export function under(prefix: Path, diagnostics: Diagnostic[]): Diagnostic[] {
  return diagnostics.map((found) => ({ ...found, path: [...prefix, ...found.path] }));
}

export function startsWith(path: Path, prefix: Path): boolean {
  return prefix.every((step, index) => path[index] === step);
}

export function truncate(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length - 1).replace(/\p{Cs}$/u, "")}…`;
}

/** Escapes what could break a line of output or steer a terminal. */
export function printable(text: string): string {
  return text.replace(
    /[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}]/gu,
    (char) => `\\u${(char.codePointAt(0) ?? 0).toString(16).padStart(4, "0")}`,
  );
}

/** A user's text, made safe and short for a message. */
export function quote(text: string): string {
  return printable(JSON.stringify(truncate(text, 80)));
}

export function formatPath(path: Path): string {
  const steps = path.map((step) => {
    if (typeof step === "number") return `[${step}]`;
    return /^[\w$-]{1,100}$/.test(step) ? `.${step}` : `[${quote(step)}]`;
  });
  return steps.join("").replace(/^\./, "");
}

export function messageWithFix({ message, fix }: Diagnostic): string {
  return fix ? `${message} ${fix}` : message;
}

export function inText(
  found: Diagnostic,
  { line, column }: { line: number; column?: number },
): Diagnostic {
  return { ...found, within: { line, column } };
}

export function summarize(diagnostic: Diagnostic): string {
  const path = formatPath(diagnostic.path);
  return `${path && `${path}: `}${messageWithFix(diagnostic)}`;
}

const MAX_NAME = 250;
const MAX_HINTS = 20;

/** Names the closest candidate, if a slip of the hand or a missing suffix explains the gap. */
export function didYouMean(name: string, candidates: Iterable<string>): string | undefined {
  // Comparing two names takes the product of their lengths.
  if (name.length > MAX_NAME) return undefined;
  const typed = name.toLowerCase();
  let limit = Math.max(2, Math.floor(typed.length / 3)) + 1;
  let best: string | undefined;
  for (const candidate of candidates) {
    const known = candidate.toLowerCase();
    const extended = known.startsWith(`${typed}_`) || typed.startsWith(`${known}_`);
    const distance = extended ? 2 : leven(typed, known, { maxDistance: limit });
    if (distance < limit && distance < typed.length) [best, limit] = [candidate, distance];
  }
  return best === undefined ? undefined : `Did you mean ${quote(best)}?`;
}

/** A `didYouMean` that soon falls silent, for where the user gives both the names and the candidates. */
export function fewHints(): typeof didYouMean {
  let left = MAX_HINTS;
  return (name, candidates) => (left-- > 0 ? didYouMean(name, candidates) : undefined);
}
