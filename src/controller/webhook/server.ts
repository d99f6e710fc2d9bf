import { once } from "node:events";
import type { IncomingMessage } from "node:http";
import { createServer } from "node:https";
import { requestBody } from "../request-body.ts";
import type { KubeClient } from "../kube-client.ts";
import type { Address } from "../probes.ts";
import type { Services } from "../target-controller.ts";
import { admit, type AdmissionRequest } from "./admission.ts";
import { ensureCertificate } from "./certificate.ts";

/** A review holds the old and the new object, each of at most 3 MiB. */
const MAX_BODY_BYTES = 7 * 2 ** 20;
const CHECK_MS = 15_000;
const RETRY_MS = 2000;

interface WebhookOptions {
  address: Address;
  /** Of the ValidatingWebhookConfiguration, and of the Secret for its certificate. */
  name: string;
  /** The server runs until this client's signal. */
  client: KubeClient;
}

/** Serves admission reviews. Any failure is an HTTP error, which the API server is told to ignore. */
export async function startWebhook(
  { address, name, client }: WebhookOptions,
  services: Services,
): Promise<void> {
  const { cluster, targets, log } = services;
  const review = async (incoming: IncomingMessage): Promise<string> => {
    const body = await requestBody(incoming, MAX_BODY_BYTES);
    const { request } = JSON.parse(body.toString()) as { request: AdmissionRequest };
    const response = admit(request, cluster, targets);
    return JSON.stringify({ apiVersion: "admission.k8s.io/v1", kind: "AdmissionReview", response });
  };
  const server = createServer(
    { requestTimeout: 30_000, keepAliveTimeout: 120_000 },
    (incoming, outgoing) => {
      review(incoming).then(
        (body) => outgoing.writeHead(200, { "content-type": "application/json" }).end(body),
        () => outgoing.writeHead(400, { connection: "close" }).end(),
      );
    },
  );
  await once(server.listen(address.port, address.host), "listening");

  let timer: NodeJS.Timeout | undefined;
  const check = async (): Promise<void> => {
    let delay = CHECK_MS;
    try {
      server.setSecureContext(await ensureCertificate(client, cluster.namespace, name));
    } catch (error) {
      if (client.signal.aborted) return;
      log.warn({ name, error: (error as Error).message }, "webhook certificate not checked");
      delay = RETRY_MS;
    }
    timer = setTimeout(() => void check(), delay).unref();
  };
  client.signal.addEventListener("abort", () => {
    clearTimeout(timer);
    server.close().closeAllConnections();
  });
  await check();
}
