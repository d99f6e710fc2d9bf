import { expect, test } from "vitest";
import { toYaml } from "../../src/spec/write-yaml.ts";
import { build, contract } from "../support/contracts.ts";
import { importing } from "../support/imports.ts";

const NAME = "p/contract.fluid.yaml";
const read = (text, files = {}, options = {}) =>
  importing("Fluid", { [NAME]: text, ...files }, options);
const one = (trigger = {}, more = {}) => contract("shop", [build("b", trigger, more)]);
const crons = ({ documents }) =>
  Object.fromEntries(documents.map(({ dag_id, schedule }) => [dag_id, schedule.expression]));
const patch = (...builds) => toYaml({ builds });
const at = (cron, more = {}) => ({ ...more, execution: { trigger: { cron } } });

test("a cron build becomes a DAG with FLUID's settings", () => {
  const { documents, compiled, warnings } = read(one({ timezone: "Europe/Dublin" }));
  expect([compiled.length, warnings]).toEqual([1, []]);
  expect(documents[0]).toMatchObject({
    dag_id: "shop__b",
    description: "fluid apply shop --build-id b",
    schedule: { type: "cron", expression: "0 2 * * *" },
    timezone: "Europe/Dublin",
    start_date: "2026-01-01",
    catchup: false,
    max_active_runs: 1,
    tags: ["fluid", "shop"],
    default_args: { owner: "fluid", retry_delay_seconds: 300, execution_timeout_seconds: 10_800 },
    nodes: [{ task_id: "fluid_apply", params: { env: { FLUID_DAG_CONTRACT: NAME } } }],
  });
  expect(compiled[0]!.code).toContain("skip_on_exit_code=None");
});

test.each([
  [{ maxAttempts: 3 }, 2],
  [{ maxAttempts: 0 }, 0],
  [{ maxAttempts: 50 }, 10],
  [{ maxAttempts: "2" }, 3],
  [{ count: 2 }, 3],
])("retries of %j are %i", (retries, expected) => {
  const { documents, warnings } = read(one({}, { execution: { retries } }));
  expect(documents[0].default_args.retries).toBe(expected);
  expect(warnings.join().includes("not a whole number")).toBe(retries.maxAttempts === "2");
});

test.each([
  [{ schedule: "5  4 * * MON#2" }, {}, { type: "cron", expression: "5 4 * * MON#2" }],
  [{ cron: "@Daily", type: undefined }, {}, { type: "preset", preset: "@daily" }],
  [{ cron: "@annually" }, {}, { type: "cron", expression: "0 0 1 1 *" }],
  [{}, { version: "2.11" }, { type: "cron", expression: "0 2 * * *", data_interval: true }],
])("the trigger %j with %j", (trigger, options, expected) => {
  const { documents, errors } = read(one(trigger), {}, options);
  expect([documents[0].schedule, errors]).toEqual([expected, []]);
});

test("other triggers and engines are named, and the cron builds still convert", () => {
  const result = read(
    contract("shop", [
      build("event", { type: "event" }),
      build("both", { type: "schedule_and_dataset" }),
      build("bare", { cron: undefined }),
      build("other", {}, { execution: { orchestration: { engine: "none" } } }),
      { id: "by_hand" },
      build("good"),
    ]),
  );
  expect([Object.keys(crons(result)), result.errors]).toEqual([["shop__good"], []]);
  expect(result.warnings).toEqual([
    expect.stringMatching(/:8: builds\[0\].execution.trigger.type: .*"event"/),
    expect.stringContaining('"schedule_and_dataset"'),
    expect.stringContaining("has no cron"),
    expect.stringContaining("engine is not airflow"),
  ]);
});

test.each([
  [contract("s", [build("b")], { orchestration: { tasks: [{ taskId: "t" }] } }), "explicit tasks"],
  [contract("s", [build("b")], { orchestration: { engine: "dagster" } }), "not for Airflow"],
  [one({ type: "event" }), "No entry of builds has a cron"],
  [contract("1shop", [build("b")]), ":3: id: A contract needs an id"],
  [contract("shop", [build("b; echo no")]), ":5: builds[0].id: A scheduled build needs an id"],
  [contract("shop", [build("b\n")]), "needs an id"],
  [one({ cron: "0 0 2 * * *" }), ":9: builds[0].execution.trigger.cron: FLUID takes five"],
  [one({ cron: "@quarterly" }), "FLUID takes five"],
  [one({ cron: "61 2 * * *" }), ":9: schedule.expression"],
  [one({ timezone: "Mars/Olympus" }), "not an IANA time zone"],
  [one({ timezone: "${{ vars.zone }}" }), "Expected an IANA time zone"],
  ["id: shop\nbuilds: {a: 1}", ":2: builds: Expected a list"],
  ["id: shop\nbuilds: [\n", "contract.fluid.yaml:3"],
  ["dag_id: other", "not a FLUID contract"],
  [contract("s", [{ $ref: "../secret.yaml" }]), "not a path inside the contract's folder"],
  [contract("s", [{ $ref: "/etc/hostname" }]), "not a path inside"],
  [contract("s", [{ $ref: "gone.yaml" }]), 'no "p/gone.yaml"'],
  [contract("s", [{ $ref: "contract.fluid.yaml" }]), "form a circle"],
  [contract("s", [{ $ref: "#/builds/0" }]), "form a circle"],
  [contract("s", [{ $ref: "#/nothing" }]), "Nothing stands at"],
])("refusal %#", (text, expected) => {
  const { compiled, errors } = read(text, { "secret.yaml": toYaml(build("b")) });
  expect([compiled, errors]).toEqual([[], [expect.stringContaining(expected)]]);
});

