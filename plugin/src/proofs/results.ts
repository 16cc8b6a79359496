import { clip, listOf, plural } from "../basics/quantities.ts";
import type { WrittenObjection } from "../protocol/reply.ts";
import type { ShellResult } from "../system/shell.ts";

/** Best first. `proved`: something that failed now passes, and nothing broke. `checked`: the checks pass. */
export const GRADES = ["proved", "checked", "unchecked"] as const;
export type Grade = (typeof GRADES)[number];

export function bestOf(grades: Grade[]): Grade {
  return GRADES.find((grade) => grades.includes(grade)) ?? "unchecked";
}

export interface Check {
  command: string;
  /** The project's own test command, which nobody asked for. It refuses only new failures. */
  implied?: true;
  /** The project's own lint or type check. It counts only if it passed at the start, and raises no grade. */
  lints?: true;
  /** A holdout. The agent sees neither the command nor its output. */
  hidden?: true;
}

export interface CheckResult extends Check {
  outcome: "passed" | "failed" | "timed-out" | "not-found";
  exitCode: number | null;
  /** The useful part, without colour codes. */
  output: string;
  durationMs: number;
  /** Where the runner tells of each test. `failing` names the first few. */
  tests?: { ran: number; failed: number; failing: string[] };
  /** It failed, and did better on a second run. These tests made the difference, if their names are known. */
  flaky?: string[];
  /** The file that has all of the output. */
  log?: string;
}

/** A change to the tests or to protected files that the agent has to answer for. */
export interface Finding {
  /**
   * `expectation` is a change of behaviour. `exit` is originals that no longer run, though no test file changed.
   * Only a record of format 1 has `snapshot`.
   */
  kind:
    | "removed"
    | "skipped"
    | "exit"
    | "assertion"
    | "expectation"
    | "snapshot"
    | "definition"
    | "protected"
    | "suppression";
  /** The agent's explanation settles this finding. One without the mark needs a person. */
  excusable?: true;
  /** Even once it is explained, the work can't be graded `proved`. */
  weakens?: true;
  /** Relative to the project folder, with forward slashes. */
  file: string;
  /** From 1. For something that is gone, the line it was on. */
  line: number;
  /** One plain line, such as `protected file api.ts was changed`. */
  summary: string;
  /** A few lines, each prefixed with `-` or `+`. Empty when there is no text to show. */
  diff: string;
}

/** A small break in the changed code. */
export interface Break extends Pick<Finding, "file" | "line"> {
  /** As `"<" made ">="`. */
  what: string;
}

/** What a proof is worth. */
export interface Strength {
  /** Whose tests were tried: those that were there, those that another context wrote first, or the agent's own. */
  tests: "existing" | "author" | "agent";
  /** Absent where none was tried. `told` leaves out those that stopped the code from loading. */
  breaks?: { noticed: number; told: number; isSample: boolean; unnoticed: Break[] };
}

/** Why a claim is refused. templates/prompts/refusal.liquid words each for the agent. */
export type Objection =
  | WrittenObjection
  | { type: "steps-left-out" | "todos-open" | "plan-open" | "plan-removed" | "review"; steps: string[] }
  | { type: "plan-unreadable"; steps: string[] }
  /** Of tests that are written first: what the author did wrong, and what the worker did. */
  | { type: "code-changed" | "tests-broken" | "tests-weakened"; steps: string[] }
  | { type: "no-failing-test" }
  /** A task's work does not go with what has reached the branch meanwhile. */
  | { type: "merge-conflict"; steps: string[] }
  | { type: "check-failed" | "old-failures"; check: CheckResult }
  | { type: "no-value"; check: CheckResult; metric?: string }
  | { type: "no-proof"; why?: string }
  | { type: "weak-tests"; told: number; unnoticed: Break[] }
  | { type: "nothing-changed" | "no-gain" | "within-noise" | "not-confirmed" }
  /** A git hook turned down the commit's files, or its message. */
  | { type: "hook-refused" | "message-refused"; output: string }
  | { type: "measure-changed"; files: string[] }
  | { type: "tests-changed"; findings: Finding[] };

export function outcomeOf({ outcome, notFound, exitCode }: ShellResult): CheckResult["outcome"] {
  if (outcome === "timeout") return "timed-out";
  return notFound ? "not-found" : exitCode === 0 ? "passed" : "failed";
}

export function passed(check: CheckResult): boolean {
  return check.outcome === "passed";
}

/** The objection, if there are any such steps. */
export function objectionWith(type: Extract<Objection, { steps: string[] }>["type"], steps: string[]): Objection[] {
  return steps.length > 0 ? [{ type, steps }] : [];
}

/** A holdout's command is left out, as this name reaches commits and the state file, which the agent can read. */
export function nameOfCheck({ command, hidden }: Check): string {
  return hidden ? "the holdout check" : `\`${command}\``;
}

