import { isActive, isPaused } from "../../loop/state.ts";
import { Owners } from "../../store/owners.ts";
import { PanelLease } from "../../store/panels.ts";
import { Records } from "../../store/records.ts";
import { SECOND } from "../../syntax/quantities.ts";
import { openCodeLayout } from "../../system/paths.ts";
import { type Action, type Choice, menuOf } from "./menu.ts";
import { lineOf, type Row, type Sight, shownLoops, sidebarOf } from "./view.ts";

/** The conversation on screen. */
export interface Conversation {
  id: string;
  directory: string;
  busy: boolean;
  /** Endings before this time need no showing. */
  seenAt: number;
}

export interface Screen {
  line: Row[];
  sidebar: Row[];
}

/** What the panel asks of a host's terminal interface. */
export interface Terminal {
  conversation(): Conversation | undefined;
  /** Resolves to nothing when the user backs out. */
  choose(title: string, choices: Choice[]): Promise<Action | undefined>;
  run(sessionId: string, action: Action): Promise<unknown>;
  toast(message: string): void;
}

export const BLANK: Screen = { line: [], sidebar: [] };

/** Keeps the screen in step with the private records. No method throws. */
export class Panel {
  readonly #terminal: Terminal;
  readonly #show: (screen: Screen) => void;
  #project?: { directory: string; records: Records; owners: Owners; lease: PanelLease };
  #timer?: NodeJS.Timeout;
  #closed = false;

  constructor(terminal: Terminal, show: (screen: Screen) => void) {
    this.#terminal = terminal;
    this.#show = show;
  }

  /** Call when a loop may have come into view. It then goes on by itself for as long as one can change. */
  refresh(): void {
    clearTimeout(this.#timer);
    try {
      const sights = this.#look();
      this.#show({ line: lineOf(sights), sidebar: sidebarOf(sights) });
      if (sights.some(({ loop }) => isActive(loop) || isPaused(loop))) {
        this.#project?.lease.renew();
        this.#timer = setTimeout(() => this.refresh(), SECOND).unref();
      } else this.#project?.lease.release();
    } catch {
      // The lease runs out, and toasts take over. A terminal attached to another machine's server ends up here.
      this.#show(BLANK);
    }
  }

  async openMenu(): Promise<void> {
    const terminal = this.#terminal;
    try {
      const id = terminal.conversation()?.id;
      const choices = menuOf(this.#look());
      if (!id || choices.length === 0) return terminal.toast("No loop is running in this conversation.");
      const action = await terminal.choose("Loops", choices);
      // With --fresh, the loop may have moved on while the menu was open.
      if (action) await terminal.run(terminal.conversation()?.id ?? id, action);
    } catch (error) {
      terminal.toast(`The menu failed (${error instanceof Error ? error.message : error}). Try /loop-list.`);
    }
  }

  close(): void {
    this.#closed = true;
    this.refresh();
  }

  #look(): Sight[] {
    const conversation = this.#closed ? undefined : this.#terminal.conversation();
    if (!conversation) return [];
    const { id, directory, busy, seenAt } = conversation;
    if (this.#project?.directory !== directory) {
      this.#project?.lease.release();
      const records = new Records(openCodeLayout(directory));
      this.#project = { directory, records, owners: new Owners(records), lease: new PanelLease(records) };
    }
    const { records, owners } = this.#project;
    const loops = records.list().map(({ loop }) => loop);
    return shownLoops(loops, id, seenAt).map((loop) => ({
      loop,
      busy,
      now: Date.now(),
      orphaned: isActive(loop) && !owners.hasLiveOwner(loop.id),
    }));
  }
}
