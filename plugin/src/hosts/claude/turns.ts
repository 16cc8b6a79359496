import type { HostEvent, TurnOutcome } from "../../runtime/host.ts";
import { INTERRUPTED, TurnLog } from "../turn-log.ts";
import { failureOf, type Message, type Result, type Speech } from "./messages.ts";
import { editedBy, type Input } from "./tools.ts";

/** What the messages of one conversation mean to the runtime. */
export class Turns {
  readonly log: TurnLog;
  readonly #id: string;
  readonly #report: (sessionId: string, event: HostEvent) => void;
  readonly #calls = new Map<string, { name: string; input: Input }>();
  readonly #subagents = new Set<string>();
  /** From the turn's latest `result` message. A subagent that returns late causes another such message. */
  #outcome?: TurnOutcome;
  #error?: string;
  /** When a spent limit ends. Kept across turns, as Claude Code reports it only when it changes. */
  #resetsAt?: number;
  /** We have asked for this turn to stop. */
  isStopping = false;

  constructor(id: string, report: (sessionId: string, event: HostEvent) => void) {
    this.#id = id;
    this.#report = report;
    this.log = new TurnLog((event) => report(id, event));
  }

  /** The id that an agent's events go under. */
  idOf(subagent: string | undefined): string {
    if (subagent && !this.#subagents.has(subagent)) {
      this.#subagents.add(subagent);
      this.#report(subagent, { type: "spawned", parentId: this.#id });
    }
    return subagent ?? this.#id;
  }

  take(message: Message): void {
    if (message.type === "assistant" || message.type === "user") this.#onSpeech(message);
    else if (message.type === "result") this.#outcome = this.#outcomeOf(message);
    else if (message.type === "system") this.#onSystem(message);
    else if (message.type === "rate_limit_event") {
      const { status, resetsAt } = message.rate_limit_info;
      this.#resetsAt = status === "rejected" ? resetsAt : undefined;
    } else if (message.type === "command_lifecycle") {
      if (message.state === "started") this.log.answer([message.command_uuid]);
      else if (message.state === "cancelled") this.log.withdraw(message.command_uuid);
    }
  }

  /** Does nothing if no turn is open. */
  end(outcome: TurnOutcome): void {
    this.#calls.clear();
    [this.#outcome, this.#error, this.isStopping] = [undefined, undefined, false];
    if (this.log.working || this.log.pendingIds.length > 0) this.log.end(outcome);
  }

  #onSystem(message: Extract<Message, { type: "system" }>): void {
    if (message.subtype === "compact_boundary") this.#report(this.#id, { type: "compacted" });
    else if (message.subtype === "background_tasks_changed")
      this.log.jobs = message.tasks.map(({ task_id }) => task_id);
    else if (message.subtype === "api_retry") {
      const why = `${message.error_status ?? ""} ${message.error.replaceAll("_", " ")}`.trim();
      this.#report(this.#id, { type: "retrying", until: Date.now() + message.retry_delay_ms, message: why });
    } else if (message.subtype === "session_state_changed") {
      if (message.state === "running") this.log.noteNotice();
      if (message.state !== "idle") this.log.beginWork();
      else if (this.log.working) this.end(this.#outcome ?? (this.isStopping ? INTERRUPTED : { outcome: "finished" }));
    }
  }

  #onSpeech({ type, message: { id, content }, agent_id, parent_tool_use_id, error }: Speech): void {
    const isMain = type === "assistant" && !parent_tool_use_id;
    if (isMain) this.#error = error;
    for (const block of typeof content === "string" ? [] : content) {
      if (block.type === "text" && isMain && !error) this.log.addReply(this.log.promptId, id, block.text);
      if (block.type === "tool_use") this.#calls.set(block.id, block);
      if (block.type !== "tool_result") continue;
      const callId = block.tool_use_id;
      const { name = "", input = {} } = this.#calls.get(callId) ?? {};
      const [ok, output] = [!block.is_error, JSON.stringify(block.content)];
      const edited = ok ? editedBy(name, input) : [];
      this.#calls.delete(callId);
      this.#report(this.idOf(agent_id), { type: "tool-ended", callId, name, input, ok, output, edited });
    }
  }

  #outcomeOf(result: Result): TurnOutcome {
    const reason = result.terminal_reason ?? "";
    if (reason.startsWith("aborted") || (this.isStopping && reason !== "completed")) return INTERRUPTED;
    if (!result.is_error) return { outcome: "finished" };
    return { outcome: "failed", failure: failureOf(result, this.#error, this.#resetsAt) };
  }
}
