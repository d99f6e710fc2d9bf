import type { TargetSettings } from "../spec/dag-target.ts";
import { warning } from "../spec/diagnostics.ts";
import type { AirflowVerdict, TargetEntry } from "../spec/status.ts";
import type { Question } from "./airflow-status.ts";
import { type Claim, HOLD, type Origin, type Outcome, type Output } from "./claim.ts";
import { isDagPath, pathsOf } from "./files.ts";
import type { State } from "./reasons.ts";
import { admits, type KnownTarget, type Namespace } from "./selection.ts";
import type { Source } from "./source.ts";
import { invalid, type SpecReport } from "./status.ts";

export interface Resource {
  source: Source;
  uid: string;
  generation: number;
  createdAt: string;
  namespace: Namespace;
  overwrite: string | undefined;
  origin: Origin | undefined;
  reconcileAt: string | undefined;
  /** What is known of each target from earlier passes. */
  entries: TargetEntry[];
}

/** A claim with no outcome yet. With a state, the wait is worth reporting. */
export interface Waiting {
  reason: "Waiting";
  state: State | undefined;
}

export interface Targets {
  known: KnownTarget[];
  /** Submits a claim, and gives what has come of it so far. */
  claim(target: string, claim: Claim): Outcome | Waiting;
  /** Has the target's Airflow asked from now on, and gives its verdict so far. */
  ask?(target: string, question: Question): AirflowVerdict | undefined;
}

export interface Decision extends SpecReport {
  /** Some target may answer at any moment, so status should wait for it. */
  pending: boolean;
  /** Files that were left behind, in words. */
  notices: string[];
  /** Targets that cannot mark this resource's files as retained now, and must do so later. */
  unmarked: string[];
}

/** Works out one DagSpec's claim on each target, and its state there. */
export class Decider {
  readonly decision: Decision = {
    states: [],
    entries: [],
    diagnostics: [],
    answers: [],
    pending: false,
    notices: [],
    unmarked: [],
  };
  /** By target, where this generation is published. */
  readonly #published = new Map<string, Output>();

  constructor(
    readonly resource: Resource,
    readonly targets: Targets,
  ) {}

