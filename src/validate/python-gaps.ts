// What CPython's compiler refuses and Ruff does not report, and what Ruff would take too long over.
import {
  AUGMENTED,
  eachToken,
  nesting,
  type Statement,
  statementsOf,
} from "../spec/python-tokens.ts";

export interface PythonFault {
  line: number;
  column: number;
  message: string;
  /** Set when the code compiles, but uses this name without defining it. */
  undefinedName?: string | undefined;
}

/** A statement, or the header of a block that holds one. */
interface Block {
  indent: number;
  /** The same with tabs expanded. Python demands that both put blocks in one order. */
  width: number;
  /** Its first keyword, or `async def` or `except *`. */
  kind: string;
  yields?: boolean;
  returnsValue?: boolean;
}

export const MAX_BRACKETS = 200;
const MAX_INDENTS = 99;
const MAX_BLOCKS = 20;
export const MAX_LINE = 20_000;

export const TOO_DEEP = "The code is nested more deeply than Python allows";

const SCOPES = new Set(["def", "async def", "class"]);
const LOOPS = new Set(["for", "async for", "while"]);
const COUNTED = new Set([...LOOPS, "with", "async with", "try"]);

function kindOf([first = "", second]: string[]): string {
  return first === "async" || (first === "except" && second === "*") ? `${first} ${second}` : first;
}

function isTooDeep({ tokens }: Statement, open: Block[], inScope: Block[]): boolean {
  let brackets = 0;
  return (
    open.length - 1 > MAX_INDENTS ||
    inScope.slice(0, -1).filter(({ kind }) => COUNTED.has(kind)).length > MAX_BLOCKS ||
    tokens.some((one) => (brackets += nesting(one)) > MAX_BRACKETS)
  );
}

function leavesExceptStar({ tokens }: Statement, inScope: Block[]): boolean {
  const handler = inScope.findLastIndex(({ kind }) => kind === "except *");
  if (handler < 0) return false;
  const inLoop = inScope.slice(handler).some(({ kind }) => LOOPS.has(kind));
  return tokens.some((one) => one === "return" || (!inLoop && /^(break|continue)$/.test(one)));
}

function returnsFromAsyncGenerator({ tokens }: Statement, [scope]: Block[]): boolean {
  if (scope?.kind !== "async def") return false;
  scope.yields ||= tokens.includes("yield") && !tokens.includes("lambda");
  scope.returnsValue ||= tokens.some(
    (one, at) => one === "return" && (tokens[at + 1] ?? ";") !== ";",
  );
  return scope.yields && scope.returnsValue;
}

/** As in `*a` and `a += *b`, where no comma makes a tuple. */
function hasLoneStar({ tokens }: Statement): boolean {
  const start = tokens.findIndex((one) => AUGMENTED.test(one)) + 1;
  let depth = 0;
  return (
    tokens[start] === "*" &&
    !tokens.slice(start).some((one) => (depth += nesting(one)) === 0 && one === ",")
  );
}

function statementFault(statement: Statement, open: Block[]): string | undefined {
  const { tokens } = statement;
  const inScope = open.slice(
    Math.max(
      0,
      open.findLastIndex(({ kind }) => SCOPES.has(kind)),
    ),
  );
  const has = (first: string, second: string): boolean =>
    tokens.some((one, at) => one === first && tokens[at + 1] === second);
  if (isTooDeep(statement, open, inScope)) return TOO_DEEP;
  if (leavesExceptStar(statement, inScope)) {
    return "`break`, `continue` and `return` cannot leave an `except*` block";
  }
  if (returnsFromAsyncGenerator(statement, inScope))
    return "An async generator cannot return a value";
  if (has("__debug__", "=") || has("import", "__debug__")) return "Cannot assign to `__debug__`";
  const isLone = has("as", "*") || hasLoneStar(statement);
  return isLone ? "A starred expression must be in a list or tuple" : undefined;
}

function unreadable(code: string): PythonFault | undefined {
  const at = code.search(/[\0\p{Cs}]/u);
  if (at < 0) return undefined;
  const lines = code.slice(0, at).split(/\r\n?|\n/);
  const message = "Python source cannot hold a NUL or half of a surrogate pair";
  return { line: lines.length, column: [...(lines.at(-1) ?? "")].length + 1, message };
}

/** Ruff's time grows with the square of what stands on one line. */
function overlongLine(code: string): PythonFault | undefined {
  if (code.length <= MAX_LINE) return undefined;
  const lengths: number[] = [];
  eachToken(code.replace(/\r\n?/g, "\n"), (token, line) => {
    const counted = /^(#|[rbu]*["'])/i.test(token) ? "''" : token;
    counted.split("\n").forEach(({ length }, at) => {
      lengths[line + at] = (lengths[line + at] ?? 0) + length;
    });
  });
  const line = lengths.findIndex((length) => length > MAX_LINE);
  const message = `A line may hold at most ${MAX_LINE} characters of code`;
  return line < 0 ? undefined : { line, column: 1, message };
}

function widthOf(indent: string): number {
  let width = 0;
  for (const char of indent) width += char === "\t" ? 8 - (width % 8) : 1;
  return width;
}

export function faultUnknownToRuff(code: string): PythonFault | undefined {
  const open: Block[] = [];
  for (const statement of statementsOf(code)) {
    // A form feed starts the count again.
    const margin = statement.indent.slice(statement.indent.lastIndexOf("\f") + 1);
    const [indent, width] = [margin.length, widthOf(margin)];
    const isMixed = open.some(
      (one) => Math.sign(one.indent - indent) !== Math.sign(one.width - width),
    );
    while ((open.at(-1)?.indent ?? -1) >= indent) open.pop();
    open.push({ indent, width, kind: kindOf(statement.tokens) });
    const message = isMixed
      ? "Tabs and spaces are mixed in the indentation"
      : statementFault(statement, open);
    if (message) return { line: statement.line, column: indent + 1, message };
  }
  return unreadable(code) ?? overlongLine(code);
}
