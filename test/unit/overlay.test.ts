import { expect, test } from "vitest";
import { applyOverlay } from "../../src/spec/overlay.ts";
import { compile, empty, group, python } from "../support/specs.ts";

const aliases = {
  connections: { db: "db_dev", db_dev: "twice", queue: "dev-queue" },
  variables: { bucket: "dev_bucket" },
};

function aliased(node) {
  const base: any = { dag_id: "a", nodes: [node], environments: { dev: aliases } };
  return applyOverlay(base, "dev").document.nodes![0] as any;
}

test("an overlay replaces fields whole, and sets or adds param defaults", () => {
  const dev = { tags: [], default_args: { retries: 1 }, params_defaults: { size: 2, added: "x" } };
  const base: any = {
    dag_id: "a",
    tags: ["t"],
    default_args: { owner: "o" },
    params: { size: { default: 1, minimum: 0 } },
    environments: { dev },
  };
  expect(applyOverlay(base, "dev").document).toEqual({
    ...base,
    tags: [],
    default_args: { retries: 1 },
    params: { size: { default: 2, minimum: 0 }, added: { default: "x" } },
  });
  for (const other of ["prod", "constructor", undefined])
    expect(applyOverlay(base, other).document).toBe(base);
});

test("the stored document keeps its overlays unapplied", () => {
  const document = { tags: ["t"], environments: { dev: { tags: ["dev"] } } };
  const [dev, plain] = [compile(document, { environment: "dev" }).value!, compile(document).value!];
  expect([
    dev.companions[0].content === plain.companions[0].content,
    dev.code === plain.code,
  ]).toEqual([true, false]);
});

test.each([
  ["{{ conn.db.host }} conn.db", "{{ conn.db_dev.host }} conn.db"],
  [
    "{{ conn['db'].host }} {{ conn.get(\"db\") }}",
    "{{ conn['db_dev'].host }} {{ conn.get(\"db_dev\") }}",
  ],
  ["{{ conn.queue.host }}", "{{ conn['dev-queue'].host }}"],
  ["{{ conn.db2 }} {{ x.conn.db }}", "{{ conn.db2 }} {{ x.conn.db }}"],
  [
    "{% if var.json.bucket.ok %}{{ var.value.get('bucket', 1) }}",
    "{% if var.json.dev_bucket.ok %}{{ var.value.get('dev_bucket', 1) }}",
  ],
])("aliases in %s", (text, expected) => {
  expect(aliased(empty("a", { params: { sql: [text] } })).params.sql).toEqual([expected]);
});

test("aliases reach connection arguments and calls in code, and nothing else", () => {
  const params = {
    conn_id: "db",
    hook: { aws_conn_id: "db" },
    database: "db",
    other_conn_id: "constructor",
  };
  expect(aliased(empty("db", { params }))).toMatchObject({
    id: "db",
    params: { ...params, conn_id: "db_dev", hook: { aws_conn_id: "db_dev" } },
  });
  const code = (db, bucket) =>
    `BaseHook.get_connection("${db}"); Variable.get(key='${bucket}'); print("db")`;
  expect(aliased(python("a", code("db", "bucket"))).code).toBe(code("db_dev", "dev_bucket"));
  const loop = { max_iterations: 2, until_code: code("db", "bucket") };
  expect(aliased(group("g", { loop })).loop.until_code).toBe(code("db_dev", "dev_bucket"));
});
