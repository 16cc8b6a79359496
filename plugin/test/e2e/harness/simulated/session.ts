import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { setImmediate, setTimeout } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import type { Selection } from "../driver.ts";
import { CONTEXT_LIMIT, models } from "../model.ts";
import { splitModel } from "../opencode.ts";
import { SUMMARY_TEMPLATE } from "../request.ts";
import { type Completion, complete, type Message, ModelError } from "./completion.ts";
import type { Attachment, Ending, Hooks } from "./hooks.ts";
import { Rejection, runTool, toolsOf } from "./tools.ts";
import type { Workspace } from "./workspace.ts";

const RETRIES = 2;

/** One conversation of the simulated host: an agent's loop of model calls and tools. */
export class Session {
  readonly workspace: Workspace;
  readonly id: string;
  readonly hooks: Hooks;
  selection: Selection;
  todos: { content: string; status: string }[] = [];
  /** The host's own `/goal` is at work. */
  pursuesGoal = false;
  #messages: Message[] = [];
  /** Messages that the model has not seen. The host's own have no id. */
  readonly #inbox: { id?: string; content: string }[] = [];
  readonly #children: Session[] = [];
  readonly #requests = new Map<string, (answer?: string) => void>();
  #turn?: AbortController;
  #ended: Promise<Ending> = Promise.resolve("finished");
  /** Subagents in the background. The turn stays open for them. */
  readonly #jobs = new Set<Session>();
  readonly #commands = new Set<string>();
  #compacted = false;
  #promptedAt = 0;

  constructor(workspace: Workspace, id: string, selection: Selection) {
    this.workspace = workspace;
    this.id = id;
    this.selection = selection;
    this.hooks = workspace.plugin.hooksFor(id);
  }

  get isBusy(): boolean {
    return this.#turn !== undefined;
  }

  /** Starts a turn, or joins the running one before its next model call. */
  prompt(text: string, attachments: Attachment[] = [], promptId?: string): void {
    const id = randomUUID();
    const files = attachments.filter(({ mime }) => mime === "text/plain");
    const contents = files.map(({ url }) => readFileSync(fileURLToPath(url), "utf8"));
    this.#inbox.push({ id, content: [text, ...contents].join("\n") });
    this.hooks.admitted(id, promptId, text);
    this.#start();
  }

  /** Resolves to the final reply. */
  async answer(text: string): Promise<string> {
    this.prompt(text);
    const ending = await this.#ended;
    if (ending !== "finished") throw typeof ending === "string" ? new Error(`Ended by ${ending}`) : ending;
    return this.#messages.at(-1)?.content ?? "";
  }

  spawn(selection: Selection): Session {
    const child = this.workspace.create(selection);
    this.#children.push(child);
    child.hooks.spawned(this.id);
    return child;
  }

