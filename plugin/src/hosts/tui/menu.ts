import { nameOf, stateOf } from "../../messages/live/parts.ts";
import { span } from "../../messages/live/row.ts";
import { type Action, actionsFor, type Sight } from "../../messages/live/view.ts";
import { purposeOf } from "../../messages/notices.ts";

export const TITLE = "Auto Loop";
export const PALETTE_ENTRY = { id: "auto-loop.loops", title: "Loops: pause, resume, run or stop", group: TITLE };

const LABELS: Record<Action, string> = {
  pause: "Pause",
  resume: "Resume",
  now: "Run now",
  stop: "Stop",
  report: "Report",
};
const CATEGORY_WIDTH = 52;

/** A slash command, as if the user had typed it. */
export interface LoopCommand {
  command: string;
  loopId: string;
}

export interface Choice {
  title: string;
  description: string;
  category: string;
  value: LoopCommand;
}

function choicesFor(sight: Sight): Choice[] {
  const { loop } = sight;
  const heading = span(`${nameOf(loop)} · ${stateOf(sight).text} · ${purposeOf(loop)}`, "text", CATEGORY_WIDTH);
  return actionsFor(sight).map((action) => ({
    title: LABELS[action],
    category: heading.text,
    description: `/loop-${action} ${loop.id}`,
    value: { command: `loop-${action}`, loopId: loop.id },
  }));
}

/** Each loop, with what can be done to it as it stands. */
export function menuOf(sights: Sight[]): Choice[] {
  return sights.flatMap(choicesFor);
}
