import { NEWEST_AIRFLOW } from "../src/spec/versions.ts";
import {
  azurite,
  condaBin,
  dagFactory,
  githubDescription,
  mermaidPackages,
  pythonWith,
  yamlLanguageServer,
} from "./toolchain.ts";

export const TESTED_VERSIONS = (process.env.AIRFLOW_VERSIONS ?? "2.11,3.1,3.4").split(",");

/** Installs what the end-to-end tests run, unless it is there. */
export function installComponents(): void {
  // These use one core, so they come first, while the linter has the other.
  githubDescription();
  mermaidPackages();
  azurite();
  yamlLanguageServer();
  for (const set of ["cluster", "deploy", "gnupg", "actionlint", "minio", "observers"] as const)
    condaBin(set);
  for (const version of new Set([...TESTED_VERSIONS, NEWEST_AIRFLOW]))
    pythonWith(`airflow-${version}`);
  for (const name of ["bundles", "orchestra", "pods-2.11"]) pythonWith(name);
  dagFactory("0.23.0");
  dagFactory("1.1.0");
}
