import { type AirflowSymbol, homeOf, SYMBOL_NAMES } from "../../catalog/symbols.ts";
import { PYTHON_KEYWORDS } from "../../spec/fields.ts";
import { append } from "../../spec/graph.ts";
import type { AirflowVersion } from "../../spec/versions.ts";
import type { Statement } from "./tree.ts";
import { flatMap } from "../../spec/quick.ts";

/** Users' code may call any of these, so nothing of ours may hide one. */
const BUILTINS = `abs aiter all anext any ascii bin bool breakpoint bytearray bytes callable chr
  classmethod compile complex copyright credits delattr dict dir divmod enumerate eval exec exit
  filter float format frozenset getattr globals hasattr hash help hex id input int isinstance
  issubclass iter len license list locals map max memoryview min next object oct open ord pow print
  property quit range repr reversed round set setattr slice sorted staticmethod str sum super tuple
  type vars zip Ellipsis NotImplemented`.split(/\s+/);
const BUILTIN_EXCEPTION = /^([A-Z]\w*)?(Error|Exception(Group)?|Warning|Iteration|Exit|Interrupt)$/;

const MODULES = ["datetime", "pendulum"] as const;
type Module = (typeof MODULES)[number];

/** The standard modules that a DAG may well import. Any other merely sorts with the installed. */
const STANDARD =
  /^(base64|builtins|calendar|collections|dataclasses|datetime|decimal|enum|fractions|functools|http|importlib|ipaddress|itertools|json|logging|math|operator|os|pathlib|random|re|shlex|shutil|socket|ssl|statistics|string|subprocess|sys|textwrap|time|types|typing|urllib|uuid|zoneinfo)\b/;

export const DAG_VARIABLE = "dag";

const RESERVED: ReadonlySet<string> = new Set([
  ...PYTHON_KEYWORDS,
  ...BUILTINS,
  ...SYMBOL_NAMES,
  ...MODULES,
  DAG_VARIABLE,
  // Linters refuse these for looking like digits.
  ...["l", "I", "O"],
]);

/** Two such names and an operator still fit on a line. */
const MAX_VARIABLE = 32;

/** isort's order: constants, classes, then the rest. */
function memberOrder(member: string): string {
  const rank = /^[A-Z][A-Z\d_]+( |$)/.test(member) ? 0 : /^[A-Z]/.test(member) ? 1 : 2;
  return `${rank}${member.toLowerCase()}`;
}

function importLine(module: string, members: string[]): string {
  const line = `from ${module} import ${members.join(", ")}`;
  if (line.length <= 100) return line;
  return `from ${module} import (\n${members.map((member) => `    ${member},\n`).join("")})`;
}

/** As isort has them: one line for the plain names, and one for each alias. */
function importLines(module: string, members: string[]): string[] {
  const sorted = members.toSorted((a, b) => (memberOrder(a) < memberOrder(b) ? -1 : 1));
  const plain = sorted.filter((member) => !member.includes(" as "));
  return flatMap(sorted, (member) => {
    if (member.includes(" as ")) return [importLine(module, [member])];
    return member === plain[0] ? [importLine(module, plain)] : [];
  });
}

/** The names of one DAG file: what it imports and what it defines. No two collide. */
export class Scope {
  /** What stands between the imports and the DAG. */
  readonly definitions: Statement[] = [];
  readonly #defined = new Map<string, string>();
  readonly #taken = new Set<string>();
  readonly #nextNumber = new Map<string, number>();
  readonly #modules = new Set<Module>();
  readonly #imported = new Map<string, string>();
  readonly #members = new Map<string, string[]>();

  constructor(readonly version: AirflowVersion) {}

  /** A free name: the wish, else the wish with the suffix, else a numbered one. */
  claim(wish: string, suffix = ""): string {
    const isFree = (name: string): boolean =>
      !RESERVED.has(name) && !BUILTIN_EXCEPTION.test(name) && !this.#taken.has(name);
    // Names such as __name__ and __builtins__ belong to the interpreter.
    const stem = wish.replace(/^__+/, "_");
    let name = isFree(stem) ? stem : stem + suffix;
    while (!isFree(name)) {
      const number = this.#nextNumber.get(stem) ?? 2;
      this.#nextNumber.set(stem, number + 1);
      name = `${stem}${suffix}_${number}`;
    }
    this.#taken.add(name);
    return name;
  }

  /** A variable named after a task or group id. */
  variable(id: string, kind: "task" | "group"): string {
    const word = id.replace(/\W/g, "_").replace(/^(?=\d)/, `${kind}_`);
    return this.claim(word.slice(0, MAX_VARIABLE), `_${kind}`);
  }

  /** Defines something once however often it is asked for, and gives its name. */
  define(key: string, wish: string, make: (name: string) => Statement[]): string {
    let name = this.#defined.get(key);
    if (name === undefined) {
      name = this.claim(wish);
      this.#defined.set(key, name);
      this.definitions.push(...make(name));
    }
    return name;
  }

  module(name: Module): string {
    this.#modules.add(name);
    return name;
  }

  airflow(symbol: AirflowSymbol): string {
    const { module, member } = homeOf(symbol, this.version);
    return this.#import(module, member, () => member);
  }

  /** The local name of an object that a document names by its import path. */
  object(path: string): string {
    const known = this.#imported.get(path);
    if (known) return known;
    const dot = path.lastIndexOf(".");
    const member = path.slice(dot + 1);
    return this.#import(path.slice(0, dot), member, () => this.claim(member));
  }

  #import(module: string, member: string, localName: () => string): string {
    const key = `${module}.${member}`;
    let local = this.#imported.get(key);
    if (local === undefined) {
      local = localName();
      this.#imported.set(key, local);
      append(this.#members, module, local === member ? member : `${member} as ${local}`);
    }
    return local;
  }

  /** The import block: the standard library first, then all that is installed. */
  imports(): string {
    const whole = [...this.#modules]
      .sort()
      .map((module) => ({ module, lines: [`import ${module}`] }));
    const parts = [...this.#members]
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .map(([module, members]) => ({ module, lines: importLines(module, members) }));
    const section = (standard: boolean): string[] =>
      flatMap([...whole, ...parts], ({ module, lines }) =>
        STANDARD.test(module) === standard ? lines : [],
      );
    return [section(true), section(false)]
      .filter((lines) => lines.length > 0)
      .map((lines) => `${lines.join("\n")}\n`)
      .join("\n");
  }
}
