import { messageOf } from "../../../../basics/refusal.ts";
import { lineOf } from "../../../../messages/live/line.ts";
import type { LoopView } from "../../../../messages/live/view.ts";
import type { Runtime } from "../../../../runtime/api.ts";
import type { Host } from "../../../../runtime/host.ts";
import { Owners } from "../../../../store/owners.ts";
import { Records } from "../../../../store/records.ts";
import { LiveView, viewsOf } from "../../../live-view.ts";
import type { Session } from "./session.ts";

/** The one line that a mod has under the prompt. */
export class StatusLine {
  readonly #view: LiveView;
  #seenAt = Date.now();
  #shown = "";
  #isClosed = false;

  constructor(host: Host & { runtime: Runtime; session: Session }, draw: (line: string) => void) {
    const { runtime, session } = host;
    const owners = new Owners(new Records(host));
    const look = (): LoopView[] =>
      viewsOf({ id: session.id, busy: session.log.working, seenAt: this.#seenAt }, runtime.loops(session.id), owners);
    this.#view = new LiveView({
      look: () => (this.#isClosed ? [] : look()),
      show: (views) => {
        // Claude Code puts the plugin's name in front.
        const line = lineOf(views)
          .flat()
          .map(({ text }) => text)
          .join("")
          .replace(/^auto-loop /, "");
        if (line !== this.#shown) draw(line);
        this.#shown = line;
      },
      onFault: (error) => host.log(`the status line failed: ${messageOf(error)}`),
    });
  }

  /** The user is here, so the endings so far need no more showing. */
  seen(): void {
    this.#seenAt = Date.now();
    this.refresh();
  }

  refresh(): void {
    this.#view.refresh();
  }

  close(): void {
    this.#isClosed = true;
    this.refresh();
  }
}
