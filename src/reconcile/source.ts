import { deflateRawSync, inflateRawSync } from "node:zlib";
import { compileSpec, fragileNullsIn, parseEnvelope } from "../compile/compile.ts";
import type { CompiledDag } from "../compile/output.ts";
import { type CompileSettings, DEFAULT_SETTINGS } from "../compile/settings.ts";
import { locationOf, type TargetSettings } from "../spec/dag-target.ts";
import { isMap, MAX_DEPTH, valueAt } from "../spec/data.ts";
import { type Diagnostic, error } from "../spec/diagnostics.ts";
import { team } from "../spec/document.ts";
import { NULL_FIX } from "../spec/nulls.ts";
import type { Output } from "./claim.ts";
import { digestOf, type Rendered, render } from "./files.ts";

const WRONG_FOR_ANY_TARGET = /^(schema|limit|spec_version|dropped_null|unsupported|\w*cycle)$/;

/** zlib's default tables take longer to set up than a spec takes to compress. */
const LIGHT = { level: 1, windowBits: 12, memLevel: 5 };

/** What a spec says about where it goes and how, whether or not its document is valid. */
export interface Routing {
  targets: string[] | undefined;
  team: string | undefined;
  retain: boolean;
  suspend: boolean;
  paused: boolean | undefined;
}

export interface Compiled {
  output: Output | undefined;
  diagnostics: Diagnostic[];
}

export function routingOf(spec: unknown): Routing | undefined {
  const { value } = parseEnvelope(spec);
  return (
    value && {
      targets: value.targets && [...new Set(value.targets.map(({ name }) => name))],
      team: team.safeParse(valueAt(value, ["dag", "team"])).data,
      retain: value.deletionPolicy === "Retain",
      suspend: value.suspend ?? false,
      paused: value.paused,
    }
  );
}

/** The API server takes nesting that overflows our stack. Cut short, it still fails the limit. */
function boundedJson(spec: unknown): string {
  const cut = (value: unknown, depth: number): unknown => {
    if (Array.isArray(value)) return depth > 0 ? value.map((item) => cut(item, depth - 1)) : [];
    if (!isMap(value)) return value;
    const entries = depth > 0 ? Object.entries(value) : [];
    return Object.fromEntries(entries.map(([key, inner]) => [key, cut(inner, depth - 1)]));
  };
  try {
    return JSON.stringify(spec);
  } catch {
    return JSON.stringify(cut(spec, 2 * MAX_DEPTH));
  }
}

/** One generation of a DagSpec, and what it compiles to for each target. */
export class Source {
  /** Undefined if the spec is malformed outside its document. */
  readonly routing: Routing | undefined;
  /** Thousands of specs take far less memory compressed than as objects. */
  readonly #spec: Uint8Array;
  readonly #compiled = new WeakMap<object, Compiled>();

  constructor(
    readonly owner: string,
    spec: unknown,
    /** The document as it was applied, if kubectl has dropped nulls from it. */
    readonly applied?: string,
  ) {
    this.routing = routingOf(spec);
    // A copy, since zlib's result is part of a larger buffer.
    this.#spec = new Uint8Array(deflateRawSync(boundedJson(spec), LIGHT));
  }

  /** The findings for a resource with no usable target. Its catalog or policy may yet allow some. */
  checkAlone(): Diagnostic[] {
    const soften = (found: Diagnostic): Diagnostic =>
      !this.routing || WRONG_FOR_ANY_TARGET.test(found.code)
        ? found
        : { ...found, severity: "warning" };
    return this.#remember(DEFAULT_SETTINGS, () => ({
      output: undefined,
      diagnostics: this.#compile(DEFAULT_SETTINGS).diagnostics.map(soften),
    })).diagnostics;
  }

  compileFor(target: TargetSettings, settings: CompileSettings): Compiled {
    return this.#remember(settings, () => {
      const { value, diagnostics } = this.#compile(settings);
      return { output: value && this.#outputOf(value, target, settings), diagnostics };
    });
  }

  #remember(key: object, make: () => Compiled): Compiled {
    const compiled = this.#compiled.get(key) ?? make();
    this.#compiled.set(key, compiled);
    return compiled;
  }

  /** The text is kept for the first write only. */
  #outputOf(compiled: CompiledDag[], target: TargetSettings, settings: CompileSettings): Output {
    let kept: Rendered[] | undefined = this.#render(target, compiled);
    const dags = kept.map(({ files }) => files);
    const forget = (): void => (kept = undefined);
    const render = (): Rendered[] => {
      const rendered = kept ?? this.#render(target, this.#compile(settings).value ?? []);
      forget();
      return rendered;
    };
    // The same files in another place have not been published there.
    return { dags, digest: digestOf(dags, locationOf(target)), render, forget };
  }

  #render(target: TargetSettings, dags: CompiledDag[]): Rendered[] {
    return dags.map((dag) => render(dag, this.owner, target));
  }

  #compile(settings: CompileSettings): ReturnType<typeof compileSpec> {
    const spec = JSON.parse(inflateRawSync(this.#spec).toString()) as object;
    const compiled = compileSpec(spec, settings);
    if (this.applied === undefined) return compiled;
    const message = "kubectl apply dropped this null, which changes the DAG.";
    const dropped = fragileNullsIn({ ...spec, dag: JSON.parse(this.applied) as unknown }, settings)
      .filter((path) => valueAt({ spec }, path) === undefined)
      .map((path) => error("dropped_null", path, message, NULL_FIX));
    if (dropped.length === 0) return compiled;
    return { value: undefined, diagnostics: [...compiled.diagnostics, ...dropped] };
  }
}
