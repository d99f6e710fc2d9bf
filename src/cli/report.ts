import { isAbsolute, sep } from "node:path";
import { pathToFileURL } from "node:url";
import manifest from "../../package.json" with { type: "json" };
import type { Finding } from "../compile/inputs.ts";
import { verdictOf } from "../compile/result.ts";
import { formatPath, messageWithFix, printable, summarize } from "../spec/diagnostics.ts";
import { paint, type Paint } from "./terminal.ts";

const WIDTH = 100;
const WIDE =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{Emoji_Presentation}\uFF01-\uFF60]/gu;

/** The line, or the part of a long one around the column, with a caret below. */
function excerpt({ source, position: { line, column } }: Finding, colour: Paint): string {
  if (!source?.trim()) return "";
  const start = column > WIDTH - 20 ? column - WIDTH / 2 : 0;
  const part = (from: number, to: number): string =>
    printable(source.slice(from, to).replaceAll("\t", "→"));
  const before = (start > 0 ? "…" : "") + part(start, column - 1);
  const after = part(column - 1, start + WIDTH) + (source.length > start + WIDTH ? "…" : "");
  const margin = " ".repeat([...before.replace(/\p{M}/gu, "").replace(WIDE, "  ")].length);
  const gutter = (text: string): string => colour("dim", `${text.padStart(5)} |`);
  return `${gutter(String(line))} ${before}${after}\n${gutter("")} ${margin}${colour("bold", "^")}\n`;
}

export function asText(findings: Finding[], stream: NodeJS.WriteStream = process.stderr): string {
  const colour = paint(stream);
  const lines = findings.map((found) => {
    const { file, position, severity, code, path } = found;
    const place = colour("bold", `${printable(file)}:${position.line}:${position.column}:`);
    const label = colour(severity === "error" ? "red" : "yellow", `${severity}:`);
    const field = path.length > 0 ? `${formatPath(path)}: ` : "";
    return `${place} ${label} ${field}${messageWithFix(found)} [${code}]\n${excerpt(found, colour)}`;
  });
  return lines.join("");
}

/** Prints on standard error what was found in these specs. */
export function printFindings(inputs: { findings: Finding[] }[]): void {
  process.stderr.write(asText(inputs.flatMap(({ findings }) => findings)));
}

function asJson(value: object): string {
  return `${JSON.stringify(value, null, 2)}\n`;
}

/** Workflow commands, which GitHub Actions shows on the lines of a pull request. */
function asGithub(findings: Finding[]): string {
  // The runner also takes `##[` anywhere in a line for the start of a command.
  const text = (plain: string): string =>
    printable(plain).replaceAll("%", "%25").replaceAll("##[", "## [");
  const property = (plain: string): string => text(plain).replace(/[:,]/g, encodeURIComponent);
  const lines = findings.map((found) => {
    const { file, position, severity, code } = found;
    const place = `file=${property(file)},line=${position.line},col=${position.column}`;
    return `::${severity} ${place},title=${property(code)}::${text(summarize(found))}\n`;
  });
  return lines.join("");
}

function asSarif(findings: Finding[]): string {
  const results = findings.map((found) => {
    const { file, position, severity, code } = found;
    const uri = isAbsolute(file)
      ? pathToFileURL(file).href
      : file
          .split(sep)
          .map((part) => encodeURIComponent(part))
          .join("/");
    const region = { startLine: position.line, startColumn: position.column };
    // In SARIF's messages, brackets make links and braces placeholders.
    const text = summarize(found)
      .replace(/[\\[\]]/g, "\\$&")
      .replace(/[{}]/g, "$&$&");
    return {
      ruleId: code,
      level: severity,
      message: { text },
      locations: [{ physicalLocation: { artifactLocation: { uri }, region } }],
    };
  });
  const rules = [...new Set(findings.map(({ code }) => code))].map((id) => ({ id }));
  const driver = { name: "dagspec", version: manifest.version, rules };
  return asJson({
    version: "2.1.0",
    runs: [{ tool: { driver }, columnKind: "utf16CodeUnits", results }],
  });
}

export const REPORTS = {
  text: (findings: Finding[]) => asText(findings, process.stdout),
  json: (findings: Finding[]) => asJson(verdictOf(findings)),
  github: asGithub,
  sarif: asSarif,
};
