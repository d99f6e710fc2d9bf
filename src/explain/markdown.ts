import { printable, truncate } from "../spec/diagnostics.ts";
import type { Document } from "../spec/document.ts";
import { describeChanges } from "./difference.ts";
import { drawMermaid, fitsMermaid } from "./mermaid.ts";
import { pictureOf } from "./picture.ts";
import { count } from "./words.ts";

export interface ChangedDag {
  title: string;
  before: Document | undefined;
  after: Document | undefined;
  /** What the documents do not tell. */
  notes?: string[];
}

/** At least one line. */
export function linesOf({ before, after, notes = [] }: ChangedDag): string[] {
  const lines = [...notes, ...describeChanges(before, after)];
  return lines.length > 0 ? lines : ["No change to tasks or settings"];
}

const MAX_TITLE = 200;
const MAX_LINES = 50;
/** Room for the line that counts the DAGs that are left out. */
const ENDING = 40;

const WORD_JOINER = "\u2060";
/** Forges find mentions, references and addresses after Markdown's escapes are undone. */
const WITHIN_REFERENCE =
  /(?<=[@#!$%&~^])(?=\S)|(?<=:)(?=[^\s"])|(?<=www)(?=\.)|(?<=[a-z]-)(?=\d)|^(?=[/:=])/gi;
const MARKUP = /[\\`*[\]{}#|~$]|(?<![A-Za-z\d])_|_(?![A-Za-z\d])|^[-+]|[.)](?<=^\d+.)/g;

/** One line that a forge shows as it is, and does not act on. */
export function escapeMarkdown(text: string): string {
  return printable(text)
    .trim()
    .replace(WITHIN_REFERENCE, WORD_JOINER)
    .replace(MARKUP, "\\$&")
    .replaceAll("&", "&amp;")
    .replaceAll("<", "&lt;")
    .replaceAll(">", "&gt;");
}

interface Section {
  dag: ChangedDag;
  heading: string;
  items: string[];
  total: number;
  shown: number;
  graph: string;
}

function sectionOf(dag: ChangedDag): Section {
  const lines = linesOf(dag);
  return {
    dag,
    heading: `### ${escapeMarkdown(truncate(dag.title, MAX_TITLE))}\n\n`,
    items: lines.slice(0, MAX_LINES).map((line) => `- ${escapeMarkdown(line)}\n`),
    total: lines.length,
    shown: 0,
    graph: "",
  };
}

function textOf({ heading, items, total, shown, graph }: Section): string {
  const rest = shown > 0 ? `and ${total - shown} more` : count(total, "change");
  return `${heading}${items.slice(0, shown).join("")}${shown < total ? `- ${rest}\n` : ""}\n${graph}`;
}

function graphOf({ before, after }: ChangedDag): string {
  const picture = after && pictureOf(after, before);
  if (!picture?.boxes.length) return "";
  const graph = drawMermaid(picture);
  return fitsMermaid(picture, graph) ? `\`\`\`mermaid\n${graph}\`\`\`\n\n` : "";
}

/** At most `maxLength` characters. Room goes to each DAG's first line, then to the rest, then to graphs. */
export function changesAsMarkdown(dags: ChangedDag[], maxLength: number): string {
  let room = maxLength - ENDING;
  const grow = (section: Section, more: Partial<Section>): void => {
    const cost = textOf({ ...section, ...more }).length - textOf(section).length;
    if (cost > room) return;
    room -= cost;
    Object.assign(section, more);
  };
  const sections: Section[] = [];
  for (const dag of dags) {
    const section = sectionOf(dag);
    if (textOf(section).length > room) break;
    room -= textOf(section).length;
    grow(section, { shown: 1 });
    sections.push(section);
  }
  for (let shown = 2; shown <= MAX_LINES; shown++) {
    for (const section of sections)
      if (section.shown === shown - 1 && shown <= section.total) grow(section, { shown });
  }
  for (const section of sections) grow(section, { graph: graphOf(section.dag) });
  const left = dags.length - sections.length;
  const ending = left > 0 ? `and ${count(left, "more DAG")}` : "";
  return (sections.map(textOf).join("") + ending).trimEnd().slice(0, Math.max(0, maxLength));
}
