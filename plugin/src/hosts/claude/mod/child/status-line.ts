import { lineOf } from "../../../../messages/live/line.ts";
import type { LoopView } from "../../../../messages/live/view.ts";
import { whenChanged } from "../../../live-view.ts";
import type { Channel } from "./channel.ts";

/** Draws the one line that a mod has under the prompt. */
export function statusLineOf(mod: Channel): (views: LoopView[]) => void {
  const show = whenChanged((line) => void mod.call("showStatus", line).catch(() => {}));
  return (views) => {
    const texts = lineOf(views).flatMap((row) => row.map(({ text }) => text));
    // Claude Code puts the plugin's name in front.
    show(texts.join("").replace(/^auto-loop /, ""));
  };
}
