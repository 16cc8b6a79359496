import { pick } from "../basics/collections.ts";
import { KB, LONGEST_TIMER_MS } from "../basics/quantities.ts";
import { messageOf } from "../basics/refusal.ts";
import type { Patch } from "../basics/settlement.ts";
import { taskOf } from "../engine/loop.ts";
import { briefOfIssue, briefOfTold } from "../engine/signals/index.ts";
import { optionsForChild, shareLeft } from "../engine/work/children.ts";
import { isOneTaskForGoal } from "../engine/work/plan-ending.ts";
import { render } from "../messages/prompts.ts";
import { readModel } from "../options/models.ts";
import { UNPROVED, wordsOfUser } from "../options/terms.ts";
import type { Reviewing } from "../proofs/proof.ts";
import type { Review } from "../protocol/review.ts";
import { readReview } from "../reading/index.ts";
import { changesOf, spanOrRefuse } from "../workspace/taking-back.ts";
import type { Children } from "./host.ts";
import { type Scope, tellUser } from "./scope.ts";

const REVIEWED_DIFF_BYTES = 100 * KB;
const REVIEWED_FILES = 200;

/** The changes of the task in hand, or with a `goal` those of the whole loop. */
async function workToReview({ recorder, checkout }: Scope, { goal }: Reviewing): Promise<Patch> {
  const timeline = await recorder.timeline();
  if (goal !== undefined) return changesOf(timeline, spanOrRefuse(timeline));
  const { start, now } = await recorder.soFar(await checkout.base());
  return { from: start, to: now };
}

async function promptFor(scope: Scope, request: Reviewing): Promise<string> {
  const { services, loop } = scope;
  const { workspace } = services.store;
  // Without checkpoints there is no diff. The reviewer can still read the files.
  const changes = await workToReview(scope, request)
    .then(async ({ from, to }) => ({
      diff: await workspace.diff(from, to, REVIEWED_DIFF_BYTES),
      files: (await workspace.changes(from, to)).files.slice(0, REVIEWED_FILES),
    }))
    .catch(() => ({ diff: "", files: [] }));
  const values = {
    task: request.goal ?? taskOf(loop),
    told: briefOfTold(loop, Date.now()),
    ...changes,
    issue: briefOfIssue(loop),
    answer: loop.plan.answer,
    goal: (isOneTaskForGoal(loop) && wordsOfUser(loop.definition)) || undefined,
    isIdea: loop.definition.signal.type === "idea",
    isPlan: request.goal !== undefined,
    // Hidden checks are left out, as what the reviewer says goes to the agent.
    checks: loop.proof.checks.filter(({ hidden }) => !hidden),
  };
  return render({ template: "review", values });
}

/** A parent has no conversation, so a child has the review done. */
async function askThroughChild({ loop, report }: Scope, children: Children, prompt: string): Promise<Review> {
  const now = Date.now();
  const whole = optionsForChild(loop, { ...shareLeft(loop, now), iterations: 1 }, now);
  const wanted = pick(whole, [
    "maxIterations",
    "maxCost",
    "maxTokens",
    "for",
    "review",
    "reviewModel",
    "verifyTimeout",
    "fallback",
  ]);
  const options = { ...UNPROVED, ...wanted, noChecks: true, noWorktree: true };
  const { review, usage } = await children.review({ options, assignment: { attempt: 0, told: [], review: prompt } });
  report({ type: "usage", usage });
  return review ?? readReview("");
}

export async function askReviewer(scope: Scope, request: Reviewing): Promise<Review> {
  const { services, loop } = scope;
  const { host } = services;
  const prompt = loop.parent.assignment?.review ?? (await promptFor(scope, request));
  const signal = AbortSignal.any([scope.signal, AbortSignal.timeout(Math.min(request.timeoutMs, LONGEST_TIMER_MS))]);
  // `--review-model` names a model of the first host, so it is dropped once the loop has moved to another.
  const model = loop.models.inUse && readModel(loop.models.inUse).host ? undefined : request.model;
  try {
    await services.conversation(loop.sessionId).switching;
    if (host.children) return await askThroughChild(scope, host.children, prompt);
    return await readReview((await host.review?.(loop.sessionId, { prompt, model, signal })) ?? "");
  } catch (error) {
    if (!scope.signal.aborted) tellUser(scope, { level: "warning", text: `The review failed: ${messageOf(error)}` });
    scope.dispatch({ type: "review-failed", failure: { message: messageOf(error) } });
    return readReview("");
  }
}
