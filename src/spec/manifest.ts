import * as z from "zod";
import { API_VERSION, GROUP, namespaceName, resourceName } from "./dag-spec.ts";
import { type Data, valueAt } from "./data.ts";
import type { Path } from "./diagnostics.ts";
import { optional, text } from "./fields.ts";
import { type Parsed, parseWith } from "./issues.ts";
import { data } from "./values.ts";

const manifest = z.strictObject({
  apiVersion: z.literal(API_VERSION),
  kind: z.enum(["DagSpec", "DagTarget"]),
  metadata: z.looseObject({
    name: resourceName,
    namespace: optional(namespaceName, "The resource's namespace."),
    annotations: optional(z.record(text, text), "The resource's annotations."),
  }),
  spec: data.optional(),
  status: data.optional(),
});

export type Manifest = z.infer<typeof manifest>;

export function parseManifest(input: unknown): Parsed<Manifest> {
  return parseWith(manifest, input);
}

interface Listed {
  item: Data;
  at: Path;
  kind: unknown;
  isOurs: boolean;
}

/** A manifest itself, or the items of a `List`. */
export function manifestsIn(item: Data, at: Path = []): Listed[] {
  const [kind, apiVersion, items] = ["kind", "apiVersion", "items"].map((field) =>
    valueAt(item, [field]),
  );
  if (typeof kind === "string" && kind.endsWith("List") && Array.isArray(items)) {
    return items.flatMap((inner: Data, index) => manifestsIn(inner, [...at, "items", index]));
  }
  return [
    { item, at, kind, isOurs: typeof apiVersion === "string" && apiVersion.startsWith(GROUP) },
  ];
}
