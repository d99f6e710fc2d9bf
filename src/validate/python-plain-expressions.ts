import { PYTHON_KEYWORDS } from "../spec/fields.ts";
import { statementsOf, stringParts } from "../spec/python-tokens.ts";

/** Thrown at whatever is not plainly right, which says nothing about whether it is wrong. */
export const UNSURE = new Error("Not plain Python");

export function sure(condition: unknown): asserts condition {
  if (!condition) throw UNSURE;
}

const BINARY = new Set("+ - * / // % ** @ << >> & | ^ < > <= >= == != in".split(" "));
const CONSTANT = /^(None|True|False|(0|[1-9]\d{0,30}(_\d{3}){0,9})(\.\d+)?(e\d+)?)$/;
const FORMAT_PART = /\{\{|\}\}|\{([^{}:!=#\\\n]+)(?:![rsa])?(?::[^{}"'\\\n]*)?\}|[{}]/g;

/** Keeps far below the depth at which Python, or we, would run out of stack. */
const MAX_DEPTH = 30;

/** Reads the everyday expressions of one statement, and notes the names that they use. */
export class Expressions {
  /** The names read so far, less those of comprehensions and lambdas. */
  used: string[] = [];
  readonly #tokens: string[];
  #at = 0;
  #depth = 0;

  constructor(tokens: string[]) {
    this.#tokens = tokens;
  }

  /** The empty string stands for the end. */
  peek(ahead = 0): string {
    return this.#tokens[this.#at + ahead] ?? "";
  }

  take(token: string): boolean {
    const found = this.peek() === token;
    if (found) this.#at++;
    return found;
  }

  name(): string {
    const token = this.peek();
    sure(/^[A-Za-z_]\w*$/.test(token) && !PYTHON_KEYWORDS.has(token) && this.take(token));
    return token;
  }

  /** Reads items with commas between them, and then `end`. */
  listUntil(end: string, item: () => void): void {
    while (!this.take(end)) {
      item();
      sure(this.take(",") || this.peek() === end);
    }
  }

  /** Reads what is assigned to, and returns the names that it binds. */
  target(): string[] {
    const names: string[] = [];
    if (this.take("(")) this.listUntil(")", () => names.push(this.name()));
    else if (![".", "["].includes(this.peek(1))) names.push(this.name());
    else {
      this.used.push(this.name());
      this.#trailers();
      sure(this.peek(-1) !== ")");
    }
    return names;
  }

  targets(): string[] {
    const names = this.target();
    while (this.take(",")) names.push(...this.target());
    return names;
  }

  expressions(): void {
    do this.expression();
    while (this.take(","));
  }

  expression(): void {
    sure(++this.#depth < MAX_DEPTH);
    if (this.take("lambda")) this.#lambda();
    else {
      this.#logic();
      if (this.take("if")) {
        this.#logic();
        sure(this.take("else"));
        this.expression();
      }
    }
    this.#depth--;
  }

  #lambda(): void {
    const [start, names]: [number, string[]] = [this.used.length, []];
    this.listUntil(":", () => names.push(this.name()));
    sure(new Set(names).size === names.length);
    this.expression();
    this.#forget(names, start);
  }

  #forget(names: string[], start: number): void {
    this.used.push(...this.used.splice(start).filter((name) => !names.includes(name)));
  }

  #logic(): void {
    do {
      this.take("not");
      do this.#operand();
      while (this.#binary());
    } while (this.take("and") || this.take("or"));
  }

  #binary(): boolean {
    if (this.take("is")) this.take("not");
    else if (this.take("not")) sure(this.take("in"));
    else return BINARY.has(this.peek()) && this.take(this.peek());
    return true;
  }

  #operand(): void {
    if (!this.take("-")) this.take("~");
    const token = this.peek();
    if (this.take("(")) this.#display(")", () => this.expression());
    else if (this.take("[")) this.#display("]", () => this.expression());
    else if (this.take("{")) this.#braces();
    else if (CONSTANT.test(token)) this.#at++;
    else if (/["']$/.test(token)) while (/["']$/.test(this.peek())) this.#string();
    else this.used.push(this.name());
    this.#trailers();
  }

  /** Reads a list of items up to `end`, or one item and its comprehension. */
  #display(end: string, item: () => void): void {
    if (this.take(end)) return;
    const start = this.used.length;
    const unpacks = this.peek().startsWith("*");
    item();
    if (this.peek() === "for") {
      sure(!unpacks);
      this.#comprehension(start);
    } else if (this.take(",")) return this.listUntil(end, item);
    sure(this.take(end));
  }

  #comprehension(start: number): void {
    const element = this.used.splice(start);
    const names: string[] = [];
    while (this.take("for")) {
      const clause = this.used.length;
      const bound = this.targets();
      sure(this.take("in"));
      this.#logic();
      this.#forget(names, clause);
      names.push(...bound);
      const conditions = this.used.length;
      while (this.take("if")) this.#logic();
      this.#forget(names, conditions);
    }
    this.used.push(...element.filter((name) => !names.includes(name)));
  }

  #braces(): void {
    let isMap: boolean | undefined;
    this.#display("}", () => {
      const unpacks = this.take("**");
      if (unpacks) this.used.push(this.name());
      else this.expression();
      const paired = !unpacks && this.take(":");
      if (paired) this.expression();
      isMap ??= unpacks || paired;
      sure(isMap === (unpacks || paired));
    });
  }

  #trailers(): void {
    for (;;) {
      if (this.take(".")) this.name();
      else if (this.take("(")) this.#call();
      else if (this.take("[")) this.#subscript();
      else return;
    }
  }

  #call(): void {
    const keywords = new Set<string>();
    this.#display(")", () => {
      const keyword = this.peek(1) === "=" ? this.name() : this.peek() === "**" && "**";
      if (keyword) {
        sure(!keywords.has(keyword));
        keywords.add(keyword);
        this.#at++;
      } else {
        sure(keywords.size === 0);
        this.take("*");
      }
      this.expression();
      sure(!keyword || this.peek() !== "for");
    });
  }

  #subscript(): void {
    do {
      if (this.peek() !== ":") this.expression();
      for (let colons = 0; colons < 2 && this.take(":"); colons++) {
        if (![":", ",", "]"].includes(this.peek())) this.expression();
      }
    } while (this.take(","));
    sure(this.take("]"));
  }

  #string(): void {
    const parts = stringParts(this.#tokens[this.#at++]);
    // These escapes can be malformed.
    sure(parts && /^[fr]?$/.test(parts.prefix) && !/\\[xuUN]/.test(parts.body));
    if (parts.prefix !== "f") return;
    for (const [part, field] of parts.body.matchAll(FORMAT_PART)) {
      sure(part.length > 1);
      if (field === undefined) continue;
      const inner = new Expressions(statementsOf(field)[0]?.tokens ?? []);
      inner.expression();
      sure(inner.peek() === "");
      this.used.push(...inner.used);
    }
  }
}
