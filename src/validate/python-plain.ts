// Starting Ruff costs more time and memory than everything else that we do, and most bodies are a
// few everyday statements. This vouches for those. It never refuses: all the rest goes to Ruff.
import { MAX_LINE } from "./python-gaps.ts";
import { Expressions, sure, UNSURE } from "./python-plain-expressions.ts";
import { AUGMENTED, importsOf, type Statement, statementsOf } from "../spec/python-tokens.ts";

const BUILTINS: ReadonlySet<string> = new Set(
  `Exception FileNotFoundError ImportError IndexError KeyError NotImplementedError OSError
  RuntimeError TimeoutError TypeError ValueError __name__ abs all any bool bytes chr dict divmod
  enumerate filter float format frozenset getattr hasattr hash int isinstance iter len list map max
  min next open ord print range repr reversed round set sorted str sum tuple type zip`.split(/\s+/),
);

/** Both keep well within CPython's limits on nesting. */
const MAX_BLOCKS = 6;
const MAX_TOKENS = 500;

/** The clauses that may directly precede each clause that continues a statement. */
const FOLLOWS = new Map([
  ["elif", ["if", "elif"]],
  ["else", ["if", "elif", "for", "while", "except"]],
  ["except", ["try", "except"]],
  ["finally", ["try", "except"]],
]);

function mayStandHere(keyword: string, previous: string, inLoop: boolean): boolean {
  if (!inLoop && (keyword === "break" || keyword === "continue")) return false;
  return FOLLOWS.get(keyword)?.includes(previous) ?? previous !== "try";
}

class Body {
  readonly #statements: Statement[];
  readonly #bound: Set<string>;
  readonly #outside: ReadonlySet<string>;
  #at = 0;

  constructor(code: string, parameters: string[], outside: ReadonlySet<string>) {
    this.#statements = statementsOf(code);
    this.#bound = new Set(parameters);
    this.#outside = outside;
  }

  read(): void {
    if (this.#next()) this.#block(-1, 0, false);
    sure(this.#at === this.#statements.length);
  }

  #next(): Statement | undefined {
    return this.#statements[this.#at];
  }

  #block(outer: number, depth: number, inLoop: boolean): void {
    const indent = this.#next()?.indent ?? "";
    sure(this.#next() && indent.length > outer && depth < MAX_BLOCKS);
    let previous = "";
    for (let next = this.#next(); next?.indent === indent; next = this.#next()) {
      const [keyword = ""] = next.tokens;
      sure(mayStandHere(keyword, previous, inLoop));
      const names = this.#statement(next);
      if (next.tokens.at(-1) === ":") {
        this.#block(indent.length, depth + 1, inLoop || keyword === "for" || keyword === "while");
      }
      if (keyword === "except") for (const name of names) this.#bound.delete(name);
      previous = keyword;
    }
    sure(previous !== "try");
  }

  /** Reads one statement or header, and returns the names that it binds. */
  #statement(statement: Statement): string[] {
    const { tokens } = statement;
    sure(tokens.length < MAX_TOKENS);
    const reader = new Expressions(tokens);
    const names = header(reader) ?? simple(reader, statement);
    sure(reader.peek() === "");
    for (const name of reader.used) {
      sure(this.#bound.has(name) || BUILTINS.has(name) || this.#outside.has(name));
    }
    for (const name of names) this.#bound.add(name);
    this.#at++;
    return names;
  }
}

function header(reader: Expressions): string[] | undefined {
  const takes = (...keywords: string[]): boolean => keywords.some((one) => reader.take(one));
  const names: string[] = [];
  if (takes("if", "elif", "while")) reader.expression();
  else if (takes("for")) {
    names.push(...reader.targets());
    sure(takes("in"));
    reader.expressions();
  } else if (takes("with", "except")) {
    reader.expression();
    if (takes("as")) names.push(reader.name());
  } else if (!takes("try", "else", "finally")) return undefined;
  sure(takes(":"));
  return names;
}

function importStatement(reader: Expressions): void {
  const dotted = (): void => {
    do sure(reader.name() !== "__future__");
    while (reader.take("."));
  };
  const from = reader.take("from");
  if (from) dotted();
  sure(reader.take("import"));
  do {
    if (from) reader.name();
    else dotted();
    if (reader.take("as")) reader.name();
  } while (reader.take(","));
}

function assignment(reader: Expressions, tokens: string[]): string[] {
  const sign = tokens.findIndex((token) => token === "=" || AUGMENTED.test(token));
  const call = tokens.indexOf("(");
  const names: string[] = [];
  // After a parenthesis, the sign most likely belongs to a keyword argument.
  if (sign >= 0 && (call < 0 || sign < call)) {
    if (tokens[sign] === "=") names.push(...reader.targets());
    else reader.used.push(...reader.target());
    sure(reader.take(tokens[sign] ?? ""));
  }
  reader.expressions();
  return names;
}

function simple(reader: Expressions, statement: Statement): string[] {
  const keyword = reader.peek();
  if (keyword === "import" || keyword === "from") {
    importStatement(reader);
    return importsOf(statement).map(([name]) => name);
  }
  if (reader.take("return")) {
    if (reader.peek() !== "") reader.expressions();
  } else if (reader.take("raise")) {
    if (reader.peek() !== "") reader.expression();
    if (reader.take("from")) reader.expression();
  } else if (reader.take("assert")) {
    reader.expression();
    if (reader.take(",")) reader.expression();
  } else if (!["pass", "break", "continue"].some((one) => reader.take(one))) {
    return assignment(reader, statement.tokens);
  }
  return [];
}

/** Whether a function body surely compiles, and defines each name before it uses it. */
export function isPlainBody(
  code: string,
  parameters: string[],
  outside: ReadonlySet<string>,
): boolean {
  if (code.length > MAX_LINE) return false;
  // Tabs, form feeds and joined lines have rules of their own for indentation.
  if (/[\0\t\f\p{Cs}]|\\[\r\n]/u.test(code)) return false;
  try {
    new Body(code, parameters, outside).read();
    return true;
  } catch (cause) {
    if (cause === UNSURE) return false;
    throw cause;
  }
}
