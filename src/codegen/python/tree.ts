import { stringLiteral } from "./strings.ts";

/** An item within brackets. The prefix is `name=`, `"key": `, `**` or nothing. */
interface Item {
  prefix: string;
  value: Expr;
}

export type Expr =
  | { kind: "atom"; text: string }
  | { kind: "string"; value: string }
  | { kind: "brackets"; open: string; items: Item[]; close: string }
  | { kind: "chain"; receiver: Expr; call: Expr };

export type Statement =
  | { kind: "line"; before: string; value: Expr; after: string }
  | { kind: "block"; head: Statement[]; body: Statement[] | undefined; spaced: boolean }
  | { kind: "code"; source: string }
  | { kind: "blank" };

/** Keyword arguments. An undefined value leaves the keyword out. */
export type Keywords = Record<string, Expr | undefined>;

const NAME = /^[A-Za-z_]\w*(\.[A-Za-z_]\w*)*$/;

/** Text reaches the output through this check, as a number or as a string literal. */
function checked(text: string): string {
  if (!NAME.test(text)) throw new Error(`Not a Python name: ${JSON.stringify(text)}`);
  return text;
}

function positional(values: Expr[]): Item[] {
  return values.map((value) => ({ prefix: "", value }));
}

export function name(text: string): Expr {
  return { kind: "atom", text: checked(text) };
}

export const NONE = name("None");

export function bool(value: boolean): Expr {
  return name(value ? "True" : "False");
}

export function number(value: number | string): Expr {
  const text = String(value).replace("e+", "e");
  if (!/^-?\d+(\.\d+)?(e-?\d+)?$/.test(text)) throw new Error(`Not a number: ${text}`);
  return { kind: "atom", text };
}

export function string(value: string): Expr {
  return { kind: "string", value };
}

export function list(values: Expr[]): Expr {
  return { kind: "brackets", open: "[", items: positional(values), close: "]" };
}

export function tuple(first: Expr, second: Expr): Expr {
  return { kind: "brackets", open: "(", items: positional([first, second]), close: ")" };
}

/** `Literal["a", "b"]` */
export function generic(type: string, values: Expr[]): Expr {
  return { kind: "brackets", open: `${checked(type)}[`, items: positional(values), close: "]" };
}

/** A built-in type such as `list[str]`, or that or None. */
export function builtinType(text: string, optional: boolean): Expr {
  checked(text.replace(/\[(\w+)\]$/, ".$1"));
  return { kind: "atom", text: optional ? `${text} | None` : text };
}

export function set(values: Expr[]): Expr {
  if (values.length === 0) return call("set", []);
  return { kind: "brackets", open: "{", items: positional(values), close: "}" };
}

/** `base` names a dict that the entries go on top of. */
export function dict(entries: [string, Expr | undefined][], base?: string): Expr {
  const items = entries.flatMap(([key, value]) =>
    value ? [{ prefix: `${stringLiteral(key)}: `, value }] : [],
  );
  if (base) items.unshift({ prefix: "**", value: name(base) });
  return { kind: "brackets", open: "{", items, close: "}" };
}

function callItems(args: Expr[], keywords: Keywords): Item[] {
  const items = positional(args);
  for (const keyword in keywords) {
    const value = keywords[keyword];
    if (value) items.push({ prefix: `${checked(keyword)}=`, value });
  }
  return items;
}

export function call(callee: string, args: Expr[], keywords: Keywords = {}): Expr {
  const items = callItems(args, keywords);
  return { kind: "brackets", open: `${checked(callee)}(`, items, close: ")" };
}

/** A call on the result of a call. */
export function method(receiver: Expr, member: string, args: Expr[], keywords?: Keywords): Expr {
  return { kind: "chain", receiver, call: call(member, args, keywords) };
}

export function subscript(variable: string, key: string): Expr {
  return { kind: "atom", text: `${checked(variable)}[${stringLiteral(key)}]` };
}

/** An expression on one line. */
export function flat(expr: Expr): string {
  if (expr.kind === "atom") return expr.text;
  if (expr.kind === "string") return stringLiteral(expr.value);
  if (expr.kind === "chain") return `${flat(expr.receiver)}.${flat(expr.call)}`;
  const items = expr.items.map(({ prefix, value }) => prefix + flat(value));
  return expr.open + items.join(", ") + expr.close;
}

function line(before: string, value: Expr, after = ""): Statement {
  return { kind: "line", before, value, after };
}

export const BLANK: Statement = { kind: "blank" };

export function evaluate(value: Expr): Statement {
  return line("", value);
}

export function assign(variable: string, value: Expr): Statement {
  return line(`${checked(variable)} = `, value);
}

export function returning(value: Expr): Statement {
  return line("return ", value);
}

/** `a >> b` */
export function shift(upstream: string, downstream: Expr): Statement {
  return line(`${checked(upstream)} >> `, downstream);
}

export function withBlock(
  context: Expr,
  variable: string | undefined,
  body: Statement[],
): Statement {
  const head = [line("with ", context, variable ? ` as ${checked(variable)}:` : ":")];
  return { kind: "block", head, body, spaced: false };
}

export interface Definition {
  decorators: Expr[];
  name: string;
  /** Names; also `*` before keyword-only ones, `name=None` and `**name`. */
  parameters: string[];
  body: Statement[];
  isAsync?: boolean | undefined;
}

export function define({ decorators, parameters, body, ...rest }: Definition): Statement {
  const signature = parameters.map((text): Expr => {
    if (text !== "*") checked(text.replace(/^\*\*|=None$/, ""));
    return { kind: "atom", text };
  });
  const head = [
    ...decorators.map((decorator) => line("@", decorator)),
    line(rest.isAsync ? "async def " : "def ", call(rest.name, signature), ":"),
  ];
  return { kind: "block", head, body, spaced: true };
}

/** A user's own Python, which is only re-indented. */
export function code(source: string): Statement {
  return { kind: "code", source };
}

/** The same, where it defines a function and so stands apart. */
export function definition(source: string): Statement {
  return { kind: "block", head: [code(source)], body: undefined, spaced: true };
}

export function listUnlessEmpty(values: Expr[]): Expr | undefined {
  return values.length > 0 ? list(values) : undefined;
}
