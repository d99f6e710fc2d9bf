// Bundles the CLI. One chunk per command starts faster than hundreds of modules, and leaves out
// client-node's generated API classes, which alone would take 60 MB of memory.
import { chmodSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build, type Metafile, type Plugin } from "esbuild";
import { BUILT_CLI, ROOT } from "./paths.ts";

const DIST = join(ROOT, "dist");
const STORE_SDKS = ["@aws-sdk/*", "@azure/*", "@google-cloud/*"];
// Two read their WebAssembly from beside themselves. openpgp's licence, the LGPL, asks that it
// can be replaced, and Graphviz has a licence of its own. All are loaded only when needed.
export const EXTERNAL = [
  "@astral-sh/ruff-wasm-nodejs",
  "minijinja-js",
  "openpgp",
  "@viz-js/viz",
  ...STORE_SDKS,
];

/** client-node does not declare that its modules are free of side effects, though they are. */
const shakeClientNode: Plugin = {
  name: "shake-client-node",
  setup(builder) {
    builder.onResolve({ filter: /^\./ }, ({ path, resolveDir }) => {
      const inside = resolveDir.includes(join("@kubernetes", "client-node"));
      return inside ? { path: join(resolveDir, path), sideEffects: false } : undefined;
    });
  },
};

/** Stands in for a module, for the importers whose path has this part. */
function replaced(filter: RegExp, importers: string, contents: string): Plugin {
  const namespace = filter.source;
  return {
    name: namespace,
    setup(builder) {
      builder.onResolve({ filter }, ({ path, importer, namespace: from }) =>
        from === "file" && importer.includes(importers) ? { path, namespace } : undefined,
      );
      builder.onLoad({ filter, namespace }, () => ({ contents }));
    },
  };
}

/** Only client-node's own clients use it. It loads Unicode tables, and a module that Node warns of. */
const noNodeFetch = replaced(/^node-fetch$/, "client-node", "module.exports = {};");

/** An import reads every export, and from Node 22 on, one of them loads all of undici. */
const lazyHttp = replaced(/^(node:)?http$/, "", 'module.exports = require("node:http");');

/** The MCP SDK keeps all of zod alive, and so each command would load its fifty translations. */
const englishOnly: Plugin = {
  name: "english-only",
  setup(builder) {
    builder.onLoad({ filter: /zod.v4.locales.index\.js$/ }, () => ({
      contents: 'export { default as en } from "./en.js";',
    }));
  },
};

function licenses({ outputs }: Metafile): string {
  const inputs = Object.values(outputs).flatMap((output) => Object.keys(output.inputs));
  const packages = inputs.flatMap(
    (path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? [],
  );
  const sections = [...new Set(packages)].sort().map((folder) => {
    const read = (name: string): string => readFileSync(join(ROOT, folder, name), "utf8");
    const { name, version, license } = JSON.parse(read("package.json")) as Record<string, string>;
    const texts = readdirSync(join(ROOT, folder)).filter((file) =>
      /^(licen[cs]e|notice)/i.test(file),
    );
    return [`${name} ${version} (${license})`, ...texts.map(read)].join("\n\n");
  });
  return sections.join(`\n${"-".repeat(80)}\n`);
}

rmSync(DIST, { recursive: true, force: true });
const { metafile } = await build({
  absWorkingDir: ROOT,
  entryPoints: { main: "src/cli/main.ts", index: "src/index.ts" },
  outdir: DIST,
  bundle: true,
  splitting: true,
  platform: "node",
  format: "esm",
  target: "node20.19",
  // Less text starts sooner. Names stay, for stack traces.
  minifySyntax: true,
  minifyWhitespace: true,
  lineLimit: 200,
  metafile: true,
  logLevel: "warning",
  plugins: [shakeClientNode, noNodeFetch, lazyHttp, englishOnly],
  // Its default build is CommonJS, which cannot be shaken and starts slower.
  alias: { yaml: "./node_modules/yaml/browser/index.js" },
  external: EXTERNAL,
  // The bundled CommonJS packages call require.
  banner: {
    js: 'import { createRequire as makeRequire } from "node:module"; const require = makeRequire(import.meta.url);',
  },
});
writeFileSync(join(DIST, "THIRD_PARTY_LICENSES.txt"), licenses(metafile));
chmodSync(BUILT_CLI, 0o755);
