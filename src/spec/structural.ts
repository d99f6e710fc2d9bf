import type { JsonSchema } from "./json-schema.ts";
import { VARIABLE_PATTERN } from "./short/schema.ts";

/** The subset of OpenAPI that a CustomResourceDefinition takes. */
interface Structural {
  description?: string | undefined;
  type?: string | undefined;
  format?: string | undefined;
  nullable?: true | undefined;
  pattern?: string;
  "x-kubernetes-int-or-string"?: true;
  default?: unknown;
  properties?: Record<string, Structural>;
  additionalProperties?: Structural;
  items?: Structural;
  "x-kubernetes-preserve-unknown-fields"?: true | undefined;
}

function schemas(value: unknown): JsonSchema[] {
  return [value].flat().filter((one): one is JsonSchema => typeof one === "object");
}

function distinct<T>(values: (T | undefined)[]): T[] {
  return [...new Set(values)].filter((value) => value !== undefined);
}

/** A schema and, for a union, all its members. */
function withMembers(schema: JsonSchema): JsonSchema[] {
  const types = Array.isArray(schema.type) ? schema.type.map((type) => ({ type })) : undefined;
  const members = schemas(schema.anyOf ?? schema.oneOf ?? types);
  if (members.length === 0) return [schema];
  return [{ description: schema.description, isUnion: true }, ...members.flatMap(withMembers)];
}

function describe(all: JsonSchema[]): string | undefined {
  const choices = distinct(all.flatMap((one) => one.enum ?? [one.const]));
  const listed = choices.length > 0 ? [`One of: ${choices.join(", ")}.`] : [];
  return [...distinct(all.map((one) => one.description)), ...listed].join(" ") || undefined;
}

/** Kubernetes has no typed unions, so alternatives merge into one schema that admits them all. */
function merge(alternatives: JsonSchema[], preserve: true | undefined): Structural {
  const all = alternatives.flatMap(withMembers);
  const members = all.filter((one) => !one.isUnion && one.type !== "null");
  const [type, ...others] = new Set(members.map((one) => one.type as string | undefined));
  const description = describe(all);
  if (type === undefined || others.length > 0) {
    return { description, nullable: true, ...mergeMixed(members, preserve) };
  }
  const merged: Structural = {
    description,
    type,
    format: members[0]?.format,
    nullable: all.some((one) => one.type === "null") || undefined,
    default: members[0]?.default,
  };
  if (type === "array") {
    return { ...merged, items: merge(schemas(members.map((one) => one.items)), preserve) };
  }
  return type === "object" ? { ...merged, ...mergeObjects(members, preserve) } : merged;
}

/** Alternatives of several types have no type, but may still check a string or describe a map. */
function mergeMixed(members: JsonSchema[], preserve: true | undefined): Structural {
  const untyped = { "x-kubernetes-preserve-unknown-fields": true } as const;
  const others = members.filter(({ pattern }) => pattern !== VARIABLE_PATTERN);
  if (others.length < members.length && others.every(({ type }) => type && type !== "string")) {
    const isInteger = others.every(({ type }) => type === "integer");
    return {
      ...(isInteger ? { "x-kubernetes-int-or-string": true } : untyped),
      pattern: VARIABLE_PATTERN,
    };
  }
  const maps = members.filter(({ properties = {} }) => Object.keys(properties).length > 0);
  return maps.length > 0 ? { ...mergeObjects(maps, preserve), ...untyped } : untyped;
}

/** What is a field of another kind of node, such as `arguments`, may be any argument of an operator. */
function fieldOf({ properties = {} }: JsonSchema, name: string): unknown {
  return properties[name] ?? ("operator" in properties && "task_id" in properties ? {} : undefined);
}

function mergeObjects(members: JsonSchema[], preserve: true | undefined): Structural {
  const names = distinct(members.flatMap((one) => Object.keys(one.properties ?? {})));
  if (names.length > 0) {
    const properties = names.map((name): [string, Structural] => [
      name,
      merge(schemas(members.map((one) => fieldOf(one, name))), preserve),
    ]);
    return {
      "x-kubernetes-preserve-unknown-fields": preserve,
      properties: Object.fromEntries(properties),
    };
  }
  const values = merge(schemas(members.map((one) => one.additionalProperties)), preserve);
  if (values.type) return { additionalProperties: values };
  return { "x-kubernetes-preserve-unknown-fields": true };
}

/**
 * Types and descriptions only. The API server would stop at required fields, choices and unknown
 * fields one by one, or prune them; the operator reports them together, with suggestions.
 */
export function structural(schema: JsonSchema, options: { preserveUnknown: boolean }): Structural {
  return merge([schema], options.preserveUnknown || undefined);
}