  /** The subagent's reply comes back as a message of the host's own. */
  async delegateInBackground(text: string): Promise<void> {
    const child = this.spawn(this.selection);
    this.#jobs.add(child);
    const content = await child.answer(text).catch(String);
    if (!this.#jobs.delete(child)) return;
    this.#inbox.push({ content });
    this.#start();
  }

  /** An interruption does not end it, and its output comes back as a message of the host's own. */
  async runInBackground(output: Promise<string>): Promise<void> {
    const id = randomUUID();
    this.#commands.add(id);
    const content = await output.catch(String);
    this.#commands.delete(id);
    this.#inbox.push({ content });
    this.#start();
  }

  interrupt(): void {
    const held = this.#jobs.size > 0;
    this.#jobs.clear();
    for (const child of this.#children) child.interrupt();
    if (this.#turn) this.#turn.abort();
    else if (held) this.#end("interrupt");
  }

  /** Unlike the plugin's interrupt, it is heard between turns too. */
  pressEscape(): void {
    if (this.#turn || this.#jobs.size > 0) this.interrupt();
    else this.#end("interrupt");
  }

  compact(): void {
    this.#start((signal) => this.#compact(signal));
  }

  undo(): void {
    this.#messages.splice(this.#messages.findLastIndex(({ role }) => role === "user"));
    this.hooks.undone(this.#promptedAt);
  }

  /** Resolves to what the user answers, and ends the turn when they turn it down. */
  async ask(type: "permission" | "question", subjects: string[], signal: AbortSignal): Promise<string> {
    const requestId = randomUUID();
    const answered = new Promise<string | undefined>((resolve) => {
      this.#requests.set(requestId, resolve);
      signal.addEventListener("abort", () => resolve(undefined));
    });
    this.hooks.asked(requestId, type, subjects);
    this.workspace.emit({ type, sessionId: this.id, requestId, details: subjects });
    const answer = await answered;
    signal.throwIfAborted();
    this.hooks.answered(requestId);
    if (answer === undefined) throw new Rejection();
    return answer;
  }

  reply(requestId: string, answer?: string): void {
    this.#requests.get(requestId)?.(answer);
  }

  #start(first?: (signal: AbortSignal) => Promise<void>): void {
    if (this.#turn) return;
    const turn = new AbortController();
    this.#turn = turn;
    this.workspace.emit({ type: "busy", sessionId: this.id });
    this.#ended = this.#run(turn.signal, first);
  }

  async #run(signal: AbortSignal, first?: (signal: AbortSignal) => Promise<void>): Promise<Ending> {
    let ending: Ending = "finished";
    try {
      // No host begins a turn inside the call that sends its prompt.
      await setImmediate();
      this.hooks.answering([]);
      await first?.(signal);
      for (let owed = false; owed || this.#inbox.length > 0; ) owed = await this.#step(signal);
      signal.throwIfAborted();
    } catch (error) {
      if (signal.aborted) ending = "interrupt";
      else if (error instanceof Rejection) ending = "rejection";
      else if (error instanceof ModelError) ending = error;
      else throw error;
    }
    this.#turn = undefined;
    this.workspace.emit({ type: "idle", sessionId: this.id });
    if (ending !== "finished" || this.#jobs.size === 0) this.#end(ending);
    return ending;
  }

  #end(ending: Ending): void {
    for (const { id } of this.#inbox.splice(0)) if (id) this.hooks.withdrawn(id);
    this.#compacted = false;
    this.pursuesGoal = false;
    this.hooks.ended(ending, [...this.#commands]);
  }

  /** One reply and its tool calls. Resolves to whether the model has results to read. */
  async #step(signal: AbortSignal): Promise<boolean> {
    signal.throwIfAborted();
    const taken = this.#inbox.splice(0);
    this.#messages.push(...taken.map(({ content }): Message => ({ role: "user", content })));
    if (taken.length > 0) this.hooks.woken();
    if (taken.length > 0) this.#promptedAt = Date.now();
    this.hooks.answering(taken.flatMap(({ id }) => id ?? []));
    const { text, calls, input, output } = await this.#call(this.#context(), signal).catch(async (error) => {
      if (error.kind !== "overflow") throw error;
      await this.#compact(signal);
      return this.#call(this.#context(), signal);
    });
    this.#messages.push({ role: "assistant", content: text });
    this.hooks.replied(randomUUID(), text, calls.length === 0);
    for (const call of calls) this.#messages.push({ role: "tool", content: await runTool(this, call, signal) });
    if (input + output > 0.9 * CONTEXT_LIMIT) await this.#compact(signal);
    return calls.length > 0;
  }

  #context(): Message[] {
    const briefing = this.#compacted && this.hooks.briefing();
    if (briefing) this.#messages.push({ role: "user", content: briefing });
    this.#compacted = false;
    return this.#messages;
  }

  async #compact(signal: AbortSignal): Promise<void> {
    const { text } = await this.#call([...this.#messages, { role: "user", content: SUMMARY_TEMPLATE }], signal);
    this.#messages = [{ role: "assistant", content: text }];
    this.#compacted = true;
    this.hooks.compacted();
  }

  async #call(messages: Message[], signal: AbortSignal, retries = RETRIES): Promise<Completion> {
    // A refusal promises an interrupt.
    if (!signal.aborted && !this.hooks.mayCallModel() && !signal.aborted) await once(signal, "abort");
    const { model = models.main, variant } = this.selection;
    const body = JSON.stringify({
      model: splitModel(model).id,
      reasoning_effort: variant,
      messages: [{ role: "system", content: this.#systemPrompt() }, ...messages],
      tools: toolsOf(this).map((tool) => ({ type: "function", function: tool })),
    });
    try {
      const reply = await complete(this.workspace.modelUrl, {
        body,
        signal,
        headers: { "x-session-affinity": this.id },
      });
      const { input = 0, output = 0 } = this.workspace.priceOf(model) ?? {};
      this.hooks.used(reply.input + reply.output, (reply.input * input + reply.output * output) / 1e6);
      return reply;
    } catch (error) {
      if (!(error instanceof ModelError) || error.kind !== "temporary" || retries === 0) throw error;
      this.workspace.emit({ type: "retrying", sessionId: this.id });
      const waitMs = 1000 * Number(error.headers["retry-after"] ?? 0);
      this.hooks.retrying(Date.now() + waitMs, error.message);
      await setTimeout(waitMs, undefined, { signal });
      return this.#call(messages, signal, retries - 1);
    }
  }

  #systemPrompt(): string {
    const { skill } = this.workspace.plugin;
    if (!skill) return "You are a coding agent.";
    const { name, description, path } = skill;
    const fields = `<name>${name}</name><description>${description}</description><location>${path}</location>`;
    return `You are a coding agent.\n<skill>${fields}</skill>`;
  }
}
