import { afterAll, afterEach, beforeAll, describe, expect, test } from "vitest";
import { until } from "../../dev/processes.ts";
import { openForge } from "../../src/targets/forges/open.ts";
import { departures } from "../support/forges/github.ts";
import { settingsOf } from "../support/forges/model.ts";
import { giteaStage, imitatedStage } from "../support/forges/stages.ts";
import { useScratch } from "../support/scratch.ts";

const scratch = useScratch();
const { signal } = new AbortController();
const text = { title: "Update orders", body: "The schedule changed: é → ✓" };
const newText = { title: "Update orders and stock", body: "A task was added." };

const forgeOn = (stage, pullRequest, { secret = stage.secret, url = stage.url } = {}) =>
  openForge(
    settingsOf({ url, pullRequest: { apiUrl: stage.apiUrl, ...pullRequest } }),
    () => secret,
  );

describe.each(["gitea", "github", "gitlab", "bitbucket", "azureDevOps"] as const)(
  "%s",
  (provider) => {
    let stage;
    beforeAll(async () => {
      stage = await (provider === "gitea" ? giteaStage(scratch()) : imitatedStage(provider));
    });
    afterEach(() => {
      stage.server.intercept = undefined;
      expect(stage.faults.splice(0)).toEqual([]);
    });
    afterAll(() => stage?.stop());
    const connect = (review = {}, more = {}) => forgeOn(stage, { provider, ...review }, more);
    const opened = async (branch: string, review = {}) => {
      const [forge, commit] = [await connect(review), await stage.push(branch)];
      return { forge, commit, request: await forge.open(branch, text, signal) };
    };

    test("a request is opened once, found, updated, closed and followed by another", async () => {
      const branch = "life/a+b#é";
      expect(await (await connect()).latest(branch, signal)).toBeUndefined();
      const { forge, commit, request } = await opened(branch);
      expect(request).toMatchObject({ branch, body: text.body, state: "open" });
      expect(request.head.slice(0, 12)).toBe(commit.slice(0, 12));
      expect(request.url).toMatch(new RegExp(`^http.*/dags/.*/${request.id}$`));
      await expect(forge.open(branch, newText, signal)).rejects.toMatchObject({ kind: "stale" });
      expect(await forge.listOpen("life/", signal)).toEqual([request]);
      expect(await forge.get(request.id, signal)).toEqual(request);
      expect(await forge.get(9999, signal)).toBeUndefined();

      const longest = { ...newText, body: "x".repeat(forge.maxBody) };
      expect(await forge.update(request, longest, signal)).toEqual({
        ...request,
        body: longest.body,
      });
      await forge.close(request, newText, signal);
      await forge.close(request, text, signal);
      expect(await stage.inspect(request.id)).toMatchObject({ ...newText, state: "closed" });
      expect(await forge.listOpen("life/", signal)).toEqual([]);

      const second = await forge.open(branch, text, signal);
      await stage.closeByHand(second.id);
      expect(await forge.update(second, newText, signal)).toMatchObject({ state: "closed" });
      await stage.deleteBranch(branch);
      expect(await forge.latest(branch, signal)).toMatchObject({
        id: second.id,
        branch,
        state: "closed",
      });
    });

    test("drafts, labels and reviewers survive repeats and updates", async () => {
      const labels = provider === "bitbucket" ? [] : ["dags", "made by a robot"];
      const [first, second] = stage.people;
      const { forge, request } = await opened("draft/a", {
        draft: true,
        labels,
        reviewers: [first],
      });
      await forge.decorate(request, signal);
      await forge.decorate(request, signal);
      const other = await connect({ reviewers: [second] });
      await other.decorate(request, signal);
      await other.update(request, newText, signal);
      const now = await stage.inspect(request.id);
      expect(now).toMatchObject({ draft: true, labels, body: newText.body });
      expect(now.title).toMatch(/^(WIP: |Draft: )?Update orders and stock$/);
      expect(now.reviewers.toSorted()).toEqual(stage.people.toSorted());
      if (first !== "reviewer") return;
      const mistaken = await connect({ reviewers: ["nobody"] });
      await expect(mistaken.decorate(request, signal)).rejects.toMatchObject({ kind: "rejected" });
    });

    test("requests from forks and into other branches are not seen", async () => {
      const forge = await connect();
      const strangers = [
        await stage.openByHand("seen/a", { fork: true }),
        await stage.openByHand("seen/a", { base: "release/1" }),
      ];
      expect(await forge.listOpen("seen/", signal)).toEqual([]);
      expect(await forge.latest("seen/a", signal)).toBeUndefined();
      for (const id of strangers) expect(await forge.get(id, signal)).toBeUndefined();
      const release = settingsOf({
        url: stage.url,
        branch: "release/1",
        pullRequest: { provider, apiUrl: stage.apiUrl },
      });
      expect(
        await (await openForge(release, () => stage.secret)).latest("seen/a", signal),
      ).toMatchObject({ id: strangers[1] });
    });

    test("a lost answer leaves one request, which is found again", async () => {
      const forge = await connect();
      await stage.push("lost/a");
      stage.server.dropAnswerTo();
      await expect(forge.open("lost/a", text, signal)).rejects.toMatchObject({
        kind: "unavailable",
      });
      expect(await forge.listOpen("lost/", signal)).toEqual([await forge.latest("lost/a", signal)]);
    });

    test("lists are paged, at one call for a page", async () => {
      const forge = await connect();
      for (let count = 0; count < stage.overOnePage; count++)
        await stage.openByHand(`many/${count}`);
      expect(await forge.latest("many/0", signal)).toMatchObject({ branch: "many/0" });
      stage.server.calls.length = 0;
      expect(await forge.listOpen("many/", signal)).toHaveLength(stage.overOnePage);
      expect(stage.server.calls.length).toBeLessThanOrEqual(3);
    });

    test("bad credentials and an unseen repository are failures, not absences", async () => {
      const stranger = await connect({}, { secret: { ...stage.secret, password: "wrong" } });
      await expect(stranger.listOpen("", signal)).rejects.toMatchObject({
        kind: "unavailable",
        message: expect.stringMatching(/401.*Check the credentials/),
      });
      const lost = await connect({}, { url: stage.url.replace("dags", "gone") });
      await expect(lost.get(1, signal)).rejects.toMatchObject({ kind: "unavailable" });
      await expect(lost.latest("a", signal)).rejects.toMatchObject({ kind: "unavailable" });
    });

    if (provider === "bitbucket") return;

    test("autoMerge merges only the given commit, and survives a lost answer", async () => {
      const { forge, commit, request } = await opened("merge/a");
      await stage.checkedForConflicts?.(request.id);
      expect(await forge.autoMerge(request, "1".repeat(40), signal)).toBe("later");
      expect(await stage.inspect(request.id)).toMatchObject({ state: "open" });
      stage.server.dropAnswerTo(({ path }) => !path.endsWith("graphql"));
      expect(await forge.autoMerge(request, commit, signal)).toBe("merged");
      expect(stage.server.intercept).toBeUndefined();
      expect(await forge.autoMerge(request, commit, signal)).toBe("merged");
      expect(await stage.inspect(request.id)).toMatchObject(
        provider === "gitea" ? { state: "merged" } : { state: "merged", method: "squash" },
      );
    });

    test("autoMerge waits for a required check, though our user is an administrator", async () => {
      await stage.requireCheck();
      const { forge, commit, request } = await opened("checked/a");
      await stage.checkedForConflicts?.(request.id);
      const waiting = provider === "gitea" ? "later" : "scheduled";
      expect(await forge.autoMerge(request, commit, signal)).toBe(waiting);
      expect(await forge.autoMerge(request, commit, signal)).toBe(waiting);
      expect(await stage.inspect(request.id)).toMatchObject({ state: "open" });
      await stage.passCheck(commit);
      await until(
        "the merge",
        async () => (await forge.autoMerge(request, commit, signal)) === "merged",
      );
      expect(await stage.inspect(request.id)).toMatchObject({ state: "merged" });
    });
  },
);

