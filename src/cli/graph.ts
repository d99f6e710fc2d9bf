import { extname } from "node:path";
import { drawDot } from "../explain/dot.ts";
import { mapOf } from "../explain/map.ts";
import { drawMermaid, fitsMermaid } from "../explain/mermaid.ts";
import { type Picture, pictureOf } from "../explain/picture.ts";
import { didYouMean, quote } from "../spec/diagnostics.ts";
import type { Document } from "../spec/document.ts";
import { loadInputs } from "./inputs.ts";
import { type CompileOptions, inputOptions } from "./options.ts";
import { write } from "./output.ts";
import { printFindings } from "./report.ts";
import { loadOptionalTarget } from "./target-file.ts";

type Format = "svg" | "mermaid" | "dot";

export interface GraphOptions extends CompileOptions {
  format?: Format;
  output?: string;
  dag?: string;
}

const ENDINGS: Record<string, Format> = {
  ".svg": "svg",
  ".dot": "dot",
  ".gv": "dot",
  ".mmd": "mermaid",
};

function formatOf({ format, output }: GraphOptions): Format {
  const chosen =
    format ?? (output === undefined ? "mermaid" : ENDINGS[extname(output).toLowerCase()]);
  if (!chosen) throw new Error("End the output's name in .svg, .mmd or .dot, or give --format.");
  return chosen;
}

function tasksOf(documents: Document[], dagId: string | undefined): Picture {
  const document = documents.find(({ dag_id }) => dag_id === (dagId ?? dag_id));
  if (!document) {
    const fix = didYouMean(
      dagId ?? "",
      documents.map(({ dag_id }) => dag_id),
    );
    throw new Error(`No valid spec has the dag_id ${quote(dagId ?? "")}. ${fix ?? ""}`.trim());
  }
  const picture = pictureOf(document);
  if (picture.boxes.length === 0) throw new Error(`${document.dag_id} has no nodes to draw.`);
  return picture;
}

async function draw(picture: Picture, format: Format): Promise<string> {
  if (format === "svg") return (await import("./graph-svg.ts")).drawSvg(picture);
  if (format === "dot") return drawDot(picture);
  const text = drawMermaid(picture);
  if (!fitsMermaid(picture, text))
    console.error("warning: Mermaid shows no graph of this size by default. Try --format svg.");
  return text;
}

export async function graphCommand(paths: string[], options: GraphOptions): Promise<number> {
  const format = formatOf(options);
  const target = await loadOptionalTarget(options);
  const inputs = await loadInputs(paths, await inputOptions(options, target));
  printFindings(inputs);
  const documents = inputs.flatMap(({ dags = [] }) => dags.map(({ effective }) => effective));
  if (documents.length === 0) return 1;
  const isMap = options.dag === undefined && Math.max(inputs.length, documents.length) > 1;
  const text = await draw(isMap ? mapOf(documents) : tasksOf(documents, options.dag), format);
  write(options.output, text);
  return inputs.every(({ dags }) => dags) ? 0 : 1;
}