  publishTo(name: string, selectedBy: string): void {
    const { source, namespace } = this.resource;
    const entry = { ...this.#previous(name), name, selectedBy };
    const target = this.targets.known.find((one) => one.name === name);
    if (!target)
      return this.#report(entry, { reason: "NoTarget", message: "There is no such DagTarget." });
    if (!target.settings || !target.compiler) {
      const unchanged = this.#wasPublished(entry);
      const message = "The DagTarget is invalid; its own status says why.";
      return this.#report(entry, {
        reason: unchanged ? "Published" : "TargetUnavailable",
        message,
      });
    }
    const { output, diagnostics } = source.compileFor(
      target.settings,
      target.compiler.settingsFor(namespace),
    );
    this.decision.diagnostics = this.decision.diagnostics.concat(diagnostics);
    if (!admits(target.settings.namespaces, namespace)) {
      const message = `The DagTarget does not admit namespace ${namespace.name}.`;
      this.hold(entry, { reason: "NotAllowed", message });
    } else if (!output) this.hold(entry, invalid(diagnostics));
    else if (source.routing?.suspend) {
      this.hold(entry, { reason: "Suspended", message: "This resource is suspended." });
    } else this.#publish(entry, output);
    const isUnderWay = this.decision.states.at(-1)?.reason === "Progressing";
    if (!isUnderWay || entry.digest === output?.digest) output?.forget?.();
  }

  /** Adds Airflow's verdict to an entry that has been reported. */
  askAirflow(entry: TargetEntry): void {
    const { name } = entry;
    const settings = this.targets.known.find((one) => one.name === name)?.settings;
    const api = settings?.airflow.api;
    const paused = this.resource.source.routing?.paused;

    if (settings && !api) entry.airflow = undefined;
    else if (api) entry.airflow = this.#ask(entry) ?? entry.airflow;
    if (settings && !api && paused !== undefined) {
      const message = `This has no effect in target ${name}, which has no airflow.api.`;
      this.decision.diagnostics.push(warning("no_airflow_api", ["spec", "paused"], message));
    }
    this.decision.answers.push({
      entry,
      isCurrent: this.#wasPublished(entry),
      hasApi: Boolean(api ?? entry.airflow),
      wait: api?.wait ?? false,
      paused,
    });
  }

  #ask({ name, digest, paths = [], reason, airflow }: TargetEntry): AirflowVerdict | undefined {
    const { routing } = this.resource.source;
    if (!digest || routing?.suspend) return undefined;
    return this.targets.ask?.(name, {
      digest,
      paths: paths.filter(isDagPath),
      output: this.#published.get(name),
      earlierDigest: this.#previous(name).digest,
      paused: this.writable(name) && routing?.paused,
      drifted: reason === "Drifted",
      recorded: airflow,
    });
  }

  hold(entry: TargetEntry, state: State): void {
    this.targets.claim(entry.name, { ...HOLD, recorded: entry });
    this.#report(entry, state);
  }

  /** The target's settings, if this resource may change what the target holds. */
  writable(name: string): TargetSettings | undefined {
    const settings = this.targets.known.find((one) => one.name === name)?.settings;
    const open =
      settings && !settings.suspend && admits(settings.namespaces, this.resource.namespace);
    return open ? settings : undefined;
  }

  /** Asks a target to let go of this resource's files. Its entry stays until it has. */
  leave(name: string, how: { intent: "retain" } | { intent: "remove"; requestedAt: number }): void {
    const entry = this.#previous(name);
    const key = `${how.intent} ${this.resource.uid}`;
    const outcome = this.targets.claim(name, { ...how, key, recorded: entry });
    if (outcome.reason === "Released") {
      if (outcome.message) this.decision.notices.push(`${name}: ${outcome.message}`);
      return;
    }
    const deleting: State = { reason: "Deleting", message: "The files are waiting to be removed." };
    const state = outcome.reason === "Waiting" ? outcome.state : outcome;
    if (!state) this.decision.pending = true;
    // The mark can wait for the target; the resource need not.
    else if (how.intent === "retain") return void this.decision.unmarked.push(name);
    this.#report(
      entry,
      state && "message" in state && state.reason !== "Progressing" ? state : deleting,
    );
  }

  #publish(entry: TargetEntry, output: Output): void {
    const { uid, generation, createdAt, overwrite, origin, reconcileAt } = this.resource;
    const key = JSON.stringify([uid, output.digest, overwrite, reconcileAt]);
    const claim: Claim = {
      intent: "publish",
      key,
      recorded: entry,
      output,
      generation,
      createdAt,
      overwrite,
      origin,
    };
    const outcome = this.targets.claim(entry.name, claim);
    const same = entry.digest === output.digest;
    const unproposed = { ...entry, pullRequest: undefined, proposal: undefined };
    const published = (revision: string | undefined): void => {
      this.#published.set(entry.name, output);
      const facts = {
        digest: output.digest,
        paths: pathsOf(output.dags),
        revision,
        driftDigest: undefined,
      };
      this.#report(
        { ...unproposed, ...facts, observedGeneration: generation },
        { reason: "Published", message: "" },
      );
    };
    switch (outcome.reason) {
      case "Published":
        return published(same && !outcome.wrote ? entry.revision : outcome.revision);
      case "Released":
        throw new Error("A claim to publish cannot be released");
      case "Waiting": {
        if (!outcome.state) this.decision.pending = true;
        // Nothing new is asked for, and a target that cannot be read has not lost it.
        const stands = same && this.#wasPublished(entry);
        if (stands && outcome.state) return published(entry.revision);
        return this.#report(entry, outcome.state ?? { reason: "Progressing", message: "" });
      }
      case "Drifted":
        return this.#report({ ...unproposed, driftDigest: outcome.driftDigest }, outcome);
      case "AwaitingMerge":
      case "PullRequestClosed": {
        const { pullRequest, proposal } = outcome;
        return this.#report({ ...entry, pullRequest, proposal }, outcome);
      }
      case "TargetUnavailable":
      case "PushRejected":
        return this.#report(entry, outcome);
      default:
        return this.#report(unproposed, outcome);
    }
  }

  #wasPublished({ reason, observedGeneration }: TargetEntry): boolean {
    return reason === "Published" && observedGeneration === this.resource.generation;
  }

  #previous(name: string): TargetEntry {
    const entry = this.resource.entries.find((one) => one.name === name);
    return entry ?? { name, reason: "Progressing", selectedBy: "name" };
  }

  #report(entry: TargetEntry, { reason, message }: State): void {
    // A wait too short to report leaves the record as it is.
    const quiet = reason === "Progressing" && message === "";
    this.decision.entries.push(quiet ? entry : { ...entry, reason });
    this.decision.states.push({ reason, message: `Target ${entry.name}: ${message}` });
  }
}
