import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { messageOf } from "../../basics/refusal.ts";
import { lineOf } from "../../messages/live/line.ts";
import type { Span } from "../../messages/live/row.ts";
import type { Sight } from "../../messages/live/view.ts";
import { Owners } from "../../store/owners.ts";
import { Records } from "../../store/records.ts";
import { PLUGIN_ID } from "../common.ts";
import { LiveView, sightsOf } from "../live-view.ts";
import type { PiHost } from "./host.ts";

/** A line for each of the conversation's loops, above the editor. */
export class Widget {
  readonly #host: PiHost;
  readonly #owners: Owners;
  readonly #view: LiveView;
  #context?: ExtensionContext;
  #seenAt = Date.now();
  #shown = "";

  constructor(host: PiHost) {
    this.#host = host;
    this.#owners = new Owners(new Records(host));
    this.#view = new LiveView({
      look: () => this.#look(),
      show: (sights) => this.#show(sights),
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

  #look(): Sight[] {
    if (!this.#context) return [];
    const { runtime, session } = this.#host;
    const conversation = { id: session.id, busy: session.log.working, seenAt: this.#seenAt };
    return sightsOf(conversation, runtime.loops(session.id), this.#owners);
  }

  #show(sights: Sight[]): void {
    if (!this.#context) return;
    const { ui, mode } = this.#context;
    const paint = ({ text, tone }: Span): string =>
      mode === "tui" ? ui.theme.fg(tone === "info" ? "accent" : tone, text) : text;
    const lines = sights.flatMap((sight) => lineOf([sight])).map((row) => row.map(paint).join(""));
    if (lines.join("\n") === this.#shown) return;
    this.#shown = lines.join("\n");
    ui.setWidget(PLUGIN_ID, lines.length > 0 ? lines : undefined);
  }
}
