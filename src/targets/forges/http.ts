// The one way to a forge's API, and to Airflow's.
import { createSecureContext, rootCertificates } from "node:tls";
import { Agent, type Dispatcher, fetch, ProxyAgent } from "undici";
import { TargetError } from "../target.ts";
import type { Login } from "./credentials.ts";
import type { Route } from "./network.ts";
import { RateLimit, rateLimited } from "./rate-limit.ts";
import { quote, Refusal } from "./refusal.ts";

const MAX_ANSWER_BYTES = 64 * 2 ** 20;
const REMEMBERED_ANSWERS = 50;

export interface Call {
  method: string;
  url: string;
  headers?: Record<string, string> | undefined;
  body?: string | undefined;
}

export interface Answer {
  status: number;
  headers: Headers;
  text: string;
}

export interface Credentials extends Login {
  route: Route;
}

type CredentialSource = (signal: AbortSignal) => Promise<Credentials>;

function dispatcherFor({ proxy, ca, cert, key }: Route): Dispatcher {
  const trusted = ca ? [...rootCertificates, ca] : undefined;
  const tls = { secureContext: createSecureContext({ ca: trusted, cert, key }) };
  const limits = { maxResponseSize: MAX_ANSWER_BYTES };
  if (!proxy) return new Agent({ ...limits, connect: tls });
  return new ProxyAgent({
    ...limits,
    uri: proxy,
    requestTls: tls,
    proxyTls: { ca: trusted },
    proxyTunnel: false,
  });
}

/** Only the code, since a message may hold an address, a port or a header. */
function causeOf(error: unknown): string {
  const { cause, code, message } = error as NodeJS.ErrnoException;
  const proxyStatus = /^Proxy [\w ]+\((\d+)\)/.exec(message)?.[1];
  if (proxyStatus) return `the proxy answered ${proxyStatus}`;
  if (cause instanceof Error) return causeOf(cause);
  if (code === "UND_ERR_SOCKET" || code === "ECONNRESET" || code === "EPIPE")
    return "the connection was closed";
  return typeof code === "string" ? code : "the call failed";
}

/** Sends calls to one origin, each with a deadline, and throws for any answer but success. */
export class Http {
  readonly #limit: RateLimit;
  /** Answers by URL. Asking whether one still holds costs no quota on GitHub. */
  readonly #remembered = new Map<string, Answer>();
  #connections: { route: string; dispatcher: Dispatcher } | undefined;

  constructor(
    readonly api: string,
    readonly timeoutMs: number,
    readonly credentials: CredentialSource,
    /** What messages call the server, if it is not a forge. */
    readonly server?: string,
  ) {
    this.#limit = new RateLimit(server);
  }

  async send(call: Call, signal: AbortSignal, mayRepeat = true): Promise<Answer> {
    if (!URL.canParse(call.url) || new URL(call.url).origin !== new URL(this.api).origin) {
      throw new TargetError("unavailable", "The forge links to another server. Check apiUrl.");
    }
    await this.#limit.admit(signal);
    const credentials = await this.credentials(signal);
    const answer = await this.#exchange(call, credentials, signal);
    const { status, headers, text } = answer;
    if (this.#limit.note(status, headers, text)) {
      if (mayRepeat && call.method === "GET") return this.send(call, signal, false);
      throw rateLimited(this.server);
    }
    if (status === 401 && credentials.forget) {
      credentials.forget();
      if (mayRepeat) return this.send(call, signal, false);
    }
    if (status >= 300) throw new Refusal(status, quote(text, credentials.secrets));
    return answer;
  }

  async #exchange(
    call: Call,
    { route, authorization }: Credentials,
    signal: AbortSignal,
  ): Promise<Answer> {
    signal.throwIfAborted();
    const known = call.method === "GET" ? this.#remembered.get(call.url) : undefined;
    const etag = known?.headers.get("etag");
    const stop = new AbortController();
    const cancel = (): void => stop.abort();
    const timer = setTimeout(cancel, this.timeoutMs);
    signal.addEventListener("abort", cancel);
    try {
      const response = await fetch(call.url, {
        method: call.method,
        body: call.body,
        headers: {
          ...call.headers,
          "user-agent": "dagspec-operator",
          ...(authorization && { authorization }),
          ...(etag && { "if-none-match": etag }),
        },
        redirect: "manual",
        dispatcher: this.#dispatcher(route),
        signal: stop.signal,
      });
      const answer = {
        status: response.status,
        headers: new Headers([...response.headers]),
        text: await response.text(),
      };
      if (known && answer.status === 304)
        return { ...answer, status: known.status, text: known.text };
      if (call.method === "GET") this.#remember(call.url, answer);
      return answer;
    } catch (error) {
      signal.throwIfAborted();
      const cause = stop.signal.aborted
        ? `timed out after ${this.timeoutMs / 1000}s`
        : causeOf(error);
      throw new TargetError("unavailable", `No answer from ${new URL(this.api).host}: ${cause}.`);
    } finally {
      clearTimeout(timer);
      signal.removeEventListener("abort", cancel);
    }
  }

  #remember(url: string, answer: Answer): void {
    this.#remembered.delete(url);
    if (answer.status === 200 && answer.headers.has("etag")) this.#remembered.set(url, answer);
    const [oldest = ""] = this.#remembered.keys();
    if (this.#remembered.size > REMEMBERED_ANSWERS) this.#remembered.delete(oldest);
  }

  #dispatcher(wanted: Route): Dispatcher {
    const route = JSON.stringify(wanted);
    // The connections of an old route close by themselves when idle.
    if (this.#connections?.route !== route)
      this.#connections = { route, dispatcher: dispatcherFor(wanted) };
    return this.#connections.dispatcher;
  }
}
