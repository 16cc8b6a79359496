import { mkdtemp, readFile, rm, stat } from "node:fs/promises";
import { tmpdir } from "node:os";
import { isAbsolute, join, resolve, sep } from "node:path";
import picomatch from "picomatch";
import { MB } from "../../basics/quantities.ts";
import { FOREIGN_FOLDERS, mapInBatches, walk } from "../../system/files.ts";
import { namesIn, portablePath } from "../../system/paths.ts";
import { relocate } from "../../system/relocate.ts";
import { runShell, type ShellOptions, type ShellResult } from "../../system/shell.ts";
import type { TestResult, TestRun } from "../tests/runs.ts";
import { readOutput } from "./output.ts";
import { readReport } from "./reports.ts";
import { inFull, rejectedOurSwitches, stoppedEarly, switchesFor } from "./switches.ts";

interface Probing extends ShellOptions {
  /** All that the command leads to. */
  commands: string[];
  /** Globs of the JUnit reports that it writes by itself. */
  junit: string[];
}

/** Enough for the names of several hundred thousand tests. */
const OUTPUT_BYTES = 32 * MB;

/** Each matching file, with the time that it was written. */
async function stampsOf(globs: string[], cwd: string): Promise<Map<string, number>> {
  const stamps = new Map<string, number>();
  for (const { base, glob } of globs.map((written) => picomatch.scan(written.replaceAll(sep, "/")))) {
    const root = resolve(cwd, base);
    const below = glob ? await walk(root, (_, { name }) => !FOREIGN_FOLDERS.has(name)) : [""];
    for (const path of below.filter((each) => !glob || picomatch.isMatch(each, glob, { dot: true }))) {
      const entry = await stat(join(root, path)).catch(() => undefined);
      if (entry?.isFile()) stamps.set(join(root, path), entry.ctimeMs);
    }
  }
  return stamps;
}

async function readReports(paths: string[]): Promise<TestResult[] | undefined> {
  const reading = mapInBatches(paths, async (path) => readReport(path, await readFile(path, "utf8")));
  return (await reading.catch(() => undefined))?.flat();
}

/** Gradle leaves the reports of a task that had no need to run, and says so of that very task. */
function isUpToDate(report: string, output: string): boolean {
  const [, module, task] = /(?:([^/]+)\/)?build\/test-results\/([^/]+)\//.exec(report) ?? [];
  return output.includes(`${module ? `:${module}` : "> Task "}:${task} UP-TO-DATE`);
}

/** The same test has the same name in the project and in a copy of it. */
function portable({ file, name, status }: TestResult, cwd: string): TestResult {
  const path = isAbsolute(file) ? portablePath(cwd, file) : file;
  return { file: path, name: name === file ? path : relocate(name, cwd, "."), status };
}

/** Runs a command, and gives each test's result where a runner tells of them. */
export async function runProbed(
  command: string,
  options: Probing,
): Promise<ShellResult & Pick<TestRun, "tests" | "isCut">> {
  const { commands, junit, cwd } = options;
  const folder = await mkdtemp(join(tmpdir(), "auto-loop-reports-"));
  const shell = (switches: NodeJS.ProcessEnv): Promise<ShellResult> =>
    runShell(inFull(command), { ...options, maxBytes: OUTPUT_BYTES, env: { ...options.env, ...switches } });
  try {
    const before = await stampsOf(junit, cwd);
    const probed = await shell(switchesFor(commands, folder, { ...process.env, ...options.env }));
    // Only the output shows that a runner rejected a switch, since a pipe hides the exit code.
    const wasRejected = rejectedOurSwitches(probed.output);
    const run = wasRejected ? await shell({}) : probed;
    const ours = wasRejected ? [] : namesIn(folder).flatMap((name) => (name === "bin" ? [] : join(folder, name)));
    // Maven leaves the report of a deleted class behind.
    const isCurrent = ([path, at]: [string, number]): boolean =>
      before.get(path) !== at || isUpToDate(portablePath(cwd, path), run.output);
    const own = [...(await stampsOf(junit, cwd))].filter(isCurrent).map(([path]) => path);
    const reported = await readReports(own.length > 0 ? own : ours);
    const printed = own.length > 0 || run.truncated ? [] : readOutput(commands, run.output);
    const tests = reported && [...reported, ...printed].map((test) => portable(test, cwd));
    return { ...run, tests: tests?.length ? tests : undefined, isCut: stoppedEarly(run.output) };
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
