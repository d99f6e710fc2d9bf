import type { Catalog } from "../catalog/catalog.ts";
import { heirOf } from "../catalog/inheritance.ts";
import { isAirflow2 } from "../catalog/symbols.ts";
import { type Diagnostic, isError } from "../spec/diagnostics.ts";
import type { Document } from "../spec/document.ts";
import type { Graph } from "../spec/graph.ts";
import type { Policy } from "../spec/policy.ts";
import { checkArguments } from "./arguments.ts";
import { checkAgainstCatalog } from "./catalog-checks.ts";
import { checkCron } from "./cron.ts";
import { checkCycles } from "./cycles.ts";
import { checkDagSettings } from "./dag-settings.ts";
import { checkFeatures } from "./features.ts";
import { checkFlow } from "./flow.ts";
import { checkHandWritten } from "./hand-written.ts";
import { checkTemplates } from "./jinja.ts";
import { checkParams } from "./params.ts";
import { checkPolicy } from "./policy.ts";
import { checkPython } from "./python.ts";
import { checkSecrets } from "./secrets.ts";
import { checkStructure } from "./structure.ts";
import { checkTasks } from "./tasks.ts";
import { checkTiming } from "./timing.ts";

interface Context {
  catalog: Catalog;
  policy: Policy;
  environment: string | undefined;
  /** Whether the environment's overlay has changed the document. */
  overlaid: boolean;
}

/** The tasks that share a default would each report what is wrong with it. */
function distinct(found: Diagnostic[]): Diagnostic[] {
  const keyOf = (one: Diagnostic): unknown =>
    one.path.includes("default_args") ? JSON.stringify(one) : one;
  return [...new Map(found.map((one) => [keyOf(one), one])).values()];
}

/** Every finding about a document whose overlay is applied and whose custom nodes are expanded. */
export function validate(document: Document, graph: Graph, context: Context): Diagnostic[] {
  const { catalog, policy } = context;
  const onAirflow2 = isAirflow2(catalog.version);
  const shape = [...checkStructure(graph), ...checkCycles(graph)];
  const hasCycle = shape.some((found) => isError(found) && /cycle|limit/.test(found.code));
  return distinct([
    ...checkHandWritten(document, graph, context.overlaid),
    ...checkFeatures(document, graph, catalog.version),
    ...checkTiming(document, onAirflow2),
    ...checkDagSettings(document, graph, onAirflow2),
    ...checkParams(document),
    ...shape,
    ...(hasCycle ? [] : checkFlow(graph, catalog)),
    ...checkArguments(graph),
    ...checkTasks(document, graph, catalog),
    ...checkAgainstCatalog(document, graph, catalog),
    ...checkCron(document),
    ...checkPython(document, graph),
    ...checkTemplates(document, graph, {
      isAirflow2: onAirflow2,
      extraNames: policy.jinjaNamesExtra ?? [],
      isTemplated: (node, field) => catalog.entryOf(node)?.templateFields.includes(field),
      inheritedBy: (node) => heirOf(node, graph, catalog).arguments,
    }),
    ...checkSecrets(document, graph, policy),
    ...checkPolicy(document, graph, context),
  ]);
}
