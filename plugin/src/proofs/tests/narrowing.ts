// The test files that a mixed run can do without. They are taken out of the scratch copy, which works with any runner.

import { posix } from "node:path";
import { addToGroup } from "../../basics/collections.ts";
import { mapInBatches } from "../../system/files.ts";
import type { Comparison } from "./comparison.ts";
import type { Evidence } from "./evidence.ts";
import { holdsTests } from "./names.ts";
import { failedIn, minus, passedIn, type TestResult, type TestRun } from "./runs.ts";
import type { Split } from "./split.ts";

export interface Narrowing {
  paths: string[];
  /** What their tests came to in the real run. */
  tests: TestResult[];
}

const PACKAGE = /(^|\/)(package\.json|pyproject\.toml|setup\.py)$/;
const IMPORT = /^.*\b(import|from|require\w*|mod|source)\b.*/gm;

/** `a/b/c` gives itself, `b/c` and `c`. */
const tailsOf = (path: string): string[] => path.split("/").map((_, at, parts) => parts.slice(at).join("/"));

/** For each test file, the groups that a runner may mean by it: a path from some folder, or Go's package. */
function groupsByPath(paths: string[], tests: TestResult[]): Map<string, string[]> {
  const groups = new Set(tests.map(({ file }) => file));
  const packages = new Map<string, string[]>();
  for (const group of groups) for (const tail of tailsOf(group)) addToGroup(packages, tail, group);
  const groupsOf = (path: string): string[] =>
    path.endsWith("_test.go")
      ? (packages.get(posix.dirname(path)) ?? [])
      : tailsOf(path).filter((tail) => groups.has(tail));
  return new Map(
    paths
      .filter(holdsTests)
      .map((path) => [path, groupsOf(path)] as const)
      .filter(([, { length }]) => length > 0),
  );
}

async function importersOf(changed: string[], paths: string[], { after }: Comparison): Promise<string[]> {
  const stems = changed.map((path) => posix.parse(path).name.replace(/\W/g, "\\$&"));
  const mention = new RegExp(
    String.raw`(\./|tests?[./]|(import|from|mod) +\.*)(${stems.join("|")})(\.\w+)?(["'\s;]|$)`,
  );
  const imports = await mapInBatches(paths, async (path) => (await after.read(path))?.match(IMPORT) ?? []);
  return paths.filter((_, index) => stems.length > 0 && imports[index]?.some((line) => mention.test(line)));
}

/** A runner fails where it finds no test, so each package keeps one file that every run has. */
function oneForEachPackage(lasting: string[], isKept: (path: string) => boolean, all: string[]): string[] {
  const folders = all
    .filter((path) => PACKAGE.test(path))
    .map((path) => `${posix.dirname(`/${path}`)}/`.replace("//", "/"));
  folders.sort((one, other) => other.length - one.length);
  const byPackage = new Map<string | undefined, string[]>();
  for (const path of lasting)
    addToGroup(
      byPackage,
      folders.find((folder) => `/${path}`.startsWith(folder)),
      path,
    );
  return [...byPackage.values()].flatMap((paths) => (paths.some(isKept) ? [] : paths.slice(0, 1)));
}

/** Gives nothing where any test may matter: after a change to a helper, a fixture or the runner's settings. */
export async function narrow(
  sides: Comparison,
  { changes }: Split,
  { start, now }: Evidence,
): Promise<Narrowing | undefined> {
  const [before, after] = [start?.tests, now.tests];
  if (!before || !after) return undefined;
  const groups = groupsByPath([...sides.after.paths, ...changes.map(({ path }) => path)], [...before, ...after]);
  const ownerOf = (path: string): string => path.replace(/__snapshots__\/(.*)\.snap$/, "$1");
  const own = changes.filter(
    ({ path, isShared, configures }) =>
      !configures && (isShared || groups.has(ownerOf(path)) || path.endsWith("_test.go")),
  );
  const isNewData = (change: (typeof changes)[number]): boolean =>
    change.action === "added" && !change.configures && own.length > 0;
  if (!changes.every((change) => own.includes(change) || isNewData(change))) return undefined;

  const changed = own.map(({ path }) => ownerOf(path));
  const unlike = [...minus(passedIn(now), passedIn(start)), ...minus(passedIn(start), passedIn(now))];
  const importers = await importersOf(changed, [...groups.keys()], sides);
  const kept = new Set([
    ...unlike.map(({ file }) => file),
    ...[...changed, ...importers].flatMap((path) => groups.get(path) ?? []),
  ]);
  const isKept = (path: string): boolean => groups.get(path)?.some((group) => kept.has(group)) === true;

  const sizes = new Map<string, TestResult[]>();
  for (const test of after) addToGroup(sizes, test.file, test);
  const sizeOf = (path: string): number => sizes.get(groups.get(path)?.[0] ?? "")?.length ?? 0;
  const addedOrRemoved = new Set(changes.flatMap(({ path, action }) => (action === "changed" ? [] : path)));
  const lasting = [...groups.keys()].filter(
    (path) => !addedOrRemoved.has(path) && !path.endsWith(".go") && !path.endsWith(".rs"),
  );
  lasting.sort((one, other) => sizeOf(one) - sizeOf(other));
  const spared = new Set(oneForEachPackage(lasting, isKept, sides.after.paths));

  const paths = [...groups.keys()].filter((path) => !isKept(path) && !spared.has(path));
  const leftOut = new Set(paths.flatMap((path) => groups.get(path) ?? []));
  return paths.length > 0 ? { paths, tests: after.filter(({ file }) => leftOut.has(file)) } : undefined;
}

/** A narrowed run, as it would have been with the files that were left out. */
export function widened<T extends TestRun>(run: T, narrowing?: Narrowing): T {
  if (!narrowing || !run.tests) return run;
  const ran = new Set(run.tests.map(({ file }) => file));
  const rest = { passed: true, tests: narrowing.tests.filter(({ file }) => !ran.has(file)) };
  return { ...run, passed: run.passed && failedIn(rest).length === 0, tests: [...run.tests, ...rest.tests] };
}
