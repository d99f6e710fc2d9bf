// A GitHub App's short-lived tokens, for git and for the API.
import { createAppAuth } from "@octokit/auth-app";
import * as z from "zod";
import { forgeAddress } from "../../spec/forge-address.ts";
import type { GitSettings } from "../../spec/git-settings.ts";
import { type SecretSource, TargetError } from "../target.ts";
import { bearer } from "./credentials.ts";
import { type Credentials, Http } from "./http.ts";
import { shaped } from "./json-api.ts";
import { lacking, routeTo, type Secret } from "./network.ts";
import { withOctokit } from "./octokit.ts";

const issued = z.object({
  token: z.string().regex(/^[!-~]+$/),
  expires_at: z.iso.datetime({ offset: true }),
});

interface App {
  api: string;
  repository: string;
  appId: string;
  privateKey: string;
  installationId: string | undefined;
  owner: string | undefined;
}

interface AppToken {
  token: string;
  /** To be called when GitHub refuses the token. */
  forget: () => void;
}

function appIn(secret: Secret, secretName: string, { url, pullRequest }: GitSettings): App {
  const value = (key: string): string | undefined => secret[`githubApp${key}`]?.trim() || undefined;
  const [appId, privateKey, installationId, owner] = [
    "ID",
    "PrivateKey",
    "InstallationID",
    "InstallationOwner",
  ].map(value);
  if (!appId || !privateKey || !installationId === !owner || /\D/.test(installationId ?? "")) {
    throw lacking(
      secretName,
      "githubAppID, githubAppPrivateKey, and either a numeric githubAppInstallationID or githubAppInstallationOwner",
    );
  }
  const address = forgeAddress("github", url, value("BaseURL") ?? pullRequest?.apiUrl);
  if (!address) {
    throw new TargetError(
      "unavailable",
      "A GitHub App needs a git.url that ends in OWNER/REPOSITORY, and a URL as any githubAppBaseURL.",
    );
  }
  return { api: address.api, repository: address.name, appId, privateKey, installationId, owner };
}

/** One installation's token. Octokit's own cache would keep any token for 59 minutes. */
class Installation {
  readonly #http: Http;
  #held: { token: string; renewAt: number } | undefined;

  constructor(
    readonly app: App,
    timeoutMs: number,
    signIn: () => Promise<Credentials>,
  ) {
    this.#http = new Http(app.api, timeoutMs, signIn);
  }

  async token(signal: AbortSignal): Promise<AppToken> {
    if (!this.#held || Date.now() >= this.#held.renewAt) this.#held = await this.#issue(signal);
    return { token: this.#held.token, forget: () => (this.#held = undefined) };
  }

  #issue(signal: AbortSignal): Promise<{ token: string; renewAt: number }> {
    const { installationId, owner, repository: repo } = this.app;
    return withOctokit(this.#http, signal, async ({ rest }) => {
      const id = owner
        ? (await rest.apps.getRepoInstallation({ owner, repo })).data.id
        : installationId;
      const request = { installation_id: Number(id), repositories: [repo] };
      const { token, expires_at } = shaped(
        issued,
        (await rest.apps.createInstallationAccessToken(request)).data,
      );
      // Half its life is left for a long push, and for clocks that differ.
      return { token, renewAt: (Date.now() + Date.parse(expires_at)) / 2 };
    });
  }
}

async function signedToken({ appId, privateKey }: App, secretName: string): Promise<string> {
  try {
    return (await createAppAuth({ appId, privateKey })({ type: "app" })).token;
  } catch {
    throw lacking(secretName, "an RSA key in PEM as githubAppPrivateKey");
  }
}

/** By target and Secret. They go when the target's settings do. */
const installations = new WeakMap<GitSettings, Map<string, Installation>>();

/** A token for the target's repository alone. */
export function appToken(
  settings: GitSettings,
  secrets: SecretSource,
  secretName: string,
  signal: AbortSignal,
): Promise<AppToken> {
  const app = appIn(secrets(secretName), secretName, settings);
  const known = installations.get(settings) ?? new Map<string, Installation>();
  let installation = known.get(secretName);
  if (!installation || JSON.stringify(installation.app) !== JSON.stringify(app)) {
    installation = new Installation(app, settings.timeoutMs, async () => ({
      ...bearer(await signedToken(app, secretName)),
      route: routeTo(app.api, secrets(secretName), settings, secrets),
    }));
    installations.set(settings, known.set(secretName, installation));
  }
  return installation.token(signal);
}
