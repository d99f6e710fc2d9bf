import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, expect, inject } from "vitest";
import { ControlPlane } from "../../dev/control-plane.ts";
import { GitServer } from "../../dev/git-server.ts";
import { OperatorProcess } from "../../dev/operator-process.ts";
import { until } from "../../dev/processes.ts";
import { Remote } from "./remote.ts";
import { useScratch } from "./scratch.ts";
import { manifest } from "./specs.ts";

export const API = "/apis/dagspec.dev/v1alpha1";

export const condition = (object, type = "Ready") =>
  object.status?.conditions?.find((one) => one.type === type);

/** The kstatus conventions, checked on every status that a test waits for. */
function expectConsistent({ metadata, status }) {
  const [ready, stalled, reconciling] = ["Ready", "Stalled", "Reconciling"].map((type) =>
    condition({ status }, type),
  );
  expect(stalled && reconciling).toBeUndefined();
  for (const busy of [stalled, reconciling].filter(Boolean)) {
    expect([busy.status, ready.status, busy.reason]).toEqual(["True", "False", ready.reason]);
  }
  if (!reconciling) expect(status.observedGeneration).toBe(metadata.generation);
  for (const one of status.conditions) expect(one.observedGeneration).toBe(metadata.generation);
}

/** One resource in the API server. */
export class Handle {
  constructor(
    readonly lab: Lab,
    readonly path: string,
  ) {}

  get() {
    return this.lab.plane.call<any>("GET", this.path);
  }

  patch(spec) {
    return this.lab.plane.call("PATCH", this.path, { spec });
  }

  annotate(name: string, value: string | null) {
    return this.lab.plane.call("PATCH", this.path, {
      metadata: { annotations: { [`dagspec.dev/${name}`]: value } },
    });
  }

  /** Waits until the object passes a test, and gives it. */
  when(what: string, test: (object) => unknown) {
    return until(`${this.path} to be ${what}`, async () => {
      const object = await this.get();
      if (test(object)) return object;
      throw new Error(JSON.stringify(object.status));
    });
  }

  /** Waits until the current generation has this reason for Ready. */
  async is(reason: string) {
    const object = await this.when(reason, (one) => {
      const ready = condition(one);
      return ready?.reason === reason && ready.observedGeneration === one.metadata.generation;
    });
    expectConsistent(object);
    return { ...object, message: condition(object).message as string };
  }

  /** Asks for a pass, and waits until it is over. */
  async reconcile() {
    const token = randomBytes(4).toString("hex");
    await this.annotate("reconcile-at", token);
    return this.when("reconciled", ({ status }) => status.lastHandledReconcileAt === token);
  }

  startDeleting() {
    return this.lab.plane.call("DELETE", this.path);
  }

  gone() {
    return until(`${this.path} to go`, () =>
      this.get().then(
        () => false,
        (error) => error.message.startsWith("404"),
      ),
    );
  }

  async delete() {
    await this.startDeleting();
    await this.gone();
  }
}

/** A namespace with a target and a repository of its own, so that tests can run side by side. */
export class Team {
  target: Handle;

  constructor(
    readonly lab: Lab,
    readonly name: string,
    readonly remote: Remote,
  ) {
    this.target = new Handle(lab, `${API}/dagtargets/${name}`);
  }

  spec(name: string, namespace = this.name) {
    return new Handle(this.lab, `${API}/namespaces/${namespace}/dagspecs/${name}`);
  }

  /** Creates a DagSpec that names this team's target, unless `targets` says otherwise. */
  async create(name: string, dag, { namespace = this.name, ...more }: any = {}) {
    const object = manifest("DagSpec", name, { dag, targets: [{ name: this.name }], ...more });
    await this.lab.plane.call("POST", `${API}/namespaces/${namespace}/dagspecs`, object);
    return this.spec(name, namespace);
  }

  async publish(name: string, dag, more = {}) {
    const handle = await this.create(name, dag, more);
    await handle.is("Published");
    return handle;
  }

