import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { messageOf } from "../../basics/refusal.ts";
import { lineOf } from "../../messages/live/line.ts";
import type { Span } from "../../messages/live/row.ts";
import type { LoopView } from "../../messages/live/view.ts";
import { Owners } from "../../store/owners.ts";
import { Records } from "../../store/records.ts";
import { PLUGIN_ID } from "../common.ts";
import { LiveView, viewsOf } from "../live-view.ts";
import type { SessionHost } from "./session.ts";

/** A line for each of the conversation's loops, above the editor. */
export class Widget {
  readonly #host: SessionHost;
  readonly #owners: Owners;
  readonly #view: LiveView;
  #context?: ExtensionContext;
  #seenAt = Date.now();
  #shown = "";

  constructor(host: SessionHost) {
    this.#host = host;
    this.#owners = new Owners(new Records(host));
    this.#view = new LiveView({
      look: () => this.#look(),
      show: (views) => this.#show(views),
      onFault: (error) => host.log(`the widget failed: ${messageOf(error)}`),
    });
  }

  attach(context: ExtensionContext): void {
    this.#context = context;
    this.refresh();
  }

  /** Takes the lines down and ends the timer, which would crash Pi once the context is stale. */
  detach(): void {
    this.#show([]);
    this.#context = undefined;
    this.refresh();
  }

  /** The user is here, so the endings so far need no more showing. */
  seen(): void {
    this.#seenAt = Date.now();
    this.refresh();
  }

  refresh(): void {
    this.#view.refresh();
  }

  #look(): LoopView[] {
    if (!this.#context) return [];
    const { runtime, session } = this.#host;
    const conversation = { id: session.id, busy: session.log.working, seenAt: this.#seenAt };
    return viewsOf(conversation, runtime.loops(session.id), this.#owners);
  }

  #show(views: LoopView[]): void {
    if (!this.#context) return;
    const { ui, mode } = this.#context;
    const paint = ({ text, tone }: Span): string =>
      mode === "tui" ? ui.theme.fg(tone === "info" ? "accent" : tone, text) : text;
    const lines = views.flatMap((view) => lineOf([view])).map((row) => row.map(paint).join(""));
    if (lines.join("\n") === this.#shown) return;
    this.#shown = lines.join("\n");
    ui.setWidget(PLUGIN_ID, lines.length > 0 ? lines : undefined);
  }
}
