// MiniJinja judges the grammar. Where its dialect differs from Jinja2's, it is shown a form that
// both read alike, with no literal of the user's in it.
import type * as MiniJinja from "minijinja-js";
import { printable, quote, truncate } from "../spec/diagnostics.ts";
import { isJinjaName, isJinjaString, type JinjaFault, type JinjaTag } from "../spec/jinja-tags.ts";
import { loadWasmPackage } from "./wasm.ts";

const STATEMENTS = new Set(
  `autoescape block call do elif else endautoescape endblock endcall endfilter endfor endif endmacro
  endset endwith extends filter for from if import include macro print set with`.split(/\s+/),
);

const WORD = String.raw`(?!(?:not|and|or|in|is|if|else) )[A-Za-z_]\w* `;
const VALUE = String.raw`(?:${WORD}(?:\. ${WORD})*|"" |(?:- )?1 )`;
const KEYWORD = String.raw`${WORD}= \( ${VALUE}\) `;
const CALL = String.raw`\( (?:${VALUE}(?:, ${VALUE})*|${KEYWORD}(?:, ${KEYWORD})*)?\) `;

/** A name with attributes, simple calls and filters, which needs no parser. */
const PLAIN = new RegExp(
  String.raw`^\{\{ \( ${WORD}(?:\. ${WORD}|\[ ${VALUE}\] |${CALL})*(?:\| ${WORD}(?:${CALL})?)*\) \}\}$`,
);

/** A sequence that both refuse. */
const BROKEN = "1 1 ";

const OPENS_BLOCK = /^(if|elif|else|for|block|macro|call|filter|with|autoescape)$/;

function neutralToken(token: string, before: string | undefined): string {
  if (isJinjaString(token)) return isJinjaString(before) ? "" : '"" ';
  if (/^\d/.test(token)) {
    if (before === ".") return /^\d+$/.test(token) ? "item " : BROKEN;
    return /^0+[1-9]\d*$/.test(token) ? BROKEN : "1 ";
  }
  if (token === "+") return "- ";
  return isJinjaName(token) ? `${token.replace(/\W/g, "_")} ` : `${token} `;
}

function endsValue(token: string): boolean {
  return isJinjaName(token) || /^[)\]}"'\d]/.test(token);
}

interface Bracket {
  kind: "subscript" | "starred" | "other";
  keywords: Set<string>;
  /** Within the value of a keyword argument. */
  inValue: boolean;
}

/** Jinja2 takes a tuple as a subscript, and no plain argument after a starred one. */
function comma({ kind }: Bracket, tokens: string[], at: number): string {
  if (/^([)\],]|\*\*)$/.test(tokens[at + 1] ?? "")) return ", ";
  if (kind === "subscript") return endsValue(tokens[at - 1] ?? "") ? "or " : BROKEN;
  return kind === "starred" && tokens[at + 2] !== "=" ? BROKEN : ", ";
}

/** Jinja2 takes a keyword once, and with a condition in its value, which parentheses let through. */
function equals(bracket: Bracket, name: string, next: string): string {
  if (bracket.inValue || bracket.keywords.has(name) || /^[,)]$/.test(next)) return BROKEN;
  bracket.keywords.add(name);
  bracket.inValue = true;
  return "= ( ";
}

function wordWithin(bracket: Bracket, tokens: string[], at: number): string {
  const [before = "", token = "", next = ""] = [tokens[at - 1], tokens[at], tokens[at + 1]];
  if (token === "=") return equals(bracket, before, next);
  if (token === "*" && /^[(,]$/.test(before)) bracket.kind = "starred";
  if (token === "]" && before === "[" && bracket.kind === "subscript") return "1 ] ";
  if (token !== "," && token !== ")") return neutralToken(token, before);
  const closing = bracket.inValue ? ") " : "";
  bracket.inValue = false;
  return closing + (token === "," ? comma(bracket, tokens, at) : ") ");
}

function neutralWords(tokens: string[]): string[] {
  const open: Bracket[] = [];
  return tokens.map((token, at) => {
    const [before = "", bracket] = [tokens[at - 1], open.at(-1)];
    if (/^[([{]$/.test(token)) {
      const kind = token === "[" && endsValue(before) ? "subscript" : "other";
      open.push({ kind, keywords: new Set(), inValue: false });
    } else if (/^[)\]}]$/.test(token)) open.pop();
    return bracket ? wordWithin(bracket, tokens, at) : neutralToken(token, before);
  });
}

/** Parentheses let a bare tuple through. */
function enclosed(words: string[]): string {
  return words.length > 0 ? `( ${words.join("")}) ` : BROKEN;
}

function assignment(keyword: "set" | "for", sign: string, words: string[]): string | undefined {
  const at = words.indexOf(sign);
  if (at < 0) return undefined;
  const [targets, value] = [words.slice(1, at), words.slice(at + 1)];
  if ((targets.at(-1) ?? ", ") === ", ") return BROKEN;
  const hasClauses = keyword === "for" && value.some((word) => /^(if|recursive) $/.test(word));
  const left = targets.includes(", ") ? enclosed(targets) : targets.join("");
  return `${keyword} ${left}${sign}${hasClauses ? value.join("") : enclosed(value)}`;
}

function neutral({ kind, tokens }: JinjaTag): string {
  const [keyword = ""] = tokens;
  const words = neutralWords(tokens);
  if (kind === "output") return `{{ ${enclosed(words)}}}`;
  if (keyword === "do" || keyword === "print") return `{{ ${enclosed(words.slice(1))}}}`;
  if (OPENS_BLOCK.test(keyword) && tokens.at(-1) === ":") words.pop();
  // Drops `scoped` and `required`.
  if (keyword === "block") words.splice(2);
  const assigns = keyword === "set" || keyword === "for";
  const assigned = assigns
    ? assignment(keyword, keyword === "set" ? "= " : "in ", words)
    : undefined;
  return `{% ${assigned ?? words.join("")}%}`;
}

let parser: MiniJinja.Environment | undefined;

/** The first thing that keeps Jinja2 from parsing these tags. */
export function syntaxFault(tags: JinjaTag[]): JinjaFault | undefined {
  const unknown = tags.find(
    ({ kind, tokens }) => kind === "statement" && !STATEMENTS.has(tokens[0] ?? ""),
  );
  if (unknown) {
    const [word] = unknown.tokens;
    return {
      line: unknown.line,
      message: `unknown tag${isJinjaName(word) ? ` ${quote(word ?? "")}` : ""}`,
    };
  }
  const lines = tags.map(neutral);
  if (lines.every((line) => line.length < 500 && PLAIN.test(line))) return undefined;
  parser ??= new (loadWasmPackage<typeof MiniJinja>("minijinja-js").Environment)();
  try {
    parser.addTemplate("template", lines.join("\n"));
    return undefined;
  } catch (cause) {
    const [, message, at = 1] =
      /syntax error: (.*) \(in template:(\d+)\)/.exec(String(cause)) ?? [];
    // Anything else is an overflow of its stack, which leaves the instance unfit for use.
    if (message === undefined) parser = undefined;
    const line = tags[Number(at) - 1]?.line ?? 1;
    return { line, message: printable(truncate(message ?? "it is nested too deeply", 200)) };
  }
}
