import { type Data, type DataMap, ExactNumber, orderedMap, Tag, toJson } from "./data.ts";

const NULL = /^(~|null|Null|NULL|)$/;
const TRUE = /^(true|True|TRUE)$/;
const FALSE = /^(false|False|FALSE)$/;
const DECIMAL = /^[-+]?(\.\d+|\d+(\.\d*)?)([eE][-+]?\d+)?$/;
const NOT_FINITE = /^([-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN))$/;
/** Most scalars are words, which no dialect takes for anything else. */
const SURELY_TEXT = /^([A-Za-z_].{5}|[a-eg-mp-su-xz])/;
const SURROGATE = /[\uD800-\uDFFF]/;

function common(text: string): Data {
  if (NULL.test(text)) return null;
  if (TRUE.test(text)) return true;
  if (FALSE.test(text)) return false;
  return NOT_FINITE.test(text) ? NaN : text;
}

/** An unquoted scalar by YAML 1.2, which JSON is a part of, with no digit lost. */
export function exactScalar(text: string): Data {
  if (/^([-+]?\d+|0o[0-7]+|0x[\da-fA-F]+)$/.test(text)) {
    return Number.isSafeInteger(+text) ? +text : new ExactNumber(BigInt(text).toString());
  }
  if (!DECIMAL.test(text)) return common(text);
  if (!Number.isInteger(+text)) return +text;
  const digits = String(+text);
  return new ExactNumber(digits.includes("e") ? digits : `${digits}.0`);
}

/** An unquoted scalar as kubectl reads it: YAML 1.1's booleans, and Go's number syntax. */
export function kubectlScalar(text: string): Data {
  if (/^(y|Y|yes|Yes|YES|on|On|ON)$/.test(text)) return true;
  if (/^(n|N|no|No|NO|off|Off|OFF)$/.test(text)) return false;
  if (!/^[-+.\d]/.test(text)) return common(text);
  const digits = text.replaceAll("_", "");
  const based = /^([-+]?)(0x[\da-f]+|0b[01]+|0o?[0-7]+)$/i.exec(digits);
  if (!based) return DECIMAL.test(digits) ? +digits : common(text);
  const [, sign, magnitude = ""] = based;
  return (sign === "-" ? -1 : 1) * Number(magnitude.replace(/^0(?=\d)/, "0o"));
}

const TIMESTAMP =
  /^\d{4}-(\d\d-\d\d|\d\d?-\d\d?([Tt]|[ \t]+)\d\d?:\d\d:\d\d(\.\d*)?([ \t]*(Z|[-+]\d\d?(:\d\d)?))?)$/;

function pythonNumber(text: string): Data | undefined {
  const digits = text.replaceAll("_", "");
  if (/^[-+]?(0b[01_]+|0[0-7_]+|0x[\da-fA-F_]+)$/.test(text)) return kubectlScalar(text);
  if (/^([-+]?(0|[1-9][\d_]*)|([-+]?\d[\d_]*\.|\.\d)[\d_]*([eE][-+]\d+)?)$/.test(text))
    return exactScalar(digits);
  if (!/^[-+]?([1-9][\d_]*(:[0-5]?\d)+|\d[\d_]*(:[0-5]?\d)+\.[\d_]*)$/.test(text)) return undefined;
  const size = digits.split(":").reduce((total, part) => total * 60 + Math.abs(+part), 0);
  return text.startsWith("-") ? -size : size;
}

/** An unquoted scalar as PyYAML reads it. A date or a time is a `datetime` Tag, with its text as typed. */
export function pythonScalar(text: string): Data {
  if (/^(yes|Yes|YES|on|On|ON)$/.test(text)) return true;
  if (/^(no|No|NO|off|Off|OFF)$/.test(text)) return false;
  if (TIMESTAMP.test(text)) return new Tag({ $type: "datetime", value: text });
  return pythonNumber(text) ?? common(text);
}

/** Whose rules give an unquoted scalar its meaning. */
export type Dialect = "YAML" | "kubectl" | "PyYAML";

const READERS = { YAML: exactScalar, kubectl: kubectlScalar, PyYAML: pythonScalar };

export function plainScalar(text: string, dialect: Dialect): Data {
  return SURELY_TEXT.test(text) ? text : READERS[dialect](text);
}

/** Whether an unquoted scalar's value may not be what its author meant. */
export function isSurprising(text: string, value: Data, dialect: Dialect): boolean {
  if (value === text || dialect === "PyYAML") return false;
  if (dialect === "YAML") return /^[1-9]\d*\.\d0$/.test(text);
  if (typeof value === "number" && String(value) !== text) return true;
  const exact = exactScalar(text);
  return value !== exact && !(exact instanceof ExactNumber);
}

/** What an unquoted key becomes. */
export function plainKey(text: string, dialect: Dialect): string {
  const stored = dialect === "kubectl" ? plainScalar(text, dialect) : text;
  return typeof stored === "string" ? stored : toJson(stored);
}

/** Kubernetes sorts keys by their bytes. */
export function byKey([a]: [string, Data], [b]: [string, Data]): number {
  if (SURROGATE.test(a) || SURROGATE.test(b)) return Buffer.compare(Buffer.from(a), Buffer.from(b));
  return a < b ? -1 : Number(a > b);
}

export function mapIn(dialect: Dialect, entries: [string, Data][]): DataMap {
  return dialect === "kubectl" ? Object.fromEntries(entries.sort(byKey)) : orderedMap(entries);
}
