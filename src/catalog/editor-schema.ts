import type { JsonSchema } from "../spec/json-schema.ts";
import type { Catalog } from "./catalog.ts";
import { type ClassEntry, typesOf } from "./class-entry.ts";
import { classesOf } from "./classes.ts";
import { className } from "../spec/fields.ts";

/** Types stay in words, since Jinja, variables and `$type` values may stand for any of them. */
function parametersOf({ described, templateFields }: ClassEntry): Record<string, JsonSchema> {
  const fields = Object.entries(described.params ?? {}).map(
    ([name, { type, choices, required }]) => {
      const notes = [
        typesOf(type).join(" or "),
        required && "required",
        templateFields.includes(name) && "templated",
      ];
      return [
        name,
        { description: notes.filter(Boolean).join("; ") || undefined, examples: choices },
      ];
    },
  );
  return Object.fromEntries(fields) as Record<string, JsonSchema>;
}

/** What lets an editor complete a node's operator, and then that operator's parameters. */
export function nodeSchemaOf(catalog: Catalog): JsonSchema {
  const byName = classesOf(catalog).byName("operators");
  const operators = catalog.paths("operators").flatMap((path) => {
    const entry = catalog.operator(path);
    const names = byName.get(className(path))?.length === 1 ? [className(path), path] : [path];
    return entry ? [{ names, properties: parametersOf(entry) }] : [];
  });
  return {
    properties: { operator: { type: "string", examples: operators.map(({ names }) => names[0]) } },
    allOf: operators.map(({ names, properties }) => ({
      if: { properties: { operator: { enum: names } }, required: ["operator"] },
      then: { properties: { ...properties, params: { properties } } },
    })),
  };
}
