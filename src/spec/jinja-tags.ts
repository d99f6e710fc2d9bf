// Finds a template's tags by the rules of Jinja2's lexer.
import { find } from "./scanning.ts";

export interface JinjaTag {
  kind: "output" | "statement";
  /** Counted from 1. */
  line: number;
  tokens: string[];
  /** Where the tag stands in the text, with its braces. */
  start: number;
  end: number;
}

export interface JinjaFault {
  line: number;
  message: string;
}

const TOKEN =
  /\s*(-?\}\}|[-+]?%\}|"[^"\\]*(?:\\[^][^"\\]*)*"|'[^'\\]*(?:\\[^][^'\\]*)*'|(?<=\.)\d+|0[box][\da-f_]+|\d[\d_]*(?:\.\d[\d_]*)?(?:e[-+]?\d+)?|\p{ID_Continue}+|\*\*|\/\/|[=!<>]=|\S)/iuy;
const OPENING = /\{[{%#][-+]?/g;
const RAW = /\s*raw\s*-?%\}/y;
const END_RAW = /\{%[-+]?\s*endraw\s*[-+]?%\}/g;
const END_COMMENT = /#\}/g;
const PARTNERS = new Map(["()", "[]", "{}"].map(([open, close]) => [open, close]));

export function hasJinja(text: string): boolean {
  return /\{[{%#]/.test(text);
}

export function isJinjaName(token = ""): boolean {
  return /^[\p{ID_Start}_]/u.test(token);
}

export function isJinjaString(token = ""): boolean {
  return token.length > 1 && /^["']/.test(token);
}

/** Where the pattern's next match ends. */
function after(pattern: RegExp, text: string, from: number): number | undefined {
  return find(pattern, text, from) ? pattern.lastIndex : undefined;
}

/** Fills a tag with its tokens. Returns where it ends, or what is wrong with it. */
function readTag(text: string, from: number, { kind, tokens }: JinjaTag): number | string {
  const end = kind === "output" ? "}}" : "%}";
  const open: string[] = [];
  for (let at = from, match; (match = find(TOKEN, text, at));) {
    let [, token = ""] = match;
    at = TOKEN.lastIndex;
    if (/^[-+]?[%}]\}$/.test(token)) {
      if (open.length === 0 && token.endsWith(end)) return at;
      // Within brackets, these are ordinary signs.
      [at, token] = [at - token.length + 1, token.charAt(0)];
    }
    if (token === '"' || token === "'") return "a string is never closed";
    const partner = PARTNERS.get(token);
    if (partner) open.push(partner);
    else if (/^[)\]}]$/.test(token) && open.pop() !== token) return `unexpected ${token}`;
    tokens.push(token);
  }
  return `the tag is never closed with ${end}`;
}

/** The tags of a template, without its comments and raw blocks. */
export function tagsOf(text: string): JinjaTag[] | JinjaFault {
  const tags: JinjaTag[] = [];
  let [at, counted, line] = [0, 0, 1];
  for (let match; (match = find(OPENING, text, at));) {
    for (; counted < match.index; counted++) if (text[counted] === "\n") line++;
    const [sign, from] = [match[0][1], OPENING.lastIndex];
    let end: number | string;
    if (sign === "#") end = after(END_COMMENT, text, from) ?? "{# opens a comment that never ends";
    else if (sign === "%" && find(RAW, text, from)) {
      end = after(END_RAW, text, from) ?? "the raw block never ends";
    } else {
      const kind = sign === "{" ? "output" : "statement";
      const tag: JinjaTag = { kind, line, tokens: [], start: match.index, end: text.length };
      tags.push(tag);
      end = readTag(text, from, tag);
      if (typeof end === "number") tag.end = end;
    }
    if (typeof end === "string") return { line, message: end };
    at = end;
  }
  return tags;
}