test("a bad build does not hide a good one", () => {
  const result = read(contract("s", [build("a", { cron: "x" }), build("b"), build("b")]));
  expect([Object.keys(crons(result)), result.errors.length]).toEqual([["s__b"], 2]);
});

test.each(["../c.yaml", "/c.yaml", "a b/c.yaml", ".hidden/c.yaml", "{{ ds }}.yaml"])(
  "%s is no contract path",
  (runtimePath) => expect(read(one(), {}, { runtimePath }).errors[0]).toContain("--contract-path"),
);

test("references that double at each step are refused", () => {
  const step = (n) => [`p/${n}.yaml`, `[{$ref: ${n + 1}.yaml}, {$ref: ${n + 1}.yaml}]`];
  const files = Object.fromEntries([...Array(40).keys()].map(step));
  const text = contract("s", [build("b")], { notes: { $ref: "0.yaml" } });
  expect(read(text, { ...files, "p/40.yaml": "a" }).errors[0]).toContain("over 250,000 values");
});

test("references are relative to their file, take patches, and keep their places", () => {
  const text = contract("s", [{ $ref: "builds/a.yaml" }, { $ref: "builds/a.yaml", id: "b" }]);
  const files = {
    "p/builds/a.yaml": "id: a\nsql: ${DB}\nexecution: {trigger: {$ref: '../times.yaml#/night'}}",
    "p/times.yaml": "night:\n  cron: 1 1 * * *",
  };
  const result = read(text, files);
  expect(crons(result)).toEqual({ s__a: "1 1 * * *", s__b: "1 1 * * *" });
  expect(result.documents[0].nodes[0].params.env.FLUID_DAG_CONTRACT_ENV).toBe("DB");
  const { errors } = read(text, { ...files, "p/times.yaml": "night:\n  cron: never" });
  expect(errors[0]).toMatch(/^p\/times.yaml:2: night.cron: /);
});

test("a pointer sees the overlay", () => {
  const builds = [{ id: "a", execution: { trigger: { $ref: "#/night" } } }];
  const text = contract("s", builds, { night: { cron: "1 1 * * *" } });
  const files = { "p/prod.yaml": "night: {cron: 2 2 * * *}" };
  expect(crons(read(text, files, { environment: "prod" }))).toEqual({ s__prod__a: "2 2 * * *" });
});

test("the first overlay wins, and merges by position, or by id from 0.7.6", () => {
  const files = {
    "p/overlays/prod.yml": patch(at("1 1 * * *", { id: "b" })),
    "p/contract.fluid.prod.yaml": patch(at("9 9 * * *")),
  };
  const overlaid = (fluidVersion, more = files) =>
    read(contract("s", [build("a"), build("c")], { fluidVersion }), more, { environment: "prod" });
  expect(crons(overlaid("0.7.5"))).toEqual({ s__prod__b: "1 1 * * *", s__prod__c: "0 2 * * *" });
  const keyed = overlaid("0.7.10");
  expect(Object.keys(crons(keyed))).toEqual(["s__prod__a", "s__prod__c", "s__prod__b"]);
  expect(keyed.warnings).toEqual([expect.stringMatching(/^p\/overlays\/prod.yml:2: .*adds one/)]);
  const keyless = { ...files, "p/overlays/prod.yml": patch(at("1 1 * * *")) };
  expect(overlaid("0.7.6", keyless).errors[0]).toContain("needs its own id");
});

test("a missing overlay is a warning, or an error where the workspace expects one", () => {
  const prod = { environment: "prod" };
  expect(read(one(), {}, prod).warnings).toEqual([expect.stringContaining("prod has no overlay")]);
  expect(read(one(), {}, { environment: "dev" }).warnings).toEqual([]);
  const workspace = { "fluid.workspace.yaml": "expected-environments: {p: [prod]}" };
  expect(read(one(), workspace, prod).errors).toEqual([expect.stringContaining("expects an")]);
});

test.each([
  ["p/contract.fluid.yaml", "x: [", false],
  ["p/orders.yaml", one(), false],
  ["p/overlays/prod.yaml", one(), true],
  ["p/contract.fluid.prod.yaml", patch(at("1 1 * * *")), true],
  ["p/builds/a.yaml", toYaml(build("a")), true],
])("whether %s is passed over in a folder", (path, text, expected) =>
  expect(importing("Fluid", { [path]: text }).isForeign).toBe(expected),
);
