import { join, posix } from "node:path";
import { pick } from "../basics/collections.ts";
import { KB, LONGEST_TIMER_MS } from "../basics/quantities.ts";
import { messageOf } from "../basics/refusal.ts";
import type { Effect, LoopEvent } from "../engine/events.ts";
import { taskOf } from "../engine/loop.ts";
import { briefOfTold } from "../engine/signals/index.ts";
import { workOf } from "../engine/work/index.ts";
import { render } from "../messages/prompts.ts";
import { type Observations, observe, takeBaselines } from "../proofs/index.ts";
import type { Place } from "../proofs/proof.ts";
import { noteActivity } from "../store/activity.ts";
import { hashFile, mapInBatches } from "../system/files.ts";
import { runShell } from "../system/shell.ts";
import { type Checkpoint, spanOf } from "../workspace/checkpoints.ts";
import { inScratchCopy } from "../workspace/scratch.ts";
import { type Scope, tellUser, warnOnce } from "./scope.ts";

const REVIEWED_DIFF_BYTES = 100 * KB;
const REVIEWED_FILES = 200;

/** Empty where there are no checkpoints. The reviewer can still read the files. */
async function changesSoFar({ recorder, services, checkout }: Scope): Promise<[diff: string, files: string[]]> {
  const { start, now, files } = await recorder.soFar(await checkout.base());
  return [await services.store.workspace.diff(start, now, REVIEWED_DIFF_BYTES), files];
}

async function askReviewer(scope: Scope, model: string | undefined, timeoutMs: number): Promise<string> {
  const { services, loop } = scope;
  const [diff, files] = await changesSoFar(scope).catch((): [string, string[]] => ["", []]);
  // What the reviewer says goes to the agent.
  const checks = loop.proof.checks.filter(({ hidden }) => !hidden);
  const isIdea = loop.definition.signal.type === "idea";
  const told = briefOfTold(loop, Date.now());
  const values = { task: taskOf(loop), told, isIdea, diff, files: files.slice(0, REVIEWED_FILES), checks };
  const prompt = render({ template: "review", values });
  const signal = AbortSignal.any([scope.signal, AbortSignal.timeout(Math.min(timeoutMs, LONGEST_TIMER_MS))]);
  placeOf(scope).show("a reviewer reads the work");
  try {
    return (await services.host.review?.(loop.sessionId, { prompt, model, signal })) ?? "";
  } catch (error) {
    if (!scope.signal.aborted) tellUser(scope, { level: "warning", text: `The review failed: ${messageOf(error)}` });
    return "";
  }
}

export function placeOf(scope: Scope): Place {
  const { services, loop, folder, signal, recorder, checkout } = scope;
  const { directory } = services.host;
  const { workspace, files } = services.store;
  const checkpoints = async (): Promise<Checkpoint[]> =>
    (await recorder.timeline().catch(() => undefined))?.checkpoints ?? [];
  return {
    directory,
    folder,
    signal,
    items: loop.definition.options.item ? [loop.definition.options.item] : loop.list.items.open,
    workspace,
    async origin() {
      if (loop.round.start) return checkout.base();
      return loop.budget.iteration === loop.round.since ? undefined : spanOf(await checkpoints())?.from.snapshot;
    },
    othersHaveChanged: () => loop.chase.othersChanged === true || checkout.othersHaveChanged,
    async checkpoint() {
      warnOnce(scope, await recorder.save({ type: "checkpoint" }, Promise.resolve()));
      return (await checkpoints()).at(-1)?.snapshot;
    },
    show: (doing) => services.background.attempt(() => noteActivity(folder, "check", doing)),
    leaveLog: (text) => files.leaveLog(loop.id, text),
    askReviewer: ({ model, timeoutMs }) => askReviewer(scope, model, timeoutMs),
  };
}

/** Of these files, those that the loop's commands write to when they run in a scratch copy, where nobody else does. */
async function writtenByChecks(
  { loop, services, signal }: Scope,
  paths: string[],
  snapshot: string,
): Promise<string[]> {
  const { workspace } = services.store;
  const { proofs, options } = loop.definition;
  const commands = [...(proofs.checks?.checks ?? []), ...(proofs.measure ? [proofs.measure] : [])];
  const { prefix } = await workspace.locate();
  const hashesIn = (directory: string): Promise<string[]> =>
    mapInBatches(paths, (path) => hashFile(join(directory, posix.relative(`/${prefix}`, `/${path}`))).catch(() => ""));
  return inScratchCopy(workspace, { snapshot, present: snapshot }, async (cwd) => {
    const before = await hashesIn(cwd);
    for (const { command } of commands)
      await runShell(command, { cwd, env: { CI: "true" }, timeoutMs: options.verifyTimeout, signal });
    const after = await hashesIn(cwd);
    return paths.filter((_, index) => before[index] !== after[index]);
  });
}

/** In a round, a formatter among the checks adds to the work, and an edit that the user saves meanwhile does not. */
export function whileChecking<T>(scope: Scope, check: () => Promise<T>): Promise<T> {
  if (!scope.loop.round.start) return check();
  return scope.checkout.whileChecking(check, (paths, snapshot) => writtenByChecks(scope, paths, snapshot));
}

export async function takeBaseline(scope: Scope): Promise<LoopEvent> {
  const { loop, checkout } = scope;
  const place = placeOf(scope);
  const taken = await whileChecking(scope, () => takeBaselines(loop.definition.proofs, loop.proof.baselines, place));
  if (!workOf(loop).rounds || loop.round.start) return { type: "baseline-taken", ...taken };
  if (!(await place.checkpoint())) throw new Error("there are no checkpoints to take work back to");
  return { type: "baseline-taken", ...taken, start: pick(await checkout.begin(), ["snapshot", "head", "branch"]) };
}

export async function observeWork(scope: Scope, asked: Extract<Effect, { type: "observe" }>): Promise<LoopEvent> {
  const { services, loop } = scope;
  const todos = (asked.todos && (await services.host.openTodos?.(loop.sessionId))) || [];
  const look = (): Promise<Observations> => observe(asked.proofs, loop.proof.baselines, placeOf(scope));
  // A reviewer runs nothing, and the checks' verdict still has to hold after it.
  const seen = await (loop.phase.name === "reviewing" ? look() : whileChecking(scope, look));
  // After the checks, which may write files of their own. Having no checkpoints is no reason to fail.
  return { type: "observed", todos, seen, workspace: await services.store.workspace.snapshot().catch(() => "") };
}
