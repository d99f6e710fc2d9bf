import { valueAt, walk, without } from "../spec/data.ts";
import { type Diagnostic, type Path, quote, warning } from "../spec/diagnostics.ts";
import type { Document } from "../spec/document.ts";
import type { Graph } from "../spec/graph.ts";
import type { Policy } from "../spec/policy.ts";
import { hasJinja } from "../spec/jinja-tags.ts";
import { pythonSources } from "./python-sources.ts";
import { statementsOf, stringParts } from "../spec/python-tokens.ts";

const KEYS = "password passwd secret token api_key access_key private_key credential".split(" ");
const HARMLESS_SUFFIXES = ["_id", "_name", "_path", "_file", "_field", "_url", "_ref"];
const MIN_LENGTH = 6;
const MAX_VERDICTS = 1000;

const FIX = "Keep it in a Connection or Variable, since the document is published as it is.";

/** Maps from one id or name to another, which hold no values. */
const NAME_MAPS = new Set([
  "connections",
  "variables",
  "owner_links",
  "values_display",
  "access_control",
]);

/** So that `api_key`, `apiKey` and `API-KEY` are one word. */
function squash(text: string): string {
  return text.toLowerCase().replace(/[-_ ]/g, "");
}

class Detector {
  readonly #words: string[];
  readonly #suffixes: string[];
  readonly #minLength: number;
  readonly #verdicts = new Map<string, boolean>();

  constructor({ secretKeys, secretIgnoreSuffixes, secretMinLength }: Policy) {
    this.#words = (secretKeys ?? KEYS).map(squash);
    this.#suffixes = (secretIgnoreSuffixes ?? HARMLESS_SUFFIXES).map((one) => one.toLowerCase());
    this.#minLength = secretMinLength ?? MIN_LENGTH;
  }

  mentionsSecret(text: string): boolean {
    const squashed = squash(text);
    return this.#words.some((word) => squashed.includes(word));
  }

  isSecret(key: string, value: string): boolean {
    return value.length >= this.#minLength && this.#isSecretKey(key) && !hasJinja(value);
  }

  #isSecretKey(key: string): boolean {
    let verdict = this.#verdicts.get(key);
    if (verdict === undefined) {
      const snake = key.replace(/(?<=[a-z])(?=[A-Z])|-/g, "_").toLowerCase();
      verdict = this.mentionsSecret(key) && !this.#suffixes.some((end) => snake.endsWith(end));
      if (this.#verdicts.size >= MAX_VERDICTS) this.#verdicts.clear();
      if (key.length < 100) this.#verdicts.set(key, verdict);
    }
    return verdict;
  }
}

const detectors = new WeakMap<Policy, Detector>();

/** The name that the literal at a token is given to: `name = …`, `"name": …` or `x["name"] = …`. */
function keyBefore(tokens: string[], at: number): string | undefined {
  const [sign, before] = [tokens[at - 1], tokens[at - 2]];
  if (sign === ":") return stringParts(before)?.body;
  if (sign !== "=") return undefined;
  if (before === "]") return stringParts(tokens[at - 3])?.body;
  return tokens[at - 3] === ":" && before === "str" ? tokens[at - 4] : before;
}

function* secretsInCode(code: string, detector: Detector): Iterable<string> {
  if (!detector.mentionsSecret(code)) return;
  for (const { line, tokens } of statementsOf(code)) {
    for (const [at, token] of tokens.entries()) {
      const [literal, key] = [stringParts(token), keyBefore(tokens, at)];
      if (!literal || !key || (literal.prefix.includes("f") && literal.body.includes("{")))
        continue;
      if (detector.isSecret(key, literal.body))
        yield `${quote(key)} in the statement at line ${line}`;
    }
  }
}

/** The name that a text goes by. */
function nameOf(document: Document, path: Path): unknown {
  const last = path.at(-1);
  // A param's default and a list's items go by the name above them.
  if (last === "default" || typeof last === "number") return path.at(-2);
  // A pod's variable is a name beside a value, and its secrets only name Kubernetes Secrets.
  if (last === "value") return valueAt(document, [...path.slice(0, -1), "name"]) ?? last;
  return last === "secret" && path.slice(-4, -1).includes("secrets") ? undefined : last;
}

/** Warns of what looks like a secret. A finding names the key, and never the value. */
export function checkSecrets(document: Document, graph: Graph, policy: Policy): Diagnostic[] {
  if (policy.secretScan === false) return [];
  const detector = detectors.get(policy) ?? new Detector(policy);
  detectors.set(policy, detector);
  const found: Diagnostic[] = [];
  walk(without(document, "edges"), (value, path) => {
    const last = path.at(-1);
    if (typeof value !== "string") return !NAME_MAPS.has(last as string) || path[0] === "nodes";
    const key = nameOf(document, path);
    if (typeof key === "string" && detector.isSecret(key, value)) {
      found.push(warning("secret", [...path], `${quote(key)} seems to hold a secret.`, FIX));
    }
    return true;
  });
  for (const { code, path } of pythonSources(document, graph)) {
    for (const place of secretsInCode(code, detector)) {
      found.push(warning("secret", path, `${place} seems to hold a secret.`, FIX));
    }
  }
  return found;
}