describe("one forge's own ways", () => {
  const started: any[] = [];
  afterEach(async () => {
    for (const stage of started.splice(0)) {
      await stage.stop();
      expect(stage.faults).toEqual([]);
    }
  });
  async function opened(provider, options = {}, review = {}, body = text.body) {
    const stage = await imitatedStage(provider, options);
    started.push(stage);
    const [forge, commit] = [await forgeOn(stage, { provider, ...review }), await stage.push("a")];
    return { stage, forge, commit, request: await forge.open("a", { ...text, body }, signal) };
  }

  test("where GitHub's auto-merge is off, a blocked request waits for a later call", async () => {
    const { stage, forge, commit, request } = await opened("github", { allowsAutoMerge: false });
    await stage.requireCheck();
    expect(await forge.autoMerge(request, commit, signal)).toBe("later");
    await stage.passCheck(commit);
    expect(await forge.autoMerge(request, commit, signal)).toBe("merged");
  });

  test("Bitbucket's drafts are listed", async () => {
    const { forge, request } = await opened("bitbucket", {}, { draft: true });
    expect(await forge.listOpen("", signal)).toEqual([request]);
    expect(await forge.latest("a", signal)).toEqual(request);
  });

  test.each(["github", "gitlab"])("%s: a merge queue or train is not jumped", async (provider) => {
    const { stage, forge, commit, request } = await opened(provider, { hasQueue: true });
    expect(await forge.autoMerge(request, commit, signal)).toBe("scheduled");
    expect(await stage.inspect(request.id)).toMatchObject({ state: "open" });
  });

  test("GitHub's teams review, and an unchanged list is not sent again", async () => {
    const { stage, forge, request } = await opened("github", {}, { reviewers: ["acme/data"] });
    await forge.decorate(request, signal);
    expect(await stage.inspect(request.id)).toMatchObject({ reviewers: ["acme/data"] });
    stage.server.calls.length = 0;
    expect([await forge.listOpen("", signal), await forge.listOpen("", signal)]).toEqual([
      [request],
      [request],
    ]);
    await stage.closeByHand(request.id);
    expect(await forge.listOpen("", signal)).toEqual([]);
    expect(stage.server.calls.map(({ status }) => status)).toEqual([200, 304, 200]);
  });

  test("the check against GitHub's description finds a wrong call and a wrong answer", () => {
    const asked: any = {
      method: "PUT",
      path: "/api/v3/repos/a/b/pulls/1/merge",
      query: new URLSearchParams("limit=1"),
      body: { Do: "squash" },
    };
    expect(departures(asked, [200, { merged: "yes" }])).toHaveLength(3);
  });

  test("a body's text is no command to GitLab", async () => {
    const { request } = await opened("gitlab", {}, {}, "A message\n/merge");
    expect(request.state).toBe("open");
  });
});
