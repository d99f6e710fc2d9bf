// A storm's targets in git: one that is pushed to, and one on Gitea that merges its own requests.
import { existsSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { GitServer } from "../../../dev/git-server.ts";
import { attempt, run } from "../../../dev/processes.ts";
import { startGitea } from "../gitea.ts";
import { startStoreProxy } from "../places.ts";
import { Remote } from "../remote.ts";
import { writeFiles } from "../scratch.ts";
import { Site } from "./site.ts";

abstract class RepositorySite extends Site {
  #password = "";
  #lastSeen: string | undefined;
  protected remote!: Remote;
  /** The same, by the way that people reach it. */
  protected pushTo!: Remote;

  rotate() {
    this.#password = `storm-password-${this.name}-${this.credentials.length}-x`;
    this.credentials.push(this.#password, btoa(`robot:${this.#password}`));
  }

  secret() {
    return { username: "robot", password: this.#password };
  }

  async contents() {
    const [commit] = await this.#lines("rev-parse", "--verify", "main");
    const paths = await this.remote.files(commit);
    const input = paths.map((path) => `${commit}:${path}\n`).join("");
    const output = await run("git", ["-C", this.remote.path, "cat-file", "--batch=@@@"], { input });
    const [, ...texts] = output.split("@@@\n");
    return Object.fromEntries(
      paths.map((path, at) => [relative("dags", path), texts[at].slice(0, -1)]),
    );
  }

  /** Each commit is a state that Airflow may have fetched. */
  look() {
    return this.inTurn(async () => {
      const range = this.#lastSeen ? `${this.#lastSeen}..main` : "main";
      for (const commit of await this.#lines("rev-list", "--first-parent", "--reverse", range)) {
        const lines = await this.#lines("grep", "echo", commit, "--", "*.py");
        this.saw(lines.map((line) => [line.split(":")[1], line]));
        this.#lastSeen = commit;
      }
    });
  }

  protected change(edit) {
    return this.pushTo.byHand(async (git, clone) => {
      const folder = join(clone, "dags");
      const read = async (path) =>
        existsSync(join(folder, path)) ? readFileSync(join(folder, path), "utf8") : "";
      writeFiles(folder, await edit(read));
      await git("add", "-A");
      await git("commit", "-qm", "By hand");
    });
  }

  protected gitSpec(url: string) {
    return {
      url,
      path: "dags",
      timeout: "4s",
      pushesPerMinute: 1000,
      secretRef: { name: this.name },
    };
  }

  protected troubled() {
    return this.interceptor(
      ({ headers }) => headers.authorization === `Basic ${this.credentials.at(-1)}`,
      // As a careless proxy does, it repeats the credentials in its error.
      (response, status) =>
        response
          .writeHead(status, { "content-type": "text/plain" })
          .end(`No service for ${response.req.headers.authorization}\n`),
    );
  }

  async #lines(...args: string[]) {
    return (await attempt("git", ["-C", this.remote.path, ...args])).stdout
      .split("\n")
      .filter(Boolean);
  }
}

export class GitSite extends RepositorySite {
  #server!: GitServer;

  async start(folder: string) {
    this.remote = this.pushTo = await Remote.create(folder);
    this.#server = await new GitServer(folder).start();
    this.#server.intercept = this.troubled();
    return this;
  }

  spec() {
    return { git: this.gitSpec(`${this.#server.url}/dags.git`) };
  }

  stop() {
    this.#server.stop();
  }
}

export class ReviewSite extends RepositorySite {
  #gitea!: Awaited<ReturnType<typeof startGitea>>;
  #proxy!: Awaited<ReturnType<typeof startStoreProxy>>;

  async start(folder: string) {
    const { url, username, password, createRepository } = (this.#gitea = await startGitea(folder));
    const { http, remote } = await createRepository("dags");
    this.remote = remote;
    this.pushTo = Object.assign(new Remote(remote.path), {
      url: http.replace("//", `//${username}:${password}@`),
    });
    await this.append(["../README.md"], "DAGs\n");
    this.#proxy = await startStoreProxy(url);
    const troubled = this.troubled();
    this.#proxy.intercept = (request, response, serve) => {
      this.#proxy.requests.length = 0;
      return troubled(request, response, () => {
        request.headers.authorization = `Basic ${btoa(`${username}:${password}`)}`;
        return serve();
      });
    };
    return this;
  }

  spec() {
    const { endpoint } = this.#proxy;
    const pullRequest = { provider: "gitea", apiUrl: `${endpoint}api/v1`, autoMerge: true };
    return {
      git: { ...this.gitSpec(`${endpoint}robot/dags.git`), timeout: "15s", pullRequest },
      interval: "3s",
    };
  }

  stop() {
    this.#proxy.stop();
    return this.#gitea.service.stop();
  }
}