export function describeCheck(check: CheckResult): string {
  const { outcome, exitCode } = check;
  const verbs = {
    passed: "passed",
    failed: `failed (exit code ${exitCode})`,
    "timed-out": "timed out",
    "not-found": "was not found",
  };
  return `${nameOfCheck(check)} ${verbs[outcome]}`;
}

export function describeBarred(command: string): string {
  return `\`${command}\` is not run, as the agent would need your permission. To have it: --verify "${command}"`;
}

export function describeFlake(check: CheckResult): string {
  const { flaky = [], hidden } = check;
  return `${nameOfCheck(check)} is flaky: ${(!hidden && listOf(flaky)) || "it"} failed once and passed on a second run`;
}

export function describeFinding({ file, line, summary }: Finding): string {
  return `${file}:${line}: ${summary}`;
}

export function describeBreak({ file, line, what }: Break): string {
  return `${file}:${line} (${what})`;
}

export function describeNoticed({ noticed, told, isSample }: Omit<Required<Strength>["breaks"], "unnoticed">): string {
  return `the tests notice ${noticed} of ${plural(told, "break")}${isSample ? ", a sample" : ""}`;
}

function describeObjection(objection: Objection): string {
  switch (objection.type) {
    case "open-steps":
      return `steps are still open (${listOf(objection.steps)})`;
    case "still-in-progress":
      return "its status is IN_PROGRESS";
    case "no-status":
      return "it has no STATUS: COMPLETE line";
    case "no-tag":
      return "it has no <promise>DONE</promise> line";
    case "in-code-block":
      return "the signal is inside a code block";
    case "steps-left-out":
      return `earlier steps were left out (${listOf(objection.steps)})`;
    case "todos-open":
      return `todos are still open (${listOf(objection.steps)})`;
    case "plan-open":
      return `the plan has open boxes (${listOf(objection.steps)})`;
    case "plan-removed":
      return `boxes were removed from the plan (${listOf(objection.steps)})`;
    case "plan-unreadable":
      return `the plan needs mending (${listOf(objection.steps, 3, 200)})`;
    case "code-changed":
      return `the author of the tests changed other files too (${listOf(objection.steps)})`;
    case "tests-broken":
      return `the new tests break or remove others (${listOf(objection.steps)})`;
    case "no-failing-test":
      return "no new test fails";
    case "tests-weakened":
      return `the tests that were written first do not pass as they were written (${listOf(objection.steps)})`;
    case "merge-conflict":
      return `it conflicts with the branch in ${listOf(objection.steps)}`;
    case "check-failed":
      return objection.check.hidden ? "the holdout check failed" : describeCheck(objection.check);
    case "old-failures":
      return `${nameOfCheck(objection.check)} still fails as it did at the start`;
    case "nothing-changed":
      return "no file has changed";
    case "no-value": {
      const { check, metric } = objection;
      const where = metric ? ` on a line \`METRIC ${metric}=\`` : "";
      return passed(check) ? `\`${check.command}\` printed no number${where}` : describeCheck(check);
    }
    case "no-gain":
      return "no gain";
    case "within-noise":
      return "the gain is within the noise";
    case "not-confirmed":
      return "no clear gain on the best state, measured in turn with it";
    case "measure-changed":
      return `it changed the measurement itself: ${listOf(objection.files, 3)}`;
    case "hook-refused":
      return `a git hook refused the commit (${clip(objection.output, 200) || "it did not say why"})`;
    case "message-refused":
      return `a git hook refused the commit's message (${clip(objection.output, 200) || "it did not say why"})`;
    case "no-proof":
      return objection.why ?? "nothing that failed before the work passes now";
    case "weak-tests":
      return `the tests miss ${objection.unnoticed.length} of ${plural(objection.told, "break")} in the changed code`;
    case "tests-changed":
      return `tests or protected files are not as they were (${listOf(objection.findings.map(describeFinding), 3, 200)})`;
    case "review":
      return `the reviewer found work missing (${listOf(objection.steps)})`;
  }
}

export function describeObjections(objections: Objection[]): string {
  return objections.map(describeObjection).join(", and ");
}

/** A short line for each objection that lasts until the work changes. The others are challenges, or are about steps. */
export function remindersOf(objections: Objection[]): string[] {
  const lasting = objections.filter(({ type }) =>
    /^(check-failed|hook-refused|tests-changed|no-proof|plan-\w+)$/.test(type),
  );
  return lasting.map((objection) => {
    const failing = "check" in objection && !objection.check.hidden && objection.check.tests?.failing;
    return clip(
      failing && failing.length > 0 ? `Failing: ${listOf(failing, 2, 36)}` : describeObjection(objection),
      100,
    );
  });
}
