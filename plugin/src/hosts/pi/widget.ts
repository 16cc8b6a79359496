import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { isActive, isPaused } from "../../loop/state.ts";
import { Owners } from "../../store/owners.ts";
import { Records } from "../../store/records.ts";
import { SECOND } from "../../syntax/quantities.ts";
import { messageOf } from "../../syntax/refusal.ts";
import { PLUGIN_ID } from "../common.ts";
import { lineOf, type Row, shownLoops } from "../tui/view.ts";
import type { PiHost } from "./host.ts";

/** A line for each of the conversation's loops, above the editor. */
export class Widget {
  readonly #host: PiHost;
  readonly #context: () => ExtensionContext | undefined;
  readonly #owners: Owners;
  #seenAt = Date.now();
  #shown = "";
  #timer?: NodeJS.Timeout;

  constructor(host: PiHost, context: () => ExtensionContext | undefined) {
    this.#host = host;
    this.#context = context;
    this.#owners = new Owners(new Records(host));
  }

  /** The user is here, so the endings so far need no more showing. */
  seen(): void {
    this.#seenAt = Date.now();
    this.refresh();
  }

  /** Call when a loop may have come into view. It then goes on by itself for as long as one can change. Never throws. */
  refresh(): void {
    clearTimeout(this.#timer);
    if (!this.#context()) return;
    try {
      const { runtime, session } = this.#host;
      const loops = shownLoops(runtime.loops(session.id), session.id, this.#seenAt);
      const rows = loops.flatMap((loop) => {
        const orphaned = isActive(loop) && !this.#owners.hasLiveOwner(loop.id);
        return lineOf([{ loop, orphaned, now: Date.now(), busy: session.log.working }]);
      });
      this.#show(rows);
      if (loops.some((loop) => isActive(loop) || isPaused(loop)))
        this.#timer = setTimeout(() => this.refresh(), SECOND).unref();
    } catch (error) {
      this.#host.log(`the widget failed: ${messageOf(error)}`);
    }
  }

  clear(): void {
    clearTimeout(this.#timer);
    this.#show([]);
  }

  #show(rows: Row[]): void {
    const context = this.#context();
    if (!context) return;
    const { ui, mode } = context;
    const lines = rows.map((row) =>
      row
        .map(({ text, tone }) => (mode === "tui" ? ui.theme.fg(tone === "info" ? "accent" : tone, text) : text))
        .join(""),
    );
    if (lines.join("\n") === this.#shown) return;
    this.#shown = lines.join("\n");
    ui.setWidget(PLUGIN_ID, lines.length > 0 ? lines : undefined);
  }
}
