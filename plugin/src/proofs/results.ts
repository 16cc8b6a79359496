import type { Finding } from "../engine/finding.ts";
import type { Flaw } from "../protocol/reply.ts";

export interface CheckResult {
  command: string;
  outcome: "passed" | "failed" | "timed-out" | "not-found";
  exitCode: number | null;
  /** The useful part, without colour codes. */
  output: string;
  durationMs: number;
}

export interface PlanBox {
  text: string;
  ticked: boolean;
}

/** How things stood before the first prompt, or when the user added to the proof. */
export interface Baseline {
  checks: { command: string; passed: boolean }[];
  plan?: { path: string; boxes: string[] };
  guardsTests: boolean;
  /** The protected globs at each recording. A later one does not replace an earlier. */
  protect: string[][];
}

/** The agent's request to stop. */
export interface Claim {
  /** What is wrong with the claim as written. Nothing is run for a flawed one. */
  flaws: Flaw[];
  /** The reply's own words, without its lists and signals. */
  prose: string;
}

/** How the work stands against a proof. */
export interface Inspection {
  checks: CheckResult[];
  findings: Finding[];
  plan: PlanBox[];
}

/** What the plugin saw for itself after a claim. */
export interface Evidence extends Inspection {
  /** Identifies the workspace's content. */
  workspace: string;
  todos: string[];
}

/** A reason to refuse a claim. */
export type Objection =
  | Flaw
  | { type: "steps-left-out"; steps: string[] }
  | { type: "todos-open"; steps: string[] }
  | { type: "plan-open"; steps: string[] }
  | { type: "plan-removed"; steps: string[] }
  | { type: "check-failed"; check: CheckResult }
  | { type: "tests-changed"; findings: Finding[] }
  | { type: "review"; steps: string[] };

export function passed(check: CheckResult): boolean {
  return check.outcome === "passed";
}
