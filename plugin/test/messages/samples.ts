import { createLoop } from "../../src/engine/loop.ts";
import { define } from "../../src/engine/presets.ts";
import { DEFAULTS } from "../../src/options/table.ts";
import { noSteps } from "../../src/protocol/steps.ts";

export const START = new Date(2025, 2, 1, 22, 0, 0).getTime();
export const MINUTE = 60_000;

const PRESETS = {
  goal: {},
  timebox: { maxIterations: undefined, for: 30 * MINUTE },
  rule: { doneWhen: [] },
  schedule: { maxIterations: undefined, name: "deploy", intervalMs: 5 * MINUTE },
};

/** The part of a loop's state that holds each of these. */
const HOMES = {
  context: ["pastSessions", "asking"],
  budget: ["iteration", "usage", "spentMs", "activeSince"],
  work: ["steps", "notes"],
  list: ["items"],
  proof: ["checks", "findings", "facts", "explanation", "accepted", "grade"],
  setbacks: ["outage"],
};

/** A loop at work since `START`. */
export function sampleLoop({ preset = "goal", text = "Build a REST API", options = {}, steps = {}, ...given } = {}) {
  const definition = define({
    preset,
    text,
    options: { ...DEFAULTS, maxIterations: 25, ...PRESETS[preset], ...options },
  });
  const loop = createLoop(definition, { id: "a1b2c3", sessionId: "ses_1", planMode: false, now: START });
  const atWork = { status: "running", phase: { name: "working" }, activeSince: START, iteration: 1 };
  for (const [key, value] of Object.entries({ ...atWork, steps: { ...noSteps(), ...steps }, ...given })) {
    const part = Object.keys(HOMES).find((name) => HOMES[name].includes(key));
    (part ? loop[part] : loop)[key] = value;
  }
  return loop;
}

/** The state of a loop that stopped twelve minutes in. */
export const stopped = (status, reason = "") => ({
  status,
  reason,
  phase: { name: "stopped" },
  activeSince: undefined,
  spentMs: 12 * MINUTE,
  updatedAt: START + 12 * MINUTE,
});

export const passing = { command: "npm test", outcome: "passed", exitCode: 0, output: "12 passed", durationMs: 2000 };
export const failing = { ...passing, outcome: "failed", exitCode: 1, output: "expected 401, got 200" };

export const skipped = {
  kind: "skipped",
  file: "test/auth.test.js",
  line: 7,
  summary: 'test "rejects a bad token" was skipped',
  diff: '-test("rejects a bad token", () => {\n+test.skip("rejects a bad token", () => {',
};

export const iterationEntry = (iteration, facts = {}) => ({
  type: "iteration",
  at: START + iteration * MINUTE,
  iteration,
  outcome: "finished",
  durationMs: MINUTE,
  usage: { tokens: 1500, cost: 0.14 },
  reply: `Reply ${iteration}`,
  stepsDone: iteration,
  stepsOpen: 1,
  ...facts,
});

export const verdictEntry = (iteration, checks, findings = []) => ({
  type: "verdict",
  at: START + iteration * MINUTE,
  iteration,
  checks,
  findings,
  objections: [
    ...checks.filter(({ outcome }) => outcome !== "passed").map((check) => ({ type: "check-failed", check })),
    ...(findings.length > 0 ? [{ type: "tests-changed", findings }] : []),
  ],
});

export const checkpointEntry = (iteration, files) => ({
  type: "checkpoint",
  at: START + iteration * MINUTE,
  iteration,
  snapshot: `snapshot-${iteration}`,
  changes: { files, added: 10, removed: 2 },
  total: { files: iteration, added: 10 * iteration, removed: 2 * iteration },
});

/** A claim that fails its check, one that skips a test, and one that holds. */
export const PROVED = {
  loop: sampleLoop({
    ...stopped("completed"),
    accepted: true,
    iteration: 3,
    options: { verify: ["npm test"] },
    checks: [passing],
    grade: "proved",
    facts: ["`npm test` passed, and it failed at the start"],
    usage: { tokens: 4500, cost: 0.42 },
    steps: { completed: ["Add routes", "Add auth", "Write tests"] },
  }),
  journal: [
    { type: "baseline", at: START, checks: [failing] },
    ...[[[failing]], [[passing], [skipped]], [[passing]]].flatMap(([checks, findings], index) => [
      iterationEntry(index + 1, { stepsOpen: 2 - index }),
      checkpointEntry(index + 1, [`src/file${index + 1}.js`]),
      verdictEntry(index + 1, checks, findings),
    ]),
    { type: "stopped", at: START + 12 * MINUTE, iteration: 3, status: "completed", reason: "", notice: "" },
  ],
};
