// The JSON Schema of a document as people may type it, made from that of a full one.
import type { JsonSchema } from "../json-schema.ts";
import { EVENTS } from "./rewriter.ts";
import { DURATION } from "../durations.ts";

export const VARIABLE_PATTERN = "\\$\\{\\{ *vars\\.";

const VARIABLE: JsonSchema = { type: "string", pattern: VARIABLE_PATTERN };
const TEXT: JsonSchema = { type: "string" };
const TEXTS: JsonSchema = { type: "array", items: TEXT };
const NULL: JsonSchema = { type: "null" };
const ANY_MAP: JsonSchema = { type: "object" };
const SPAN: JsonSchema = { type: "string", pattern: DURATION.source };
const INCLUDE: JsonSchema = {
  type: "object",
  properties: {
    $type: { const: "include", type: "string", description: "Takes the text from a file." },
    path: { type: "string", description: "A key of spec.files, or a file beside the document." },
  },
  required: ["$type", "path"],
  additionalProperties: false,
};

type Fields = Record<string, JsonSchema>;

function either({ description, ...schema }: JsonSchema, ...others: JsonSchema[]): JsonSchema {
  return { description, anyOf: [schema, ...others] };
}

/** What else a field may be, by its name. */
const ALSO: Record<string, JsonSchema[]> = {
  ...Object.fromEntries(
    [
      "code",
      "raw_code",
      "until_code",
      "doc_md",
      "description",
      "description_md",
      "tooltip",
      "text",
    ].map((name) => [name, [INCLUDE]]),
  ),
  ...Object.fromEntries(
    ["operator", "notifier", "email", "template_searchpath", "time"].map((name) => [name, [TEXT]]),
  ),
  ...Object.fromEntries(EVENTS.map((name) => [name, [TEXT, ANY_MAP, { type: "array" }]])),
  schedule: [TEXT, { type: "array" }],
  expression: [TEXT, { type: "array" }],
  items: [{ type: "array" }],
  seconds: [SPAN],
  retry_exponential_backoff: [{ type: "boolean" }],
};

function shortFields(fields: Fields): Fields {
  const short: Fields = {};
  for (const [name, field] of Object.entries(fields)) {
    const also = name.endsWith("_seconds") ? [SPAN] : ALSO[name];
    short[name] = also ? either(field, ...also) : field;
    if (name === "inlets" || name === "outlets")
      short[name] = either(field, TEXT, ANY_MAP, { type: "array" });
    if (name.endsWith("_seconds") && !("type" in fields)) {
      const description = `Short for ${name}, such as 5m or 1h30m.`;
      short[name.slice(0, -"_seconds".length)] = {
        description,
        anyOf: [SPAN, VARIABLE, { type: "number" }, ANY_MAP, NULL],
      };
    }
  }
  for (const event of "callbacks" in fields ? EVENTS : [])
    short[`${event}_callback`] = { description: `Short for callbacks.${event}.` };
  if (!("parent_group" in fields)) return short;
  return {
    ...short,
    needs: { description: "The nodes that run before this one.", anyOf: [TEXT, TEXTS, NULL] },
    extends: {
      description: "The templates that this node starts from.",
      anyOf: [TEXT, TEXTS, NULL],
    },
  };
}

function widenObject(schema: JsonSchema): JsonSchema {
  const fields = Object.entries(schema.properties as Fields).map(([name, field]) => [
    name,
    widen(field),
  ]);
  const properties = shortFields(Object.fromEntries(fields) as Fields);
  const isNode = "parent_group" in properties;
  const takesArguments = ["operator", "decorator", "notifier"].some((name) => name in properties);
  return {
    ...schema,
    properties,
    required: isNode ? undefined : schema.required?.filter((name) => !name.endsWith("_seconds")),
    // Only the catalog knows a class's parameters.
    ...(takesArguments && { additionalProperties: true }),
  };
}

export function widen(schema: JsonSchema): JsonSchema {
  const { anyOf, oneOf, items, additionalProperties: values, type, ...rest } = schema;
  const members = anyOf ?? oneOf;
  if (members) return { ...rest, anyOf: members.map(widen) };
  if (type === "array" && items) return { ...schema, items: widen(items as JsonSchema) };
  if (schema.properties) return widenObject(schema);
  if (typeof values === "object") return { ...schema, additionalProperties: widen(values) };
  const types = [type].flat();
  const isNarrow = types.includes("string")
    ? !!(schema.pattern ?? schema.enum)
    : types.some((one) => one && one !== "null");
  return isNarrow ? either(schema, VARIABLE) : schema;
}

export function shortSchema(full: JsonSchema): JsonSchema {
  const short = widen(full);
  const fields = short.properties as Fields;
  fields.templates = {
    description: "Fields that nodes share through extends, by name.",
    anyOf: [{ type: "object", additionalProperties: ANY_MAP }, NULL],
  };
  for (const form of fields.params?.anyOf ?? []) {
    if (typeof form.additionalProperties === "object")
      form.additionalProperties = either(form.additionalProperties, { not: ANY_MAP });
  }
  return short;
}
