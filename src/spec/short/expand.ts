import { type Data, type DataMap, isMap, without } from "../data.ts";
import { type Diagnostic, didYouMean, error, type Path, quote, warning } from "../diagnostics.ts";
import type { Document } from "../document.ts";
import { handWrittenOf } from "../hand-written.ts";
import { withoutNullKeys } from "../nulls.ts";
import {
  type Expansion,
  IN_DEFAULTS,
  MAX_REPEATED,
  type Signature,
  type Surroundings,
  TooLarge,
} from "./context.ts";
import { fill, mentionsVariable } from "./fill.ts";
import { flatten, type Layer, merged, typedAt } from "./layers.ts";
import { inferNames, type Need, takeNeeds } from "./links.ts";
import { NodeExpander, type Recipe } from "./nodes.ts";
import { Rewriter } from "./rewriter.ts";
import { dagSettings } from "./settings.ts";
import { extended, flatMap } from "../quick.ts";

/** A patch changes what a node does, and not what or where it is. */
const UNPATCHABLE = ["id", "kind", "needs", "extends", "parent_group"];

interface Expanded {
  /** The full document, with its overlays unapplied. */
  stored: unknown;
  /** The same with the environment's node patches applied, if it has any. */
  patched: DataMap | undefined;
  /** Where a path of either was typed. */
  origin: (path: Path) => Path;
  diagnostics: Diagnostic[];
}

interface ExpandedNode {
  recipe: Recipe;
  layers: Layer[];
  own: Layer;
  fields: DataMap;
}

/** Settings beside hand-written code would have no effect. */
function isHandWritten({ raw_code, source }: DataMap): boolean {
  const given = { raw_code: raw_code ?? undefined, source: withoutNullKeys(source ?? {}) };
  return handWrittenOf(given as Document) !== undefined;
}

/** The names in a `default_args`, with each event's callbacks on their own. */
function argumentNames({ callbacks, ...rest }: DataMap): string[] {
  const events = Object.keys(isMap(callbacks) ? callbacks : {});
  return [...Object.keys(rest), ...events.map((event) => `${event}_callback`)];
}

class Expander {
  readonly #nodeExpander: NodeExpander;
  readonly #nodes = new Map<number, ExpandedNode>();
  readonly #overlays = new Map<string, { layers: Layer[]; own: Layer }>();
  readonly #patches = new Map<DataMap, DataMap>();
  #signatures: Signature[] = [];
  #layers: Layer[] = [];
  #needs: Need[] = [];
  #typedEdges = 0;

  constructor(
    readonly input: DataMap,
    readonly expansion: Expansion,
  ) {
    this.#nodeExpander = new NodeExpander(expansion);
  }

