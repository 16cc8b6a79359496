import { EventEmitter, once } from "node:events";
import type { TurnOutcome } from "../../runtime/host.ts";
import { askedIn, describePermission } from "../common.ts";
import type { AgentLaunch } from "../driven/agent.ts";
import { DrivenConversation } from "../driven/conversation.ts";
import { INTERRUPTED } from "../turn-log.ts";
import { failureOf } from "./failures.ts";
import { withoutMentions } from "./mentions.ts";
import type { Item, Notification, Opened, RateLimits, Request, Tokens, Turn } from "./protocol.ts";
import type { Rpc } from "./rpc.ts";
import { callOf } from "./tools.ts";

export interface Codex {
  rpc: Rpc;
  launch: AgentLaunch;
  rateLimits?: RateLimits;
}

/** Not `totalTokens`, which Codex sets to the size of the context when that overflows. */
const sumOf = ({ inputTokens, outputTokens }: Tokens): number => inputTokens + outputTokens;

/** A loop's conversation, a reviewer's or a subagent's. */
export class Thread extends DrivenConversation {
  readonly settings: Opened;
  /** The latest turn, which may be over. */
  turn?: Turn;
  readonly #codex: Codex;
  readonly #parent?: Thread;
  readonly #subagents: Thread[] = [];
  readonly #changes = new EventEmitter();
  /** The files of each edit under way, which its request for permission does not name. */
  readonly #edits = new Map<string, string[]>();
  /** The thread's tokens so far. Unknown at first for one that is resumed. */
  #spent?: number;
  /** The last thing that the model did in this call. */
  #latest?: Item["type"];
  /** The last call ended on a message, so only what comes next shows that there is another. */
  #seemedFinal = false;

  constructor(codex: Codex, settings: Opened, { parent, isResumed }: { parent?: Thread; isResumed?: true } = {}) {
    super(settings.thread.id, codex.launch);
    this.settings = settings;
    this.#codex = codex;
    this.#parent = parent;
    this.#spent = isResumed ? undefined : 0;
  }

  /** Codex asks before each edit in a folder that the user has not told it to trust. */
  get asksToEdit(): boolean {
    return this.settings.sandbox.type === "readOnly" && this.settings.approvalPolicy !== "never";
  }

