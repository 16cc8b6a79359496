import { isDeepStrictEqual } from "node:util";
import type { Runtime } from "../../../../runtime/api.ts";
import { describeRequest, editedBy, mayWrite } from "../../tools.ts";
import type { Happening, ToolUse } from "../hooks/protocol.ts";

/** The tool calls in progress, and which of them wait for the user. */
export class ToolCalls {
  /** A call that the user was asked about has failed without running, and no model call has followed. */
  wasRejected = false;
  readonly #runtime: Runtime;
  readonly #idOf: (agentId?: string) => string;
  readonly #open = new Map<string, ToolUse>();
  readonly #asking = new Set<string>();

  constructor(runtime: Runtime, idOf: (agentId?: string) => string) {
    this.#runtime = runtime;
    this.#idOf = idOf;
  }

  begin(use: ToolUse): Promise<void> {
    const { agentId, callId, name, input } = use;
    this.#open.set(callId, use);
    return this.#runtime.beforeTool(this.#idOf(agentId), { callId, name, input, mayWrite: mayWrite(name) });
  }

  /** The request does not name its call, and Claude Code may have rewritten the input, as it does a relative path. */
  ask({ agentId, tool, input }: Extract<Happening, { type: "asking" }>): void {
    const calls = [...this.#open.values()].filter(
      (use) => use.name === tool && use.agentId === agentId && !this.#asking.has(use.callId),
    );
    const use = calls.find((call) => isDeepStrictEqual(call.input, input)) ?? calls[0];
    if (!use) return;
    this.#asking.add(use.callId);
    this.#runtime.report(this.#idOf(agentId), {
      type: "asked",
      requestId: use.callId,
      ...describeRequest(use.name, use.input),
    });
  }

  answer({ agentId, callId }: { agentId?: string; callId: string }): void {
    if (this.#asking.delete(callId)) this.#runtime.report(this.#idOf(agentId), { type: "answered", requestId: callId });
  }

  /** The end of a turn can overtake that of the calls which it cut short. */
  endTurn(): void {
    for (const { callId, agentId } of this.#open.values())
      if (agentId === undefined) this.end({ type: "tool-ended", callId, ok: false });
  }

  end({ callId, ok, output }: Extract<Happening, { type: "tool-ended" }>): void {
    const use = this.#open.get(callId);
    if (!use) return;
    this.#open.delete(callId);
    const { agentId, name, input } = use;
    const isRejected = !ok && this.#asking.has(callId);
    this.answer(use);
    if (isRejected && agentId)
      this.#runtime.report(agentId, { type: "turn-ended", exchanges: [], outcome: "aborted", by: "rejection" });
    else if (isRejected) this.wasRejected = true;
    const edited = ok ? editedBy(name, input) : [];
    this.#runtime.report(this.#idOf(agentId), { type: "tool-ended", callId, name, input, ok, output, edited });
  }
}
