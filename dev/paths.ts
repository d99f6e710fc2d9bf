import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("..", import.meta.url));
export const CACHE = join(ROOT, ".cache");
export const BUILT_CLI = join(ROOT, "dist/main.js");
/** The command under test: `npm test` installs the package, and names that one. */
export const CLI = process.env.INSTALLED_CLI ?? BUILT_CLI;
