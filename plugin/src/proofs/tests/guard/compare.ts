import { setImmediate } from "node:timers/promises";
import type { Finding } from "../../results.ts";
import type { Collector } from "./definition/trail.ts";
import { isSnapshot, isTestFile, languageOf } from "./languages.ts";
import { report, wholeFile } from "./report.ts";
import { compareSnapshots } from "./snapshots.ts";
import { compareTests } from "./tests/compare.ts";
import type { TestFile } from "./tests/model.ts";
import { readTestFile } from "./tests/read.ts";
import type { Change } from "./version.ts";

/** What the changes did to tests and snapshots. It touches no file, and is async only to let the host breathe. */
export async function compareChanges(
  changes: Change[],
  hadTests: (folder: string) => boolean,
  collects: Collector,
): Promise<Finding[]> {
  const findings = compareSnapshots(changes.filter(({ path }) => isSnapshot(path)));
  const hashes = new Set(changes.map(({ after }) => after?.hash));
  const old: TestFile[] = [];
  const now: TestFile[] = [];
  for (const { path, before, after } of changes) {
    const language = languageOf(path);
    if (!language || !isTestFile(path) || isSnapshot(path)) continue;
    if (before && (before.text === undefined || (after && after.text === undefined))) {
      const isGenerated = language.inline && before.text === undefined;
      const summary = after ? "the test file was changed, and is too large to compare" : "the test file was removed";
      if (!isGenerated && !hashes.has(before.hash))
        findings.push(report("removed", summary, wholeFile(path, undefined)));
      continue;
    }
    const was = before?.text === undefined ? undefined : readTestFile(path, before.text, language);
    await setImmediate();
    const is = after?.text === undefined ? undefined : readTestFile(path, after.text, language);
    await setImmediate();
    // Leaving out what was only reformatted keeps the pool small.
    if (was && is && meaningOf(was) === meaningOf(is)) continue;
    if (was) old.push(was);
    if (is) now.push(is);
  }
  return [...findings, ...(await compareTests(old, now, hadTests, collects))];
}

function meaningOf(file: TestFile): string {
  return JSON.stringify(file, (key, value) =>
    key === "line" || key === "excerpt" || key === "owner" ? undefined : value,
  );
}
