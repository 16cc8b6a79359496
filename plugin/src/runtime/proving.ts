import { KB, LONGEST_TIMER_MS, MINUTE } from "../basics/quantities.ts";
import { messageOf } from "../basics/refusal.ts";
import type { LoopEvent } from "../engine/events.ts";
import { inspect, type ProofPlace } from "../proofs/evidence.ts";
import { render } from "./prompts.ts";
import type { Runner } from "./runner.ts";

// What the engine needs to judge a claim of completion.

const REVIEWED_DIFF_BYTES = 100 * KB;
const REVIEWED_FILES = 200;
/** A review may take as long as a check, and never less than this. */
const REVIEW_TIMEOUT_MS = 30 * MINUTE;

export async function gatherEvidence(
  { loop, project }: Runner,
  place: ProofPlace,
  withChecks: boolean,
): Promise<LoopEvent> {
  const [workspace, todos] = await Promise.all([
    // It only tells one refusal from the next, which is no reason to fail.
    project.store.workspace.snapshot().catch(() => ""),
    withChecks && loop.definition.kind === "goal" ? project.host.openTodos(loop.sessionId) : [],
  ]);
  const proof = withChecks ? await inspect(loop, place) : { checks: [], findings: [], plan: [] };
  return { type: "evidence", evidence: { workspace, todos, ...proof } };
}

export async function review({ loop, project, progress }: Runner, place: ProofPlace): Promise<LoopEvent> {
  const { workspace } = project.store;
  const { text, proof } = loop.definition;
  const now = await workspace.snapshot();
  const start = (await progress.origin()) ?? now;
  const [diff, { files }] = await Promise.all([
    workspace.diff(start, now, REVIEWED_DIFF_BYTES),
    workspace.changes(start, now),
  ]);
  const prompt = render({
    template: "review",
    values: { task: text, diff, files: files.slice(0, REVIEWED_FILES), checks: loop.checks },
  });
  const signal = AbortSignal.any([
    place.signal,
    AbortSignal.timeout(Math.min(Math.max(proof.verifyTimeoutMs, REVIEW_TIMEOUT_MS), LONGEST_TIMER_MS)),
  ]);
  const reply = await project.host
    .review(loop.sessionId, { prompt, model: proof.reviewModel, signal })
    .catch((error) => {
      if (!place.signal.aborted)
        project.notify(loop.sessionId, { level: "warning", text: `The review failed: ${messageOf(error)}` });
      return "";
    });
  return { type: "reviewed", reply };
}
