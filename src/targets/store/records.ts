// Our own objects in a store are gzipped JSON.
import { isUtf8 } from "node:buffer";
import { gunzipSync, gzipSync } from "node:zlib";
import * as z from "zod";

const MAX_RECORD_BYTES = 500 * 2 ** 20;

/** Text stays readable. */
export const bytes = z.union([z.string(), z.object({ base64: z.string() })]);
type Bytes = z.infer<typeof bytes>;

export function fromBuffer(content: Buffer): Bytes {
  return isUtf8(content) ? content.toString() : { base64: content.toString("base64") };
}

export function toBuffer(stored: Bytes): Buffer {
  return typeof stored === "string" ? Buffer.from(stored) : Buffer.from(stored.base64, "base64");
}

export function pack(record: object): Buffer {
  return gzipSync(JSON.stringify(record), { level: 1 });
}

/** Undefined for a record that is damaged, or of an unknown format. */
export function unpack<T>(schema: z.ZodType<T>, content: Buffer): T | undefined {
  try {
    const text = gunzipSync(content, { maxOutputLength: MAX_RECORD_BYTES }).toString();
    return schema.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}
