import { addIfNew } from "../basics/collections.ts";
import type { ToolCall } from "../conversation/events.ts";
import { digest } from "../system/text.ts";
import type { Recorder } from "./recorder.ts";

/** Arguments in which the agent only talks about a call. */
const COMMENTARY = new Set(["description", "timeout"]);

export function keyOfCall({ name, input }: ToolCall): string {
  return digest(JSON.stringify([name, input], (key, value) => (COMMENTARY.has(key) ? undefined : value)));
}

/** Tells whether a loop gets anywhere: by contents that it has not seen before, and tool calls that it has not made. */
export class Progress {
  readonly #recorder: Recorder;
  readonly #seen = new Set<string>();
  #newCall = false;

  constructor(recorder: Recorder) {
    this.#recorder = recorder;
  }

  noteCall(call: ToolCall): void {
    if (call.ok && !call.name.startsWith("todo") && addIfNew(this.#seen, keyOfCall(call))) this.#newCall = true;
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
