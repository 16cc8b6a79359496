import { purposeOf } from "../describe.ts";
import { tasksAtWork } from "../tasks.ts";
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
import { joined, type Row, SIDEBAR_WIDTH, span, widthOf } from "./row.ts";
import type { LoopView } from "./view.ts";

const BAR_WIDTH = 16;
const NEXT_STEPS = 3;

function barOf({ share, label }: Progress): Row {
  // A metric's name makes the label long, and the bar gives way.
  const width = Math.max(0, Math.min(BAR_WIDTH, SIDEBAR_WIDTH - widthOf([label]) - 1));
  const full = Math.floor(Math.min(share, 1) * width);
  return [{ text: "━".repeat(full), tone: "info" }, { text: `${"─".repeat(width - full)} `, tone: "muted" }, label];
}

function blockOf(view: LoopView): Row[] {
  const { loop } = view;
  const { open } = loop.work.steps;
  const state = stateOf(view);
  const timing = timingOf(view);
  const progress = progressOf(view);
  const reason = reasonOf(view);
  const titles = tasksAtWork(loop).map(({ title }) => title);
  const rows = [
    joined(span(nameOf(loop), "text"), !timing && state),
    ...(titles.length > 0 ? titles : [purposeOf(loop)]).map((title) => [span(title, "muted", SIDEBAR_WIDTH)]),
    view.branch ? [span(`on ${view.branch}`, "muted", SIDEBAR_WIDTH)] : [],
    timing ? joined(timing, state, runsOf(view)) : [],
    reason ? [span(reason, state.tone, SIDEBAR_WIDTH * 4)] : [],
    progress ? barOf(progress) : [],
    ...open.slice(0, NEXT_STEPS).map((step) => [span(`○ ${step}`, "text", SIDEBAR_WIDTH)]),
    open.length > NEXT_STEPS ? [{ text: `  and ${open.length - NEXT_STEPS} more`, tone: "muted" as const }] : [],
    joined(...figuresOf(view)),
    joined(nextMoveOf(view)),
  ];
  return rows.filter((row) => row.length > 0);
}

/** A block for each loop, with an empty row between two. */
export function sidebarOf(views: LoopView[]): Row[] {
  return views.flatMap((view) => [[], ...blockOf(view)]).slice(1);
}
