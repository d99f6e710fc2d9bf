import * as z from "zod";
import { checkLimits, walk } from "../spec/data.ts";
import { type Diagnostic, didYouMean, error, quote } from "../spec/diagnostics.ts";
import * as f from "../spec/fields.ts";
import { optional } from "../spec/fields.ts";
import { type Parsed, parseWith } from "../spec/issues.ts";
import { data, keywordValues } from "../spec/values.ts";
import { compileConfig, configNames, placeholdersIn } from "./config.ts";

const typeName = z.enum([
  ...(["string", "integer", "number", "boolean", "array", "object"] as const),
  ...(["timedelta", "datetime", "callable", "instance"] as const),
]);

const types = z.union([typeName, z.array(typeName).min(1)], {
  error: `Expected one or a list of: ${typeName.options.join(", ")}.`,
});

const parameter = z.strictObject({
  type: optional(types, "What the parameter takes. Default: anything."),
  items: optional(types, "What a list's items are."),
  choices: optional(z.array(f.text), "The only strings allowed."),
  required: optional(f.flag, "Whether the parameter must be given."),
});

const parameters = z.record(f.text, parameter);

const constructorFields = {
  path: f.importPath.describe("The class's import path."),
  params: optional(parameters, "The constructor's parameters, BaseOperator's aside."),
  template_fields: optional(z.array(f.text), "The parameters that Airflow renders."),
  template_ext: optional(z.array(f.text), "The endings that make such a text a file's name."),
  open: optional(f.flag, "Whether the constructor takes other keywords too."),
  branch: optional(f.flag, "Whether the operator chooses among its downstream tasks."),
  deprecated: optional(f.flag, "Whether using the class gives a warning."),
};

const describedClass = z.strictObject(constructorFields);

const decorator = z.strictObject({
  name: f.identifier.describe("What follows @task., or task for the plain decorator."),
  ...constructorFields,
});

const configSchema = z.record(f.text, data);

const blueprint = z.strictObject({
  name: f.text.describe("The name that steps use."),
  version: optional(f.integer(1), "The blueprint's version. Default: 1."),
  path: f.importPath.describe("The class's import path."),
  config_class: optional(f.codeName, "The name of its config model, if the same module has it."),
  config: optional(configSchema, "The JSON Schema of a step's config."),
});

const nodeKind = z.strictObject({
  name: f.matching(/^[a-z0-9_.-]+$/, "a lowercase name").describe("A custom node's handler."),
  description: optional(f.text, "One line for authors."),
  config: optional(configSchema, "The JSON Schema of a node's config."),
  operator: f.importPath.describe("The operator that a node becomes."),
  params: optional(keywordValues, "Its arguments, in which ${{ config.name }} is replaced."),
});

const field = f.matching(/^\w+(\.[\w-]+)*$/, "a node's field, such as retries or params.conn_id");

const template = z.strictObject({
  id: f.key.describe("The id that template_ref names."),
  version: optional(f.text, "The template's current version."),
  description: optional(f.text, "One line for authors."),
  locked: optional(z.record(field, data), "The value that each of these fields must have."),
  required: optional(z.array(field), "The fields that a node must set."),
});

const catalogFile = z.strictObject({
  airflow: optional(f.text, "The Airflow that was probed. With it, providers lists all there are."),
  providers: optional(z.record(f.key, f.text), "Each installed provider's version, by short name."),
  base_params: optional(parameters, "BaseOperator's parameters."),
  operators: optional(z.array(describedClass), "Operators, sensors and transfers."),
  notifiers: optional(z.array(describedClass), "Notifiers for callbacks and deadlines."),
  decorators: optional(z.array(decorator), "TaskFlow decorators."),
  blueprints: optional(z.array(blueprint), "Blueprints for steps."),
  node_kinds: optional(z.array(nodeKind), "Kinds of custom node."),
  templates: optional(z.array(template), "Templates for template_ref."),
});

export type CatalogFile = z.infer<typeof catalogFile>;
export type TypeName = z.infer<typeof typeName>;
export type Parameter = z.infer<typeof parameter>;
export type DescribedClass = z.infer<typeof describedClass>;
export type Blueprint = z.infer<typeof blueprint>;
export type NodeKind = z.infer<typeof nodeKind>;
export type Template = z.infer<typeof template>;

function checkNodeKind(kind: NodeKind, index: number): Diagnostic[] {
  const found: Diagnostic[] = [];
  if (!compileConfig(kind)) {
    const message = "This is not a JSON Schema that can be checked.";
    found.push(error("schema", ["node_kinds", index, "config"], message));
  }
  const declared = configNames(kind);
  walk(kind.params, (value, path) => {
    if (typeof value !== "string") return;
    for (const name of placeholdersIn(value).filter((one) => !declared.includes(one))) {
      const message = `The config has no property ${quote(name)}.`;
      const at = ["node_kinds", index, "params", ...path];
      found.push(error("schema", at, message, didYouMean(name, declared)));
    }
  });
  return found;
}

export function parseCatalog(input: unknown): Parsed<CatalogFile> {
  const beyond = checkLimits(input);
  if (beyond.length > 0) return { value: undefined, diagnostics: beyond };
  const parsed = parseWith(catalogFile, input);
  const diagnostics = parsed.value?.node_kinds?.flatMap(checkNodeKind) ?? [];
  return diagnostics.length > 0 ? { value: undefined, diagnostics } : parsed;
}
