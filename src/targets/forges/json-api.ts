import type * as z from "zod";
import type { Http } from "./http.ts";
import { unexpectedAnswer } from "./refusal.ts";

export function shaped<T>(shape: z.ZodType<T>, value: unknown): T {
  const result = shape.safeParse(value);
  if (!result.success) throw unexpectedAnswer();
  return result.data;
}

export function withQuery(path: string, query: Record<string, string | number>): string {
  const pairs = Object.entries(query).map(
    ([name, value]) => `${name}=${encodeURIComponent(value)}`,
  );
  return `${path}?${pairs.join("&")}`;
}

/** Makes a call, and gives its answer's JSON. */
type JsonApi = (
  method: string,
  url: string,
  signal: AbortSignal,
  body?: object,
) => Promise<unknown>;

export function jsonApi(http: Http, more: Record<string, string> = {}): JsonApi {
  return async (method, url, signal, body) => {
    const headers = {
      accept: "application/json",
      ...(body && { "content-type": "application/json" }),
      ...more,
    };
    const { text } = await http.send(
      { method, url, headers, body: body && JSON.stringify(body) },
      signal,
    );
    try {
      return text ? (JSON.parse(text) as unknown) : undefined;
    } catch {
      throw unexpectedAnswer();
    }
  };
}

/** Counts pages itself, since a forge behind a proxy may link to an address that we cannot use. */
export async function* numberedPages<T>(
  size: number,
  page: (number: number) => Promise<T[]>,
): AsyncIterable<T[]> {
  for (let number = 1; ; number++) {
    const items = await page(number);
    yield items;
    if (items.length < size) return;
  }
}
