import { type Diagnostic, printable, summarize } from "../../spec/diagnostics.ts";
import { append } from "../../spec/graph.ts";
import { toYaml } from "../../spec/write-yaml.ts";

export interface PrintedStage {
  id: string;
  body: object;
  /** The positions in the document of the nodes that it holds. */
  nodes: number[];
}

/** The file, with each loss as a comment above the stage that it concerns, or else at the top. */
export function print(root: object, stages: PrintedStage[], losses: Diagnostic[]): string {
  const homes = new Map(stages.flatMap((stage) => stage.nodes.map((index) => [index, stage])));
  const comments = new Map<PrintedStage | undefined, string[]>();
  for (const loss of losses) {
    const [field, index] = loss.path;
    const home = field === "nodes" ? homes.get(Number(index)) : undefined;
    append(
      comments,
      home,
      `# MANUAL: ${printable(summarize(loss)).replace(/[\uFFFE\uFFFF]/g, "?")}\n`,
    );
  }
  const above = (stage?: PrintedStage): string => comments.get(stage)?.join("") ?? "";
  const pipeline = stages
    .map((stage) => above(stage) + toYaml({ [stage.id]: stage.body }))
    .join("")
    .replace(/^(?=.)/gm, "  ");
  return `${above()}${toYaml(root)}pipeline:${pipeline ? `\n${pipeline}` : " {}\n"}`;
}
