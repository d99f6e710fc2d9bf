import { createRequire } from "node:module";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { mermaidPackages } from "../../dev/toolchain.ts";
import { mapOf } from "../../src/explain/map.ts";
import { drawMermaid } from "../../src/explain/mermaid.ts";
import { pictureOf } from "../../src/explain/picture.ts";
import { parsed } from "../support/parsed.ts";
import { bash, edges, empty, group, python, xcom } from "../support/specs.ts";
import { wholeDocument } from "../support/whole-document.ts";

let mermaid;
beforeAll(async () => {
  const folders = mermaidPackages();
  const { window } = new (createRequire(import.meta.url)(folders.jsdom).JSDOM)();
  Object.assign(globalThis, { window, document: window.document });
  mermaid = (await import(join(folders.mermaid, "dist/mermaid.core.mjs"))).default;
});

/** What Mermaid's own parser makes of our graph. */
async function drawn(input, before?) {
  const text = drawMermaid(pictureOf(parsed(input)[0], before && parsed(before)[0]));
  await mermaid.parse(text);
  const { nodes, edges } = (await mermaid.mermaidAPI.getDiagramFromText(text)).db.getData();
  return { text, nodes, edges };
}

/** A label as a browser shows it. Mermaid keeps entities under marks of its own until then. */
function shown(label: string) {
  const element = (globalThis as any).document.createElement("div");
  element.innerHTML = label.replaceAll("ﬂ°", "&").replaceAll("¶ß", ";");
  expect(element.children).toHaveLength(0);
  return element.textContent;
}

test("groups nest, mapped tasks and XComs show, and changes are marked", async () => {
  const before = { nodes: [group("g"), bash("end"), empty("same")] };
  const { nodes, edges: arrows } = await drawn(
    {
      nodes: [
        group("g"),
        group("h", { parent_group: "g" }),
        python("each", "pass", { parent_group: "h", mapping: { expand: { x: xcom("end") } } }),
        bash("end", "false"),
        empty("same"),
      ],
      edges: edges("g>same"),
    },
    before,
  );
  const summary = nodes.map(({ id, parentId, label, cssClasses }) =>
    [id, parentId, label, /added|changed/.exec(cssClasses)].filter(Boolean).join(" "),
  );
  expect(summary.sort()).toEqual([
    "n0 g",
    "n1 n0 h (added) added",
    "n2 n1 each (mapped, added)<br>ﬂ°commat¶ßtask added",
    "n3 end (changed)<br>BashOperator changed",
    "n4 same<br>EmptyOperator",
  ]);
  expect(arrows.map(({ start, end, pattern }) => `${start} ${end} ${pattern}`)).toEqual([
    "n0 n4 normal",
    "n3 n2 dotted",
  ]);
});

test("every node but a note is drawn, even in groups that hold each other", async () => {
  const ring = { nodes: [group("a", { parent_group: "b" }), group("b", { parent_group: "a" })] };
  for (const input of [wholeDocument, ring] as any[]) {
    const expected = input.nodes.filter(({ kind }) => kind !== "note");
    expect((await drawn(input)).nodes).toHaveLength(expected.length);
  }
});

test.each([
  '"| n1\nclick n0 "https://example.com"',
  "```\n/close",
  "<img src=x> &lt; #35; **a** _b_ `c` $$d$$ fa:fa-car",
  '%%{init: {"theme": "dark"}}%%',
  "direction TB",
  "style n0 fill:#f00; closes #1 @all \\",
  "1. [a](b) {c} (d)",
])("the label %j stays a label", async (label) => {
  const input = { nodes: [empty("a"), empty("b")], edges: [{ source: "a", target: "b", label }] };
  const { text, nodes, edges: arrows } = await drawn(input);
  expect([nodes.length, arrows.length]).toEqual([2, 1]);
  expect(shown(arrows[0].label).replace("\u00a0", " ")).toBe(label.replace("\n", "\\u000a"));
  expect(text).not.toMatch(/#\d|[@`]|\/\//);
});

test("on a map, an asset's name stays a name", async () => {
  const name = '"]) --> n0 <b>s3://a</b> #1';
  const text = drawMermaid(mapOf([parsed({ nodes: [empty("a", { outlets: [{ name }] })] })[0]]));
  await mermaid.parse(text);
  const { nodes, edges: arrows } = (await mermaid.mermaidAPI.getDiagramFromText(text)).db.getData();
  expect([nodes.length, arrows.length, nodes[1].shape]).toEqual([2, 1, "stadium"]);
  expect(shown(nodes[1].label.replace(/<br>asset$/, ""))).toBe(name);
});
