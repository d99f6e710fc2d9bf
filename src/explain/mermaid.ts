import { printable } from "../spec/diagnostics.ts";
import { type Arrow, type Box, type Picture, remarksOf } from "./picture.ts";

/** By name, since a forge would take the numeric form, `#35;`, for a reference to an issue. */
const ENTITIES = new Map(
  `"quot #num $dollar %percnt &amp *ast +plus -hyphen .period /sol :colon ;semi <lt >gt @commat !excl
  [lsqb \\bsol ]rsqb _lowbar \`grave {lcub |vert }rcub ~sim )rpar`
    .split(/\s+/)
    .map((entry) => [entry.charAt(0), `#${entry.slice(1)};`]),
);
/** Labels are read as Markdown, where an underscore within a word is harmless. */
const SPECIAL =
  /["#$%&*+/:;<>@![\\\]`{|}~]|(?<![A-Za-z\d])_|_(?![A-Za-z\d])|^-|[.)](?<=^\d+.)|(?<=www)\./g;

const STYLES = {
  added: "fill:#d8f5dd,stroke:green,color:black",
  changed: "fill:#fff3c4,stroke:darkorange,color:black",
  disabled: "stroke-dasharray:4,color:gray",
};

function escapeLabel(text: string): string {
  return (
    printable(text.trim())
      .replace(SPECIAL, (char) => ENTITIES.get(char) ?? char)
      // Mermaid takes any line that holds "direction TB" for that statement, quoted or not.
      .replace(/(?<=direction)\s/g, "#nbsp;")
  );
}

function boxLines(box: Box, indent: string): string[] {
  const { key, title, type, mapped, disabled, mark, role, members } = box;
  const name = escapeLabel(title) + remarksOf(box);
  const style = mark ?? ((disabled || role === "elsewhere") && "disabled");
  const styling = style ? [`${indent}class ${key} ${style}`] : [];
  if (members) {
    const inside = members.flatMap((member) => boxLines(member, `${indent}  `));
    return [`${indent}subgraph ${key} ["${name}"]`, ...inside, `${indent}end`, ...styling];
  }
  const label = `"${name}<br>${escapeLabel(type)}"`;
  const shape = role === "asset" ? `([${label}])` : mapped ? `[[${label}]]` : `[${label}]`;
  return [`${indent}${key}${shape}`, ...styling];
}

function arrowLine({ from, to, label = "", implied }: Arrow): string {
  const text = escapeLabel(label);
  return `  ${from} ${implied ? "-.->" : "-->"}${text && `|"${text}"|`} ${to}`;
}

export function drawMermaid({ boxes, arrows }: Picture): string {
  const lines = [...boxes.flatMap((box) => boxLines(box, "  ")), ...arrows.map(arrowLine)];
  const styles = Object.entries(STYLES)
    .filter(([name]) => lines.some((line) => line.endsWith(` ${name}`)))
    .map(([name, style]) => `  classDef ${name} ${style}`);
  // Azure DevOps does not know the newer keyword, "flowchart".
  return `${["graph LR", ...lines, ...styles].join("\n")}\n`;
}

/** Past Mermaid's own limits, a forge shows an error in place of the graph. */
export function fitsMermaid({ arrows }: Picture, text: string): boolean {
  return arrows.length <= 500 && text.length <= 50_000;
}
