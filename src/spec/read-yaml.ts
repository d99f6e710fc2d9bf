import * as yaml from "yaml";
import { type Data, isMap, MAX_DEPTH, toJson } from "./data.ts";
import { type Diagnostic, error, type Path, printable, quote, warning } from "./diagnostics.ts";
import { isManifest as hasManifestKeys, readClean } from "./read-clean.ts";
import { type Dialect, isSurprising, mapIn, plainKey, plainScalar } from "./scalars.ts";
import { type Anchors, findAnchors, nodeAt, offsetOf, offsetWithin } from "./yaml-places.ts";

export interface Position {
  line: number;
  column: number;
}

export type Located = Diagnostic & { position: Position };

/** One document of a YAML or JSON file. */
export interface YamlDocument {
  /** Undefined if the text could not be read. A manifest is given as Kubernetes would store it. */
  value: Data | undefined;
  isManifest: boolean;
  diagnostics: Located[];
  /** Where a path, or its nearest part that exists, stands in the text; or a place within its value. */
  locate: (path: Path, within?: Diagnostic["within"]) => Position;
}

interface ReadOptions {
  /** Reads scalars by YAML 1.1, as Python's programs do. */
  dialect?: "PyYAML";
  /** Gives the meaning of a value with a tag of the format's own, or undefined to refuse it. */
  tag?: (tag: string, value: Data) => Data | undefined;
}

/** Far more than 5,000 tasks hold, and far less than an alias bomb expands to. */
const MAX_VALUES = 2_000_000;
const STANDARD_TAG = /^tag:yaml.org,2002:(str|int|float|bool|null|map|seq|merge)$/;

class Refusal extends Error {
  constructor(
    readonly node: unknown,
    readonly diagnostic: Diagnostic,
  ) {
    super(diagnostic.message);
  }
}

class Converter {
  readonly findings: { node: unknown; diagnostic: Diagnostic }[] = [];
  readonly #expanded = new Map<unknown, { value: Data; size: number }>();
  #count = 0;

  constructor(
    readonly anchors: Anchors,
    readonly dialect: Dialect,
    readonly options: ReadOptions,
  ) {}

  value(node: unknown, path: Path, depth = 0): Data {
    this.#checkSize(node, depth);
    if (!yaml.isNode(node)) return null;
    if (yaml.isAlias(node)) {
      const anchor = this.anchors.get(node);
      if (anchor) return this.#expand(anchor, path, depth);
      throw new Refusal(node, error("yaml", path, `No anchor is named ${quote(node.source)}.`));
    }
    const value = this.#untagged(node, path, depth);
    if (!node.tag || STANDARD_TAG.test(node.tag)) return value;
    const meaning = this.options.tag?.(node.tag, value);
    if (meaning !== undefined) return meaning;
    throw new Refusal(node, error("yaml", path, `The tag ${quote(node.tag)} is not supported.`));
  }

  #untagged(node: yaml.Scalar | yaml.YAMLMap | yaml.YAMLSeq, path: Path, depth: number): Data {
    if (yaml.isScalar(node)) return this.#scalar(node, path);
    if (yaml.isMap(node)) return this.#map(node, path, depth);
    return node.items.map((item, index) => this.value(item, [...path, index], depth + 1));
  }

  /** Each anchor is converted once, so that even a bomb is counted quickly. */
  #expand(anchor: unknown, path: Path, depth: number): Data {
    const known = this.#expanded.get(anchor);
    const before = this.#count;
    const value = known ? known.value : this.value(anchor, path, depth + 1);
    this.#count += known?.size ?? 0;
    this.#expanded.set(anchor, { value, size: this.#count - before });
    this.#checkSize(anchor, depth);
    return value;
  }

  #checkSize(node: unknown, depth: number): void {
    if (++this.#count <= MAX_VALUES && depth <= 2 * MAX_DEPTH) return;
    const message = "The document is too large or too deep once its aliases are expanded.";
    throw new Refusal(node, error("limit", [], message));
  }

  #scalar(node: yaml.Scalar, path: Path): Data {
    const text = String(node.source);
    if (node.tag ? node.tag.endsWith(":str") : node.type !== "PLAIN") return text;
    const value = plainScalar(text, this.dialect);
    if (isSurprising(text, value, this.dialect)) this.#altered(node, path, toJson(value));
    return value;
  }

  #altered(node: yaml.Scalar, path: Path, stored: string): void {
    if (path.at(-2) === "position") return;
    const [code, verb] =
      this.dialect === "kubectl"
        ? (["kubectl_alters", "kubectl stores"] as const)
        : (["yaml", "YAML reads"] as const);
    const message = `${verb} ${printable(String(node.source))} as ${stored}.`;
    const fix = "If you mean the text, put it in quotes.";
    this.findings.push({ node, diagnostic: warning(code, path, message, fix) });
  }

  #key(node: unknown, path: Path): string {
    if (!yaml.isScalar(node)) {
      const fix = "A value that starts with {{ needs quotes.";
      throw new Refusal(node, error("yaml", path, "A key must be plain text.", fix));
    }
    const text = String(node.source);
    const key = node.type === "PLAIN" ? plainKey(text, this.dialect) : text;
    if (key !== text) this.#altered(node, [...path, key], `the key ${quote(key)}`);
    return key;
  }

  #map(node: yaml.YAMLMap, path: Path, depth: number): Data {
    const entries = new Map<string, Data>();
    const written = new Set<string>();
    for (const pair of node.items) {
      const key = this.#key(pair.key, path);
      if (key === "<<" && (pair.key as yaml.Scalar).type === "PLAIN") {
        // kubectl lets a merge replace the keys above it; YAML itself does not.
        const merged = [...this.#merged(pair.value, path, depth)];
        const winning = merged.filter(([name]) => this.dialect === "kubectl" || !entries.has(name));
        for (const [name, value] of winning) entries.set(name, value);
        continue;
      }
      if (written.has(key)) {
        const diagnostic = error("yaml", [...path, key], "This key is given twice.");
        this.findings.push({ node: pair.key, diagnostic });
      }
      written.add(key);
      entries.set(key, this.value(pair.value, [...path, key], depth + 1));
    }
    return mapIn(this.dialect, [...entries]);
  }

  #merged(node: unknown, path: Path, depth: number): Map<string, Data> {
    const merged = new Map<string, Data>();
    for (const map of [this.value(node, path, depth + 1)].flat()) {
      if (!isMap(map)) throw new Refusal(node, error("yaml", path, "Only maps can be merged."));
      for (const [key, value] of Object.entries(map)) if (!merged.has(key)) merged.set(key, value);
    }
    return merged;
  }
}

