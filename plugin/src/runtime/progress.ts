import type { ToolCall } from "../conversation/events.ts";
import type { Recorder } from "./recorder.ts";
import { SeenCalls } from "./seen-calls.ts";

/** Tells whether a loop gets anywhere: by contents, tool calls and results that it has not seen before. */
export class Progress {
  readonly #recorder: Recorder;
  readonly #seen = new SeenCalls();
  #newCall = false;

  constructor(recorder: Recorder) {
    this.#recorder = recorder;
  }

  noteCall(call: ToolCall): void {
    if (!call.name.startsWith("todo") && this.#seen.add(call)) this.#newCall = true;
  }

  /** The workspace is looked at only when the tool calls don't settle it, as the next prompt waits for the answer. */
  async madeSinceLastAsked(): Promise<boolean> {
    const newCall = this.#newCall;
    this.#newCall = false;
    if (newCall) return true;
    const { workspace, checkpoints } = await this.#recorder.timeline();
    const now = await workspace.snapshot();
    return !checkpoints.some(({ snapshot }) => snapshot === now);
  }
}
