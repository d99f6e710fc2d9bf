// GitLab's merge requests API, version 4.
import { type Handler, routes } from "./api-server.ts";
import { assignGiven, type Model, pageOf, union } from "./model.ts";

const USERS = ["robot", "reviewer", "other"];

export function gitlab(model: Model, _faults, { hasQueue = false } = {}): Handler {
  const shown = (one) => ({
    iid: one.id,
    web_url: `https://gitlab.example.com/acme/dags/-/merge_requests/${one.id}`,
    title: one.title,
    description: one.body || null,
    state: one.state === "open" ? "opened" : one.state,
    draft: one.draft,
    sha: one.sha,
    source_branch: one.branch,
    target_branch: one.base,
    source_project_id: one.fork ? 2 : 1,
    target_project_id: 1,
    reviewers: one.reviewers.map((username) => ({ id: USERS.indexOf(username), username })),
    detailed_merge_status: model.isBlocked(one) ? "ci_still_running" : "mergeable",
    merge_when_pipeline_succeeds: one.scheduled ?? false,
  });
  const worded = (request, { title, description }) => {
    // A quick action.
    if (/^\/merge$/m.test(description)) request.state = "merged";
    return assignGiven(request, { title, body: description, draft: title?.startsWith("Draft:") });
  };
  const project = "/api/v4/projects/acme%2Fdags";
  const at = `${project}/merge_requests`;
  return routes({
    [`GET ${project}`]: () => [200, { id: 1, ...(hasQueue && { merge_trains_enabled: true }) }],
    [`POST ${project}/merge_trains/merge_requests/*`]({ body }, id) {
      if (!hasQueue) return [403, { message: "403 Forbidden" }];
      if (body.sha !== model.get(id).sha) return [409, { message: "SHA does not match" }];
      model.get(id).scheduled = true;
      return [201, [{ merge_request: { iid: Number(id) }, status: "idle" }]];
    },
    "GET /api/v4/users"({ query }) {
      const id = USERS.indexOf(query.get("username")!);
      return [200, id < 0 ? [] : [{ id }]];
    },
    [`GET ${at}`]({ query }) {
      const state = query.get("state") === "opened" ? "open" : null;
      const all = model.find({
        state,
        base: query.get("target_branch"),
        branch: query.get("source_branch"),
      });
      return [
        200,
        pageOf(all, query.get("page"), Math.min(Number(query.get("per_page") ?? 20), 100)).map(
          shown,
        ),
      ];
    },
    [`GET ${at}/*`]: (_, id) =>
      model.get(id) ? [200, shown(model.get(id))] : [404, { message: "404 Not found" }],
    [`POST ${at}`]({ body }) {
      const { source_branch: branch, target_branch: base } = body;
      if (model.openFrom(branch, base))
        return [
          409,
          { message: ["Another open merge request already exists for this source branch: !1"] },
        ];
      return [201, shown(worded(model.add({ branch, base }), body))];
    },
    [`PUT ${at}/*`]({ body }, id) {
      const request = worded(model.get(id), body);
      request.labels = union(request.labels, body.add_labels?.split(",") ?? []);
      const reviewers = body.reviewer_ids?.map((one) => USERS[one]);
      return [200, shown(assignGiven(request, { reviewers, state: body.state_event && "closed" }))];
    },
    // It takes no heed of a train.
    [`PUT ${at}/*/merge`]({ body }, id) {
      const request = model.get(id);
      if (body.sha !== request.sha)
        return [409, { message: "SHA does not match HEAD of source branch" }];
      if (model.isBlocked(request) && !body.auto_merge)
        return [405, { message: "405 Method Not Allowed" }];
      const now = model.isBlocked(request) ? { scheduled: true } : { state: "merged" };
      return [
        200,
        shown(Object.assign(request, now, { method: body.squash ? "squash" : "merge" })),
      ];
    },
  });
}
