import { changesAsMarkdown } from "../explain/markdown.ts";
import type { Document } from "../spec/document.ts";
import { SPEC_SUFFIX } from "../spec/document.ts";
import { parseDocument } from "../spec/parse-document.ts";
import { readYaml } from "../spec/read-yaml.ts";
import type { RequestText } from "../targets/forges/forge.ts";
import type { Files } from "../targets/git/review-commits.ts";
import { formatNote } from "../targets/git/notes.ts";
import type { Note, Target } from "../targets/target.ts";
import { dagIdOf } from "./files.ts";
import type { Holdings } from "./holdings.ts";

/** More would not fit into any body. */
const MAX_DESCRIBED = 100;

export function documentIn(content: Buffer | undefined): Document | undefined {
  return content && parseDocument(readYaml(content.toString())[0]?.value).value;
}

/** As in our commits, since a squash merge may keep the body and not their messages. */
function notesBlock(notes: Note[], room: number): string {
  let length = 0;
  const items = notes.map(formatNote).filter((item) => (length += item.length + 1) <= room);
  return items.length > 0 ? `\n\n\`\`\`text\n${items.join("\n")}\n\`\`\`` : "";
}

/** The title and body of a request that holds these files. */
export async function proposalText(
  files: Files,
  context: { target: Target; holdings: Holdings; notes: Note[]; name: string; maxBody: number },
  signal: AbortSignal,
): Promise<RequestText> {
  const { target, holdings, notes, name, maxBody } = context;
  const paths = new Map<string, string[]>();
  for (const path of files.keys()) {
    const dagId = dagIdOf(path);
    const document = path.slice(0, path.indexOf("/") + 1) + dagId + SPEC_SUFFIX;
    if (dagId) paths.set(dagId, [...(paths.get(dagId) ?? []), document]);
  }
  const shown = [...paths].sort().slice(0, MAX_DESCRIBED);
  const held = new Map<string, Buffer>();
  const versions = holdings.versionsOf(shown.flatMap(([, documents]) => documents));
  for await (const [path, content] of target.read(versions, signal)) held.set(path, content);
  const dags = shown.map(([title, documents]) => ({
    title,
    before: documentIn(documents.map((path) => held.get(path)).find(Boolean)),
    after: documentIn(
      documents.map((path) => (files.has(path) ? files : held).get(path)).find(Boolean),
    ),
  }));

  const [only] = dags;
  const verb = dags.every(({ before }) => !before)
    ? "Add"
    : dags.every(({ after }) => !after)
      ? "Remove"
      : "Update";
  const what = only && paths.size === 1 ? only.title : `${paths.size} DAGs`;
  const more =
    paths.size > dags.length ? `\n\n${paths.size - dags.length} further DAGs change too.` : "";
  const rest = more + notesBlock(notes, maxBody / 4);
  return {
    title: `${verb} ${what.slice(0, 100)} in ${name.slice(0, 100)}`,
    body: changesAsMarkdown(dags, maxBody - rest.length) + rest,
  };
}
