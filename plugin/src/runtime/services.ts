import { join } from "node:path";
import { addIfNew } from "../basics/collections.ts";
import { atRest, type Conversation, isAgentWriting } from "../conversation/state.ts";
import type { Notice } from "../messages/notices.ts";
import { DEFAULTS, type Settings } from "../options/table.ts";
import { type OwnersStore, openStore } from "../store/index.ts";
import { hasPanel } from "../store/panels.ts";
import { readSettings } from "../store/settings.ts";
import { StateFiles } from "../store/state-files.ts";
import { plainText } from "../system/terminal.ts";
import { Checkout } from "../workspace/checkout.ts";
import { Background } from "./background.ts";
import type { Host } from "./host.ts";
import { Recorder } from "./recorder.ts";

/** A conversation's state, with the work that its next prompt waits for. */
export interface OpenConversation {
  state: Conversation;
  /** Turns are granted to loops one at a time, on this chain. */
  queue: Promise<void>;
  interruption: Promise<void>;
  /** A change of the conversation's model that is under way. */
  switching?: Promise<void>;
  /** The paths that the edit tools among the running calls have written. */
  edited: string[];
}

/** What the loops of one project share in this process. */
export class Services {
  host: Host;
  readonly store: OwnersStore;
  readonly background = new Background((message) => this.host.log(message));
  readonly #conversations = new Map<string, OpenConversation>();
  readonly #parents = new Map<string, string>();
  readonly #told = new Set<string>();
  readonly #recorders = new Map<string, WeakRef<Recorder>>();
  readonly #checkouts = new Map<string, WeakRef<Checkout>>();
  #notices: Promise<void> = Promise.resolve();

  constructor(host: Host) {
    this.host = host;
    this.store = { ...openStore(host), files: new StateFiles(host) };
  }

  /** For a subagent, the conversation that it works for. */
  conversation(sessionId: string): OpenConversation {
    const parent = this.#parents.get(sessionId);
    if (parent) return this.conversation(parent);
    const done = Promise.resolve();
    const open = this.#conversations.get(sessionId) ?? {
      state: atRest(sessionId),
      queue: done,
      interruption: done,
      edited: [],
    };
    this.#conversations.set(sessionId, open);
    return open;
  }

  /** Shared by a loop's runners: after a quick resume, a checkpoint still on its way has to come before the next. */
  recorderOf(id: string): Recorder {
    const { workspace, records } = this.store;
    const recorder = this.#recorders.get(id)?.deref() ?? new Recorder(workspace, id, records.folderOf(id));
    this.#recorders.set(id, new WeakRef(recorder));
    return recorder;
  }

  /** Shared by a loop's runners, as a commit or a take-back may still be under way at a resume. */
  checkoutOf(id: string): Checkout {
    const { workspace, records } = this.store;
    const checkout =
      this.#checkouts.get(id)?.deref() ?? new Checkout(workspace, id, join(records.folderOf(id), "ledger.json"));
    this.#checkouts.set(id, new WeakRef(checkout));
    return checkout;
  }

  adoptChild(sessionId: string, parentId: string): void {
    this.#parents.set(sessionId, parentId);
  }

  forget(sessionId: string): void {
    this.#parents.delete(sessionId);
    this.#conversations.delete(sessionId);
  }

  isAnyAgentWriting(): boolean {
    return [...this.#conversations.values()].some(({ state }) => isAgentWriting(state));
  }

  /** Broken settings are reported by the next command. Until then the defaults hold, and they resume nothing. */
  settingsOrDefaults(): Settings {
    try {
      return readSettings(this.host);
    } catch {
      return DEFAULTS;
    }
  }

  /** The records that can't be read, each told of once. */
  newDamage(): string[] {
    return this.store.records.damage().filter((text) => addIfNew(this.#told, text));
  }

  /** Notices are shown in order. */
  notify(sessionId: string, notice: Notice): void {
    if (notice.weight === "routine" && hasPanel(this.store.records)) return;
    const show = (): Promise<void> => this.host.notify(sessionId, { ...notice, text: plainText(notice.text) });
    this.#notices = this.background.run(this.#notices.then(show));
  }

  noticesShown(): Promise<void> {
    return this.#notices;
  }
}
