import { randomUUID } from "node:crypto";
import { EventEmitter, once } from "node:events";
import { SECOND } from "../../../../basics/quantities.ts";
import type { Runtime } from "../../../../runtime/api.ts";
import type { TurnOutcome } from "../../../../runtime/host.ts";
import { INTERRUPTED, TurnLog } from "../../../turn-log.ts";
import { failureOf } from "../../messages.ts";
import type { Happening, TokenCounts } from "../hooks/protocol.ts";
import { ToolCalls } from "./tool-calls.ts";

type Of<Type> = Extract<Happening, { type: Type }>;

/** What the mod's happenings mean to the runtime. A prompt has no id in Claude Code, so ours is known by its text. */
export class Session {
  /** Changes with a fresh context. */
  id: string;
  readonly log: TurnLog;
  readonly tools: ToolCalls;
  readonly #runtime: Runtime;
  readonly #endings = new EventEmitter();
  /** The endings of agents that belong to no turn, such as the reviewer. */
  readonly #ended = new Map<string, Of<"turn-over">>();
  /** The subagents of this turn that are still at work. */
  readonly #helpers = new Set<string>();
  /** What the user has typed since this turn began, by the id that the log knows it by. */
  readonly #typed = new Map<string, string>();
  #ours?: { promptId: string; text: string };
  /** A prompt has come that is neither the user's nor a loop's, such as a subagent's report. */
  #foreign?: Of<"prompted">;
  #isInTurn = false;
  #compactsAlone = false;
  #failure?: Of<"model-failed">;
  #spent = 0;

  constructor(id: string, runtime: Runtime) {
    this.id = id;
    this.#runtime = runtime;
    this.log = new TurnLog((event) => runtime.report(this.id, event));
    this.tools = new ToolCalls(runtime, (agentId) => agentId ?? this.id);
  }

  expect(promptId: string, text: string): void {
    this.withdraw();
    this.#ours = { promptId, text };
    this.log.admit(promptId, promptId);
  }

