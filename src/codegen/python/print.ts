import { reindent } from "../../spec/python-source.ts";
import { blockLiteral, stringLiteral } from "./strings.ts";
import { type Expr, flat, type Statement } from "./tree.ts";

const LINE_WIDTH = 100;
const INDENT = "    ";

/** Never less than the width on a terminal. Breaking too early is stable; too late is not. */
function width(text: string): number {
  return text.length + (/[^ -~]/.test(text) ? text.replace(/[ -~]/g, "").length : 0);
}

/** The expression on one line, if that fits the room. It gives up early on a large one. */
function fitted(expr: Expr, room: number): string | undefined {
  if (expr.kind === "atom") return expr.text;
  if (expr.kind === "string") {
    const spansLines = expr.value.length > room || expr.value.trimEnd().includes("\n");
    return spansLines ? undefined : stringLiteral(expr.value);
  }
  if (expr.kind === "chain") {
    const [receiver, call] = [fitted(expr.receiver, room), fitted(expr.call, room)];
    return receiver && call && `${receiver}.${call}`;
  }
  let text = expr.open;
  for (const [index, { prefix, value }] of expr.items.entries()) {
    text += index > 0 ? `, ${prefix}` : prefix;
    const inner = text.length < room ? fitted(value, room - text.length) : undefined;
    if (inner === undefined) return undefined;
    text += inner;
  }
  return text + expr.close;
}

/** What does not fit goes one item to a line; formatters keep that, for its trailing comma. */
function layOut(expr: Expr, indent: string, before: string, after: string): string {
  const start = indent + before;
  if (expr.kind === "atom") return `${start}${expr.text}${after}\n`;
  if (expr.kind === "string") {
    return `${start}${blockLiteral(expr.value) ?? stringLiteral(expr.value)}${after}\n`;
  }
  const oneLine = fitted(expr, LINE_WIDTH - start.length);
  if (oneLine && width(start + oneLine + after) <= LINE_WIDTH)
    return `${start}${oneLine}${after}\n`;
  return broken(expr, indent, before, after);
}

function broken(expr: Expr, indent: string, before: string, after: string): string {
  if (expr.kind === "chain") {
    const lines = broken(expr.receiver, indent, before, ".");
    const last = lines.lastIndexOf("\n", lines.length - 2) + 1;
    return (
      lines.slice(0, last) + layOut(expr.call, indent, lines.slice(last + indent.length, -1), after)
    );
  }
  if (expr.kind !== "brackets" || expr.items.length === 0)
    return `${indent}${before}${flat(expr)}${after}\n`;
  const items = expr.items.map(({ prefix, value }) => layOut(value, indent + INDENT, prefix, ","));
  return `${indent}${before}${expr.open}\n${items.join("")}${indent}${expr.close}${after}\n`;
}

function printOne(statement: Statement, indent: string): string {
  switch (statement.kind) {
    case "blank":
      return "";
    case "line":
      return layOut(statement.value, indent, statement.before, statement.after);
    case "code":
      return reindent(statement.source, indent);
    case "block": {
      const inner = indent + INDENT;
      const body = statement.body ? print(statement.body, inner) || `${inner}pass\n` : "";
      return statement.head.map((line) => printOne(line, indent)).join("") + body;
    }
  }
}

/** Prints statements with PEP 8's blank lines around definitions. */
export function print(statements: Statement[], indent = ""): string {
  const aroundDefinition = indent === "" ? 2 : 1;
  const parts: string[] = [];
  let gap = 0;
  for (const statement of statements) {
    if (statement.kind === "blank") {
      gap = Math.max(gap, 1);
      continue;
    }
    const spacing = statement.kind === "block" && statement.spaced ? aroundDefinition : 0;
    const isFirst = parts.length === 0;
    // Formatters put a blank line above a definition even where it opens a `with` block.
    const blanks = isFirst ? (indent ? spacing : 0) : Math.max(gap, spacing);
    parts.push("\n".repeat(blanks) + printOne(statement, indent));
    gap = spacing;
  }
  return parts.join("");
}