  get #isAtWork(): boolean {
    return this.turn?.status === "inProgress" || this.#subagents.some((subagent) => subagent.#isAtWork);
  }

  adopt(id: string): Thread {
    const subagent = new Thread(this.#codex, { ...this.settings, thread: { id } }, { parent: this });
    subagent.isReviewer = this.isReviewer;
    subagent.report({ type: "spawned", parentId: this.id });
    this.#subagents.push(subagent);
    return subagent;
  }

  protected async prompt(text: string): Promise<TurnOutcome> {
    const { rpc } = this.#codex;
    const { auto, directory } = this.launch;
    type Skills = { data: { skills: { name: string }[] }[] };
    const { data } = await rpc.call<Skills>("skills/list", { cwds: [directory] });
    const skills = data.flatMap(({ skills }) => skills.map(({ name }) => name));
    const input = [{ type: "text", text: withoutMentions(text, skills) }];
    // Otherwise every write would be approved, and so run outside the sandbox. Given to `thread/start`, the same
    // would mark the folder as trusted in the user's config.toml.
    const sandboxPolicy = auto && this.asksToEdit ? { type: "workspaceWrite" } : undefined;
    if (this.stopping.signal.aborted) return INTERRUPTED;
    this.turn = undefined;
    await rpc.call("turn/start", { threadId: this.id, input, sandboxPolicy });
    const { status, error } = await this.#rest();
    // A command outlives the turn that was interrupted, and would go on changing files.
    if (this.stopping.signal.aborted) await this.#endCommands();
    if (status === "failed")
      return { outcome: "failed", failure: failureOf(error ?? { message: "The turn failed" }, this.#codex.rateLimits) };
    return status === "completed" ? { outcome: "finished" } : INTERRUPTED;
  }

  async #rest(): Promise<Turn> {
    while (!this.turn || this.#isAtWork) await Promise.race([once(this.#changes, "turn"), this.#codex.rpc.lost]);
    return this.turn;
  }

  override interrupt(): Promise<void> {
    return this.#parent?.interrupt() ?? super.interrupt();
  }

  /** Codex refuses this until it has said that the turn began, so `hear` then tries again. */
  protected async cancel(): Promise<void> {
    const { turn, id: threadId } = this;
    const own = turn?.status === "inProgress" && this.#codex.rpc.call("turn/interrupt", { threadId, turnId: turn.id });
    await Promise.allSettled([own, ...this.#subagents.map((subagent) => subagent.cancel())]);
  }

  async #endCommands(): Promise<void> {
    const own = this.#codex.rpc.call("thread/backgroundTerminals/clean", { threadId: this.id });
    await Promise.allSettled([own, ...this.#subagents.map((subagent) => subagent.#endCommands())]);
  }

  /** Lets Codex unload it. Gives the ids that are no longer in use. */
  release(): string[] {
    this.#endCommands()
      .then(() => this.#codex.rpc.call("thread/unsubscribe", { threadId: this.id }))
      .catch(() => {});
    return [this.id, ...this.#subagents.flatMap((subagent) => subagent.release())];
  }

  hear({ method, params }: Notification): void {
    if (method === "turn/started" || method === "turn/completed") this.#onTurn(params.turn);
    else if (method === "item/started") this.#onItemStarted(params.item);
    else if (method === "item/completed") this.#onItemCompleted(params.item);
    else if (method === "thread/tokenUsage/updated") this.#onUsage(params.tokenUsage);
    else if (method === "error" && params.willRetry) {
      // Codex does not tell how long it waits.
      const { additionalDetails, message } = params.error;
      this.report({ type: "retrying", until: Date.now(), message: additionalDetails ?? message });
    }
  }

  #onTurn(turn: Turn): void {
    const root = this.#parent ?? this;
    this.turn = turn;
    this.#latest = undefined;
    this.#seemedFinal = false;
    // A subagent stops with the turn that it works for.
    this.stopping = root.stopping;
    if (turn.status === "inProgress" && root.stopping.signal.aborted) void this.cancel();
    root.#changes.emit("turn");
  }

  #onItemStarted(item: Item): void {
    if (item.type === "fileChange")
      this.#edits.set(
        item.id,
        item.changes.map(({ path }) => path),
      );
    if (item.type === "userMessage" || item.type === "contextCompaction") return;
    if (this.#seemedFinal) this.noteModelCall();
    this.#seemedFinal = false;
    this.#latest = item.type;
  }

  #onItemCompleted(item: Item): void {
    this.#edits.delete(item.id);
    const call = callOf(item);
    if (call) this.report({ type: "tool-ended", ...call });
    else if (item.type === "contextCompaction") this.report({ type: "compacted" });
    else if (item.type === "agentMessage" && item.text) this.replies.push(item.text);
  }

  /** Codex reports usage after a call's tools have run, and repeats it when nothing was spent, as after an error. */
  #onUsage({ total, last }: Record<"total" | "last", Tokens>): void {
    const isNew = this.#spent === undefined ? this.#latest !== undefined : this.#spent !== sumOf(total);
    this.#spent = sumOf(total);
    if (!isNew || sumOf(last) === 0) return;
    this.report({ type: "usage", usage: { tokens: sumOf(last), cost: 0 } });
    this.#seemedFinal = this.#latest === "agentMessage";
    this.#latest = undefined;
    if (!this.#seemedFinal) this.noteModelCall();
  }

  async answer(request: Request): Promise<object> {
    const { method, params } = request;
    const decide = async (action: string, resources: string[]): Promise<string> =>
      (await this.permit({ what: describePermission(action, resources) })) ? "accept" : "decline";
    switch (method) {
      case "item/commandExecution/requestApproval":
        return { decision: await decide("run", [params.command ?? params.reason ?? "a command"]) };
      case "item/fileChange/requestApproval":
        return { decision: await decide("edit", this.#edits.get(params.itemId) ?? []) };
      case "item/permissions/requestApproval": {
        const decision = await decide("use", [JSON.stringify(params.permissions)]);
        return { permissions: decision === "accept" ? params.permissions : {}, scope: "turn" };
      }
      case "item/tool/requestUserInput":
        await this.permit(askedIn(params.questions), "question");
        return { answers: {} };
      case "mcpServer/elicitation/request":
        // Codex asks in the same way whether it may call a server's tool.
        if (params._meta?.codex_approval_kind) return { action: await decide(params.message, []), content: {} };
        await this.permit(askedIn([{ question: params.message }]), "question");
        return { action: "cancel" };
      default:
        throw new Error(`Auto Loop can't answer ${method}`);
    }
  }
}