  async createTarget({ git = {}, ...more }: any = {}, name = this.name) {
    const spec = {
      namespaces: { names: [`${this.name}*`] },
      airflow: { version: "3.4" },
      git: more.objectStorage ? undefined : { url: this.remote.url, path: "dags", ...git },
      deletionGuard: { delay: "0s" },
      interval: "1s",
      ...more,
    };
    await this.lab.plane.call("POST", `${API}/dagtargets`, manifest("DagTarget", name, spec));
    const handle = new Handle(this.lab, `${API}/dagtargets/${name}`);
    this.lab.targets.push(handle);
    return handle;
  }

  /** Another namespace that the team's target admits. */
  async neighbour() {
    await this.lab.createNamespace(`${this.name}-b`);
    return `${this.name}-b`;
  }

  async events(namespace = this.name) {
    const { items } = await this.lab.plane.call<any>(
      "GET",
      `/apis/events.k8s.io/v1/namespaces/${namespace}/events`,
    );
    return items.sort((a, b) => a.eventTime.localeCompare(b.eventTime));
  }
}

/** A real API server, and the built operator under the chart's ServiceAccount and RBAC. */
export class Lab {
  plane!: ControlPlane;
  operator!: OperatorProcess;
  readonly targets: Handle[] = [];
  readonly servers: GitServer[] = [];

  constructor(readonly folder: string) {}

  async launchOperator(kubeconfig = this.plane.operatorKubeconfig) {
    const args = ["--log-level", "debug"];
    this.operator = await OperatorProcess.launch({ kubeconfig, folder: this.folder, args });
  }

  async startOperator(kubeconfig?: string) {
    await this.launchOperator(kubeconfig);
    await this.operator.synced();
  }

  async restartOperator() {
    await this.operator.stop();
    await this.startOperator();
  }

  createNamespace(name: string) {
    return this.plane.call("POST", "/api/v1/namespaces", { metadata: { name } });
  }

  apply(items: object[]) {
    const list = JSON.stringify({ apiVersion: "v1", kind: "List", items });
    return this.plane.kubectl(["apply", "--server-side", "--validate=false", "-f", "-"], list);
  }

  async putSecret(name: string, stringData: Record<string, string>) {
    const secret = { apiVersion: "v1", kind: "Secret", metadata: { name }, stringData };
    await this.plane.kubectl(["apply", "-f", "-"], JSON.stringify(secret));
  }

  async bareTeam() {
    const name = `t${randomBytes(4).toString("hex")}`;
    await this.createNamespace(name);
    return new Team(this, name, await Remote.create(this.folder, name));
  }

  async team(target = {}) {
    const team = await this.bareTeam();
    await team.createTarget(target);
    return team;
  }

  /** A team whose repository is behind an HTTP server that the test controls. */
  async httpTeam({ git = {}, tls = false, ...more }: any = {}) {
    const team = await this.bareTeam();
    const server = await new GitServer(this.folder).start(tls ? this.plane.tls : undefined);
    this.servers.push(server);
    await team.createTarget({
      git: { url: `${server.url}/${team.name}.git`, pushesPerMinute: 1000, ...git },
      ...more,
    });
    return Object.assign(team, { server });
  }

  /** Finished tests' targets would go on polling. */
  async retireTargets() {
    for (const target of this.targets.splice(0))
      await target.startDeleting().catch(() => undefined);
  }
}

/** Call at the top of a test file. */
export function useLab({ operator = true, etcd = undefined as string | undefined } = {}) {
  const lab = new Lab(useScratch()());
  beforeAll(async () => {
    lab.plane = await ControlPlane.start(join(lab.folder, "cluster"), { etcd });
    await lab.apply(inject("operatorAccess"));
    await lab.plane.useAccount("default", "dagspec-operator");
    if (operator) await lab.startOperator();
  });
  afterEach(() => lab.retireTargets());
  afterAll(async () => {
    await lab.operator?.stop();
    await lab.plane?.stop();
    for (const server of lab.servers) server.stop();
  });
  return lab;
}
