import type { Agent, IncomingMessage } from "node:http";
import * as http from "node:http";
import * as https from "node:https";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import type { KubeConfig } from "@kubernetes/client-node";
import type { KubeObject } from "./objects.ts";

const REQUEST_DEADLINE_MS = 60_000;
/** Service-account tokens are rotated on disk, and exec plugins' tokens expire. */
const CREDENTIALS_TTL_MS = 60_000;
/** As in Node's own agent. Without it, the connections of a burst stay for good. */
const IDLE_CONNECTION_MS = 5000;
const LONGEST_RETRY_AFTER_S = 60;

export class ApiError extends Error {
  constructor(
    readonly code: number,
    message: string,
  ) {
    super(message);
  }
}

export function hasCode(error: unknown, ...codes: number[]): boolean {
  return error instanceof ApiError && codes.includes(error.code);
}

export interface Call {
  method?: "GET" | "POST" | "PATCH";
  body?: object;
  /** Asks for the object's metadata alone. */
  metadataOnly?: boolean;
  deadlineMs?: number;
}

async function refusal(response: IncomingMessage): Promise<ApiError> {
  const body = await text(response);
  const isStatus = response.headers["content-type"] === "application/json";
  const message = isStatus ? (JSON.parse(body) as { message?: string }).message : body.trim();
  return new ApiError(
    response.statusCode ?? 0,
    `HTTP ${response.statusCode}: ${message?.slice(0, 500)}`,
  );
}

/**
 * Calls the API server over kept-alive connections. client-node supplies the configuration and
 * the credentials; its own clients would make a TLS handshake for every request.
 */
export class KubeClient {
  /** May throw, to stop a write. */
  beforeWrite: () => void = () => undefined;
  /** Told of each call, with a code of 0 if no answer came. */
  onAnswer: (method: string, code: number) => void = () => undefined;
  readonly #server: string;
  #credentials: { options: Promise<https.RequestOptions>; expiresAt: number } | undefined;
  #pool: { agent: Agent; identity: string } | undefined;
  /** Retry-After holds back every caller, not only the one that was told. */
  #notBefore = 0;

  constructor(
    readonly config: KubeConfig,
    readonly signal: AbortSignal,
  ) {
    this.#server = config.getCurrentCluster()?.server.replace(/\/$/, "") ?? "";
    signal.addEventListener("abort", () => this.#pool?.agent.destroy());
  }

  async json<T>(path: string, call: Call = {}): Promise<T> {
    return JSON.parse(await text(await this.open(path, call))) as T;
  }

  /**
   * A merge patch, which gives the new resourceVersion. With one in the body, it applies to that
   * version only. Asking for no more than metadata spares both sides the whole object. A PUT of
   * status alone would cost the server less, but other managers would lose their labels' ownership.
   */
  async patch(path: string, body: object): Promise<string> {
    const answer = await this.json<KubeObject>(path, { method: "PATCH", body, metadataOnly: true });
    return answer.metadata.resourceVersion;
  }

  /** The body of a successful response. The deadline covers reading it too, and ends a wait for Retry-After. */
  async open(path: string, call: Call): Promise<IncomingMessage> {
    const giveUpAt = Date.now() + (call.deadlineMs ?? REQUEST_DEADLINE_MS);
    for (;;) {
      await this.#waitOutThrottling(giveUpAt);
      const { method = "GET" } = call;
      const response = await this.#send(path, call).catch((error: Error) => {
        this.onAnswer(method, 0);
        throw error;
      });
      const code = response.statusCode ?? 0;
      this.onAnswer(method, code);
      if (code < 300) return response;
      if (code === 401) this.#credentials = undefined;
      if (code !== 429) throw await refusal(response);
      const seconds = Number(response.headers["retry-after"]) || 1;
      this.#notBefore = Date.now() + 1000 * Math.min(seconds, LONGEST_RETRY_AFTER_S);
      await text(response);
    }
  }

  async #waitOutThrottling(giveUpAt: number): Promise<void> {
    while (this.#notBefore > Date.now()) {
      if (Date.now() >= giveUpAt) throw new ApiError(429, "HTTP 429: too many requests");
      const delay = Math.min(this.#notBefore, giveUpAt) - Date.now();
      await sleep(delay, undefined, { signal: this.signal });
    }
  }

  async #send(path: string, call: Call): Promise<IncomingMessage> {
    const { method = "GET", body, deadlineMs = REQUEST_DEADLINE_MS } = call;
    const options = await this.#options();
    this.signal.throwIfAborted();
    if (method !== "GET") this.beforeWrite();
    const headers = {
      ...options.headers,
      "user-agent": "dagspec-operator",
      accept: `application/json${call.metadataOnly ? ";as=PartialObjectMetadata;g=meta.k8s.io;v=v1" : ""}`,
      "content-type": method === "PATCH" ? "application/merge-patch+json" : "application/json",
    };
    const transport = this.#server.startsWith("https:") ? https : http;
    return new Promise((resolve, reject) => {
      let response: IncomingMessage | undefined;
      const settings = { ...options, method, headers };
      const request = transport.request(this.#server + path, settings, (head) =>
        resolve((response = head)),
      );
      const deadline = setTimeout(() => {
        (response ?? request).destroy(
          new Error(`No answer from the API server in ${deadlineMs} ms`),
        );
        // Whatever silenced this connection has probably silenced the idle ones too.
        for (const socket of Object.values(this.#pool?.agent.freeSockets ?? {}).flat())
          socket?.destroy();
      }, deadlineMs);
      request.on("close", () => clearTimeout(deadline)).on("error", reject);
      request.end(body && JSON.stringify(body));
    });
  }

  #options(): Promise<https.RequestOptions> {
    if (!this.#credentials || this.#credentials.expiresAt < Date.now()) {
      const options = this.#readCredentials();
      options.catch(() => (this.#credentials = undefined));
      this.#credentials = { options, expiresAt: Date.now() + CREDENTIALS_TTL_MS };
    }
    return this.#credentials.options;
  }

  async #readCredentials(): Promise<https.RequestOptions> {
    const options: https.RequestOptions = {};
    await this.config.applyToHTTPSOptions(options);
    const identity = JSON.stringify([options.ca, options.cert]);
    if (this.#pool?.identity !== identity) {
      this.#pool?.agent.destroy();
      // client-node makes the agent, and takes no options for it.
      const agent = Object.assign(options.agent as Agent & { options: object }, {
        keepAlive: true,
      });
      Object.assign(agent.options, { timeout: IDLE_CONNECTION_MS });
      this.#pool = { agent, identity };
    }
    return { headers: options.headers, auth: options.auth, agent: this.#pool.agent };
  }
}
