import { MINUTE, SECOND } from "../../basics/quantities.ts";
import type { TimeboxDefinition } from "../definition.ts";
import { proceed } from "../flow.ts";
import type { Kind } from "../signals/reader.ts";
import type { Draft } from "../transition.ts";

export const HEARTBEAT_MS = 30 * SECOND;
const LONGEST_PAUSE = 10 * MINUTE;

/** An agent that gets nowhere is slowed, and not told: the message is the user's alone. */
function goOn(draft: Draft<TimeboxDefinition>): void {
  const { idleTurns, definition } = draft.loop;
  const slowed = Math.min(Math.max(SECOND, definition.delayMs * 2) * 2 ** (idleTurns - 1), LONGEST_PAUSE);
  proceed(draft, draft.now + Math.max(definition.delayMs, idleTurns > 0 ? slowed : 0));
}

export const timebox: Kind<TimeboxDefinition> = {
  begin(draft) {
    draft.loop.heartbeatAt = draft.now + HEARTBEAT_MS;
    proceed(draft, draft.now);
  },
  prepare: () => "iteration",
  compose: ({ loop }, { text = loop.definition.text }) => ({ template: "timebox", values: { text } }),
  afterTurn: goOn,
  afterRefusal: goOn,
};
