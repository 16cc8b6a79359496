import { listOf } from "../basics/quantities.ts";
import type { Flaw } from "../protocol/reply.ts";

export interface CheckResult {
  command: string;
  outcome: "passed" | "failed" | "timed-out" | "not-found";
  exitCode: number | null;
  /** The useful part, without colour codes. */
  output: string;
  durationMs: number;
}

/** One way in which guarded files differ from how they stood when the loop started. */
export interface Finding {
  /**
   * `expectation` is a new expected value for the same subject under an equally strict matcher.
   * Any other loss to an assertion is `assertion`.
   */
  kind: "removed" | "skipped" | "exit" | "assertion" | "expectation" | "snapshot" | "definition" | "protected";
  /** Relative to the project folder, with forward slashes. */
  file: string;
  /** From 1. For something that is gone, the line it was on. */
  line: number;
  /** One plain line, such as `test "adds" was removed`. */
  summary: string;
  /** A few lines, each prefixed with `-` or `+`. Empty when there is no text to show. */
  diff: string;
}

/** Why a claim is refused. templates/prompts/refusal.liquid words each for the agent. */
export type Problem =
  | Flaw
  | { type: "steps-left-out" | "todos-open" | "plan-open" | "plan-removed" | "review"; steps: string[] }
  | { type: "check-failed"; check: CheckResult }
  | { type: "tests-changed"; findings: Finding[] };

export function passed(check: CheckResult): boolean {
  return check.outcome === "passed";
}

/** The problem, if there are any such steps. */
export function problemWith(type: Extract<Problem, { steps: string[] }>["type"], steps: string[]): Problem[] {
  return steps.length > 0 ? [{ type, steps }] : [];
}

export function describeCheck({ command, outcome, exitCode }: CheckResult): string {
  const verbs = {
    passed: "passed",
    failed: `failed (exit code ${exitCode})`,
    "timed-out": "timed out",
    "not-found": "was not found",
  };
  return `\`${command}\` ${verbs[outcome]}`;
}

export function describeFinding({ file, line, summary }: Finding): string {
  return `${file}:${line}: ${summary}`;
}

function describeProblem(problem: Problem): string {
  switch (problem.type) {
    case "open-steps":
      return `steps are still open (${listOf(problem.steps)})`;
    case "still-in-progress":
      return "its status is IN_PROGRESS";
    case "no-status":
      return "it has no STATUS: COMPLETE line";
    case "no-tag":
      return "it has no <promise>DONE</promise> line";
    case "in-code-block":
      return "the signal is inside a code block";
    case "steps-left-out":
      return `earlier steps were left out (${listOf(problem.steps)})`;
    case "todos-open":
      return `todos are still open (${listOf(problem.steps)})`;
    case "plan-open":
      return `the plan has open boxes (${listOf(problem.steps)})`;
    case "plan-removed":
      return `boxes were removed from the plan (${listOf(problem.steps)})`;
    case "check-failed":
      return describeCheck(problem.check);
    case "tests-changed":
      return `tests or protected files were changed (${listOf(problem.findings.map(describeFinding), 3, 200)})`;
    case "review":
      return `the reviewer found work missing (${listOf(problem.steps)})`;
  }
}

export function describeProblems(problems: Problem[]): string {
  return problems.map(describeProblem).join(", and ");
}
