import { KB, LONGEST_TIMER_MS } from "../basics/quantities.ts";
import { messageOf } from "../basics/refusal.ts";
import type { Effect, LoopEvent } from "../engine/events.ts";
import { readPlan } from "../inputs/lists.ts";
import { render } from "../messages/prompts.ts";
import { observe, takeBaselines } from "../proofs/index.ts";
import type { Place } from "../proofs/proof.ts";
import { type Scope, tellUser } from "./scope.ts";

const REVIEWED_DIFF_BYTES = 100 * KB;
const REVIEWED_FILES = 200;

async function askReviewer(scope: Scope, model: string | undefined, timeoutMs: number): Promise<string> {
  const { services, loop, progress } = scope;
  const { workspace } = services.store;
  const now = await workspace.snapshot();
  const start = (await progress.origin()) ?? now;
  const [diff, { files }] = await Promise.all([
    workspace.diff(start, now, REVIEWED_DIFF_BYTES),
    workspace.changes(start, now),
  ]);
  const values = { task: loop.definition.text, diff, files: files.slice(0, REVIEWED_FILES), checks: loop.proof.checks };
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
  const { services, loop, folder, signal } = scope;
  const { directory } = services.host;
  return {
    directory,
    folder,
    signal,
    items: loop.list.items.open,
    readPlan: (path) => readPlan(directory, path),
    askReviewer: ({ model, timeoutMs }) => askReviewer(scope, model, timeoutMs),
  };
}

export async function takeBaseline(scope: Scope): Promise<LoopEvent> {
  const { definition, proof } = scope.loop;
  return { type: "baseline-taken", ...(await takeBaselines(definition.proofs, proof.baselines, placeOf(scope))) };
}

export async function observeWork(scope: Scope, asked: Extract<Effect, { type: "observe" }>): Promise<LoopEvent> {
  const { services, loop } = scope;
  const [workspace, todos = []] = await Promise.all([
    // It only tells one refusal from the next, which is no reason to fail.
    services.store.workspace.snapshot().catch(() => ""),
    asked.todos ? services.host.openTodos?.(loop.sessionId) : [],
  ]);
  return {
    type: "observed",
    workspace,
    todos,
    seen: await observe(asked.proofs, loop.proof.baselines, placeOf(scope)),
  };
}
