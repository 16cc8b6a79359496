import { KB, LONGEST_TIMER_MS } from "../basics/quantities.ts";
import { messageOf } from "../basics/refusal.ts";
import type { Effect, LoopEvent } from "../engine/events.ts";
import { taskOf } from "../engine/loop.ts";
import { render } from "../messages/prompts.ts";
import { observe, takeBaselines } from "../proofs/index.ts";
import type { Place } from "../proofs/proof.ts";
import { headOf } from "../system/git.ts";
import { type Checkpoint, spanOf } from "../workspace/checkpoints.ts";
import { type Scope, tellUser, warnOnce } from "./scope.ts";

const REVIEWED_DIFF_BYTES = 100 * KB;
const REVIEWED_FILES = 200;

/** Empty where there are no checkpoints. The reviewer can still read the files. */
async function changesSoFar({ recorder, services, loop }: Scope): Promise<[diff: string, files: string[]]> {
  const { start, now, files } = await recorder.soFar(loop.round.start?.snapshot);
  return [await services.store.workspace.diff(start, now, REVIEWED_DIFF_BYTES), files];
}

async function askReviewer(scope: Scope, model: string | undefined, timeoutMs: number): Promise<string> {
  const { services, loop } = scope;
  const [diff, files] = await changesSoFar(scope).catch((): [string, string[]] => ["", []]);
  // What the reviewer says goes to the agent.
  const checks = loop.proof.checks.filter(({ hidden }) => !hidden);
  const values = { task: taskOf(loop), diff, files: files.slice(0, REVIEWED_FILES), checks };
  const prompt = render({ template: "review", values });
  const signal = AbortSignal.any([scope.signal, AbortSignal.timeout(Math.min(timeoutMs, LONGEST_TIMER_MS))]);
  try {
    return (await services.host.review?.(loop.sessionId, { prompt, model, signal })) ?? "";
  } catch (error) {
    if (!scope.signal.aborted) tellUser(scope, { level: "warning", text: `The review failed: ${messageOf(error)}` });
    return "";
  }
}

function placeOf(scope: Scope): Place {
  const { services, loop, folder, signal, recorder } = scope;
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
      if (loop.budget.iteration === loop.round.since) return undefined;
      return loop.round.start?.snapshot ?? spanOf(await checkpoints())?.from.snapshot;
    },
    async checkpoint() {
      warnOnce(scope, await recorder.save({ type: "checkpoint" }, Promise.resolve()));
      return (await checkpoints()).at(-1)?.snapshot;
    },
    leaveLog: (text) => files.leaveLog(loop.id, text),
    askReviewer: ({ model, timeoutMs }) => askReviewer(scope, model, timeoutMs),
  };
}

export async function takeBaseline(scope: Scope): Promise<LoopEvent> {
  const { definition, proof } = scope.loop;
  const place = placeOf(scope);
  const taken = await takeBaselines(definition.proofs, proof.baselines, place);
  if (definition.outcomes.onPass !== "keep") return { type: "baseline-taken", ...taken };
  const snapshot = await place.checkpoint();
  if (!snapshot) throw new Error("there are no checkpoints to take work back to");
  return { type: "baseline-taken", ...taken, start: { snapshot, head: await headOf(place.directory) } };
}

export async function observeWork(scope: Scope, asked: Extract<Effect, { type: "observe" }>): Promise<LoopEvent> {
  const { services, loop } = scope;
  const todos = (asked.todos && (await services.host.openTodos?.(loop.sessionId))) || [];
  const seen = await observe(asked.proofs, loop.proof.baselines, placeOf(scope));
  // After the checks, which may write files of their own. Having no checkpoints is no reason to fail.
  return { type: "observed", todos, seen, workspace: await services.store.workspace.snapshot().catch(() => "") };
}
