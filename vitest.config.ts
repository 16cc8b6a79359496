import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    // Generous on purpose: tests wait on events, so a timeout only ever reports a hang.
    testTimeout: 60_000,
    maxConcurrency: 2,
    // A host spends much of a case waiting for git and for timers, so more files than cores run at once.
    maxWorkers: 3,
    projects: [
      { extends: true, test: { name: "unit", include: ["plugin/test/**/*.test.ts"], exclude: ["plugin/test/e2e/**"] } },
      {
        extends: true,
        test: { name: "e2e", include: ["plugin/test/e2e/**/*.test.ts"], testTimeout: 120_000, hookTimeout: 180_000 },
      },
    ],
  },
});
