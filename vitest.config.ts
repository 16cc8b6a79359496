import { defineConfig } from "vitest/config";

const SLOW = { testTimeout: 120_000, hookTimeout: 180_000 };

/** The conformance suite, with the sorts of case for each host. plugin/test/conformance/cases.ts explains the sorts. */
function conformance(name: string, sorts: Record<string, string[]>) {
  const folder = "plugin/test/conformance";
  return { name, include: [`${folder}/*.test.ts`], globalSetup: `${folder}/setup.ts`, provide: { sorts }, ...SLOW };
}

const EVERY = ["test", "hostTest", "smokeTest"];
const ON_HOSTS = ["hostTest", "smokeTest"];

/** These start so many real processes that they would take `npm test` past three minutes. */
const PROCESSES = [
  "proofs/worth",
  "cli/{bin,process,tick/command,team/init}",
  "runtime/{released,released-rounds,own-work,metric,plans,telling,draft,tests-first,plan-review}",
].map((name) => `plugin/test/${name}.test.ts`);

const projects = [
  {
    name: "unit",
    include: ["plugin/test/**/*.test.ts"],
    exclude: ["plugin/test/{conformance,e2e}/**", ...PROCESSES],
  },
  { name: "processes", include: PROCESSES },
  conformance("simulated", { simulated: EVERY }),
  conformance("smoke", { opencode1: ["smokeTest"] }),
  conformance(
    "hosts",
    process.env.E2E_EVERY_CASE
      ? { opencode1: EVERY, opencode2: EVERY, pi: EVERY }
      : { opencode1: ["hostTest"], opencode2: ON_HOSTS, pi: ON_HOSTS },
  ),
  { name: "e2e", include: ["plugin/test/e2e/**/*.test.ts"], ...SLOW },
];

export default defineConfig({
  test: {
    // Generous on purpose: tests wait on events, so a timeout only ever reports a hang.
    testTimeout: 120_000,
    maxConcurrency: 2,
    // A host spends much of a case waiting for git and for timers, so more files than cores run at once.
    maxWorkers: 3,
    // A file of the conformance suite may have no case for some host.
    passWithNoTests: true,
    projects: projects.map((test) => ({ extends: true, test })),
  },
});
