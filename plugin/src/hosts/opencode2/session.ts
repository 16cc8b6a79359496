import type { HostEvent } from "../../runtime/host.ts";
import { TurnLog } from "../turn-log.ts";

/** Should an event ever fail to come, a hook goes on without it. */
const CATCH_UP_TIMEOUT_MS = 5000;

export type CallKind = "step" | "compaction";

/** One conversation as OpenCode 2 shows it. */
export class Session {
  readonly log: TurnLog;
  /** The idle hook has dealt with the execution in progress, so its closing event has nothing to add. */
  idleHookRan = false;
  parentId?: string;
  compacted = false;
  /** The briefing put after a compaction's summary. Later requests repeat it, to keep the provider's cache valid. */
  briefing?: string;
  rejected = false;
  /** The promptId of a slash command that a loop is running. */
  commandPrompt?: string;
  interruption: Promise<unknown> = Promise.resolve();
  #call?: { kind: CallKind; ended: Promise<void>; end(): void };

  constructor(report: (event: HostEvent) => void) {
    this.log = new TurnLog(report);
  }

  /** Hooks run ahead of events. This resolves once the events of the last model call, with its text and usage, are in. */
  async caughtUp(next?: CallKind): Promise<void> {
    // No event stands between two tries at one compaction.
    if (!this.#call || (next === "compaction" && this.#call.kind === next)) return;
    const timer = setTimeout(this.#call.end, CATCH_UP_TIMEOUT_MS);
    await this.#call.ended;
    clearTimeout(timer);
  }

  beginCall(kind: CallKind): void {
    let end = (): void => {};
    const ended = new Promise<void>((resolve) => {
      end = resolve;
    });
    this.#call = { kind, ended, end };
  }

  endCall(kind?: CallKind): void {
    if (kind && kind !== this.#call?.kind) return;
    this.#call?.end();
    this.#call = undefined;
  }
}