  run(): Expanded {
    const { input, expansion } = this;
    const defaults = isHandWritten(input) ? [] : expansion.defaults;
    const sources = [
      ...defaults.map((fields) => ({ fields, at: [IN_DEFAULTS] })),
      { fields: input, at: [] },
    ];
    for (const { fields, at } of sources)
      this.#nodeExpander.addTemplates(fields.templates, [...at, "templates"]);
    const nodes = Array.isArray(input.nodes) ? this.#expandNodes(input.nodes) : undefined;
    this.#layers = sources.map(({ fields, at }) => this.#settings(fields, at));
    const stored = flatten(this.#layers);
    for (const field of ["nodes", "edges", "environments"])
      if (input[field] !== undefined) stored[field] = input[field];
    if (nodes) stored.nodes = nodes;
    const { edges = [] } = fill({ edges: input.edges ?? [] }, [], expansion);
    if (input.edges != null) stored.edges = edges;
    if (this.#needs.length > 0 && Array.isArray(edges)) {
      this.#typedEdges = edges.length;
      stored.edges = [...edges, ...this.#needs.map(({ edge }) => edge)];
    }
    if (isMap(input.environments)) stored.environments = this.#environments(input.environments);
    const patch = (node: Data): Data => this.#patches.get(node as DataMap) ?? node;
    const patched =
      nodes && this.#patches.size > 0 ? { ...stored, nodes: nodes.map(patch) } : undefined;
    return {
      stored,
      patched,
      origin: (path) => this.#origin(path),
      diagnostics: expansion.diagnostics,
    };
  }

  #settings(typed: DataMap, at: Path): Layer {
    const fields = without(typed, "nodes", "edges", "environments", "templates");
    const settings = new Rewriter(fill(fields, at, this.expansion), at, this.expansion);
    dagSettings(settings, this.#signatures);
    return settings;
  }

  #expandNodes(typed: Data[]): Data[] {
    const expander = this.#nodeExpander;
    const recipes = typed.map(
      (node, index) => isMap(node) && expander.recipe(expander.typed(node, ["nodes", index])),
    );
    this.#signatures = [
      ...new Set(
        flatMap(recipes, (recipe) => (recipe && recipe.signature ? [recipe.signature] : [])),
      ),
    ];
    recipes.forEach((recipe, index) => {
      if (!recipe) return;
      const layers = recipe.sources.map((source) =>
        expander.layer(source, recipe, this.#signatures),
      );
      const fields: DataMap = extended(flatten(layers), { kind: recipe.kind });
      this.#nodes.set(index, { recipe, layers, own: layers.at(-1) as Layer, fields });
    });
    const nodes = [...this.#nodes.values()].map(({ fields }) => fields);
    inferNames(nodes);
    const places = [...this.#nodes.keys()];
    this.#needs = takeNeeds(nodes).map((need) => ({ ...need, node: places[need.node] ?? -1 }));
    // No id has a dot, so the schema would blame the spelling.
    for (const { edge, node, index } of this.#needs) {
      if (typeof edge.source !== "string" || !edge.source.includes(".")) continue;
      const at = this.#origin(["nodes", node, "needs", index]);
      const message = `No single node is named ${quote(edge.source)}.`;
      const fix = "Use an id, a task_id, or group.task_id with the innermost group.";
      this.expansion.diagnostics.push(error("edge_unknown_node", at, message, fix));
    }
    return typed.map((node, index) => this.#nodes.get(index)?.fields ?? node);
  }

  #environments(typed: DataMap): DataMap {
    const { environment, diagnostics, files } = this.expansion;
    const overlays: DataMap = {};
    for (const [name, overlay] of Object.entries(typed)) {
      // Another environment's variables are another target's, and cannot be filled here.
      if (name !== environment && mentionsVariable(overlay, files)) continue;
      overlays[name] = isMap(overlay) ? this.#overlay(name, overlay) : overlay;
    }
    if (environment !== undefined && !Object.hasOwn(typed, environment)) {
      const isNear = (name: string): boolean =>
        name.startsWith(environment) ||
        environment.startsWith(name) ||
        !!didYouMean(name, [environment]);
      for (const name of Object.keys(typed).filter(isNear)) {
        const message = `The target's environment is ${quote(environment)}, so this overlay does not apply.`;
        diagnostics.push(warning("overlay", ["environments", name], message));
      }
    }
    return overlays;
  }

  #overlay(name: string, typed: DataMap): DataMap {
    const at = ["environments", name];
    const layer = this.#settings(typed, at);
    for (const part of ["edges", "environments", "templates"])
      if (part in typed) layer.fields[part] = null;
    const given = layer.fields.default_args;
    // It replaces the document's default_args, and not the target's beneath them.
    const under = this.#layers
      .slice(0, -1)
      .flatMap(({ fields: { default_args }, ...rest }) =>
        isMap(given) && isMap(default_args) ? [{ ...rest, fields: { default_args } }] : [],
      );
    const base = this.#layers.at(-1)?.fields.default_args;
    const kept = new Set(isMap(given) ? argumentNames(given) : []);
    const dropped =
      isMap(given) && isMap(base) ? argumentNames(base).filter((key) => !kept.has(key)) : [];
    if (dropped.length > 0) {
      const message = `This replaces the document's default_args whole, and so drops ${dropped.map(quote).join(", ")}.`;
      this.expansion.diagnostics.push(
        warning("overlay", [...at, "default_args"], message, "Repeat what should stay."),
      );
    }
    const layers = [...under, layer];
    this.#overlays.set(name, { layers, own: layer });
    const overlay = { ...flatten(layers) };
    if (typed.nodes !== undefined)
      overlay.nodes = isMap(typed.nodes) ? this.#nodePatches(name, typed.nodes) : typed.nodes;
    return overlay;
  }

  #nodePatches(environment: string, typed: DataMap): DataMap {
    const [expander, { diagnostics }] = [this.#nodeExpander, this.expansion];
    const byId = new Map([...this.#nodes.values()].map((node) => [node.fields.id, node]));
    const patches = Object.entries(typed).map(([id, fields]): [string, Data] => {
      const [at, node] = [["environments", environment, "nodes", id], byId.get(id)];
      if (!node) {
        const fix = didYouMean(
          id,
          [...byId.keys()].filter((one) => typeof one === "string"),
        );
        diagnostics.push(error("overlay", at, `No node has the id ${quote(id)}.`, fix));
      }
      if (!node || !isMap(fields)) return [id, fields];
      const source = expander.typed(fields, at);
      const recipe = {
        ...expander.recipeFrom([...node.recipe.sources, source]),
        kind: node.recipe.kind,
      };
      const layer = expander.layer(source, recipe, this.#signatures);
      for (const field of UNPATCHABLE.filter((one) => one in fields)) {
        diagnostics.push(error("overlay", [...at, field], "An overlay cannot change this."));
        delete layer.fields[field];
      }
      if (environment === this.expansion.environment) {
        node.layers.push(layer);
        this.#patches.set(node.fields, merged(node.fields, layer.fields));
      }
      return [id, layer.fields];
    });
    return Object.fromEntries(patches);
  }

  #origin(path: Path): Path {
    const [field, index, ...rest] = path;
    if (field === "edges") {
      const need = this.#needs[Number(index) - this.#typedEdges];
      return need ? this.#origin(["nodes", need.node, "needs", need.index]) : path;
    }
    if (field !== "nodes" && field !== "environments")
      return typedAt(this.#layers, this.#layers.at(-1) as Layer, path);
    const part =
      field === "nodes" ? this.#nodes.get(Number(index)) : this.#overlays.get(String(index));
    return part ? typedAt(part.layers, part.own, rest) : path;
  }
}

/** Turns a document as people type it into a full one. What is malformed is left for the schema. */
export function expand(input: unknown, surroundings: Surroundings): Expanded {
  const unchanged = { stored: input, patched: undefined, origin: (path: Path) => path };
  if (!isMap(input)) return { ...unchanged, diagnostics: [] };
  let repeated = 0;
  const spend = (characters: number, at: Path): void => {
    if ((repeated += characters) > MAX_REPEATED) throw new TooLarge([...at]);
  };
  try {
    return new Expander(input, extended(surroundings, { diagnostics: [], spend })).run();
  } catch (failure) {
    if (!(failure instanceof TooLarge)) throw failure;
    return { ...unchanged, diagnostics: [error("limit", failure.path, failure.message)] };
  }
}
