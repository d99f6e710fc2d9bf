import { tmpdir } from "node:os";
import { pino } from "pino";
import { type OperatorOptions, runOperator } from "../controller/operator.ts";
import { sha256 } from "../spec/sha256.ts";
import { parseAddress } from "./address.ts";
import { untilInterrupted } from "./signals.ts";

export interface OperatorFlags {
  kubeconfig?: string;
  namespace?: string;
  httpAddr: string;
  cacheDir?: string;
  logLevel: string;
  selector: string;
  leaderElect?: boolean;
  leaseSeconds: string;
  webhookAddr?: string;
  webhookName: string;
}

/** Each shard has a lease of its own. */
function leaseFor({ selector, leaseSeconds }: OperatorFlags): OperatorOptions["lease"] {
  if (!/^([3-9]|[1-9]\d{1,2})$/.test(leaseSeconds))
    throw new Error("--lease-seconds needs a whole number from 3 to 999.");
  const shard = selector && `-${sha256(selector).slice(0, 10)}`;
  return { name: `dagspec-operator${shard}`, seconds: Number(leaseSeconds) };
}

export async function operatorCommand(flags: OperatorFlags): Promise<void> {
  const log = pino({
    level: flags.logLevel,
    base: undefined,
    timestamp: pino.stdTimeFunctions.isoTime,
    formatters: { level: (level) => ({ level }) },
  });
  const { kubeconfig, namespace, selector, webhookAddr, cacheDir = tmpdir() } = flags;
  const options: OperatorOptions = {
    ...{ kubeconfig, namespace, selector, cacheDir, log },
    address: parseAddress("--http-addr", flags.httpAddr),
    lease: flags.leaderElect ? leaseFor(flags) : undefined,
    webhook:
      webhookAddr === undefined
        ? undefined
        : { address: parseAddress("--webhook-addr", webhookAddr), name: flags.webhookName },
  };
  await runOperator(options, untilInterrupted().signal);
}
