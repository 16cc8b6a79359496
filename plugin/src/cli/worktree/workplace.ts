import { existsSync, mkdirSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { clip, HOUR, listOf } from "../../basics/quantities.ts";
import { messageOf, Refusal } from "../../basics/refusal.ts";
import type { Loop } from "../../engine/loop.ts";
import { workOf } from "../../engine/work/index.ts";
import { describeOutcome, describeProof, purposeOf } from "../../messages/describe.ts";
import { publicMessage } from "../../messages/pull/public.ts";
import { markOfWork } from "../../messages/report/commits.ts";
import type { Options } from "../../options/table.ts";
import { passed } from "../../proofs/results.ts";
import { openStore, type Store } from "../../store/index.ts";
import { asItStands } from "../../store/standing.ts";
import { git, headOf, repositoryRoot } from "../../system/git.ts";
import { type HostName, LAYOUTS } from "../../system/paths.ts";
import { runShell } from "../../system/shell.ts";
import { refuseBrokenSigning, refuseNoIdentity, refuseTakenBranch } from "../../workspace/committing.ts";
import { addPackages, copyInto, listDependencies } from "../../workspace/copies.ts";
import type { Worktree } from "../../workspace/worktree.ts";
import type { RunContext } from "../run/context.ts";
import { drive, type Job } from "../run/drive.ts";

export const BRANCH_PREFIX = "auto-loop/";
const UNFINISHED = "Unfinished: ";

const NOT_INSTALLED =
  /Cannot find (module|package) '[^./]|ModuleNotFoundError|No module named|command not found|Could not find gem/;

const LISTS_DEPENDENCIES =
  /(^|\/)(package(-lock)?\.json|pnpm-lock\.yaml|pyproject\.toml|setup\.(py|cfg)|requirements[^/]*\.txt|[^/]+\.lockb?)$/;

export const LACKS_DEPENDENCIES =
  'A check seems to lack its dependencies. A worktree gets only node_modules and what .worktreeinclude lists: install the rest with --setup, as in --setup "npm ci".';

export function lacksDependencies({ proof: { checks, baselines } }: Loop): boolean {
  const isUnusable = checks.length === 0 && baselines.checks?.some(({ outcome }) => outcome === "not-found");
  return (
    isUnusable ||
    checks.some((check) => !passed(check) && (check.outcome === "not-found" || NOT_INSTALLED.test(check.output)))
  );
}

/** The start of a name for a worktree and its branch. */
export function slugOf(text: string, standIn: string): string {
  const words = text.toLowerCase().match(/[a-z0-9]+/g) ?? [standIn];
  return words.join("-").slice(0, 32).replace(/-$/, "");
}

/** The flags for the loop itself, which works in the folder that it is given, whatever the settings say. */
export function inPlace({ worktree: _, setup: _setup, ...flags }: Options): Options {
  return { ...flags, noWorktree: true };
}

/** The repository, and the commit that new branches start from. Refuses one in which `flag` could commit nothing. */
export async function findBase(directory: string, flag: string): Promise<{ root: string; base: string }> {
  const root = await repositoryRoot(directory);
  const base = root && (await headOf(root));
  if (!root || !base) throw new Refusal(`${flag} works in a git worktree, so it needs a repository with a commit.`);
  const why = `${flag} commits the work on a branch`;
  await refuseNoIdentity(root, why);
  await refuseBrokenSigning(root, why);
  await refuseTakenBranch(root, BRANCH_PREFIX);
  return { root: realpathSync.native(root), base };
}

interface Preparation {
  base: string;
  setup?: string;
  /** For `setup`. */
  env?: NodeJS.ProcessEnv;
  /** Copies what else the loop needs, before the dependencies come. */
  furnish?(): Promise<void>;
  signal: AbortSignal;
}

/** Takes a loop from an empty worktree to a commit, for `--worktree` and for each item of `--each`. */
export class Workplace {
  readonly worktree: Worktree;
  readonly #subfolder: string;
  readonly #host: HostName;
  readonly #say: (text: string) => void;

  constructor(worktree: Worktree, subfolder: string, host: HostName, say: (text: string) => void) {
    this.worktree = worktree;
    this.#subfolder = subfolder;
    this.#host = host;
    this.#say = say;
  }

  /** Made if missing: a loop's record is found by its folder, also once the worktree is gone. */
  directory(): string {
    const directory = join(this.worktree.path, this.#subfolder);
    mkdirSync(directory, { recursive: true });
    return realpathSync.native(directory);
  }

  store(): Store {
    return openStore(LAYOUTS[this.#host](this.directory()));
  }

  storedLoop(): Loop | undefined {
    const { loopId } = this.worktree.progress;
    if (!loopId) return undefined;
    const store = this.store();
    const record = store.records.load(loopId);
    return record && asItStands(store, record.loop);
  }

  async prepare({ base, setup, env, furnish, signal }: Preparation): Promise<void> {
    const { worktree } = this;
    await worktree.open(base);
    if (worktree.progress.prepared) return;
    await furnish?.();
    await copyInto(worktree.path, worktree.root, await listDependencies(worktree.root), signal);
    if (setup) await this.#setUp(setup, env, signal);
    await worktree.noteReady();
  }

  async #setUp(setup: string, env: NodeJS.ProcessEnv | undefined, signal: AbortSignal): Promise<void> {
    this.#say(`Setting up: ${setup}`);
    const result = await runShell(setup, { cwd: this.directory(), env, signal, timeoutMs: HOUR });
    signal.throwIfAborted();
    if (result.exitCode !== 0) {
      const how = result.outcome === "timeout" ? "took over an hour" : `failed (exit code ${result.exitCode})`;
      throw new Error(`--setup ${how}:\n${result.output.slice(-2000)}`.trim());
    }
  }

  /** Updates the dependencies, if one of the `paths` that came from the `other` worktree lists them. */
  async followDependencies(
    other: string,
    paths: string[],
    setup: string | undefined,
    signal: AbortSignal,
  ): Promise<void> {
    if (!paths.some((path) => LISTS_DEPENDENCIES.test(path))) return;
    // A failed install is only reported. The checks then tell whether it matters, and to which task.
    await (setup ? this.#setUp(setup, undefined, signal) : addPackages(this.worktree.path, other)).catch((error) =>
      this.#say(messageOf(error)),
    );
  }

  drive(run: RunContext, job: Omit<Job, "directory">): Promise<Loop> {
    const onLaunch = (loop: Loop): void => {
      this.worktree.note({ loopId: loop.id });
      job.onLaunch?.(loop);
    };
    return drive(run, { ...job, directory: this.directory(), onLaunch });
  }

  /** Has the host let go of the folder. OpenCode 1 does so after it has answered, which would cut a resume short. */
  async unload(run: RunContext): Promise<void> {
    await (await run.server()).unload(this.directory()).catch(() => {});
  }

  /** For a loop that has completed. Gives the reason where no commit can hold its work. */
  async commitFinished(loop: Loop): Promise<string | undefined> {
    const { worktree } = this;
    const submodules = await worktree.editedSubmodules();
    if (submodules.length > 0)
      return `it changed files in a submodule (${listOf(submodules)}). Commit and push them there, then run this again`;
    // A plan has committed its own tasks. Other work may lie in a commit that calls it unfinished.
    if (loop.definition.options.tasks) return undefined;
    const latest = await git(worktree.path, ["log", "-1", "--format=%s"]);
    await worktree.commit(this.#messageFor("", loop), latest.startsWith(UNFINISHED));
    return undefined;
  }

  /**
   * Commits the work of a loop that has completed, and removes the worktree. Gives the reason if it does neither.
   * `disposable` are files that the loop changed and that need not keep the worktree. `noteDelivered` is called just
   * before the removal: a kill until then leaves all to a resume, and after it there is no worktree to resume in.
   */
  async deliver(loop: Loop, noteDelivered: () => void, disposable: string[] = []): Promise<string | undefined> {
    const { worktree } = this;
    const obstacle = await this.commitFinished(loop);
    if (obstacle) return obstacle;
    const { unsaved, deleted } = await worktree.remove(disposable, noteDelivered);
    if (unsaved.length > 0) this.#say(`Its worktree stays, for the files that no commit holds: ${listOf(unsaved, 10)}`);
    const gone = deleted.filter((path) => !existsSync(join(worktree.root, path)));
    if (gone.length > 0) this.#say(`Removed with its worktree, and in no commit: ${listOf(gone, 10)}`);
    // Puts the empty folder back, for `status` and `report`.
    this.directory();
    return undefined;
  }

  /** The worktree stays, for a resume. A loop with rounds gets no commit, as it would take that for the user's work. */
  async commitUnfinished(loop: Loop): Promise<void> {
    if (!workOf(loop).rounds) await this.worktree.commit(this.#messageFor(UNFINISHED, loop), false);
  }

  #messageFor(prefix: string, loop: Loop): string {
    const trailer = `${markOfWork(loop)} ${loop.budget.iteration}.`;
    const lines = [clip(prefix + purposeOf(loop), 72), "", describeOutcome(loop), describeProof(loop), "", trailer];
    return publicMessage(loop, this.worktree.path, lines.join("\n"));
  }
}
