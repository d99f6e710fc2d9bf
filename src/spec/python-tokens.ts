// Splits Python into statements, to look for things in it. It takes any text and judges none.
import { find } from "./scanning.ts";

export interface Statement {
  /** Counted from 1. */
  line: number;
  indent: string;
  tokens: string[];
}

/** A string with its prefix. One that is never closed takes the rest of its line, or of the text. */
const STRING = String.raw`[a-zA-Z]{0,2}(?:"""[^]*?(?:(?<!\\)(?:\\\\)*"""|$)|'''[^]*?(?:(?<!\\)(?:\\\\)*'''|$)|"[^"\\\n]*(?:\\[^][^"\\\n]*)*"?|'[^'\\\n]*(?:\\[^][^'\\\n]*)*'?)`;
const OPERATOR = String.raw`(?:\*\*|//|<<|>>|[-+*/%&|^@<>=!:])=?`;
/** Only the opening of an f-string, with its quote in a group: its fields may hold any code. */
const FORMATTED = `(?:[fFtT][rR]?|[rR][fFtT])("""|'''|"|')`;
const TOKEN = new RegExp(
  String.raw`#[^\n]*|\\\n|${FORMATTED}|${STRING}|\d[\w.]*|[\w\x80-\uffff]+|${OPERATOR}|[^ \t\f]`,
  "g",
);
const IN_FORMATTED = /\\[^{}]|[{}"'\n]/g;

export const AUGMENTED = /^(\*\*|\/\/|<<|>>|[-+*/%&|^@])=$/;

/** How a token changes the number of open brackets. */
export function nesting(token: string): number {
  if (token === "(" || token === "[" || token === "{") return 1;
  return token === ")" || token === "]" || token === "}" ? -1 : 0;
}

/** What is open within an f-string: a string, a `{…}` field, its format, or a bracket. */
type Open = { quote: string } | "field" | "format" | "bracket";

/** Takes one token of a field's code, and returns where the next may start. */
function stepInField(text: string, from: number, open: Open[]): number {
  const match = find(TOKEN, text, from);
  if (!match) return text.length;
  const [token, quote] = match;
  if (quote) open.push({ quote });
  else if (nesting(token) > 0) open.push("bracket");
  else if (nesting(token) < 0) open.pop();
  else if (token.startsWith(":") && open.at(-1) === "field") open[open.length - 1] = "format";
  return match.index + token.length;
}

function stepInText(text: string, from: number, open: Open[]): number {
  const match = find(IN_FORMATTED, text, from);
  if (!match) return text.length;
  const [{ 0: sign, index }, top] = [match, open.at(-1)];
  const end = typeof top === "object" ? top.quote : "}";
  const isCutOff = sign === "\n" && (end === '"' || end === "'");
  if (isCutOff || text.startsWith(end, index)) {
    open.pop();
    return isCutOff ? index : index + end.length;
  }
  if (top !== "format" && text.startsWith("{{", index)) return index + 2;
  if (sign === "{") open.push("field");
  return index + sign.length;
}

function endOfFormatted(text: string, from: number, quote: string): number {
  const open: Open[] = [{ quote }];
  let at = from;
  while (open.length > 0 && at < text.length) {
    const top = open.at(-1);
    at = (top === "field" || top === "bracket" ? stepInField : stepInText)(text, at, open);
  }
  return at;
}

/** Visits each token, comment and line break, with its line from 1. Lines must end in LF. */
export function eachToken(
  text: string,
  visit: (token: string, line: number, index: number) => void,
): void {
  for (let [at, line] = [0, 1], match; (match = find(TOKEN, text, at));) {
    const { 0: start, 1: quote, index } = match;
    const token = quote ? text.slice(index, endOfFormatted(text, TOKEN.lastIndex, quote)) : start;
    visit(token, line, index);
    at = index + token.length;
    if (token === "\n") line++;
    else if (token.includes("\n")) line += token.split("\n").length - 1;
  }
}

export function statementsOf(source: string): Statement[] {
  const text = source.replace(/\r\n?/g, "\n");
  const statements: Statement[] = [];
  let open: Statement | undefined;
  let [lineStart, depth] = [0, 0];
  eachToken(text, (token, line, index) => {
    if (token === "\n") {
      lineStart = index + 1;
      if (depth === 0) open = undefined;
    } else if (!token.startsWith("#")) {
      if (!open)
        statements.push((open = { line, indent: text.slice(lineStart, index), tokens: [] }));
      depth = Math.max(depth + nesting(token), 0);
      if (token !== "\\\n") open.tokens.push(token);
    }
  });
  return statements;
}

export function isName(token = ""): boolean {
  return /^[A-Za-z_\x80-\uffff][\w\x80-\uffff]*$/.test(token);
}

/** The parts of a closed string literal, with its escapes as they were written. */
export function stringParts(token = ""): { prefix: string; body: string } | undefined {
  const [start, prefix = "", quote = ""] = /^([a-zA-Z]{0,2})("""|'''|"|')/.exec(token) ?? [];
  if (!start || !token.slice(start.length).replace(/\\[^]/g, "_").endsWith(quote)) return undefined;
  return { prefix: prefix.toLowerCase(), body: token.slice(start.length, -quote.length) };
}

export function splitAt(tokens: string[], separator: string): string[][] {
  const parts: string[][] = [[]];
  for (const token of tokens) {
    if (token === separator) parts.push([]);
    else parts.at(-1)?.push(token);
  }
  return parts.filter((part) => part.length > 0);
}

/** What a statement imports, as [the name that it binds, the dotted path of that name]. */
export function importsOf({ tokens }: Statement): [string, string][] {
  if (!tokens.includes("import")) return [];
  return splitAt(tokens, ";").flatMap((words) => {
    const at = words.indexOf("import");
    if (at < 0) return [];
    const from = words.lastIndexOf("from", at);
    const module = from < 0 ? "" : `${words.slice(from + 1, at).join("")}.`;
    const listed = words.slice(at + 1).filter((word) => word !== "(" && word !== ")");
    return splitAt(listed, ",").map((item): [string, string] => {
      const [path = [], alias] = splitAt(item, "as");
      const [first = ""] = path;
      return alias ? [alias.join(""), module + path.join("")] : [first, module + first];
    });
  });
}

/** All of a source's tokens, without comments. */
export function tokensOf(source: string): string[] {
  return statementsOf(source).flatMap(({ tokens }) => tokens);
}

/** A string literal's text, unless it is computed. Escapes stay as they were written. */
export function literalOf(token: string | undefined): string | undefined {
  const parts = stringParts(token);
  return parts && !(parts.prefix.includes("f") && parts.body.includes("{"))
    ? parts.body
    : undefined;
}

export function topLevel(source: string): Statement[] {
  return statementsOf(source).filter(({ indent }) => indent === "");
}

/** The function that a statement defines, if it defines one. */
export function definedName({ tokens }: Statement): string | undefined {
  const [keyword, name] = tokens.slice(tokens[0] === "async" ? 1 : 0);
  return keyword === "def" ? name : undefined;
}
