import { printable, truncate } from "../spec/diagnostics.ts";
import { append } from "../spec/graph.ts";
import { allBoxes, type Arrow, type Box, type Picture, remarksOf } from "./picture.ts";

const MAX_TEXT = 250;
/** Past this many boxes and arrows, Graphviz is told to settle for a rougher layout. */
const LARGE = 200;

// Text always stands on a fill of its own, and lines are mid-grey, so the page may be light or dark.
const [INK, FAINT, LINE, PAPER] = ["#1f2328", "#57606a", "#7d8590", "#f6f8fa"];
const GROUP_FILLS = ["#eef1f5", "#dde3ea"];
/** Graphviz knows the widths of this font's letters, and of few others. */
const FONT = "fontname=Helvetica";
const LOOKS = {
  plain: 'fillcolor="#ddf0ff" color="#3b82c4"',
  mapped: 'fillcolor="#efe4ff" color="#8b5cd6" shape=box3d style=filled',
  asset: 'fillcolor="#fff3cd" color="#b98900" shape=note style=filled',
  absent: `fillcolor="${PAPER}" color="${LINE}" style="rounded,filled,dashed"`,
};

/** For an HTML-like label. Graphviz reads `\N` even there, and XML has no noncharacters. */
function escapeText(text: string): string {
  return printable(truncate(text, MAX_TEXT))
    .replace(/\p{Noncharacter_Code_Point}/gu, "\ufffd")
    .replaceAll("\\", "\\\\")
    .replace(/[&<>"[\]]/g, (char) => `&#${char.charCodeAt(0)};`);
}

function boxLines(box: Box, depth: number): string[] {
  const { key, title, type, mapped, disabled, role, members } = box;
  const indent = "  ".repeat(depth);
  if (members?.length) {
    // With a margin below an arrowhead's length, Graphviz turns some of them askew.
    const look = `margin=14 style="rounded,filled" fillcolor="${GROUP_FILLS[(depth - 1) % 2]}" color="${LINE}"`;
    return [
      `${indent}subgraph cluster_${key} {`,
      `${indent}  graph [label=<<b>${escapeText(title)}${remarksOf(box)}</b>> ${look}]`,
      ...members.flatMap((member) => boxLines(member, depth + 1)),
      `${indent}}`,
    ];
  }
  const isAbsent = disabled || role === "elsewhere" || members;
  const look = isAbsent ? "absent" : role === "asset" ? role : mapped ? "mapped" : "plain";
  const detail = `<font point-size="10" color="${FAINT}">${escapeText(type)}${remarksOf(box)}</font>`;
  return [`${indent}${key} [label=<${escapeText(title)}<br/>${detail}> ${LOOKS[look]}]`];
}

/** The tasks in which a box begins or ends. Graphviz links only tasks, never groups. */
function endsOf(box: Box, onward: Map<string, string[]>): string[] {
  if (!box.members?.length) return [box.key];
  const inside = new Set(allBoxes(box.members).map(({ key }) => key));
  const outer = box.members.filter(({ key }) => !onward.get(key)?.some((to) => inside.has(to)));
  return (outer.length > 0 ? outer : box.members).flatMap((member) => endsOf(member, onward));
}

function labelOf({ label = "" }: Arrow): string {
  const text = escapeText(label.trim());
  const table = `table border="0" cellspacing="0" cellpadding="2" bgcolor="${PAPER}"`;
  return text && `<<${table}><tr><td>${text}</td></tr></table>>`;
}

/** An arrow between two tasks, as Graphviz gets it. */
export interface Link {
  tail: string;
  head: string;
  /** The fewest columns from its tail to its head. */
  length: number;
  attributes: string[];
  label?: string;
}

export function linksOf({ boxes, arrows }: Picture): Link[] {
  const [after, before] = [new Map<string, string[]>(), new Map<string, string[]>()];
  for (const { from, to } of arrows) {
    append(after, from, to);
    append(before, to, from);
  }
  const groups = allBoxes(boxes).filter(({ members }) => members?.length);
  const lasts = new Map(groups.map((group) => [group.key, endsOf(group, after)]));
  const firsts = new Map(groups.map((group) => [group.key, endsOf(group, before)]));
  return arrows.flatMap((arrow) => {
    const { from, to, implied } = arrow;
    const [tails, heads] = [lasts.get(from) ?? [from], firsts.get(to) ?? [to]];
    const [tail = from, head = to] = [tails, heads].map((keys) => keys[(keys.length - 1) >> 1]);
    const length = lasts.has(from) || firsts.has(to) ? 2 : 1;
    const attributes = [
      lasts.has(from) ? `ltail=cluster_${from}` : "",
      firsts.has(to) ? `lhead=cluster_${to}` : "",
      length > 1 ? `minlen=${length}` : "",
      implied ? "style=dashed" : "",
    ].filter(Boolean);
    // Unseen arrows put all of a group before what follows it, and after what it follows.
    const unseen = { tail, head, length, attributes: ["style=invis", `minlen=${length}`] };
    return [
      { tail, head, length, attributes, label: labelOf(arrow) },
      ...tails.filter((key) => key !== tail).map((key) => ({ ...unseen, tail: key })),
      ...heads.filter((key) => key !== head).map((key) => ({ ...unseen, head: key })),
    ];
  });
}

function linkLine({ tail, head, attributes, label }: Link, isLarge: boolean): string {
  // Making room for even one label doubles the columns. An xlabel is put where there is some.
  const all = label ? [...attributes, `${isLarge ? "xlabel" : "label"}=${label}`] : attributes;
  return `  ${tail} -> ${head}${all.length > 0 ? ` [${all.join(" ")}]` : ""}`;
}

export function drawDot(picture: Picture): string {
  const [boxes, links] = [picture.boxes.flatMap((box) => boxLines(box, 1)), linksOf(picture)];
  const isLarge = boxes.length + links.length > LARGE;
  const lines = [
    "digraph dag {",
    "  graph [rankdir=LR compound=true bgcolor=transparent nodesep=0.2 ranksep=0.4 pad=0.1]",
    `  graph [${FONT} fontsize=12 fontcolor="${INK}" labeljust=l]`,
    ...(isLarge ? ["  graph [nslimit=2 nslimit1=2 mclimit=0.3]"] : []),
    `  node [${FONT} fontsize=13 fontcolor="${INK}" shape=box style="rounded,filled" margin="0.16,0.08"]`,
    `  edge [${FONT} fontsize=10 fontcolor="${INK}" color="${LINE}" arrowsize=0.7 penwidth=1.2]`,
    ...boxes,
    ...links.map((link) => linkLine(link, isLarge)),
    "}",
  ];
  return `${lines.join("\n")}\n`;
}
