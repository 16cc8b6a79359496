// Passes prompts, model calls and compactions on to the child.
import type { Claude, On } from "./api.ts";
import { lineOf } from "./handle.ts";
import { USERS } from "./names.ts";
import type { RelayOf } from "./relay.ts";

async function spentSoFar($: Claude): Promise<number> {
  return (await $.session.usage()).cost?.usd ?? 0;
}

export function followTurns(on: On, relayOf: RelayOf): void {
  on("prompt.submit", (_, event, next) => {
    const relay = relayOf();
    const { text, origin } = event;
    if (origin.kind === "task-notification" && [...(relay?.services.silenced ?? [])].some((id) => text.includes(id)))
      return { drop: "Auto Loop has stopped this agent." };
    const [byUser, isNotice] = [USERS.includes(origin.kind), origin.kind === "task-notification"];
    if (origin.name !== "auto-loop") relay?.note({ type: "prompted", byUser, isNotice, text });
    return next(event);
  });

  on("prompt.attachment", { type: "queued_command" }, (_, event, next) => {
    if (event.agentId === undefined) relayOf()?.note({ type: "joined", text: event.text });
    return next(event);
  });

  on("turn.start", async ($, event, next) => {
    const relay = relayOf();
    const { agentId, turnId, text } = event;
    if (relay && agentId === undefined) relay.services.turnId = turnId;
    relay?.note({ type: "turn-began", agentId, text, spent: await spentSoFar($) });
    return next(event);
  });

  on("turn.step", async function* ($, event, next) {
    const relay = relayOf();
    const { agentId, turnId, index } = event;
    if ((await relay?.child?.ask(lineOf($), "mayCallModel", { agentId }).catch(() => true)) === false) {
      await relay?.services.abort();
      const unsent = { turnId, index, answer: "", toolUses: [], stopReason: null, usage: null };
      return unsent;
    }
    const model = agentId === undefined ? relay?.services.otherModel : undefined;
    const step = yield* next(model ? { ...event, model } : event);
    if (!relay?.child) return step;
    const [isFinal, tokens] = [step.stopReason === "end_turn", step.usage ?? undefined];
    relay.note({ type: "model-answered", agentId, text: step.answer, isFinal, tokens, spent: await spentSoFar($) });
    return step;
  });

  on("classic.Stop", (_, event, next) => {
    relayOf()?.note({ type: "jobs", ids: event.background_tasks?.map(({ id }) => id) ?? [] });
    return next(event);
  });

  // The turn's end does not wait for this hook, so this must not wait for anything.
  on("classic.StopFailure", (_, event, next) => {
    const message = event.last_assistant_message ?? event.error_details ?? event.error;
    relayOf()?.note({ type: "model-failed", agentId: event.agent_id, error: event.error, message });
    return next(event);
  });

  on("turn.complete", async ($, event, next) => {
    const relay = relayOf();
    const { agentId, reason, answer } = event;
    if (relay && agentId === undefined) relay.services.turnId = undefined;
    const limits = reason === "error" ? (await $.session.usage()).rateLimits : [];
    const resetsAt = limits.findLast(({ percentUsed }) => percentUsed >= 100)?.resetsAt;
    relay?.note({ type: "turn-over", agentId, reason, answer, resetsAt });
    return next(event);
  });
}

export function followCompactions(on: On, relayOf: RelayOf): void {
  on("session.compact", async ($, event, next) => {
    const relay = relayOf();
    const child = relay?.child;
    // A summary that is made ahead of time changes nothing yet.
    if (!relay || !child || event.agentId !== undefined || event.trigger === "precompute") return next(event);
    relay.note({ type: "compacting" });
    let result: Awaited<ReturnType<typeof next>> = {};
    try {
      result = await next(event);
    } finally {
      const isDone = result.messages !== undefined;
      relay.note({ type: "compacted", isDone, tokens: result.usage, spent: await spentSoFar($) });
    }
    const text = await child.ask(lineOf($), "briefing").catch(() => undefined);
    if (!text || !result.messages) return result;
    return { ...result, messages: [...result.messages, { role: "user" as const, text, toolUses: [] }] };
  });
}
