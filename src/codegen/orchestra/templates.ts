// Jinja and XComs as Orchestra's expressions.
import type { Data } from "../../spec/data.ts";
import { type Path, quote } from "../../spec/diagnostics.ts";
import { isJinjaString, type JinjaTag, tagsOf } from "../../spec/jinja-tags.ts";
import { asTagged } from "../../spec/values.ts";
import { stringLiteral } from "../python/strings.ts";
import type { Context } from "./context.ts";
import { expression, literal } from "./ids.ts";
import { mapLeaves, plain } from "./inputs.ts";
import type { Step } from "./steps.ts";

const START = "ORCHESTRA.PIPELINE_RUN_STARTED_AT";
const DATE_FORMATS = new Map([
  ["ds", "%Y-%m-%d"],
  ["ds_nodash", "%Y%m%d"],
  ["ts", "%Y-%m-%dT%H:%M:%S+00:00"],
  ["ts_nodash", "%Y%m%dT%H%M%S"],
]);

/** Comments and raw blocks, which lie between a template's tags. */
const UNTAGGED = /\{#([^]*?)#\}|\{%([-+]?\s*raw\s*-?)%\}([^]*?)\{%([-+]?\s*endraw\s*[-+]?)%\}/;
const PULL = /^(?:ti|task_instance)\.xcom_pull\((?:task_ids=)?'([^']+)'(?:,key='([^']+)')?\)$/;

export function isPython({ type }: Step): boolean {
  return /^@(task|short_circuit|(branch_)?(virtualenv|external_python)|branch)$|^((Branch)?(Python(Virtualenv)?|ExternalPython)|ShortCircuit)Operator$/.test(
    type,
  );
}

/** The code that gives an XCom from a Python task's `result`, if it is one that the task returns. */
export function resultCode(producer: Step, key = "return_value"): string | undefined {
  const { task, keywords } = producer;
  if (!isPython(producer) || task?.mapping) return undefined;
  if (key === "return_value") return "result";
  const isSplit =
    (task?.kind === "python_task" && task.multiple_outputs) || keywords.multiple_outputs;
  return isSplit ? `result[${stringLiteral(key)}]` : undefined;
}

/** What the text between two tags renders to. A minus sign in a mark strips the space beside it. */
function untagged(text: string): string {
  // Each piece of text is followed by a comment, or by a raw block's opening, content and closing.
  const parts = text.split(UNTAGGED) as (string | undefined)[];
  const strip = (piece = "", before = "", after = ""): string => {
    const rest = before.endsWith("-") ? piece.trimStart() : piece;
    return after.startsWith("-") ? rest.trimEnd() : rest;
  };
  let [result, previous] = ["", ""];
  for (let at = 0; at < parts.length; at += 5) {
    const [piece, comment, opening, raw, closing] = parts.slice(at, at + 5);
    result += strip(piece, previous, comment ?? opening) + strip(raw, opening, closing);
    previous = comment ?? closing ?? "";
  }
  return result;
}

/** One spelling for a tag's content, without spaces and with single quotes. */
function normalised({ tokens }: JinjaTag): string {
  return tokens
    .map((token) => (isJinjaString(token) ? `'${token.slice(1, -1)}'` : token))
    .join(" ")
    .replace(/('[^']*')|(?<=\W) | (?=\W)/g, "$1");
}

/** Translates the values of one task. */
export class Templates {
  constructor(
    readonly step: Step,
    readonly context: Context,
  ) {}

  value(value: Data, path: Path, isRendered: boolean): Data {
    return mapLeaves(value, path, (leaf, at) => {
      if (typeof leaf === "string") return isRendered ? this.text(leaf, at) : literal(leaf);
      const tag = asTagged(leaf);
      if (tag?.$type !== "xcom") return plain(leaf, at, this.context.losses);
      const found = this.xcom(this.context.byNodeId.get(tag.node), tag.key, at);
      if (!found)
        this.context.losses.add(at, "Orchestra has no output for this XCom, so it is null.");
      return found ? expression(found) : null;
    });
  }

  text(text: string, path: Path): string {
    const tags = tagsOf(text);
    if (!Array.isArray(tags) || tags.some(({ kind }) => kind === "statement")) {
      this.context.losses.add(
        path,
        "Orchestra has no Jinja statements, so this text is not rendered.",
      );
      return literal(text);
    }
    let [done, pending, at] = ["", "", 0];
    for (const tag of tags) {
      const source = text.slice(tag.start, tag.end);
      const before = text.slice(at, tag.start);
      pending += untagged(source.startsWith("{{-") ? before.trimEnd() : before);
      const content = normalised(tag);
      const constant = /^'([^'\\]*)'$/.exec(content)?.[1];
      const found = constant === undefined ? this.#expression(content, path) : undefined;
      if (found) [done, pending] = [done + literal(pending) + expression(found), ""];
      else pending += constant ?? this.#unrendered(source, path);
      at = source.endsWith("-}}") ? text.length - text.slice(tag.end).trimStart().length : tag.end;
    }
    // Jinja drops one line break at the end.
    return done + literal(pending + untagged(text.slice(at).replace(/\n$/, "")));
  }

  /** The expression for what an earlier task returned. */
  xcom(producer: Step | undefined, key: string | undefined, path: Path): string | undefined {
    if (!producer || producer.rank >= this.step.rank || producer.task?.mapping) return undefined;
    const code = resultCode(producer, key);
    if (code && /^\w*$/.test(key ?? ""))
      return this.context.output(producer, key ?? "return_value", code);
    if (isPython(producer) || (key ?? "return_value") !== "return_value") return undefined;
    const message = `This reads the output "results" of ${quote(producer.name)}.`;
    this.context.losses.add(path, `${message} Check that its job sets one, and its shape.`);
    return this.context.output(producer, "results");
  }

  #unrendered(source: string, path: Path): string {
    this.context.losses.add(path, `Orchestra cannot render ${quote(source)}, so it stays as text.`);
    return source;
  }

  #expression(content: string, path: Path): string | undefined {
    const { inputs, losses, byName } = this.context;
    const member = (owner: string): string | undefined =>
      new RegExp(String.raw`^${owner}(?:\.(\w+)|\['([^']+)'\]|\.get\('([^']+)'\))$`)
        .exec(content)
        ?.slice(1)
        .find(Boolean);
    const param = inputs.params.get(member("params") ?? "");
    if (param) return `inputs.${param}`;
    const variable = member(String.raw`var\.value`);
    if (variable) return `inputs.${inputs.variable(variable, path)}`;
    const [, producer, key] = PULL.exec(content) ?? [];
    if (producer) return this.xcom(byName.get(producer), key, path);
    if (content === "run_id") {
      losses.add(path, "Orchestra's run id is a UUID, with no date in it.");
      return "ORCHESTRA.PIPELINE_RUN_ID";
    }
    const days = /^macros\.ds_add\(ds,(-?\d+)\)$/.exec(content)?.[1];
    const format = DATE_FORMATS.get(days ? "ds" : content);
    if (!format) return undefined;
    losses.add(path, "Orchestra has no logical date. This uses the time at which the run started.");
    return `format_date(${days ? `add_days(${START}, ${days})` : START}, '${format}', 'UTC')`;
  }
}
