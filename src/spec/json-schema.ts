import * as z from "zod";
import { API_VERSION, dagSpecSpec } from "./dag-spec.ts";
import { dagTargetSpec } from "./dag-target.ts";
import { document } from "./document.ts";
import { shortSchema, widen } from "./short/schema.ts";

export type JsonSchema = z.core.JSONSchema.JSONSchema;

const SHORTEST_SHARED = 150;

/** What a schema accepts, as JSON Schema. */
export function inputSchema(schema: z.ZodType): JsonSchema {
  return z.toJSONSchema(schema, { io: "input" });
}

/** What a document may be, short forms included. */
export function documentSchema(): JsonSchema {
  const { $defs = {}, ...full } = inputSchema(document);
  return {
    ...shortSchema(full),
    $defs: Object.fromEntries(Object.entries($defs).map(([name, one]) => [name, widen(one)])),
  };
}

/** Tasks, groups and overlays repeat long fields, so each is written once and referred to. */
function withSharedFields(schema: JsonSchema): JsonSchema {
  const names = new Map<string, string>();
  const $defs = { ...schema.$defs };
  const refer = (name: string, field: JsonSchema): JsonSchema => {
    const text = JSON.stringify(field);
    if (text.length < SHORTEST_SHARED) return field;
    if (!names.has(text)) names.set(text, `${name}_${names.size}`);
    $defs[names.get(text) as string] = field;
    return { $ref: `#/$defs/${names.get(text)}` };
  };
  const shared = JSON.parse(JSON.stringify(schema), (key, value: Record<string, JsonSchema>) =>
    key === "properties"
      ? Object.fromEntries(Object.entries(value).map(([name, field]) => [name, refer(name, field)]))
      : value,
  ) as JsonSchema;
  return { ...shared, $defs };
}

/** A DagSpec's `spec`, around the schema of its document. */
export function dagSpecSchema(dag: JsonSchema): JsonSchema {
  const schema = inputSchema(dagSpecSpec.omit({ dag: true }));
  const field: JsonSchema = { description: "The DAG.", anyOf: [dag, { type: "null" }] };
  return { ...schema, properties: { dag: field, ...schema.properties } };
}

function manifestOf(kind: string, spec: JsonSchema): JsonSchema {
  return {
    if: { properties: { kind: { const: kind } }, required: ["kind"] },
    then: { properties: { spec: { ...spec, $schema: undefined } } },
  };
}

/** For an editor: a bare document, a DagSpec or a DagTarget. Manifests of other kinds pass. */
function anyFile({ $defs, $schema, ...dag }: JsonSchema): JsonSchema {
  const reference = { $ref: "#/$defs/document" };
  const head: JsonSchema = {
    properties: {
      apiVersion: { type: "string", examples: [API_VERSION] },
      kind: { type: "string", examples: ["DagSpec", "DagTarget"] },
      metadata: {
        type: "object",
        properties: { name: { type: "string" }, namespace: { type: "string" } },
      },
    },
    allOf: [
      manifestOf("DagSpec", dagSpecSchema(reference)),
      manifestOf("DagTarget", inputSchema(dagTargetSpec)),
    ],
  };
  return {
    $schema,
    type: "object",
    if: { required: ["apiVersion"] },
    then: head,
    else: reference,
    $defs: { ...$defs, document: dag },
  };
}

interface SchemaOptions {
  manifests?: boolean | undefined;
  /** More that each node must fit. */
  node?: JsonSchema | undefined;
}

/** The JSON Schema that we publish, as a file's text. */
export function documentSchemaFile({ manifests, node }: SchemaOptions = {}): string {
  const shared = withSharedFields(documentSchema());
  const each = { $ref: "#/$defs/catalog" };
  const dag: JsonSchema = node
    ? {
        ...shared,
        allOf: [
          { properties: { nodes: { items: each }, templates: { additionalProperties: each } } },
        ],
        $defs: { ...shared.$defs, catalog: node },
      }
    : shared;
  const schema = manifests
    ? { title: "DagSpec file", ...anyFile(dag) }
    : { title: "DagSpec document", ...dag };
  return `${JSON.stringify(schema, null, node ? undefined : 2)}\n`;
}
