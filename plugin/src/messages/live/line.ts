import { isIdleTriggered } from "../../engine/definition.ts";
import { isLive } from "../../engine/loop.ts";
import { figuresOf, nameOf, nextMoveOf, progressOf, reasonOf, runsOf, stateOf, timingOf } from "./parts.ts";
import { joined, LINE_WIDTH, type Part, type Row, span, widthOf } from "./row.ts";
import type { LoopView } from "./view.ts";

const SHORTEST_REASON = 12;

/** As `+2 blocked` or `+2 more`. Without the sidebar, nothing else shows that another loop waits for the user. */
function moreOf(others: LoopView[]): Part {
  const [first, ...rest] = others.map(stateOf).map((state) => ({ ...state, text: state.text.replace(/ \(.*/, "") }));
  if (!first) return undefined;
  const areHeldUpAlike = first.tone !== "info" && rest.every(({ text }) => text === first.text);
  return areHeldUpAlike ? span(`+${others.length} ${first.text}`, first.tone) : span(`+${others.length} more`);
}

/** The line by the prompt: why a loop is held up if it is, and otherwise as many figures as fit. */
export function lineOf([view, ...others]: LoopView[]): Row[] {
  if (!view) return [];
  const { loop } = view;
  const state = stateOf(view);
  const around = (...parts: Part[]): Row =>
    joined(span(nameOf(loop), "text"), ...parts, nextMoveOf(view), moreOf(others));
  // A limit's status says as much as its reason.
  const reason = state.tone !== "info" && isLive(loop) && reasonOf(view);
  const room = LINE_WIDTH - widthOf(around(state)) - ": ".length;
  if (reason && room >= SHORTEST_REASON)
    return [around({ ...state, text: `${state.text}: ${span(reason, state.tone, room).text}` })];
  const isPlain = state.text === "running" && isIdleTriggered(loop.definition);
  const parts = [
    timingOf(view),
    !isPlain && state,
    view.branch !== undefined && span("worktree"),
    runsOf(view),
    progressOf(view)?.label,
    ...figuresOf(view),
  ];
  // Parts are dropped from the end until the line fits, then the timing, so that the state stays.
  while (widthOf(around(...parts)) > LINE_WIDTH && parts.length > 1) parts.splice(parts.length > 2 ? -1 : 0, 1);
  const row = around(...parts);
  return [widthOf(row) > LINE_WIDTH ? joined(span(nameOf(loop), "text"), state, moreOf(others)) : row];
}
