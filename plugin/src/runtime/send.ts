import { uniqueBy } from "../basics/collections.ts";
import { clip } from "../basics/quantities.ts";
import { messageOf } from "../basics/refusal.ts";
import type { Effect } from "../engine/events.ts";
import { render } from "../messages/prompts.ts";
import { findMentions } from "./mentions.ts";
import type { Scope } from "./scope.ts";

type Send = Extract<Effect, { type: "send" }>;

async function sendOrThrow(scope: Scope, { promptId, prompt, fresh, mentions }: Send): Promise<void> {
  const { services, loop, signal } = scope;
  const { text, work } = loop.definition;
  const mentioned = findMentions(mentions, services.host.directory);
  const attachments = uniqueBy(
    [...(loop.turn?.briefedBefore ? [] : scope.attachments), ...mentioned],
    ({ url }) => url,
  );
  const named = work.type === "task" ? work.command : undefined;
  const command = named && (await services.host.findCommand?.(named.name)) === "runnable" ? named : undefined;
  await services.conversation(loop.sessionId).switching;
  const title = `${clip(text, 50)} (iteration ${loop.budget.iteration})`;
  const sessionId = (fresh && (await services.host.freshContext?.(loop.sessionId, title))) || loop.sessionId;
  if (fresh) scope.dispatch({ type: "moved", sessionId });
  // A cancel that came in meanwhile wins.
  if (!signal.aborted) await services.host.send(sessionId, { promptId, text: render(prompt), attachments, command });
}

/** Hands a loop's prompt to the host, with its files, and in a fresh context if it asks for one. Never rejects. */
export function send(scope: Scope, effect: Send): Promise<void> {
  return sendOrThrow(scope, effect).catch((error) =>
    scope.dispatch({ type: "not-sent", promptId: effect.promptId, message: messageOf(error) }),
  );
}
