import * as z from "zod";
import { TargetError } from "../target.ts";
import { type Adapter, type Connection, pageUrl, unless } from "./adapter.ts";
import type { RequestText } from "./forge.ts";
import { jsonApi, numberedPages, shaped, withQuery } from "./json-api.ts";
import { isRefusal } from "./refusal.ts";

const PAGE_SIZE = 100;
/** `locked` is the moment of merging. */
const STATES = { opened: "open", locked: "open", closed: "closed", merged: "merged" } as const;

const users = z.array(z.object({ id: z.number() }));
const settings = z.object({ merge_trains_enabled: z.boolean().nullish() });
const mergeRequest = z.object({
  iid: z.number(),
  web_url: pageUrl,
  description: z.string().nullable(),
  state: z.enum(["opened", "locked", "closed", "merged"]),
  draft: z.boolean(),
  sha: z.string().nullable(),
  source_branch: z.string(),
  target_branch: z.string(),
  source_project_id: z.number().nullable(),
  target_project_id: z.number(),
  reviewers: users.nullish(),
  detailed_merge_status: z.string().optional(),
  merge_when_pipeline_succeeds: z.boolean().optional(),
});
type MergeRequest = z.infer<typeof mergeRequest>;

/** GitLab would run a line such as `/merge` as a command of ours. Markdown hides the backslash. */
function wording({ title, body }: RequestText, draft: boolean): object {
  return { title: draft ? `Draft: ${title}` : title, description: body.replace(/^\//gm, "\\/") };
}

export function gitlab({
  http,
  api,
  owner,
  name,
  base,
  review,
}: Connection): Adapter<MergeRequest> {
  const call = jsonApi(http);
  const project = `${api}/projects/${encodeURIComponent(`${owner}/${name}`)}`;
  const requests = `${project}/merge_requests`;

  function pages(
    filter: Record<string, string>,
    signal: AbortSignal,
  ): AsyncIterable<MergeRequest[]> {
    return numberedPages(PAGE_SIZE, async (page) => {
      const url = withQuery(requests, {
        ...filter,
        target_branch: base,
        per_page: PAGE_SIZE,
        page,
      });
      return shaped(z.array(mergeRequest), await call("GET", url, signal));
    });
  }

  async function userId(username: string, signal: AbortSignal): Promise<number> {
    const [user] = shaped(
      users,
      await call("GET", withQuery(`${api}/users`, { username }), signal),
    );
    if (!user) throw new TargetError("rejected", `GitLab has no user ${username} to review.`);
    return user.id;
  }

  return {
    maxBody: 500_000,

    view(raw) {
      if (raw.source_project_id !== raw.target_project_id || raw.target_branch !== base)
        return undefined;
      const { iid, web_url, source_branch, sha, description, state } = raw;
      return {
        id: iid,
        url: web_url,
        branch: source_branch,
        head: sha ?? "",
        body: description ?? "",
        state: STATES[state],
      };
    },

    openPages: (signal) => pages({ state: "opened" }, signal),

    branchPages: (source_branch, signal) => pages({ state: "all", source_branch }, signal),

    get: async (id, signal) => shaped(mergeRequest, await call("GET", `${requests}/${id}`, signal)),

    create(source_branch, text, signal) {
      const request = { source_branch, target_branch: base, ...wording(text, review.draft) };
      return call("POST", requests, signal, request).then(
        (made) => shaped(mergeRequest, made),
        unless(409, /already exists/),
      );
    },

    async decorate({ iid, reviewers }, signal) {
      const url = `${requests}/${iid}`;
      if (review.labels.length > 0)
        await call("PUT", url, signal, { add_labels: review.labels.join(",") });
      if (review.reviewers.length === 0) return;
      const ids = new Set(reviewers?.map(({ id }) => id));
      for (const username of review.reviewers) ids.add(await userId(username, signal));
      await call("PUT", url, signal, { reviewer_ids: [...ids] });
    },

    update: async ({ iid, draft }, text, signal) =>
      shaped(mergeRequest, await call("PUT", `${requests}/${iid}`, signal, wording(text, draft))),

    close: ({ iid, draft }, text, signal) =>
      call("PUT", `${requests}/${iid}`, signal, { ...wording(text, draft), state_event: "close" }),

    async merge({ iid, sha, detailed_merge_status: status, merge_when_pipeline_succeeds }, signal) {
      if (merge_when_pipeline_succeeds) return "scheduled";
      if (status !== "mergeable" && status !== "ci_still_running") return "later";
      const merge = { sha, squash: review.mergeMethod === "squash" };
      try {
        // The call to merge would jump a train.
        if (shaped(settings, await call("GET", project, signal)).merge_trains_enabled) {
          if (status !== "mergeable") return "later";
          await call("POST", `${project}/merge_trains/merge_requests/${iid}`, signal, merge);
          return "scheduled";
        }
        // GitLab 17.11 renamed the option.
        const wait = { auto_merge: true, merge_when_pipeline_succeeds: true };
        const body = { ...merge, ...(status === "ci_still_running" && wait) };
        const answer = await call("PUT", `${requests}/${iid}/merge`, signal, body);
        return shaped(mergeRequest, answer).state === "merged" ? "merged" : "scheduled";
      } catch (error) {
        if ([405, 406, 409, 422].some((code) => isRefusal(error, code))) return "later";
        if (!isRefusal(error, 401)) throw error;
        throw new TargetError("rejected", `GitLab does not let this user merge into ${base}.`);
      }
    },
  };
}
