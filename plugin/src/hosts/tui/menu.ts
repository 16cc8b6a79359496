import { purposeOf } from "../../messages/describe.ts";
import { nameOf, stateOf } from "../../messages/live/parts.ts";
import { span } from "../../messages/live/row.ts";
import { type Action, actionsFor, type LoopView } from "../../messages/live/view.ts";

export const TITLE = "Auto Loop";
export const PALETTE_ENTRY = { id: "auto-loop.loops", title: "Loops: pause, resume, run or stop", group: TITLE };

const LABELS: Record<Action, string> = {
  pause: "Pause",
  accept: "Accept",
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

function choicesFor(view: LoopView): Choice[] {
  const { loop } = view;
  const heading = span(`${nameOf(loop)} · ${stateOf(view).text} · ${purposeOf(loop)}`, "text", CATEGORY_WIDTH);
  return actionsFor(view).map((action) => ({
    title: LABELS[action],
    category: heading.text,
    description: `/loop-${action} ${loop.id}`,
    value: { command: `loop-${action}`, loopId: loop.id },
  }));
}

/** Each loop, with what can be done to it as it stands. */
export function menuOf(views: LoopView[]): Choice[] {
  return views.flatMap(choicesFor);
}
