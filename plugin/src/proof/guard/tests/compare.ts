import { posix } from "node:path";
import type { Finding } from "../../../loop/finding.ts";
import type { Collector } from "../definition/collect.ts";
import { isNamedAsTest } from "../languages.ts";
import { added, append, takePairs } from "../lists.ts";
import { report } from "../report.ts";
import { judge } from "./judge.ts";
import { type Assertion, label, type Mark, type Test, type TestFile } from "./model.ts";
import { pairAssertions, pairTests } from "./pair.ts";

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
  const gone = new Set(before.flatMap((file) => file.tests));
  const pairs = await pairTests(gone, new Set(after.flatMap((file) => file.tests)), isRun);
  const outsides = (files: TestFile[]): Set<Test> => new Set(files.map((file) => file.outside));
  pairs.push(...takePairs(outsides(before), outsides(after), (test) => test.file));

  const assertionsOf = (files: TestFile[]): Set<Assertion> =>
    new Set(files.flatMap((file) => [...file.tests, file.outside]).flatMap((test) => test.assertions));
  const lost = assertionsOf(before);
  const matches = await pairAssertions(pairs, lost, assertionsOf(after), isRun);
  const findings = matches.flatMap(([old, now]) => judge(old, now) ?? []);

  const heirs = new Map<Test, Test[]>();
  for (const [old, now] of [...pairs, ...matches.map(([a, b]) => [a.owner, b.owner] as const)]) {
    if (!heirs.get(old)?.includes(now)) append(heirs, old, now);
  }
  for (const [old, tests] of heirs) {
    findings.push(...tests.flatMap((now) => newMarks(old, now)));
    const stray = tests.find((now) => now.file !== old.file && now.name !== undefined && !collects(now.file));
    if (stray && collects(old.file))
      findings.push(
        report("removed", `${label(old)} was moved to where the check doesn't collect it`, undefined, stray),
      );
  }

  const remaining = new Set(after.map((file) => file.outside.file));
  const successors = new Map(pairs);
  for (const { tests, outside } of before) {
    const all = [...tests, outside];
    const contents = [...tests, ...outside.assertions];
    if (!remaining.has(outside.file) && contents.length > 0 && !all.some((test) => heirs.has(test))) {
      const excerpt = contents.flatMap((item) => item.excerpt.slice(0, 1));
      findings.push(report("removed", "the test file was removed", { ...outside, excerpt }));
      continue;
    }
    for (const test of all) {
      const successor = successors.get(test);
      // A call to a helper that has moved to another file no longer reads as an assertion, but is still there.
      const isStillThere = (a: Assertion): boolean => !!a.inferredFrom && !!successor?.body.includes(a.inferredFrom);
      const missing = test.assertions.filter((assertion) => lost.has(assertion) && !isStillThere(assertion));
      const movedAway = test.assertions.length > 0 && missing.length === 0;
      if (gone.has(test) && !heirs.has(test) && test.body !== "") {
        findings.push(report("removed", `${label(test)} was removed`, test));
      } else if (test !== outside && successor?.body === "" && test.body !== "" && !movedAway) {
        findings.push(report("removed", `${label(test)} was emptied`, test, successor));
      } else {
        const what = (a: Assertion): string => (a.matcher === "row" ? "a case" : "an assertion");
        findings.push(...missing.map((a) => report("assertion", `${what(a)} was removed from ${label(test)}`, a)));
      }
    }
  }
  return [...findings, ...runWideChanges(before, after, hadTests)];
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
