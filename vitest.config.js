import { defineConfig } from "vitest/config";
import { BaseSequencer } from "vitest/node";

const LONGEST = /e2e\/(image|package|pull-requests|api-faults|airflow-runs|deletion)\./;

/** Starts the longest files first, so that the run does not end on one of them alone. */
class LongestFirst extends BaseSequencer {
  async sort(files) {
    const rank = ({ moduleId }) => Number(!LONGEST.test(moduleId));
    return (await super.sort(files)).sort((a, b) => rank(a) - rank(b));
  }
}

export default defineConfig({
  test: {
    // Many tests wait for servers, so two cores have room for three.
    maxWorkers: 3,
    sequence: { sequencer: LongestFirst },
    maxConcurrency: 4,
    projects: [
      {
        test: {
          name: "unit",
          include: ["test/unit/**/*.test.ts"],
          testTimeout: 60_000,
          // The files share a loaded and warm compiler.
          isolate: false,
        },
      },
      {
        test: {
          name: "e2e",
          include: ["test/e2e/**/*.test.ts"],
          globalSetup: "test/support/setup.ts",
          testTimeout: 240_000,
          hookTimeout: 120_000,
        },
      },
    ],
  },
});
