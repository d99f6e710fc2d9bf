import { generate } from "selfsigned";
import { beforeAll, expect, test } from "vitest";
import { OperatorProcess } from "../../dev/operator-process.ts";
import { freePort, until } from "../../dev/processes.ts";
import { accessIn, ofKind, render } from "../support/chart.ts";
import { API, useLab } from "../support/lab.ts";
import { bash, cyclic, dag, edges, manifest } from "../support/specs.ts";

const lab = useLab({ operator: false });
const NAME = "dagspec-operator.default.webhook";
const SECRET = `/api/v1/namespaces/default/secrets/${NAME}`;
let port: number;

async function start() {
  const args = ["--webhook-addr", `127.0.0.1:${port}`, "--webhook-name", NAME];
  lab.operator = await OperatorProcess.start({
    kubeconfig: lab.plane.operatorKubeconfig,
    folder: lab.folder,
    args,
  });
  await until("the webhook", async () =>
    (await apply("default", { dag: cyclic("x") })).includes("denied"),
  );
}

/** All that kubectl says to a dry run. */
async function apply(namespace, spec, kind = "DagSpec") {
  const object = JSON.stringify(manifest(kind, "trial", spec));
  const args = ["apply", "--dry-run=server", "--warnings-as-errors", "-n", namespace, "-f", "-"];
  return lab.plane.kubectl(args, object).catch((error) => error.message as string);
}

beforeAll(async () => {
  port = await freePort();
  const objects = await render({ webhook: { enabled: true } });
  const [configuration] = ofKind(objects, "ValidatingWebhookConfiguration");
  const [webhook] = configuration.webhooks;
  webhook.clientConfig = { url: `https://127.0.0.1:${port}${webhook.clientConfig.service.path}` };
  await lab.apply([...accessIn(objects), ...ofKind(objects, "Secret"), configuration]);
  await start();
});

test("kubectl shows errors and warnings, for the resource's real target", async () => {
  const team = await lab.team({ airflow: { version: "2.11" } });
  await team.target.is("Available");
  const targets = [{ name: team.name }];
  const faulty = {
    dag_id: "a",
    schedule: { type: "multi_cron", expressions: ["0 1 * * *"] },
    nodes: [bash("a", "{{ oops")],
    edges: edges("a>b"),
  };
  const said = await apply(team.name, { dag: faulty, targets });
  for (const part of [
    "denied",
    "spec.dag.schedule",
    "spec.dag.nodes[0].params.bash_command",
    "spec.dag.edges[0].target",
  ])
    expect(said).toContain(part);
  expect(await apply(team.name, { dag: dag("a"), targets })).toMatch(
    /^dagspec.*created \(server dry run\)/,
  );

  const warned = await apply(team.name, {
    dag: dag("a", "{{ dz }}"),
    targets: [{ name: "absent" }],
  });
  expect(warned).toMatch(
    /Warning: Target absent: There is no such DagTarget[^]*Warning: .*dz[^]*created/,
  );
  // More than the API server passes on.
  const nodes = Array.from({ length: 40 }, (_, at) => bash(`t${at}`, `{{ ${"z".repeat(70)} }}`));
  const many = await apply(team.name, { dag: { dag_id: "a", nodes }, targets });
  const shown = many.match(/^Warning: spec/gm)!.length;
  expect(many).toContain(`Warning: And ${40 - shown} more.`);
  expect(
    await apply("default", { namespaces: { names: ["a"] }, intervall: "1m" }, "DagTarget"),
  ).toContain('Did you mean "interval"?');
});

test("it lets all through while the operator is down, and never holds an invalid resource", async () => {
  const team = await lab.team();
  await lab.operator.stop();
  const spec = await team.create("a", cyclic("a"));
  await start();
  await spec.is("InvalidSpec");
  await expect(spec.patch({ dag: { description: "Still a cycle" } })).rejects.toThrow("denied");
  await spec.patch({ suspend: true, deletionPolicy: "Retain" });
  await spec.reconcile();
  await spec.delete();
  expect(
    (await lab.plane.call<any>("GET", `${API}/namespaces/${team.name}/dagspecs`)).items,
  ).toEqual([]);
});

test("a good certificate is kept, and one that is about to end is replaced", async () => {
  const certificate = async () => atob((await lab.plane.call<any>("GET", SECRET)).data["tls.crt"]);
  const first = await certificate();
  await lab.operator.stop();
  await start();
  expect(await certificate()).toBe(first);

  const extensions = [
    { name: "subjectAltName" as const, altNames: [{ type: 7 as const, ip: "127.0.0.1" }] },
  ];
  const old = await generate([], { notAfterDate: new Date(Date.now() + 86_400_000), extensions });
  await lab.plane.call("PATCH", SECRET, {
    stringData: { "tls.crt": old.cert, "tls.key": old.private, "ca.crt": old.cert },
  });
  await until("a new certificate", async () => ![first, old.cert].includes(await certificate()));
  await until("the webhook", async () =>
    (await apply("default", { dag: cyclic("x") })).includes("denied"),
  );
});
