// From a turn's replies to the engine's `turn-finished`.

import { formatDuration } from "../basics/quantities.ts";
import type { Exchange } from "../conversation/events.ts";
import { endOfPatience, mayWait, waitsForJobs } from "../conversation/jobs.ts";
import type { Left } from "../conversation/state.ts";
import { hasProofs } from "../engine/definition.ts";
import type { EventOf } from "../engine/events.ts";
import { withoutReasoning } from "../protocol/lines.ts";
import { SILENCE } from "../protocol/reply.ts";
import { readTurn } from "../reading/index.ts";
import { search } from "../system/pattern.ts";
import type { Project } from "./project.ts";
import type { Runner } from "./runner.ts";
import { record, showActivity, tellUser } from "./scope.ts";

type Finished = EventOf<"turn-finished">;

/** What the agent does upon a background job's notice belongs to the turn that waited for it. */
export async function wholeTurn(project: Project, runner: Runner, exchange: Exchange): Promise<Finished> {
  const { promptId } = exchange;
  const { conversation } = runner;
  let { left } = conversation.state;
  let turn = await withWhatWasSeen(runner, exchange);
  const until = endOfPatience(runner.loop, Date.now());
  let { progress } = turn;
  while (Date.now() < until && waitsForJobs(runner.loop, left, turn, Date.now())) {
    await nextRest(project, runner, promptId, left, until);
    if (conversation.state.left === left) break;
    left = conversation.state.left;
    turn = await withWhatWasSeen(runner, { promptId, replies: [...exchange.replies, ...(left?.replies ?? [])] });
    progress ||= turn.progress;
  }
  return { ...turn, progress };
}

/** Resolves when the conversation is at rest, and either has had another turn since `left` or is waited for no longer. */
async function nextRest(
  project: Project,
  runner: Runner,
  promptId: string,
  left: Left | undefined,
  until: number,
): Promise<void> {
  const { conversation } = runner;
  const { background } = project;
  const { jobWaitMs } = runner.loop.definition.options;
  const text = `Waiting up to ${formatDuration(jobWaitMs)} for the agent's background job.`;
  record(runner.scope(), { type: "notice", text });
  tellUser(runner.scope(), { level: "info", text });
  background.attempt(() => showActivity(runner.loop, project.store.records.folderOf(runner.loop.id), "check", text));
  let isLate = false;
  const timer = setTimeout(() => {
    isLate = true;
    background.recheck();
  }, until - Date.now());
  conversation.state = { ...conversation.state, awaitsJobs: true };
  background.recheck();
  await background.until(() => {
    const { state } = conversation;
    const isOver = isLate || state.left !== left || !mayWait(runner.loop, promptId);
    return project.held(runner.loop.id) !== runner || (isOver && !state.busy);
  });
  clearTimeout(timer);
  conversation.state = { ...conversation.state, awaitsJobs: false };
}

async function withWhatWasSeen(runner: Runner, { promptId, replies }: Exchange): Promise<Finished> {
  const { definition } = runner.loop;
  const { outcomes, signal, options } = definition;
  const isRead = signal.type === "checklist" || signal.type === "loop-line" || hasProofs(definition);
  const [progress, reading] = await Promise.all([
    // If the workspace can't be read, the turn counts as progress.
    outcomes.onStall.type === "ignore" || runner.progress.madeSinceLastAsked().catch(() => true),
    isRead ? readTurn(replies, options.completionPromise) : SILENCE,
  ]);
  const patterns = signal.type === "marker" ? signal.doneWhen.filter((when) => when.type === "regex") : [];
  const found = patterns.length > 0 && (await search(patterns, replies.map(withoutReasoning)).catch(() => false));
  if (found === "too-slow") {
    const text = "A pattern in the rule took over a second, and counts as no match.";
    tellUser(runner.scope(), { level: "warning", text });
  }
  return { type: "turn-finished", promptId, replies, reading, progress, matched: found === true };
}
