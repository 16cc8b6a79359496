import { join, posix } from "node:path";
import { pick } from "../basics/collections.ts";
import type { Effect, LoopEvent } from "../engine/events.ts";
import { workOf } from "../engine/work/index.ts";
import { taskInHand } from "../engine/work/plan-tasks.ts";
import { type Observations, observe, takeBaselines } from "../proofs/index.ts";
import type { Place } from "../proofs/proof.ts";
import { checkInTurn } from "../store/siblings.ts";
import { hashFile, mapInBatches } from "../system/files.ts";
import { runShell } from "../system/shell.ts";
import { type Carrying, planCarry } from "../workspace/carrying.ts";
import { type Checkpoint, spanOf } from "../workspace/checkpoints.ts";
import { inScratchCopy } from "../workspace/scratch.ts";
import { askReviewer } from "./reviewing.ts";
import { named, type Scope, showActivity, warnOnce } from "./scope.ts";

export function placeOf(scope: Scope): Place {
  const { services, loop, folder, signal, recorder, checkout } = scope;
  const { directory } = services.host;
  const { workspace, files } = services.store;
  const checkpoints = async (): Promise<Checkpoint[]> =>
    (await recorder.timeline().catch(() => undefined))?.checkpoints ?? [];
  const show = (doing: string): void => services.background.attempt(() => showActivity(loop, folder, "check", doing));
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
    isInRound: loop.round.start !== undefined,
    othersHaveChanged: () => loop.improving.othersChanged === true || checkout.othersHaveChanged,
    async checkpoint() {
      warnOnce(scope, await recorder.save({ type: "checkpoint" }, Promise.resolve()));
      return (await checkpoints()).at(-1)?.snapshot;
    },
    mayRunUnasked: async (command) =>
      (await services.host.mayRunUnasked?.(loop.sessionId, command).catch(() => false)) === true,
    show,
    leaveLog: (text) => files.leaveLog(loop.id, text),
    askReviewer(request) {
      show("a reviewer reads the work");
      return askReviewer(scope, request);
    },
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
  const { loop, checkout, signal } = scope;
  const { proofs, options } = loop.definition;
  // Parallel tasks take turns at the checks, which might otherwise want the same port.
  const shared =
    proofs.checks && !options.parallelChecks && (options.parent?.folder ?? (options.parallel && scope.folder));
  const inTurn = (): Promise<T> => (shared ? checkInTurn(shared, signal, check) : check());
  if (!loop.round.start) return inTurn();
  return checkout.whileChecking(inTurn, (paths, snapshot) => writtenByChecks(scope, paths, snapshot));
}

/** What is carried in is the round's work, as if the agent had written it. */
async function putIn({ loop, checkout, services }: Scope, carrying: Carrying): Promise<void> {
  const child = taskInHand(loop)?.child;
  await carrying.putIn();
  if (child && carrying.conflicts.length === 0) await services.host.children?.install(child.name, carrying.paths);
  await checkout.takeAsWork();
}

export async function takeBaseline(scope: Scope): Promise<LoopEvent> {
  const { loop, checkout } = scope;
  const { carry } = loop.round;
  const place = placeOf(scope);
  const carrying = carry ? await planCarry((await checkout.workspace.locate()).root, carry) : undefined;
  await carrying?.takeOut();
  const taken = await whileChecking(scope, () => takeBaselines(loop.definition.proofs, loop.proof.baselines, place));
  if (!workOf(loop).rounds || loop.round.start) return { type: "baseline-taken", ...taken };
  if (!(await place.checkpoint())) throw new Error("there are no checkpoints to take work back to");
  const start = pick(await checkout.begin(), ["snapshot", "head", "branch"]);
  if (carrying) await putIn(scope, carrying);
  return { type: "baseline-taken", ...taken, start, conflicts: carrying?.conflicts };
}

export async function observeWork(scope: Scope, asked: Extract<Effect, { type: "observe" }>): Promise<LoopEvent> {
  const { services, loop } = scope;
  const todos = (asked.todos && (await services.host.openTodos?.(loop.sessionId))) || [];
  const look = (): Promise<Observations> => observe(asked.proofs, loop.proof.baselines, placeOf(scope));
  // A reviewer runs nothing, and the checks' verdict still has to hold after it.
  const isReview = loop.phase.name === "reviewing";
  const seen = await (isReview ? look() : whileChecking(scope, look));
  if (loop.round.start)
    warnOnce(scope, named(scope.checkout.takenOut, "Somebody has taken out the agent's changes, as a stash does, in"));
  // The snapshot comes after the checks, which may write files. Failing to take one does not fail the claim.
  const justSeen = loop.round.start && !isReview ? scope.checkout.lastSeen() : undefined;
  const workspace = justSeen ?? (await services.store.workspace.snapshot().catch(() => ""));
  return { type: "observed", todos, seen, workspace };
}
