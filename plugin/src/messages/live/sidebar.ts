import { purposeOf } from "../notices.ts";
import {
  figuresOf,
  nameOf,
  nextMoveOf,
  type Progress,
  progressOf,
  reasonOf,
  runsOf,
  stateOf,
  timingOf,
} from "./parts.ts";
import { joined, type Row, SIDEBAR_WIDTH, span } from "./row.ts";
import type { Sight } from "./view.ts";

const BAR_WIDTH = 16;
const NEXT_STEPS = 3;

function barOf({ share, label }: Progress): Row {
  const full = Math.floor(share * BAR_WIDTH);
  return [{ text: "━".repeat(full), tone: "info" }, { text: `${"─".repeat(BAR_WIDTH - full)} `, tone: "muted" }, label];
}

function blockOf(sight: Sight): Row[] {
  const { loop } = sight;
  const { open } = loop.steps;
  const state = stateOf(sight);
  const timing = timingOf(sight);
  const progress = progressOf(sight);
  const reason = reasonOf(sight);
  const rows = [
    joined(span(nameOf(loop), "text"), !timing && state),
    [span(purposeOf(loop), "muted", SIDEBAR_WIDTH)],
    timing ? joined(timing, state, runsOf(sight)) : [],
    reason ? [span(reason, state.tone, SIDEBAR_WIDTH * 4)] : [],
    progress ? barOf(progress) : [],
    ...open.slice(0, NEXT_STEPS).map((step) => [span(`○ ${step}`, "text", SIDEBAR_WIDTH)]),
    open.length > NEXT_STEPS ? [{ text: `  and ${open.length - NEXT_STEPS} more`, tone: "muted" as const }] : [],
    joined(...figuresOf(sight)),
    joined(nextMoveOf(sight)),
  ];
  return rows.filter((row) => row.length > 0);
}

/** A block for each loop, with an empty row between two. */
export function sidebarOf(sights: Sight[]): Row[] {
  return sights.flatMap((sight) => [[], ...blockOf(sight)]).slice(1);
}
