import { messageOf } from "../basics/refusal.ts";
import { isHeldInPlanMode, waitingToSpeak } from "../conversation/queue.ts";
import { hasChecklist } from "../engine/definition.ts";
import { wantsFreshContext } from "../engine/turn.ts";
import { fetchInput } from "../inputs/fetch.ts";
import { sharedWaitIn } from "../store/siblings.ts";
import type { Runner } from "./runner.ts";
import type { OpenConversation, Services } from "./services.ts";

interface Queue extends Services {
  runnersIn(sessionId: string): Runner[];
  obeyOrders(): void;
}

function waiting(queue: Queue, { state }: OpenConversation): Runner[] {
  const runners = queue.runnersIn(state.id);
  const loops = state.busy ? [] : waitingToSpeak(runners.map(({ loop }) => loop));
  return loops.flatMap((loop) => runners.filter((runner) => runner.loop === loop));
}

async function grantTurn(queue: Queue, conversation: OpenConversation): Promise<void> {
  const candidates = waiting(queue, conversation);
  const planMode =
    candidates.some(({ loop }) => isHeldInPlanMode(loop)) && (await queue.host.inPlanMode?.(conversation.state.id));
  const runner = candidates.find(({ loop }) => !planMode || !isHeldInPlanMode(loop));
  conversation.state = { ...conversation.state, heldInPlanMode: Boolean(planMode) && !runner };
  queue.background.recheck();
  if (!runner) return;
  const { signal } = runner;
  const { parent } = runner.loop.definition.options;
  const until = parent ? sharedWaitIn(parent.folder) : 0;
  if (until > Date.now()) return void runner.dispatch({ type: "held-back", until });
  try {
    const fetched = await fetchInput(runner.loop, queue.host, signal);
    await conversation.interruption;
    const { definition, context, budget } = runner.loop;
    const isNewContext = wantsFreshContext(runner.loop) || (definition.options.firstModel && !context.briefed);
    if (hasChecklist(definition) && isNewContext && budget.iteration > 0)
      fetched.changed = (await runner.recorder.soFar(await runner.checkout.base()).catch(() => undefined))?.files;
    queue.obeyOrders();
    // The user goes first, also when they spoke while the input was being fetched.
    if (signal.aborted || !waiting(queue, conversation).includes(runner)) return;
    runner.dispatch({ type: "granted", fetched });
    await runner.sending;
  } catch (error) {
    if (!signal.aborted)
      runner.dispatch({ type: "stop", status: "paused", reason: messageOf(error), interrupt: false });
  }
}

/** Gives a free conversation to the loop that has waited longest. Its `queue` resolves once the host has the prompt. */
export function offerTurn(queue: Queue, conversation: OpenConversation): void {
  if (waiting(queue, conversation).length > 0)
    conversation.queue = conversation.queue.then(() => queue.background.run(grantTurn(queue, conversation)));
}
