import { messageOf } from "../basics/refusal.ts";
import { isHeldInPlanMode, waitingToSpeak } from "../conversation/queue.ts";
import { fetchMaterial } from "../inputs/fetch.ts";
import type { Conversation } from "./conversation.ts";
import type { Project } from "./project.ts";
import type { Runner } from "./runner.ts";

function waiting(project: Project, conversation: Conversation): Runner[] {
  const runners = project.runnersIn(conversation.id);
  const loops = conversation.busy ? [] : waitingToSpeak(runners.map(({ loop }) => loop));
  return loops.flatMap((loop) => runners.filter((runner) => runner.loop === loop));
}

async function grantTurn(project: Project, conversation: Conversation): Promise<void> {
  const candidates = waiting(project, conversation);
  const planMode =
    candidates.some(({ loop }) => isHeldInPlanMode(loop)) && (await project.host.inPlanMode(conversation.id));
  const runner = candidates.find(({ loop }) => !planMode || !isHeldInPlanMode(loop));
  conversation.heldInPlanMode = planMode && !runner;
  project.tasks.recheck();
  if (!runner) return;
  const { signal } = runner;
  try {
    const material = await fetchMaterial(runner.loop, project.host, signal);
    await conversation.interruption;
    project.obeyOrders();
    // The user goes first, also when they spoke while the material was being fetched.
    if (signal.aborted || !waiting(project, conversation).includes(runner)) return;
    runner.dispatch({ type: "granted", material });
    await runner.sending;
  } catch (error) {
    if (!signal.aborted)
      runner.dispatch({ type: "stop", status: "paused", reason: messageOf(error), interrupt: false });
  }
}

/** Gives a free conversation to the loop that has waited longest. Resolves once its prompt is with the host. */
export function offerTurn(project: Project, conversation: Conversation): Promise<void> {
  if (waiting(project, conversation).length > 0) {
    conversation.queue = conversation.queue.then(() => project.tasks.run(grantTurn(project, conversation)));
  }
  return conversation.queue;
}
