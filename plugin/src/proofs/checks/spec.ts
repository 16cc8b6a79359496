import type { Check, CheckResult } from "../results.ts";

export interface Checks {
  checks: Check[];
  timeoutMs: number;
  /** They are about a worklist's item, so there is nothing to run before the first. */
  perItem: boolean;
  /** Another proof shows the gain, so they only have to keep passing. */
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
}

/** A check before the work. Each test's result is in a file of its own, as the record is written at every step. */
export interface Started extends Pick<CheckResult, "command" | "tests"> {
  /** Unknown for a check that was not run then. */
  passed?: boolean;
  outcome?: CheckResult["outcome"];
  snapshot?: string;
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

/** Why each check that is left out is so. */
export function describeUnusable({ checks }: Checks, base?: Started[]): string[] {
  return checks.flatMap((check) => {
    const why = whyUnusable(check, startOf(check, base));
    return why ? `\`${check.command}\` ${why}` : [];
  });
}

export function inUse({ checks }: Checks, base?: Started[]): Check[] {
  return checks.filter((check) => !whyUnusable(check, startOf(check, base)));
}
