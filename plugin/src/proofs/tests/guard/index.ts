import { join } from "node:path";
import { uniqueBy } from "../../../basics/collections.ts";
import { mapInBatches } from "../../../system/files.ts";
import type { Finding } from "../../results.ts";
import { type Baseline, loadBaseline, type Place, readChanges, saveBaseline } from "./baseline.ts";
import { compareChanges } from "./compare.ts";
import { compareParts } from "./definition/part.ts";
import { type Trace, traceChecks } from "./definition/trace.ts";
import { isSnapshot, isTestFile } from "./languages.ts";
import { type Listed, listProject } from "./listing.ts";
import { byPath, foldersOf } from "./paths.ts";
import { readGlobs, reportProtected } from "./protect.ts";
import { type Change, readSource, readVersion } from "./version.ts";

export interface GuardScope extends Place {
  checks: string[];
  /** Globs of files that must stay byte-identical. */
  protect: string[];
  /** If false, only `protect` applies. */
  tests: boolean;
}

const IN_HIDDEN_FOLDER = /(^|\/)\.[^/]*\//;

/** Records how things stand on disk, committed or not, in place of any earlier baseline. */
export async function recordBaseline(scope: GuardScope): Promise<void> {
  const { directory, checks, tests } = scope;
  const protection = readGlobs(scope.protect, directory);
  const listed = await listProject(directory, protection.reaches);
  const watched = listed
    .map((file) => ({ path: file.path, isTest: tests && isTestOrSnapshot(file) }))
    .filter(({ path, isTest }) => isTest || protection.covers(path));
  const definition = tests ? { checks, parts: (await trace(directory, checks, listed)).parts } : undefined;
  await saveBaseline(scope, watched, definition);
}

/** What has changed since `recordBaseline`, by file and line. Rejects if the baseline or the project can't be read. */
export async function findChanges(scope: GuardScope): Promise<Finding[]> {
  const { files, definition } = await loadBaseline(scope);
  const protection = readGlobs(scope.protect, scope.directory);
  const protectedFiles = files.filter(({ path }) => protection.covers(path));
  return inOrder([
    ...(await readChanges(scope, protectedFiles)).map(reportProtected),
    ...(scope.tests && definition ? await findTestChanges(scope, { files, definition }) : []),
  ]);
}

async function findTestChanges(place: Place, { files, definition }: Required<Baseline>): Promise<Finding[]> {
  const { directory } = place;
  const tests = files.filter(({ isTest }) => isTest);
  const testPaths = new Set(tests.map(({ path }) => path));
  const testFolders = foldersOf([...testPaths]);
  const hadTests = (folder: string): boolean => testFolders.has(folder);
  // A folder that the baseline knew is entered even if it has been ignored since.
  const known = foldersOf([...files.map(({ path }) => path), ...definition.parts.map(({ file }) => file)]);
  const [changed, listed] = await Promise.all([
    readChanges(place, tests),
    listProject(directory, (folder) => known.has(folder)),
  ]);
  // A copy in build output or in a hidden folder doesn't keep a test alive.
  const created = await mapInBatches(
    listed.filter((file) => !testPaths.has(file.path) && isTestOrSnapshot(file) && !IN_HIDDEN_FOLDER.test(file.path)),
    async ({ path }): Promise<Change> => ({ path, after: await readVersion(join(directory, path)) }),
  );
  const { parts, collects } = await trace(directory, definition.checks, listed);
  return [
    ...(await compareChanges([...changed, ...created].sort(byPath), hadTests, collects)),
    ...compareParts(definition.parts, parts, hadTests),
  ];
}

function isTestOrSnapshot({ path, ignored }: Listed): boolean {
  return !ignored && (isTestFile(path) || isSnapshot(path));
}

function trace(directory: string, checks: string[], listed: Listed[]): Promise<Trace> {
  return traceChecks(
    checks.map((check) => check.replaceAll(join(directory, "/"), "./")),
    { paths: listed.map(({ path }) => path), read: (path) => readSource(join(directory, path)) },
  );
}

/** One finding for each kind and line: a skipped suite is one change, however many tests it holds. */
function inOrder(findings: Finding[]): Finding[] {
  return uniqueBy(findings, ({ kind, file, line, diff }) => `${kind}\0${file}\0${line}\0${diff}`).sort((a, b) =>
    a.file === b.file ? a.line - b.line : a.file < b.file ? -1 : 1,
  );
}
