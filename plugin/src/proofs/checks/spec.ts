import type { Check, CheckResult } from "../results.ts";

export interface Checks {
  checks: Check[];
  timeoutMs: number;
  /** The checks are about a worklist's item, so there is nothing to run before the first item. */
  perItem: boolean;
  /** Another proof shows the gain, so the checks only have to keep passing. */
  onlyGuard?: boolean;
  /** Globs of JUnit reports, and of tests that their names don't give away. */
  junit: string[];
  tests: string[];
  allowTestChanges: boolean;
  allowOldFailures: boolean;
  requireProof: boolean;
  /** How many breaks of the change to try. With no number, as many as there is time for. */
  breaks?: number;
  /** The plan whose tasks are worked through. The loop ticks it between two of them. */
  tasks?: string;
  /** The tests of `--tests-first`. They count as original tests, which the work must not weaken. */
  authored?: AuthoredTests;
  /** The work has had its verdict elsewhere, and the checks only have to hold here too. */
  isRerun?: boolean;
}

/** A check before the work. Each test's result is in a file of its own, as the record is written at every step. */
export interface Started extends Pick<CheckResult, "command" | "tests"> {
  /** Unknown for a check that was not run then. */
  passed?: boolean;
  outcome?: CheckResult["outcome"];
  snapshot?: string;
}

/** Tests that were written before the work, by another context. */
export interface AuthoredTests {
  /** The files with those tests as they were written. */
  snapshot: string;
  /** The test files that the author wrote to: as git names them, and from the project's folder. */
  paths: string[];
  files: string[];
  /** How each check went then. None is known once the author has mended a test. */
  runs: Started[];
}

export function toleratesOldFailures({ allowOldFailures }: Checks, { implied }: Check): boolean {
  return allowOldFailures || implied === true;
}

export function startOf({ command }: Check, base: Started[] = []): Started | undefined {
  return base.find((started) => started.command === command);
}

/** Why an implied check is left out, if it is. */
export function whyUnusable(check: Check, { outcome }: Pick<Started, "outcome"> = {}): string | undefined {
  if (!check.implied) return undefined;
  if (outcome === "failed") return check.lints && "failed at the start";
  return outcome === "not-found" ? "can't run here" : outcome === "timed-out" ? "takes too long" : undefined;
}

/** A line for each check that is left out, with the reason. */
export function describeUnusable({ checks }: Checks, base?: Started[]): string[] {
  return checks.flatMap((check) => {
    const why = whyUnusable(check, startOf(check, base));
    return why ? `\`${check.command}\` ${why}` : [];
  });
}

export function inUse({ checks }: Checks, base?: Started[]): Check[] {
  return checks.filter((check) => !whyUnusable(check, startOf(check, base)));
}

/** The checks that would run a new test, and that the agent may know of. */
export function checksOfTests(spec: Checks, base?: Started[]): Check[] {
  return inUse(spec, base).filter(({ lints, hidden }) => !lints && !hidden);
}
