import type { Effect, LoopEvent } from "../loop/events.ts";
import { endingNotice } from "../loop/notices.ts";
import { exitCodeOf, type Loop } from "../loop/state.ts";
import { inspect, type ProofPlace, takeBaseline } from "../proof/evidence.ts";
import { clip, MINUTE } from "../syntax/quantities.ts";
import { messageOf } from "../syntax/refusal.ts";
import { readSlashCommand } from "../syntax/schedule.ts";
import { runShell } from "../system/shell.ts";
import { KB } from "../system/text.ts";
import { findMentions } from "./mentions.ts";
import { render } from "./prompts.ts";
import type { Runner } from "./runner.ts";

const REVIEWED_DIFF_BYTES = 100 * KB;

/** Starts an effect. Whatever goes wrong comes back to the loop as an event. */
export function carryOut(runner: Runner, effect: Effect): void {
  const { project, loop, conversation } = runner;
  switch (effect.type) {
    case "send":
      runner.sending = send(runner, effect).catch((error) => {
        runner.dispatch({ type: "not-sent", ticket: effect.ticket, message: messageOf(error) });
      });
      break;
    case "interrupt":
      conversation.interrupting = true;
      conversation.interruption = project.tasks.run(project.host.interrupt(conversation.id));
      break;
    case "notify":
      if (!runner.keeper.record.untold) project.notify(loop.sessionId, effect.notice);
      break;
    case "journal":
      runner.keeper.journal(effect.entry);
      break;
    case "checkpoint":
      project.tasks.attempt(() => project.tasks.afterwards(runner.progress.checkpoint(effect.iteration)));
      break;
    case "take-baseline":
      work(runner, async (place) => ({ type: "baseline-taken", taken: await takeBaseline(loop, place) }));
      break;
    case "gather-evidence":
      work(runner, (place) => gatherEvidence(runner, place, effect.runChecks));
      break;
    case "review":
      work(runner, (place) => review(runner, place));
      break;
    case "run-final-checks":
      work(runner, async (place) => ({ type: "final-checks", ...(await inspect(loop, place)) }));
      break;
    case "stopped":
      project.tasks.afterwards(runner.progress.settled());
      project.tasks.afterwards(runOnStop(loop, project.host.directory));
      break;
  }
}

/** Runs slow work for a loop. Its result is dropped if the loop has stopped meanwhile. */
function work(runner: Runner, task: (place: ProofPlace) => Promise<LoopEvent>): void {
  const { signal, project } = runner;
  const { folder } = runner.keeper;
  const run = async (): Promise<void> => {
    await Promise.all([runner.progress.settled(), runner.conversation.interruption]);
    const event = await task({ directory: project.host.directory, folder, signal }).catch(
      (error): LoopEvent => ({
        type: "stop",
        status: "error",
        reason: `the work could not be checked: ${messageOf(error)}`,
        interrupt: false,
      }),
    );
    if (!signal.aborted) runner.dispatch(event);
  };
  void project.tasks.run(run());
}

async function send(
  runner: Runner,
  { ticket, prompt, fresh, mentions }: Extract<Effect, { type: "send" }>,
): Promise<void> {
  const { project, signal } = runner;
  const { definition, iteration, turn } = runner.loop;
  const { directory } = project.host;
  const mentioned = findMentions(mentions, directory);
  const attachments = [...(turn?.briefedBefore ? [] : runner.attachments), ...mentioned].filter(
    ({ url }, index, all) => all.findIndex((other) => other.url === url) === index,
  );
  const slash = definition.kind === "schedule" ? readSlashCommand(definition.text) : undefined;
  const command = slash && (await project.host.findCommand(slash.name)) === "runnable" ? slash : undefined;
  if (fresh) {
    const sessionId = await project.host.freshContext(
      runner.loop.sessionId,
      `${clip(definition.text, 50)} (iteration ${iteration})`,
    );
    if (!signal.aborted) runner.dispatch({ type: "moved", sessionId });
  }
  // A cancel that came in meanwhile wins.
  if (signal.aborted) return;
  await project.host.send(runner.loop.sessionId, { ticket, text: render(prompt), attachments, command });
}

async function gatherEvidence({ loop, project }: Runner, place: ProofPlace, withChecks: boolean): Promise<LoopEvent> {
  const [workspace, todos] = await Promise.all([
    // It only tells one refusal from the next, which is no reason to fail.
    project.store.workspace.snapshot().catch(() => ""),
    withChecks && loop.definition.kind === "goal" ? project.host.openTodos(loop.sessionId) : [],
  ]);
  const proof = withChecks ? await inspect(loop, place) : { checks: [], findings: [], plan: [] };
  return { type: "evidence", evidence: { workspace, todos, ...proof } };
}

async function review({ loop, project, progress }: Runner, place: ProofPlace): Promise<LoopEvent> {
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
    values: { task: text, diff, files: files.slice(0, 200), checks: loop.checks },
  });
  const signal = AbortSignal.any([
    place.signal,
    AbortSignal.timeout(Math.min(Math.max(proof.verifyTimeoutMs, 30 * MINUTE), 2 ** 31 - 1)),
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

async function runOnStop(loop: Loop, cwd: string): Promise<void> {
  const { onStop, kind, text } = loop.definition;
  if (!onStop) return;
  const facts = {
    ...{ ID: loop.id, KIND: kind, TASK: clip(text, 1000), SESSION: loop.sessionId, DIRECTORY: cwd },
    ...{ STATUS: loop.status, REASON: loop.reason ?? "", EXIT_CODE: exitCodeOf(loop) },
    ...{
      ITERATION: loop.iteration,
      TOKENS: loop.usage.tokens,
      COST: loop.usage.cost.toFixed(4),
      MESSAGE: endingNotice(loop),
    },
  };
  const env = Object.fromEntries(
    Object.entries(facts).map(([name, fact]) => [`AUTO_LOOP_${name}`, `${fact}`.replaceAll("\0", "")]),
  );
  const run = await runShell(onStop, { cwd, env, timeoutMs: MINUTE });
  if (run.exitCode !== 0) throw new Error(`onStop failed: ${clip(run.output, 500)}`);
}
