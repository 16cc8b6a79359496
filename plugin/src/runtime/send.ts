import { uniqueBy } from "../basics/collections.ts";
import { clip } from "../basics/quantities.ts";
import type { Effect } from "../engine/events.ts";
import { readSlashCommand } from "../options/commands/schedule.ts";
import { findMentions } from "./mentions.ts";
import { render } from "./prompts.ts";
import type { Runner } from "./runner.ts";

/** Hands a loop's prompt to the host, with its files, and in a fresh context if it asks for one. */
export async function send(
  runner: Runner,
  { ticket, prompt, fresh, mentions }: Extract<Effect, { type: "send" }>,
): Promise<void> {
  const { project, signal } = runner;
  const { definition, iteration, turn } = runner.loop;
  const { directory } = project.host;
  const mentioned = findMentions(mentions, directory);
  const attachments = uniqueBy([...(turn?.briefedBefore ? [] : runner.attachments), ...mentioned], ({ url }) => url);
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
