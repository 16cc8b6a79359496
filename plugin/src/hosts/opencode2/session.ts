import type { HostEvent } from "../../runtime/host.ts";
import { TurnLog } from "../turn-log.ts";

/** Should an event ever fail to come, a hook goes on without it. */
const CATCH_UP_TIMEOUT_MS = 5000;

/** One conversation as OpenCode 2 shows it. */
export class Session {
  readonly log: TurnLog;
  /** The idle hook has dealt with the execution in progress, so its closing event has nothing to add. */
  idleHookRan = false;
  compacted = false;
  rejected = false;
  /** The ticket of a slash command that a loop is running. */
  commandTicket?: string;
  interruption: Promise<unknown> = Promise.resolve();
  #callEnded: Promise<void> = Promise.resolve();
  #endCall: () => void = () => {};

  constructor(report: (event: HostEvent) => void) {
    this.log = new TurnLog(report);
  }

  /** Hooks run ahead of events. This resolves once the events of the last model call, with its text and usage, are in. */
  async caughtUp(): Promise<void> {
    const timer = setTimeout(this.#endCall, CATCH_UP_TIMEOUT_MS);
    await this.#callEnded;
    clearTimeout(timer);
  }

  beginCall(): void {
    this.#callEnded = new Promise((resolve) => {
      this.#endCall = resolve;
    });
  }

  endCall(): void {
    this.#endCall();
  }
}