/** What YAML's own message leaves unsaid. */
function likelyFix(line: string): string | undefined {
  if (line.includes("{{")) return "A value with {{ in it needs quotes.";
  if (/(^ *|[:-])\u00a0/.test(line)) return "Replace the no-break space (U+00A0) with a plain one.";
  if (line.startsWith("```")) return "Remove the Markdown fence.";
  return /^ *\t/.test(line) ? "Indent with spaces." : undefined;
}

function convert(
  document: yaml.Document,
  lines: yaml.LineCounter,
  text: string,
  options: ReadOptions,
): YamlDocument {
  const at = (offset: number): Position => {
    const { line, col } = lines.linePos(offset);
    return { line, column: col };
  };
  const root = document.contents;
  const isManifest = yaml.isMap(root) && root.has("apiVersion") && root.has("kind");
  const [broken] = document.errors;
  const anchors: Anchors =
    !broken && text.includes("*") ? findAnchors(document) : new Map<never, never>();
  const locate: YamlDocument["locate"] = (path, within) => {
    const [found, value] = nodeAt(root, path, anchors);
    return at((within && offsetWithin(value, within, text)) ?? offsetOf(found));
  };
  const failed = (diagnostic: Diagnostic, offset: number): YamlDocument => {
    const diagnostics = [{ ...diagnostic, position: at(offset) }];
    return { value: undefined, isManifest, diagnostics, locate };
  };
  if (broken) {
    const [line = ""] = text.slice(lines.lineStarts[at(broken.pos[0]).line - 1]).split("\n", 1);
    return failed(
      error("yaml", [], `${printable(broken.message)}.`, likelyFix(line)),
      broken.pos[0],
    );
  }
  try {
    const converter = new Converter(
      anchors,
      options.dialect ?? (isManifest ? "kubectl" : "YAML"),
      options,
    );
    const value = converter.value(root, []);
    const diagnostics = converter.findings.map(({ node, diagnostic }) => ({
      ...diagnostic,
      position: at(offsetOf(node)),
    }));
    return { value, isManifest, diagnostics, locate };
  } catch (refusal) {
    if (refusal instanceof Refusal) return failed(refusal.diagnostic, offsetOf(refusal.node));
    throw refusal;
  }
}

/**
 * The stream's syntax trees, or the offset at which they get too deep. The library's next step
 * recurses, and an overflow of the stack there can end the whole process.
 */
function treesOf(text: string, lines: yaml.LineCounter): yaml.CST.Token[] | number {
  const parser = new yaml.Parser(lines.addNewLine);
  const trees: yaml.CST.Token[] = [];
  lines.addNewLine(0);
  for (const lexeme of new yaml.Lexer().lex(text)) {
    for (const tree of parser.next(lexeme)) trees.push(tree);
    if (parser.stack.length > 3 * MAX_DEPTH) return parser.offset;
  }
  return [...trees, ...parser.end()];
}

/** Stands for a text of which nothing could be read. */
export function refusedText(fault: Diagnostic, position = { line: 1, column: 1 }): YamlDocument[] {
  const diagnostics = [{ ...fault, position }];
  return [{ value: undefined, isManifest: false, diagnostics, locate: () => position }];
}

function tooDeep({ line, col }: { line: number; col: number }): YamlDocument[] {
  const fault = error("limit", [], `Nesting is deeper than ${MAX_DEPTH} levels.`);
  return refusedText(fault, { line, column: col });
}

/** The thorough reader, which knows every place and explains every fault. */
export function readStream(typed: string, reading: ReadOptions = {}): YamlDocument[] {
  const lineCounter = new yaml.LineCounter();
  const composer = new yaml.Composer({ schema: "failsafe", uniqueKeys: false });
  // YAML ends a line at a lone CR too, which the library overlooks.
  const text = typed.replace(/\r(?!\n)/g, "\n");
  const trees = treesOf(text, lineCounter);
  if (typeof trees === "number") return tooDeep(lineCounter.linePos(trees));
  return [...composer.compose(trees)]
    .map((document) => convert(document, lineCounter, text, reading))
    .filter(({ value }) => value !== null);
}

/** Reads each document of a YAML stream or a JSON file. Empty documents are passed over. */
export function readYaml(text: string, options: ReadOptions = {}): YamlDocument[] {
  const values = readClean(text, options.dialect);
  if (!values) return readStream(text, options);
  // Places are needed only for findings, so only then is the text read again.
  let located: YamlDocument[] | undefined;
  return values.map((value, index) => ({
    value,
    isManifest: hasManifestKeys(value),
    diagnostics: [],
    locate: (path, within) =>
      (located ??= readStream(text, options))[index]?.locate(path, within) ?? {
        line: 1,
        column: 1,
      },
  }));
}
