import { setImmediate } from "node:timers/promises";
import { takePairs } from "../lists.ts";
import { matcherKey } from "./judge.ts";
import type { Assertion, Test } from "./model.ts";

const asWritten = (a: Assertion): string => `${a.subject.text}\0${matcherKey(a)}\0${a.expected.text}`;
const asResolved = (a: Assertion): string => `${a.subject.resolved}\0${matcherKey(a)}\0${a.expected.resolved}`;

/** Takes the tests that live on out of `before`, on the surest evidence first. */
export function pairTests(
  before: Set<Test>,
  after: Set<Test>,
  isRun: (file: string) => boolean,
): Promise<[Test, Test][]> {
  // A test that moves out of the runner's naming scheme no longer runs.
  const runs = (test: Test): string => String(isRun(test.file));
  const subjects = (test: Test): string => test.assertions.map(({ subject }) => subject.resolved).join("\0");
  const keys: ((test: Test) => string | undefined)[] = [
    (test) => `${test.file}\0${test.path}\0${test.body}`,
    (test) => `${runs(test)}\0${test.name}\0${test.body}`,
    (test) => `${test.file}\0${test.path}`,
    (test) => (test.body ? `${runs(test)}\0${test.body}` : undefined),
    (test) => `${test.file}\0${test.name}`,
    (test) => `${runs(test)}\0${test.path}`,
    (test) => (subjects(test) ? `${runs(test)}\0${subjects(test)}` : undefined),
    (test) => `${runs(test)}\0${test.name}`,
  ];
  return pairInPasses(before, after, keys);
}

/** Takes the assertions that live on out of `lost`: unchanged in their test, then moved elsewhere, then edited. */
export function pairAssertions(
  tests: [Test, Test][],
  lost: Set<Assertion>,
  gained: Set<Assertion>,
  isRun: (file: string) => boolean,
): Promise<[Assertion, Assertion][]> {
  const pairOf = new Map(tests.flatMap((pair, index) => pair.map((test) => [test, index] as const)));
  const inTest = (keyOf: (a: Assertion) => string) => (a: Assertion) =>
    pairOf.has(a.owner) ? `${pairOf.get(a.owner)}\0${keyOf(a)}` : undefined;
  const runs = (a: Assertion): boolean => a.owner.name !== undefined && isRun(a.file);
  // What a vanished test asserted must turn up in a test that runs. A test that lives on may use a helper.
  const vanished = (a: Assertion): boolean => lost.has(a) && runs(a) && !pairOf.has(a.owner);
  const moved = (keyOf: (a: Assertion) => string): ((a: Assertion) => string | undefined)[] => [
    (a) => (runs(a) ? keyOf(a) : undefined),
    (a) => (vanished(a) ? undefined : keyOf(a)),
  ];
  return pairInPasses(lost, gained, [
    inTest((a) => asWritten(a) + asResolved(a)),
    inTest(asResolved),
    inTest(asWritten),
    ...moved(asResolved),
    ...moved(asWritten),
    inTest((a) => `${a.subject.text}\0${matcherKey(a)}`),
    inTest((a) => a.subject.text),
    inTest((a) => a.subject.resolved),
    inTest((a) => `${a.matcher === "row"} ${a.inferredFrom === undefined}`),
  ]);
}

/** Yields between passes, since a reformatted repository brings every test here at once. */
async function pairInPasses<T>(
  before: Set<T>,
  after: Set<T>,
  keys: ((item: T) => string | undefined)[],
): Promise<[T, T][]> {
  const passes: [T, T][][] = [];
  for (const keyOf of keys) {
    passes.push(takePairs(before, after, keyOf));
    await setImmediate();
  }
  return passes.flat();
}
