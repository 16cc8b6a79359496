// `auto-loop run --worktree`, and the resume of such a loop.

import { pick } from "../../basics/collections.ts";
import { Refusal } from "../../basics/refusal.ts";
import type { Loop } from "../../engine/loop.ts";
import type { GoalRequest } from "../../options/commands/goal.ts";
import { LIMIT_OPTIONS, type Options } from "../../options/table.ts";
import type { StageRequest } from "../../store/requests.ts";
import { WorktreeNote } from "../../store/worktrees.ts";
import { exitCodeAt } from "../loops/describe.ts";
import { driveParent } from "../parallel/index.ts";
import type { Destination } from "../pull/destination.ts";
import type { Outcome, RunContext } from "../run/context.ts";
import { reportLaunch } from "../run/detach.ts";
import { adviseResume, showResult, titleOf } from "../run/single.ts";
import { type Blueprint, checksOf } from "./blueprint.ts";
import { conclude, holding, sayIn, workplaceOf } from "./holding.ts";
import { discard, prepare, prune, refuseWayBack } from "./preparing.ts";
import { LACKS_DEPENDENCIES, lacksDependencies } from "./workplace.ts";

/** One run's work in one worktree, which it holds meanwhile. */
class WorktreeRun {
  readonly #run: RunContext;
  readonly #note: WorktreeNote;
  readonly #destination?: Destination;
  /** The host has opened the folder. */
  #isLoaded = false;

  constructor(run: RunContext, note: WorktreeNote, destination: Destination | undefined) {
    this.#run = run;
    this.#note = note;
    this.#destination = destination;
  }

  async #unload(): Promise<void> {
    if (this.#isLoaded) await workplaceOf(this.#note, sayIn(this.#run)).unload(this.#run);
  }

  /** Runs the loop until it stops. */
  async #drive(request: GoalRequest, stage?: StageRequest): Promise<void> {
    const note = this.#note;
    const run = { ...this.#run, origin: { ...this.#run.origin, stage } };
    const workplace = workplaceOf(note, sayIn(run));
    const before = note.find()?.loop;
    let launched: Loop | undefined;
    const onLaunch = (loop: Loop): void => {
      launched = loop;
    };
    const job = { request, title: titleOf(request), sessionId: before?.sessionId, onLaunch };
    const isParent = (stage?.flags?.parallel ?? (before?.definition.options ?? request.flags).parallel) !== undefined;
    this.#isLoaded = true;
    const loop = await (isParent ? driveParent(run, note, workplace, job) : workplace.drive(run, job)).catch(
      async (error) => {
        // The worktree may be discarded next, and Windows deletes no folder that a program is in.
        if (error instanceof Refusal) await this.#unload();
        throw adviseResume(error, launched);
      },
    );
    if (lacksDependencies(loop)) sayIn(run)(LACKS_DEPENDENCIES);
  }

  /** Of a loop that has completed, only the commit and the pull request are left to do. */
  async work(request: GoalRequest): Promise<Loop> {
    const [run, note, destination] = [this.#run, this.#note, this.#destination];
    const current = (): Loop => (note.find() as { loop: Loop }).loop;
    // The flags of a resume of a completed loop are kept for the first stage that runs.
    let asked = note.find()?.loop.status === "completed" ? request : undefined;
    if (!asked) await this.#drive(request);
    else if (destination) reportLaunch(current());
    const wrapUp = async (): Promise<void> => {
      await this.#unload();
      await conclude(note, current(), sayIn(run));
    };
    if (!destination) return wrapUp().then(current);
    const { deliverPull } = await import("../pull/index.ts");
    await deliverPull(run, note, destination, {
      advance: (stage) => {
        const [flags = {}, isUnasked] = [asked?.flags, !asked];
        asked = undefined;
        return this.#drive({ type: "resume", id: current().id, flags }, { ...stage, isUnasked });
      },
      finish: () => wrapUp().then(() => exitCodeAt({ loop: current(), worktree: note })),
    });
    return current();
  }
}

/** Holds the worktree for `work`, and shows the result. */
async function runIn(run: RunContext, note: WorktreeNote, work: () => Promise<Loop>): Promise<Outcome> {
  const loop = await holding(note, run.interrupt, () => {
    if (run.startedIn) note.update({ sessionId: run.startedIn, isAwaited: true });
    return work();
  });
  return showResult(run, { loop, layout: note.layout, isItem: false, worktree: note });
}

export async function startInWorktree(run: RunContext, blueprint: Blueprint): Promise<Outcome> {
  const { name, origin, request, keepDays, destination } = blueprint;
  await prune(origin.root, keepDays);
  const note = WorktreeNote.create(name, origin);
  return runIn(run, note, async () => {
    try {
      // The host starts while the files are copied. One that is missing should not cost a set-up.
      const starting = run.server();
      if (origin.setup) await starting;
      else starting.catch(() => {});
      const remarks = [...request.remarks, ...(await prepare(run, note, blueprint))];
      return await new WorktreeRun(run, note, destination).work({ ...request, remarks });
    } catch (error) {
      if (!note.find()) await discard(note);
      throw error;
    }
  });
}

/** While `ship` is still writing its plan, the checks that come with a resume are for the work that follows. */
function keepForPlan(note: WorktreeNote, flags: Options): Options {
  note.update({ shipFlags: { ...note.origin.shipFlags, ...flags, resume: undefined } });
  return pick(flags, ["resume", ...LIMIT_OPTIONS]);
}

export async function resumeInWorktree(
  run: RunContext,
  note: WorktreeNote,
  request: GoalRequest,
  destination?: Destination,
): Promise<Outcome> {
  const stopped = note.find()?.loop;
  // The checks are vetted again, as a resume may bring other ones, and comes from another shell.
  if (stopped && stopped.status !== "completed")
    await refuseWayBack(
      note,
      await checksOf(note.layout.directory, { ...stopped.definition.options, ...request.flags }),
    );
  return runIn(run, note, () => {
    const flags = stopped?.definition.options.out ? keepForPlan(note, request.flags) : request.flags;
    return new WorktreeRun(run, note, destination).work({ ...request, flags });
  });
}
