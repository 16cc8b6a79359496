import { messageOf } from "../../basics/refusal.ts";
import { lineOf } from "../../messages/live/line.ts";
import type { Row } from "../../messages/live/row.ts";
import { sidebarOf } from "../../messages/live/sidebar.ts";
import type { LoopView } from "../../messages/live/view.ts";
import { Owners } from "../../store/owners.ts";
import { PanelLease } from "../../store/panels.ts";
import { Records } from "../../store/records.ts";
import { LAYOUTS } from "../../system/paths.ts";
import { LiveView, type OnScreen, viewsOf } from "../live-view.ts";
import { type Choice, type LoopCommand, menuOf } from "./menu.ts";

export interface Screen {
  line: Row[];
  sidebar: Row[];
}

/** What the panel asks of a host's terminal interface. */
export interface Terminal {
  conversation(): (OnScreen & { directory: string }) | undefined;
  /** Resolves to nothing when the user backs out. */
  choose(title: string, choices: Choice[]): Promise<LoopCommand | undefined>;
  run(sessionId: string, command: LoopCommand): Promise<unknown>;
  toast(message: string): void;
}

export const BLANK: Screen = { line: [], sidebar: [] };

/** Reads the private records, as the server may be another process. No method throws. */
export class Panel {
  readonly #terminal: Terminal;
  readonly #view: LiveView;
  #project?: { directory: string; records: Records; owners: Owners; lease: PanelLease };
  #closed = false;

  constructor(terminal: Terminal, draw: (screen: Screen) => void) {
    this.#terminal = terminal;
    this.#view = new LiveView({
      look: () => this.#look(),
      show: (views, isFollowing) => {
        draw({ line: lineOf(views), sidebar: sidebarOf(views) });
        if (isFollowing) this.#project?.lease.renew();
        else this.#project?.lease.release();
      },
      // The lease runs out, and toasts take over. A terminal attached to another machine's server ends up here.
      onFault: () => draw(BLANK),
    });
  }

  refresh(): void {
    this.#view.refresh();
  }

  async openMenu(): Promise<void> {
    const terminal = this.#terminal;
    try {
      const id = terminal.conversation()?.id;
      const choices = menuOf(this.#look());
      if (!id || choices.length === 0) return terminal.toast("No loop is running in this conversation.");
      const command = await terminal.choose("Loops", choices);
      // With --fresh, the loop may have moved on while the menu was open.
      if (command) await terminal.run(terminal.conversation()?.id ?? id, command);
    } catch (error) {
      terminal.toast(`The menu failed (${messageOf(error)}). Try /loop-list.`);
    }
  }

  close(): void {
    this.#closed = true;
    this.refresh();
  }

  #look(): LoopView[] {
    const conversation = this.#closed ? undefined : this.#terminal.conversation();
    if (!conversation) return [];
    const { directory } = conversation;
    if (this.#project?.directory !== directory) {
      this.#project?.lease.release();
      const records = new Records(LAYOUTS.opencode(directory));
      this.#project = { directory, records, owners: new Owners(records), lease: new PanelLease(records) };
    }
    const { records, owners } = this.#project;
    const loops = records.list().map(({ loop }) => loop);
    return viewsOf(LAYOUTS.opencode(directory), conversation, loops, owners);
  }
}
