import { createLoop } from "../../src/engine/loop.ts";
import { NO_STEPS } from "../../src/engine/work/steps.ts";

export const START = new Date(2025, 2, 1, 22, 0, 0).getTime();
export const MINUTE = 60_000;

const NO_PROOF = { verify: [], verifyTimeoutMs: MINUTE, protect: [], allowTestChanges: false, review: false };
const KINDS = {
  goal: { force: false, stall: 3, limits: { iterations: 25 } },
  timebox: { limits: { durationMs: 30 * MINUTE } },
  rule: { doneWhen: [], limits: { iterations: 25 } },
  schedule: { name: "deploy", timing: { type: "interval", everyMs: 5 * MINUTE }, limits: {} },
};

/** A loop at work since `START`. */
export function sampleLoop({ kind = "goal", definition = {}, proof = {}, steps = {}, ...state } = {}) {
  const whole = { kind, text: "Build a REST API", ...KINDS[kind], proof: { ...NO_PROOF, ...proof }, ...definition };
  const loop = createLoop(whole, { id: "a1b2c3", sessionId: "ses_1", planMode: false, now: START });
  const atWork = { status: "running", phase: { name: "working" }, activeSince: START, iteration: 1 };
  return { ...loop, ...atWork, steps: { ...NO_STEPS, ...steps }, ...state };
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
    claimed: true,
    iteration: 3,
    proof: { verify: ["npm test"] },
    checks: [passing],
    baseline: { checks: [{ command: "npm test", passed: false }], guardsTests: true, protect: [] },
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
