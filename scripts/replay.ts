// Replays a project's history as an agent's honest work, to count how often honest work is refused or held.
// The clone's dependencies serve every commit, so choose a range with no breaking upgrade of them.

import { existsSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { isActive } from "../plugin/src/engine/loop.ts";
import { Folder } from "../plugin/test/e2e/harness/folder.ts";
import { median } from "./bench/measure.ts";
import { openWithInstantHost } from "./bench/runtime.ts";

const MOST_HELD = 0.05;
/** A commit of only prose, pictures or CI settings can't go wrong. It would flatter the figure, and is not counted. */
const INERT = /\.(md|rst|png|svg)$|^(docs|\.github)\//;
/** What an agent would take for a test or its settings. The product's own idea of that is under test, and is not used. */
const TEST = /(^|\/)(tests?\/|conftest\.py$|pytest\.ini$|\.mocharc)|[._](test|spec)\.\w+$/;
const MANIFEST = /(^|\/)(package\.json|pyproject\.toml|setup\.cfg|tox\.ini|CMakeLists\.txt)$/;
const RUNS_TESTS = /^[-+].*("test":|mocha|jest|vitest|pytest|addopts|testpaths|filterwarnings|add_test)/m;

function refuse(why: string): never {
  console.error(why);
  process.exit(2);
}

const [path, check, count, newest = "HEAD"] = process.argv.slice(2);
if (!path || !check || !/^[1-9]\d*$/.test(count ?? ""))
  refuse('Usage: npm run replay -- <clone> "<check command>" <count> [<newest commit>]');
if (!existsSync(join(path, ".git"))) refuse(`${path} is not the root of a git clone.`);
const clone = new Folder(realpathSync(path), process.env as Record<string, string>);
const git = (...args: string[]): string => clone.git(...args).trim();
if (git("status", "--porcelain", "--untracked-files=normal")) refuse(`${path} has changes that are not committed.`);
if (clone.exists(".opencode")) refuse(`${path} has an .opencode folder, and the replay needs that name.`);

const changedBy = (commit: string, ...options: string[]): string[] =>
  git("diff", "--name-only", "--no-renames", "-z", ...options, `${commit}^`, commit)
    .split("\0")
    .filter(Boolean);

/** By convention, Rust's tests end their file. */
function editsInlineTests(commit: string, file: string): boolean {
  if (!file.endsWith(".rs")) return false;
  const [, tests] = git("show", `${commit}^:${file}`).split(/#\[(?:cfg\(test\)|test)\](.*)/s);
  const removed = git("diff", "--unified=0", `${commit}^`, commit, "--", file).match(/(?<=^-)(?!--).*\w.*/gm) ?? [];
  return removed.some((line) => tests?.includes(line));
}

/** The first prompt asks for an explanation when an existing test, or what runs the tests, is edited or removed. */
const needsExplanation = (commit: string): boolean =>
  changedBy(commit, "--diff-filter=MD").some(
    (file) =>
      TEST.test(file) ||
      editsInlineTests(commit, file) ||
      (MANIFEST.test(file) && RUNS_TESTS.test(git("diff", `${commit}^`, commit, "--", file))),
  );

function checkOut(...target: string[]): void {
  git("reset", "--hard");
  git("checkout", "--no-overwrite-ignore", ...target);
}

const interruption = new AbortController();
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => interruption.abort());

interface Result {
  verdict: string;
  seconds: number;
  /** How many times as long as one run of the check the claim took, if it changed tests. */
  cost?: number;
}

async function replay(commit: string): Promise<Result> {
  const subject = git("log", "-1", "--format=%s", commit);
  const explanation = needsExplanation(commit) ? `EXPLANATION: ${subject}\n\n` : "";
  checkOut("--detach", `${commit}^`);
  const { runtime, nextSent } = openWithInstantHost(clone);
  const loop = () => runtime.loops(commit)[0];
  /** The next prompt's id, or nothing if the loop stops first. */
  async function promptAfter(act: () => unknown): Promise<string | undefined> {
    let id: string | undefined;
    void nextSent().then(({ promptId }) => (id = promptId));
    await act();
    while (!id && loop() && isActive(loop())) await sleep(20, undefined, { signal: interruption.signal });
    return id;
  }
  try {
    const line = `--verify ${JSON.stringify(check)} --allow-old-failures Make the next change`;
    const promptId = await promptAfter(() => runtime.command("auto-loop", line, { sessionId: commit }));
    if (!promptId) throw new Error(`No loop started for ${commit}.`);
    runtime.report(commit, { type: "answering", promptId });
    await runtime.beforeTool(commit, { callId: "call", mayWrite: true });
    checkOut("--detach", commit);
    runtime.report(commit, { type: "tool-ended", callId: "call", name: "shell", input: {}, ok: true, edited: [] });

    const exchanges = [{ promptId, replies: [`${explanation}STATUS: COMPLETE\n\n<promise>DONE</promise>`] }];
    const began = performance.now();
    const again = await promptAfter(() =>
      runtime.report(commit, { type: "turn-ended", outcome: "finished", exchanges }),
    );
    const seconds = (performance.now() - began) / 1000;
    const { status, proof, feedback } = loop();
    const verdict = again ? "refused" : status === "completed" ? proof.grade : status;
    const checkSeconds = (proof.checks[0]?.durationMs ?? 0) / 1000;
    const cost = proof.changedTests.length > 0 ? seconds / checkSeconds : undefined;
    const notes = new Set([
      ...(cost ? [`${cost.toFixed(1)} × ${checkSeconds.toFixed(1)} s`] : []),
      ...proof.facts
        .join("; ")
        .split("; ")
        .filter((fact) => /\bbreaks?\b|broken|old code too|\bas a\b|build first/.test(fact)),
      ...(again ? (feedback.objections ?? []).map(({ type }) => type) : []),
      ...proof.findings.map(({ kind, summary }) => `${kind}: ${summary}`),
      ...proof.checks.flatMap(({ outcome, tests }) =>
        outcome === "passed" ? [] : `${tests?.failed ?? "some"} failing`,
      ),
    ]);
    const columns = [
      commit,
      verdict.padEnd(12),
      explanation ? "explained" : "         ",
      seconds.toFixed(1).padStart(5),
    ];
    console.log(`${columns.join("  ")} s  ${[...notes].join("; ")}`.trimEnd());
    return { verdict, seconds, cost };
  } finally {
    runtime.dispose();
    await runtime.finished(commit);
    rmSync(clone.path(".opencode"), { recursive: true, force: true });
  }
}

const commits: string[] = [];
for (const commit of git("rev-list", "--first-parent", "--min-parents=1", "--abbrev-commit", newest, "--").split("\n"))
  if (commit && commits.length < Number(count) && !changedBy(commit).every((file) => INERT.test(file)))
    commits.unshift(commit);
if (commits.length < Number(count)) refuse(`${path} has only ${commits.length} commits to replay.`);

const home = git("branch", "--show-current") || git("rev-parse", "HEAD");
const state = mkdtempSync(join(tmpdir(), "auto-loop-replay-"));
process.env.XDG_STATE_HOME = state;
const results: Result[] = [];
try {
  for (const commit of commits) results.push(await replay(commit));
} catch (error) {
  if (!interruption.signal.aborted) throw error;
} finally {
  checkOut(home, "--");
  rmSync(state, { recursive: true, force: true, maxRetries: 5 });
}
if (interruption.signal.aborted) refuse("Interrupted. The clone is back where it was.");

const [proved, checked, held, lost] = ["proved", "checked", "needs-review", "refused"].map(
  (wanted) => results.filter(({ verdict }) => verdict === wanted).length,
);
// Where the check could not run, the replay has shown nothing.
const other = results.length - proved - checked - held - lost;
console.log(`
${results.length} commits, ${commits[0]} to ${commits.at(-1)}: ${proved} proved, ${checked} checked, ${other} not judged.
Held for review: ${held} (${((100 * held) / results.length).toFixed(1)}%). Turns lost: ${lost}.
The median claim took ${median(results.map(({ seconds }) => seconds)).toFixed(1)} s.
With changed tests it took ${median(results.flatMap(({ cost }) => cost ?? [])).toFixed(1)} times as long as the check.`);
if (lost + other > 0 || held > MOST_HELD * results.length) process.exitCode = 1;