  withdraw(): void {
    if (this.#ours) this.log.withdraw(this.#ours.promptId);
    this.#ours = undefined;
  }

  /** A command need not prompt the model. */
  commandRan(promptId: string): void {
    if (this.#ours?.promptId !== promptId) return;
    this.#ours = undefined;
    this.log.answer([promptId]);
    this.log.expectWork();
  }

  get #usersPrompts(): string[] {
    return this.log.pendingIds.filter((id) => id !== this.#ours?.promptId);
  }

  mayCallModel(agentId?: string): boolean {
    if (agentId === undefined) this.tools.wasRejected = false;
    return this.#runtime.mayCallModel(agentId ?? this.id);
  }

  note(happening: Happening): void {
    switch (happening.type) {
      case "prompted":
        if (happening.byUser) this.#admit(happening.text);
        else this.#foreign = happening;
        break;
      case "joined":
        this.#join(happening.text);
        break;
      case "turn-began":
        if (happening.agentId === undefined) this.#begin(happening);
        else this.#beginAgent(happening.agentId);
        break;
      case "model-answered":
        this.#onReply(happening);
        break;
      case "model-failed":
        if (happening.agentId === undefined) this.#failure = happening;
        break;
      case "asking":
        this.tools.ask(happening);
        break;
      case "tool-allowed":
        this.tools.answer(happening);
        break;
      case "tool-ended":
        this.tools.end(happening);
        break;
      case "jobs":
        this.log.jobs = happening.ids;
        break;
      case "compacting":
        this.#compactsAlone = !this.log.working;
        if (this.#compactsAlone) this.log.beginWork();
        break;
      case "compacted":
        this.#pay(happening);
        if (happening.isDone) this.#runtime.report(this.id, { type: "compacted" });
        if (this.#compactsAlone && !this.#isInTurn) this.log.end({ outcome: "finished" });
        break;
      case "turn-over":
        if (happening.agentId === undefined) this.#end(happening);
        else this.#endAgent(happening.agentId, happening);
    }
  }

  #admit(typed: string): void {
    const id = randomUUID();
    this.#typed.set(id, typed.trim());
    this.log.admit(id, undefined, typed);
  }

  /** A message that is typed while a call is being made ready misses that call, and may get a turn of its own. */
  #join(attached: string): void {
    const joined = [...this.#typed].filter(([, typed]) => attached.includes(typed));
    if (this.#isInTurn) this.log.answer(joined.map(([id]) => id));
  }

  #begin({ text, spent }: Of<"turn-began">): void {
    if (!this.log.working || spent < this.#spent) this.#spent = spent;
    const [ours, users] = [this.#ours, this.#usersPrompts];
    // Another mod may rewrite a prompt on its way.
    const isOurs = ours && (ours.text.trim() === text.trim() || (users.length === 0 && !this.#foreign));
    if (isOurs) this.#ours = undefined;
    this.#isInTurn = true;
    this.#failure = undefined;
    this.#typed.clear();
    this.log.answer(isOurs ? [ours.promptId] : users);
    if (this.#foreign?.isNotice) this.log.noteNotice();
    this.#foreign = undefined;
  }

  #pay({ agentId, tokens, spent }: { agentId?: string; tokens?: TokenCounts; spent: number }): void {
    const cost = Math.max(0, spent - this.#spent);
    this.#spent += cost;
    const count = tokens
      ? tokens.input_tokens + tokens.output_tokens + tokens.cache_read_input_tokens + tokens.cache_creation_input_tokens
      : 0;
    if (tokens || cost > 0) this.#runtime.report(agentId ?? this.id, { type: "usage", usage: { tokens: count, cost } });
  }

  #onReply(reply: Of<"model-answered">): void {
    this.#pay(reply);
    if (reply.agentId !== undefined) return;
    if (reply.text) this.log.addReply(this.log.promptId, randomUUID(), reply.text);
    if (reply.isFinal && this.#helpers.size === 0) this.log.markReplied(this.log.promptId);
  }

  #outcomeOf({ reason, resetsAt }: Of<"turn-over">): TurnOutcome {
    if (this.tools.wasRejected) return { outcome: "aborted", by: "rejection" };
    if (reason === "aborted") return INTERRUPTED;
    if (reason === "answer") return { outcome: "finished" };
    const result = this.#failure?.message ?? (reason === "refusal" ? "the model refused" : undefined);
    const second = resetsAt === undefined ? undefined : Date.parse(resetsAt) / SECOND;
    return {
      outcome: "failed",
      failure: failureOf({ type: "result", is_error: true, result }, this.#failure?.error, second),
    };
  }

  #end(ending: Of<"turn-over">): void {
    this.tools.endTurn();
    const outcome = this.#outcomeOf(ending);
    this.tools.wasRejected = false;
    this.#isInTurn = false;
    // The report of a subagent in the background starts a turn that goes on with this one's work.
    if (outcome.outcome === "finished" && this.#helpers.size > 0) return;
    this.#helpers.clear();
    this.log.end(outcome);
  }

  #beginAgent(agentId: string): void {
    this.#runtime.report(agentId, { type: "spawned", parentId: this.id });
    if (this.log.working) this.#helpers.add(agentId);
  }

  #endAgent(agentId: string, ending: Of<"turn-over">): void {
    this.#runtime.report(agentId, { type: "deleted" });
    if (!this.#helpers.delete(agentId)) this.#ended.set(agentId, ending);
    else if (this.#helpers.size === 0 && this.log.working && !this.#isInTurn) this.log.expectWork();
    this.#endings.emit(agentId, ending);
  }

  /** Stops waiting for this turn's subagents, and gives their ids. */
  dismissHelpers(): string[] {
    const helpers = [...this.#helpers];
    this.#helpers.clear();
    return helpers;
  }

  /** A turn that only waits for its subagents has nothing for Claude Code to abort. */
  endIfWaiting(): void {
    if (this.log.working && !this.#isInTurn) this.log.end(INTERRUPTED);
  }

  /** The last reply of an agent that the mod has started. */
  async answerOf(agentId: string, signal: AbortSignal): Promise<string> {
    this.#helpers.delete(agentId);
    const [{ reason, answer }] = this.#ended.has(agentId)
      ? [this.#ended.get(agentId)]
      : await once(this.#endings, agentId, { signal });
    this.#ended.delete(agentId);
    if (reason !== "answer") throw new Error(answer || `the reviewer's turn ended as "${reason}"`);
    return answer;
  }
}
