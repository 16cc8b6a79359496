import { purposeOf } from "../../loop/notices.ts";
import { isActive, isPaused } from "../../loop/state.ts";
import { clip } from "../../syntax/quantities.ts";
import { plainText } from "../../system/terminal.ts";
import { nameOf, type Sight, stateOf } from "./view.ts";

export const PALETTE_ENTRY = { id: "auto-loop.loops", title: "Loops: pause, resume, run or stop", group: "Auto Loop" };

/** A slash command, as if the user had typed it. */
export interface Action {
  command: string;
  loopId: string;
}

export interface Choice {
  title: string;
  description: string;
  category: string;
  value: Action;
}

function choicesFor(sight: Sight): Choice[] {
  const { loop, orphaned } = sight;
  const running = isActive(loop) && !orphaned;
  const commands = {
    "loop-pause": running && "Pause",
    "loop-resume": !running && loop.status !== "completed" && "Resume",
    "loop-now": running && loop.phase.name === "sleeping" && "Run now",
    "loop-stop": (isActive(loop) || isPaused(loop)) && "Stop",
    "loop-report": "Report",
  };
  const category = clip(plainText(`${nameOf(loop)} · ${stateOf(sight).text} · ${purposeOf(loop)}`), 52);
  return Object.entries(commands).flatMap(([command, title]) =>
    title ? { title, category, description: `/${command} ${loop.id}`, value: { command, loopId: loop.id } } : [],
  );
}

/** Each loop, with what can be done to it as it stands. */
export function menuOf(sights: Sight[]): Choice[] {
  return sights.flatMap(choicesFor);
}
