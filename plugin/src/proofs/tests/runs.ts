// Comparing runs of one check. Names repeat, so tests are counted and never looked up.

export interface TestResult {
  /** As the runner groups its tests: by file, class or package. */
  file: string;
  name: string;
  status: "passed" | "failed" | "skipped";
}

export interface TestRun {
  passed: boolean;
  /** Absent where only the exit code is known. */
  tests?: TestResult[];
  /** The runner gave up at a failure, so nothing is known of the tests after it. */
  isCut?: boolean;
}

const having =
  (...statuses: TestResult["status"][]) =>
  (run?: TestRun): TestResult[] =>
    run?.tests?.filter(({ status }) => statuses.includes(status)) ?? [];

export const passedIn = having("passed");
export const failedIn = having("failed");
export const skippedIn = having("skipped");
export const ranIn = having("passed", "failed");

/** The tests that are left once each of `others` has taken its counterpart away. */
export function minus(tests: TestResult[], others: TestResult[], by: "name" | "file" = "name"): TestResult[] {
  const keyOf = ({ file, name }: TestResult): string => (by === "file" ? file : `${file}\0${name}`);
  const counts = new Map<string, number>();
  for (const test of others) counts.set(keyOf(test), (counts.get(keyOf(test)) ?? 0) + 1);
  return tests.filter((test) => {
    const count = counts.get(keyOf(test)) ?? 0;
    counts.set(keyOf(test), count - 1);
    return count <= 0;
  });
}

export const among = (tests: TestResult[], others: TestResult[]): TestResult[] => minus(tests, minus(tests, others));

/** Those that no longer run. A name may hold a date or a value from the code, so a new one in its file makes up for it. */
export function lostBetween(before: TestRun | undefined, after: TestRun): TestResult[] {
  return minus(minus(ranIn(before), ranIn(after)), minus(ranIn(after), ranIn(before)), "file");
}

/** Whether a failing run fails in no way that is new. With exit codes alone, that it failed before is all that is known. */
export function failsAsBefore(before: TestRun | undefined, now: TestRun): boolean {
  if (!before || before.passed) return false;
  if (!before.tests || !now.tests) return !before.tests && !now.tests;
  const failing = failedIn(now);
  return minus(failing, failedIn(before)).length === 0 && (failing.length > 0 || failedIn(before).length === 0);
}

/** Whether a run in a scratch copy came to what the real one did. */
export function reproduces(copy: TestRun, real: TestRun): boolean {
  return !failsBeyond(copy, real) && !failsBeyond(real, copy) && lostBetween(real, copy).length === 0;
}

/** Whether a run shows how all the tests stand. A failure that names none, or that ended the run, may hide others. */
export function isTelling({ passed, tests, isCut }: TestRun): boolean {
  return passed || (tests !== undefined && !isCut);
}

/** Where the code does not build, a red run has its old failures and nothing else. */
export const hasPass = (run: TestRun): boolean => run.passed || passedIn(run).length > 0;

/** Whether `run` fails where `other` does not. */
export function failsBeyond(run: TestRun, other: TestRun): boolean {
  return (other.passed && !run.passed) || minus(failedIn(run), failedIn(other)).length > 0;
}
