import { messageOf } from "../basics/refusal.ts";
import type { Effect, LoopEvent } from "../engine/events.ts";
import { inspect, type ProofPlace, takeBaseline } from "../proofs/evidence.ts";
import { runOnStop } from "./on-stop.ts";
import { gatherEvidence, review } from "./proving.ts";
import type { Runner } from "./runner.ts";
import { send } from "./send.ts";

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
      if (effect.onlyTicket && effect.onlyTicket !== conversation.promptId) break;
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
