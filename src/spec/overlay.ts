import { type Data, isMap, orderedMap, own, Tag } from "./data.ts";
import type { Path } from "./diagnostics.ts";
import { type Document, type Overlay, replaceable } from "./document.ts";
import { asTagged } from "./values.ts";

type Aliases = Record<string, string> | undefined;

const QUOTED = String.raw`(?<quote>["'])(?<name>[\w.-]+)(?=\k<quote>)`;

/** Patterns whose `name` group is a literal id, and which end where that id ends. */
function references(jinjaRoot: string, calls: string): { jinja: RegExp[]; python: RegExp[] } {
  const root = String.raw`(?<![\w.])${jinjaRoot}`;
  return {
    jinja: [
      new RegExp(String.raw`${root}\.(?!get\()(?<name>\w+)\b`, "g"),
      new RegExp(String.raw`${root}(?:\[|\.get\()\s*${QUOTED}`, "g"),
    ],
    python: [new RegExp(String.raw`\b(?:${calls})\(\s*(?:(?:conn_id|key)\s*=\s*)?${QUOTED}`, "g")],
  };
}

const CONNECTIONS = references("conn", "get_connection|get_hook|Connection\\.get");
const VARIABLES = references(String.raw`var\.(?:value|json)`, "Variable\\.get");
const JINJA_BLOCK = /\{\{[^]*?(?:\}\}|$)|\{%[^]*?(?:%\}|$)/g;

function rename(text: string, patterns: RegExp[], aliases: Aliases): string {
  // The dotted form goes last: it may turn into the bracket form, which must not be renamed again.
  return patterns.reduceRight(
    (result, pattern) =>
      result.replace(pattern, (match: string, ...rest: unknown[]) => {
        const { name, quote } = rest.at(-1) as { name: string; quote?: string };
        const alias = own(aliases, name);
        if (alias === undefined) return match;
        const before = match.slice(0, -name.length);
        const fits = quote !== undefined || /^[A-Za-z_]\w*$/.test(alias);
        return fits ? before + alias : `${before.slice(0, -1)}['${alias}']`;
      }),
    text,
  );
}

function renameIn(language: "jinja" | "python", text: string, overlay: Overlay): string {
  const connected = rename(text, CONNECTIONS[language], overlay.connections);
  return rename(connected, VARIABLES[language], overlay.variables);
}

function aliasString(text: string, field: string, overlay: Overlay): string {
  const connection = /(^|_)conn_id$/.test(field) ? own(overlay.connections, text) : undefined;
  return connection ?? text.replace(JINJA_BLOCK, (block) => renameIn("jinja", block, overlay));
}

function aliasValue(value: Data, field: string, overlay: Overlay): Data {
  if (typeof value === "string") return aliasString(value, field, overlay);
  if (Array.isArray(value)) return value.map((item) => aliasValue(item, "", overlay));
  const tagged = asTagged(value);
  if (tagged?.$type === "function") {
    return new Tag({ ...tagged, source: renameIn("python", tagged.source, overlay) });
  }
  if (tagged?.$type === "toolset") {
    return new Tag({ ...tagged, conn_id: aliasString(tagged.conn_id, "conn_id", overlay) });
  }
  if (tagged?.$type === "object") {
    const args = tagged.args && aliasValue(tagged.args, "", overlay);
    const kwargs = tagged.kwargs && aliasValue(tagged.kwargs, "", overlay);
    return new Tag({ ...tagged, args, kwargs });
  }
  if (!isMap(value)) return value;
  const entries = Object.entries(value);
  return orderedMap(entries.map(([key, inner]) => [key, aliasValue(inner, key, overlay)]));
}

const VALUE_FIELDS = new Set(
  `params arguments decorator_kwargs config mapping callbacks deadlines schedule inlets
  outlets default_args user_defined_macros`.split(/\s+/),
);

function withAliases<T extends object>(part: T, overlay: Overlay): T {
  const entries = Object.entries(part).map(([field, value]: [string, Data]) => {
    if (VALUE_FIELDS.has(field)) return [field, aliasValue(value, field, overlay)];
    if (field === "loop" && isMap(value)) return [field, withAliases(value, overlay)];
    const isCode = field === "code" || field === "until_code";
    if (!isCode || typeof value !== "string") return [field, value];
    return [field, aliasString(renameIn("python", value, overlay), field, overlay)];
  });
  return Object.fromEntries(entries) as T;
}

interface Overlaid {
  document: Document;
  /** Where a path of the result stands in the original. */
  origin: (path: Path) => Path;
}

/** The document as it runs in an environment. One without that overlay is used as it is. */
export function applyOverlay(base: Document, environment: string | undefined): Overlaid {
  const overlay = environment === undefined ? undefined : own(base.environments, environment);
  if (!overlay || environment === undefined) return { document: base, origin: (path) => path };

  const replacements = Object.fromEntries(
    Object.entries(overlay).filter(([field, value]) => field in replaceable && value !== undefined),
  );
  let document: Document = { ...base, ...replacements };
  for (const [name, value] of Object.entries(overlay.params_defaults ?? {})) {
    const param = { ...own(document.params, name), default: value ?? undefined };
    document.params = { ...document.params, [name]: param };
  }
  if (overlay.connections ?? overlay.variables) {
    const nodes = document.nodes?.map((node) => withAliases(node, overlay));
    document = { ...withAliases(document, overlay), params: document.params, nodes };
  }

  const origin = (path: Path): Path => {
    const [field = "", name = "", keyword, ...rest] = path;
    if (field in replacements) return ["environments", environment, ...path];
    const isDefault = field === "params" && keyword === "default";
    if (!isDefault || own(overlay.params_defaults, String(name)) === undefined) return path;
    return ["environments", environment, "params_defaults", name, ...rest];
  };
  return { document, origin };
}
