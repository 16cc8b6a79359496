// The mod. The files of this folder run inside Claude Code, with no Node, and may import only each other.
import type { On } from "./api.ts";
import { handleOf } from "./handle.ts";
import { correctListings, offerCommands, offerTools, type Pages, serveCommands } from "./offer.ts";
import { openingOf, Relay } from "./relay.ts";
import { markOf } from "./services.ts";
import { followTools } from "./tools.ts";
import { followCompactions, followTurns } from "./turns.ts";

export function register(on: On): void {
  let relay: Relay | undefined;
  const relayOf = (): Relay | undefined => relay;
  const pages: Pages = new Map();

  on("session.start", async ($, event, next) => {
    // `auto-loop run` has an engine of its own.
    if ((await $.env.get("AUTO_LOOP_DRIVEN")) === "1") return next(event);
    const opening = await openingOf($, event.isInteractive);
    relay = new Relay(handleOf($), opening);
    await Promise.all([offerCommands($, pages), event.isInteractive && offerTools($)]);
    if (event.isInteractive && (await $.store.get(markOf(opening.directory)))) relay.wake();
    return next(event);
  });

  // After /clear and /resume, which start no new session for a mod.
  on("classic.SessionStart", async ($, event, next) => {
    relay?.open(await openingOf($, relay.isInteractive));
    return next(event);
  });

  serveCommands(on, relayOf, pages);
  correctListings(on, pages);
  followTurns(on, relayOf);
  followCompactions(on, relayOf);
  followTools(on, relayOf);
}
