import { nodeSchemaOf } from "../catalog/editor-schema.ts";
import { documentSchemaFile } from "../spec/json-schema.ts";
import { type CatalogOptions, openCatalog } from "./catalog.ts";
import { write } from "./output.ts";

export type SchemaFlags = CatalogOptions & {
  output?: string;
  manifests?: boolean;
  operators?: boolean;
};

export async function exportSchemaCommand(flags: SchemaFlags): Promise<number> {
  const wantsCatalog = flags.operators ?? flags.catalog ?? flags.airflow;
  const node = wantsCatalog ? nodeSchemaOf(await openCatalog(flags)) : undefined;
  const schema = documentSchemaFile({ manifests: flags.manifests, node });
  write(flags.output, schema);
  return 0;
}
