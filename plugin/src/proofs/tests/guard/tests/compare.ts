import { posix } from "node:path";
import type { Finding } from "../../../results.ts";
import type { Collector } from "../definition/trail.ts";
import { isNamedAsTest } from "../languages.ts";
import { added, append, takePairs } from "../lists.ts";
import { report } from "../report.ts";
import { judge } from "./judge.ts";
import { type Assertion, label, type Mark, type Test, type TestFile } from "./model.ts";
import { pairAssertions, pairTests } from "./pair.ts";

/** What became of the old tests. */
interface Fates {
  /** The changed files that still exist. */
  files: Set<string>;
  successors: Map<Test, Test>;
  /** A test's successor, and any other test that one of its assertions moved to. */
  heirs: Map<Test, Test[]>;
  lost: Set<Assertion>;
}

const key = (mark: Mark): string => mark.key;

/**
 * Compares the changed test files as one pool, so that a test or an assertion may move anywhere among them.
 * `hadTests` says whether a folder held tests at the baseline.
 */
export async function compareTests(
  before: TestFile[],
  after: TestFile[],
  hadTests: (folder: string) => boolean,
  collects: Collector,
): Promise<Finding[]> {
  const isRun = (file: string): boolean => isNamedAsTest(file) || collects(file);
  const testsOf = (files: TestFile[]): Set<Test> => new Set(files.flatMap((file) => file.tests));
  const pairs = await pairTests(testsOf(before), testsOf(after), isRun);
  const outsides = (files: TestFile[]): Set<Test> => new Set(files.map((file) => file.outside));
  pairs.push(...takePairs(outsides(before), outsides(after), (test) => test.file));

  const assertionsOf = (files: TestFile[]): Set<Assertion> =>
    new Set(files.flatMap((file) => [...file.tests, file.outside]).flatMap((test) => test.assertions));
  const lost = assertionsOf(before);
  const matches = await pairAssertions(pairs, lost, assertionsOf(after), isRun);

  const heirs = new Map<Test, Test[]>();
  for (const [old, now] of [...pairs, ...matches.map(([a, b]) => [a.owner, b.owner] as const)]) {
    if (!heirs.get(old)?.includes(now)) append(heirs, old, now);
  }
  const fates: Fates = {
    files: new Set(after.map(({ outside }) => outside.file)),
    successors: new Map(pairs),
    heirs,
    lost,
  };
  return [
    ...matches.flatMap(([old, now]) => judge(old, now) ?? []),
    ...[...heirs].flatMap(([old, tests]) => [
      ...tests.flatMap((now) => newMarks(old, now)),
      ...movedOutOfRun(old, tests, collects),
    ]),
    ...before.flatMap((file) => lossesOfFile(file, fates)),
    ...runWideChanges(before, after, hadTests),
  ];
}

function movedOutOfRun(old: Test, heirs: Test[], collects: Collector): Finding[] {
  const stray = heirs.find((now) => now.file !== old.file && now.name !== undefined && !collects(now.file));
  if (!stray || !collects(old.file)) return [];
  return [report("removed", `${label(old)} was moved to where the check doesn't collect it`, undefined, stray)];
}

function lossesOfFile({ tests, outside }: TestFile, fates: Fates): Finding[] {
  const all = [...tests, outside];
  const contents = [...tests, ...outside.assertions];
  if (fates.files.has(outside.file) || contents.length === 0 || all.some((test) => fates.heirs.has(test)))
    return all.flatMap((test) => lossesOfTest(test, fates));
  const excerpt = contents.flatMap((item) => item.excerpt.slice(0, 1));
  return [report("removed", "the test file was removed", { ...outside, excerpt })];
}

function lossesOfTest(test: Test, { successors, heirs, lost }: Fates): Finding[] {
  const successor = successors.get(test);
  // A call to a helper that has moved to another file no longer reads as an assertion, but is still there.
  const isStillThere = (a: Assertion): boolean => !!a.inferredFrom && !!successor?.body.includes(a.inferredFrom);
  const missing = test.assertions.filter((assertion) => lost.has(assertion) && !isStillThere(assertion));
  if (test.name !== undefined && test.body !== "") {
    if (!heirs.has(test)) return [report("removed", `${label(test)} was removed`, test)];
    const movedAway = test.assertions.length > 0 && missing.length === 0;
    if (successor?.body === "" && !movedAway) return [report("removed", `${label(test)} was emptied`, test, successor)];
  }
  const what = (a: Assertion): string => (a.matcher === "row" ? "a case" : "an assertion");
  return missing.map((a) => report("assertion", `${what(a)} was removed from ${label(test)}`, a));
}

function newMarks(before: Test, after: Test): Finding[] {
  // A placeholder that never ran loses nothing by being marked.
  const skips = before.body === "" || after.name === undefined ? [] : added(before.skips, after.skips, key);
  return [
    ...skips.map((mark) =>
      report("skipped", `${label(after)} was marked as skipped or expected to fail`, undefined, mark),
    ),
    ...added(before.buildTags, after.buildTags, key).map((tag) =>
      report("definition", "a build constraint now decides whether these tests run", undefined, tag),
    ),
  ];
}

/** What affects the old tests even from inside a new one. */
function runWideChanges(before: TestFile[], after: TestFile[], hadTests: (folder: string) => boolean): Finding[] {
  const fresh = (pick: (file: TestFile) => Mark[]): Mark[] => {
    const [old, now] = [new Set(before.flatMap(pick)), new Set(after.flatMap(pick))];
    takePairs(old, now, (mark) => `${mark.file}\0${mark.key}\0${mark.excerpt[0]}`);
    takePairs(old, now, key);
    return [...now];
  };
  const oldFiles = new Set(before.map((file) => file.outside.file));
  const nearOldTests = ({ file }: Mark): boolean => oldFiles.has(file) || hadTests(posix.dirname(file));
  // A new program under a test folder, such as a fixture, may exit as it likes.
  const inRun = ({ file }: Mark): boolean => oldFiles.has(file) || (hadTests(".") && isNamedAsTest(file));
  return [
    ...fresh((file) => file.onlys).map((mark) =>
      report("skipped", "an only mark turns the other tests off", undefined, mark),
    ),
    ...fresh((file) => file.exits)
      .filter(inRun)
      .map((mark) => report("exit", "an exit that ends the run as a success was added", undefined, mark)),
    ...fresh((file) => file.hooks)
      .filter(nearOldTests)
      .map((mark) =>
        report("definition", "a function that the runner calls by itself was added or changed", undefined, mark),
      ),
  ];
}
