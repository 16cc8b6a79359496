import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { lineOf } from "../../messages/live/line.ts";
import type { Span } from "../../messages/live/row.ts";
import type { LoopView } from "../../messages/live/view.ts";
import { PLUGIN_ID } from "../common.ts";
import { whenChanged } from "../live-view.ts";

/** Draws a line for each of the conversation's loops, above the editor. */
export function widgetIn({ ui, mode }: ExtensionContext): (views: LoopView[]) => void {
  const paint = ({ text, tone }: Span): string =>
    mode === "tui" ? ui.theme.fg(tone === "info" ? "accent" : tone, text) : text;
  const show = whenChanged((text) => ui.setWidget(PLUGIN_ID, text ? text.split("\n") : undefined));
  return (views) => show(views.map((view) => lineOf([view]).flat().map(paint).join("")).join("\n"));
}
