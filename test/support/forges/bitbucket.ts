// Bitbucket Cloud's API, version 2.0.
import { type Handler, type Reply, routes } from "./api-server.ts";
import { type Model, pageOf } from "./model.ts";

const STATES = { open: "OPEN", closed: "DECLINED", merged: "MERGED" };

export function bitbucket(model: Model): Handler {
  const listed = (one) => ({
    id: one.id,
    links: { html: { href: `https://bitbucket.example.com/acme/dags/pull-requests/${one.id}` } },
    title: one.title,
    summary: { raw: one.body },
    state: STATES[one.state],
    draft: one.draft,
    source: {
      branch: { name: one.branch },
      commit: { hash: one.sha.slice(0, 12) },
      repository: { uuid: one.fork ? "{2}" : "{1}" },
    },
    destination: {
      branch: { name: one.base },
      commit: { hash: "0".repeat(12) },
      repository: { uuid: "{1}" },
    },
  });
  const whole = (one) => ({ ...listed(one), reviewers: one.reviewers.map((uuid) => ({ uuid })) });
  const refuse = (status: number, message: string): Reply => [
    status,
    { type: "error", error: { message } },
  ];
  // What an edit leaves out is lost.
  const replace = (request, { title, description = "", draft = false, reviewers = [] as any[] }) =>
    whole(
      Object.assign(request, {
        title,
        body: description,
        draft,
        reviewers: reviewers.map(({ uuid }) => uuid),
      }),
    );
  const at = "/2.0/repositories/acme/dags/pullrequests";
  return routes({
    [`GET ${at}`]({ query, headers }) {
      const term = (side: string) =>
        new RegExp(`${side}.branch.name = "([^"]*)"`).exec(query.get("q") ?? "")?.[1];
      const [page, size] = [Number(query.get("page") ?? 1), Number(query.get("pagelen") ?? 10)];
      if (size > 50) return refuse(400, "Invalid pagelen");
      const states = query.has("state") ? query.getAll("state") : ["OPEN"];
      const all = model
        .find({ branch: term("source"), base: term("destination") })
        .filter((one) => states.includes(STATES[one.state]))
        .filter((one) => !one.draft || /draft ?= ?true/.test(query.get("q") ?? ""));
      if (query.get("sort") !== "-created_on") all.reverse();
      const next = new URLSearchParams(query);
      next.set("page", String(page + 1));
      return [
        200,
        {
          values: pageOf(all, page, size).map(listed),
          ...(page * size < all.length && { next: `http://${headers.host}${at}?${next}` }),
        },
      ];
    },
    [`GET ${at}/*`]: (_, id) =>
      model.get(id) ? [200, whole(model.get(id))] : refuse(404, "Not found"),
    [`POST ${at}`]({ body }) {
      const [branch, base] = [body.source.branch.name, body.destination.branch.name];
      return [201, replace(model.openFrom(branch, base) ?? model.add({ branch, base }), body)];
    },
    [`PUT ${at}/*`]: ({ body }, id) =>
      model.get(id).state === "open"
        ? [200, replace(model.get(id), body)]
        : refuse(400, "Can only update an open pull request."),
    [`POST ${at}/*/decline`]: (_, id) => [
      200,
      whole(Object.assign(model.get(id), { state: "closed" })),
    ],
  });
}
