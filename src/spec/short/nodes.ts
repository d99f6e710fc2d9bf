// A node, from its templates, its own fields and its environment's patch.
import { type Data, type DataMap, isMap, toJson } from "../data.ts";
import { fewHints, error, type Path, quote } from "../diagnostics.ts";
import { node as schema } from "../nodes.ts";
import type { Expansion, Signature } from "./context.ts";
import { fill } from "./fill.ts";
import type { Layer } from "./layers.ts";
import { classPath, Rewriter } from "./rewriter.ts";
import { defaultArgs, taskSettings } from "./settings.ts";
import { asset, listOf } from "./values.ts";

export const MAX_EXTENDS = 32;

/** The fields of each kind of node, the short ones included. */
export const FIELDS = new Map<unknown, ReadonlySet<string>>(
  schema.options.map(({ shape }) => [
    shape.kind.value,
    new Set([...Object.keys(shape), "needs", "extends"]),
  ]),
);

const KIND_BY_FIELD = Object.entries({
  operator: "operator",
  code: "python_task",
  decorator: "python_task",
  python_callable: "python_task",
  handler: "custom",
  group_id: "task_group",
  blueprint: "blueprint",
  text: "note",
});

/** A map as it was typed, with its includes and variables filled. */
interface Typed {
  fields: DataMap;
  at: Path;
}

/** A node's sources, the weakest first and its own fields last, and what they make it. */
export interface Recipe {
  sources: Typed[];
  kind: Data;
  signature: Signature | undefined;
}

export class NodeExpander {
  readonly #hint = fewHints();
  readonly #templates = new Map<string, Typed & { size?: number }>();

  constructor(readonly expansion: Expansion) {}

  addTemplates(templates: Data | undefined, at: Path): void {
    if (templates == null) return;
    const notMap = (path: Path): number =>
      this.expansion.diagnostics.push(error("schema", path, "Expected a map."));
    if (!isMap(templates)) return void notMap(at);
    for (const [name, fields] of Object.entries(templates)) {
      if (!isMap(fields)) notMap([...at, name]);
      this.#templates.set(name, { fields: isMap(fields) ? fields : {}, at: [...at, name] });
    }
  }

  typed(fields: DataMap, at: Path): Typed {
    const filled = fill(fields, at, this.expansion);
    const { operator } = filled;
    const full = classPath("operators", operator ?? null, [...at, "operator"], this.expansion);
    return {
      fields: operator == null || full === operator ? filled : { ...filled, operator: full },
      at,
    };
  }

  recipe(own: Typed): Recipe {
    return this.recipeFrom([...this.#inherited(own, []), own]);
  }

  recipeFrom(sources: Typed[]): Recipe {
    const last = (field: string): Data | undefined =>
      sources.findLast(({ fields }) => fields[field] != null)?.fields[field];
    const kind =
      last("kind") ?? KIND_BY_FIELD.find(([field]) => last(field) !== undefined)?.[1] ?? "operator";
    const name = kind === "operator" ? last("operator") : (last("decorator") ?? "task");
    const isCallable = typeof name === "string" && (kind === "operator" || kind === "python_task");
    const section = kind === "operator" ? "operators" : "decorators";
    return {
      sources,
      kind,
      signature: isCallable ? this.expansion.classes.signature(section, name) : undefined,
    };
  }

  layer({ fields, at }: Typed, { kind, signature }: Recipe, all: Signature[]): Layer {
    const node = new Rewriter(fields, at, this.expansion);
    delete node.fields.extends;
    node.list("needs");
    if (kind === "task_group") defaultArgs(node, all);
    if (kind !== "operator" && kind !== "python_task" && kind !== "custom") return node;
    taskSettings(node);
    node.list("inlets", asset);
    node.list("outlets", asset);
    const section = kind === "operator" ? "params" : "decorator_kwargs";
    if (kind !== "custom") node.looseArguments(section, FIELDS.get(kind) as Set<string>, signature);
    return node;
  }

  #inherited({ fields, at }: Typed, within: string[]): Typed[] {
    if (fields.extends == null) return [];
    return listOf(fields.extends).flatMap((name, index) => {
      const path = Array.isArray(fields.extends) ? [...at, "extends", index] : [...at, "extends"];
      const template = this.#template(name, within, path);
      return template ? [...this.#inherited(template, [...within, name as string]), template] : [];
    });
  }

  #template(name: Data, within: string[], at: Path): Typed | undefined {
    const fail = (message: string, fix?: string): undefined =>
      void this.expansion.diagnostics.push(error("extends", at, message, fix));
    if (typeof name !== "string") return fail("Expected the name of a template.");
    if (within.includes(name))
      return fail(
        `These templates extend each other: ${[...within, name].map(quote).join(" → ")}.`,
      );
    if (within.length >= MAX_EXTENDS)
      return fail(`Templates extend each other more than ${MAX_EXTENDS} deep.`);
    const template = this.#templates.get(name);
    if (!template)
      return fail(`No template is named ${quote(name)}.`, this.#hint(name, this.#templates.keys()));
    // One that no node uses may need variables that this target lacks.
    if (template.size === undefined) {
      template.fields = this.typed(template.fields, template.at).fields;
      template.size = toJson(template.fields).length;
    }
    // Even an empty one costs something, or a lattice of them would never end.
    this.expansion.spend(template.size + 100, at);
    return template;
  }
}
