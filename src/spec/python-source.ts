// Moves a user's code without changing what it means.
import { eachToken } from "./python-tokens.ts";

/** A function body at another indentation, line for line. Strings keep their exact content. */
export function indentedLines(source: string, indent: string): string[] {
  const text = source.replace(/\r\n?/g, "\n");
  const lines = text.split("\n");
  // Even the code in an f-string's field counts as string: `f"{x = }"` prints its own white space.
  const startsInString = new Set<number>();
  let firstCode: string | undefined;
  eachToken(text, (token, line) => {
    if (token.startsWith("#") || token.trim() === "") return;
    firstCode ??= lines[line - 1];
    if (token === "\\\n" || !token.includes("\n")) return;
    for (let more = token.split("\n").length - 1; more > 0; more--) startsInString.add(line + more);
  });
  const margin = /^[ \t]*/.exec(firstCode ?? "")?.[0] ?? "";
  const moved = lines.map((line, at) => {
    const trimmed = line.trimEnd();
    const kept = startsInString.has(at + 2) || trimmed.endsWith("\\") ? line : trimmed;
    if (startsInString.has(at + 1) || kept === "") return kept;
    return indent + (kept.startsWith(margin) ? kept.slice(margin.length) : kept.trimStart());
  });
  return firstCode === undefined ? [...moved, `${indent}pass`] : moved;
}

/** The same as text, without the blank lines around it. */
export function reindent(source: string, indent: string): string {
  const lines = indentedLines(source, indent);
  const [first, last] = [lines.findIndex(Boolean), lines.findLastIndex(Boolean)];
  return `${lines.slice(first, last + 1).join("\n")}\n`;
}
