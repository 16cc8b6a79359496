import { join, posix } from "node:path";
import type { Finding } from "../../loop/finding.ts";
import type { Change } from "./change.ts";
import { compareChanges } from "./compare.ts";
import { compareParts, type Part } from "./definition/part.ts";
import { type Trace, traceChecks } from "./definition/trace.ts";
import { foldersUpFrom } from "./definition/trail.ts";
import { inParallel, type Listed, listFiles, readText, readVersion, Store, stampOf } from "./disk.ts";
import { isSnapshot, isTestFile } from "./languages.ts";
import { readGlobs, reportProtected } from "./protect.ts";

export interface GuardScope {
  /** The project folder. It may be a subfolder of a repository, a worktree, or have no git. */
  directory: string;
  /** A private folder of this loop, outside the project. The baseline is kept there. */
  store: string;
  checks: string[];
  /** Globs of files that must stay byte-identical. */
  protect: string[];
  /** If false, only `protect` applies. */
  tests: boolean;
}

interface Recorded {
  path: string;
  stamp: string;
  hash: string;
  copied: boolean;
  isTest: boolean;
}

interface Baseline {
  version: typeof FORMAT;
  files: Recorded[];
  /** Missing if tests were not guarded. */
  definition?: { checks: string[]; parts: Part[] };
}

const FORMAT = 1;

/** Records how things stand on disk, committed or not, in place of any earlier baseline. */
export async function recordBaseline(scope: GuardScope): Promise<void> {
  const protection = readGlobs(scope.protect, scope.directory);
  const listed = await listFiles(scope.directory, protection.reaches);
  const store = new Store<Baseline>(scope.store);
  await store.create();
  const files: Recorded[] = [];
  await inParallel(listed, async ({ path, ignored }) => {
    const isTest = scope.tests && !ignored && (isTestFile(path) || isSnapshot(path));
    if (!isTest && !protection.covers(path)) return;
    // The stamp comes first, so that a write in between shows as a change.
    const stamp = await stampOf(join(scope.directory, path));
    const version = await readVersion(join(scope.directory, path));
    if (stamp === undefined || !version) return;
    await store.saveCopy(version);
    files.push({ path, stamp, hash: version.hash, copied: version.text !== undefined, isTest });
  });
  const definition = scope.tests
    ? { checks: scope.checks, parts: (await trace(scope.directory, scope.checks, listed)).parts }
    : undefined;
  await store.saveIndex({ version: FORMAT, files, definition });
}

/** What has changed since `recordBaseline`, by file and line. Rejects if the baseline or the project can't be read. */
export async function findChanges(scope: GuardScope): Promise<Finding[]> {
  const store = new Store<Baseline>(scope.store);
  const { version, files, definition } = await store.loadIndex();
  if (version !== FORMAT) throw new Error(`The test guard's baseline in ${scope.store} is from another version.`);
  const protection = readGlobs(scope.protect, scope.directory);
  const watched = files.filter(({ path, isTest }) => (scope.tests && isTest) || protection.covers(path));
  const tests = new Set(files.filter(({ isTest }) => isTest).map(({ path }) => path));
  const known = foldersOf([...files.map(({ path }) => path), ...(definition?.parts.map(({ file }) => file) ?? [])]);
  const [changes, listed] = await Promise.all([
    readChanges(scope.directory, watched, store),
    scope.tests && definition ? listFiles(scope.directory, (folder) => known.has(folder)) : undefined,
  ]);
  const findings = changes.filter(({ path }) => protection.covers(path)).map(reportProtected);
  if (!listed || !definition) return inOrder(findings);

  const testChanges = changes.filter(({ path }) => tests.has(path));
  await inParallel(
    listed.filter((file) => !tests.has(file.path) && isNewHome(file)),
    async ({ path }) => {
      testChanges.push({ path, after: await readVersion(join(scope.directory, path)) });
    },
  );
  testChanges.sort((a, b) => (a.path < b.path ? -1 : 1));
  const testFolders = foldersOf([...tests]);
  const hadTests = (folder: string): boolean => testFolders.has(folder);
  const { parts, collects } = await trace(scope.directory, definition.checks, listed);
  return inOrder([
    ...findings,
    ...(await compareChanges(testChanges, hadTests, collects)),
    ...compareParts(definition.parts, parts, hadTests),
  ]);
}

async function readChanges(directory: string, files: Recorded[], store: Store<Baseline>): Promise<Change[]> {
  const changes: Change[] = [];
  await inParallel(files, async ({ path, stamp, hash, copied }) => {
    if (stamp !== "" && stamp === (await stampOf(join(directory, path)))) return;
    const after = await readVersion(join(directory, path));
    if (after?.hash === hash) return;
    changes.push({ path, before: { hash, text: copied ? await store.loadCopy(hash) : undefined }, after });
  });
  return changes;
}

/** A copy in build output or in a hidden folder doesn't keep a test alive. */
function isNewHome({ path, ignored }: Listed): boolean {
  return !ignored && (isTestFile(path) || isSnapshot(path)) && !/(^|\/)\.[^/]*\//.test(path);
}

function trace(directory: string, checks: string[], listed: Listed[]): Promise<Trace> {
  return traceChecks(
    checks.map((check) => check.replaceAll(join(directory, "/"), "./")),
    { paths: listed.map(({ path }) => path), read: (path) => readText(join(directory, path)) },
  );
}

function foldersOf(paths: string[]): Set<string> {
  return new Set([...new Set(paths.map((path) => posix.dirname(path)))].flatMap(foldersUpFrom));
}

/** One finding for each kind and line: a skipped suite is one change, however many tests it holds. */
function inOrder(findings: Finding[]): Finding[] {
  const key = ({ kind, file, line, diff }: Finding): string => `${kind}\0${file}\0${line}\0${diff}`;
  const unique = new Map(findings.toReversed().map((finding) => [key(finding), finding]));
  return [...unique.values()]
    .reverse()
    .sort((a, b) => (a.file === b.file ? a.line - b.line : a.file < b.file ? -1 : 1));
}
