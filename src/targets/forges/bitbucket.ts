// Bitbucket Cloud.
import * as z from "zod";
import { type Adapter, type Connection, pageUrl } from "./adapter.ts";
import type { RequestText } from "./forge.ts";
import { jsonApi, shaped, withQuery } from "./json-api.ts";

/** A list can be filtered only by these. */
const LISTED = ["OPEN", "MERGED", "DECLINED", "SUPERSEDED"] as const;
const STATES = {
  OPEN: "open",
  DRAFT: "open",
  QUEUED: "open",
  MERGED: "merged",
  DECLINED: "closed",
  SUPERSEDED: "closed",
} as const;

const side = z.object({
  branch: z.object({ name: z.string() }),
  commit: z.object({ hash: z.string() }).nullable(),
  repository: z.object({ uuid: z.string() }).nullable(),
});
const pull = z.object({
  id: z.number(),
  links: z.object({ html: z.object({ href: pageUrl }) }),
  title: z.string(),
  summary: z.object({ raw: z.string() }),
  state: z.enum([...LISTED, "DRAFT", "QUEUED"]),
  draft: z.boolean().optional(),
  close_source_branch: z.boolean().optional(),
  reviewers: z.array(z.object({ uuid: z.string(), account_id: z.string().optional() })).optional(),
  source: side,
  destination: side,
});
type Pull = z.infer<typeof pull>;

const page = z.object({ values: z.array(pull), next: z.string().optional() });

export function bitbucket({ http, api, owner, name, base, review }: Connection): Adapter<Pull> {
  const call = jsonApi(http);
  const pulls = `${api}/repositories/${encodeURIComponent(owner)}/${encodeURIComponent(name)}/pullrequests`;
  const isOurs = ({ source, destination }: Pull): boolean =>
    source.repository?.uuid === destination.repository?.uuid && destination.branch.name === base;

  async function* pages(
    states: readonly string[],
    branch: string | undefined,
    signal: AbortSignal,
  ): AsyncIterable<Pull[]> {
    const terms = [
      `(${states.map((state) => `state = "${state}"`).join(" OR ")})`,
      // Drafts are left out of a list that does not ask for them.
      "(draft = true OR draft = false)",
      `destination.branch.name = ${JSON.stringify(base)}`,
      ...(branch ? [`source.branch.name = ${JSON.stringify(branch)}`] : []),
    ];
    const first = withQuery(pulls, { q: terms.join(" AND "), sort: "-created_on", pagelen: 50 });
    let url: string | undefined = first + states.map((state) => `&state=${state}`).join("");
    while (url) {
      const { values, next }: z.infer<typeof page> = shaped(page, await call("GET", url, signal));
      yield values;
      url = next;
    }
  }

  /** Bitbucket drops what an edit leaves out. */
  async function edit(
    now: Pull,
    { title, body }: RequestText,
    added: object[],
    signal: AbortSignal,
  ): Promise<Pull> {
    const { id, draft, close_source_branch, reviewers = [] } = now;
    const all = [...reviewers.map(({ uuid }) => ({ uuid })), ...added];
    const request = { title, description: body, draft, close_source_branch, reviewers: all };
    return shaped(pull, await call("PUT", `${pulls}/${id}`, signal, request));
  }

  return {
    maxBody: 30_000,

    view(raw) {
      const { id, links, source, summary, state } = raw;
      const head = source.commit?.hash ?? "";
      if (!isOurs(raw)) return undefined;
      return {
        id,
        url: links.html.href,
        branch: source.branch.name,
        head,
        body: summary.raw,
        state: STATES[state],
      };
    },

    openPages: (signal) => pages(["OPEN"], undefined, signal),

    branchPages: (branch, signal) => pages(LISTED, branch, signal),

    get: async (id, signal) => shaped(pull, await call("GET", `${pulls}/${id}`, signal)),

    async create(branch, { title, body }, signal) {
      // Bitbucket would take the call for an edit of the open request.
      for await (const open of pages(["OPEN"], branch, signal)) {
        if (open.some((one) => isOurs(one) && one.source.branch.name === branch)) return undefined;
      }
      const branches = {
        source: { branch: { name: branch } },
        destination: { branch: { name: base } },
      };
      return shaped(
        pull,
        await call("POST", pulls, signal, {
          title,
          description: body,
          draft: review.draft,
          ...branches,
        }),
      );
    },

    async decorate(now, signal) {
      const present = now.reviewers?.flatMap(({ uuid, account_id }) => [uuid, account_id]);
      const added = review.reviewers
        .filter((id) => !present?.includes(id))
        .map((id) => (id.startsWith("{") ? { uuid: id } : { account_id: id }));
      if (added.length > 0)
        await edit(now, { title: now.title, body: now.summary.raw }, added, signal);
    },

    update: (now, text, signal) => edit(now, text, [], signal),

    async close(now, text, signal) {
      await edit(now, text, [], signal);
      await call("POST", `${pulls}/${now.id}/decline`, signal);
    },
  };
}
