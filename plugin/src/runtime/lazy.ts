import { load } from "../basics/loading.ts";
import { messageOf } from "../basics/refusal.ts";
import { belongsTo, isActive, type Loop } from "../engine/loop.ts";
import { Records } from "../store/records.ts";
import { worktreesOn } from "../store/worktrees.ts";
import type { CommandCall, Runtime, ToolContext, ToolStart } from "./api.ts";
import type { Host, HostEvent } from "./host.ts";
import type { ProjectRuntime } from "./runtime.ts";

/**
 * Stands in for the runtime until a loop needs it. The runtime's libraries take several times longer to load than
 * all the rest, and most starts of a host never see a loop.
 */
export class LazyRuntime implements Runtime {
  readonly #records: Records;
  readonly #onDispose: () => void;
  #host: Host;
  #runtime?: ProjectRuntime;
  #loading?: Promise<ProjectRuntime>;
  #disposed = false;
  /** What the runtime will have to catch up on: each conversation's parent and its turn in progress. */
  #backlog: { sessionId: string; event: HostEvent }[] = [];

  constructor(host: Host, onDispose: () => void) {
    this.#host = host;
    this.#records = new Records(host);
    this.#onDispose = onDispose;
    if (this.#records.list().some(({ loop }) => isActive(loop))) this.#wake();
  }

  attach(host: Host): Runtime {
    this.#host = host;
    this.#runtime?.attach(host);
    return this;
  }

  #load(): Promise<ProjectRuntime> {
    this.#loading ??= load(() => import("./runtime.ts")).then(({ ProjectRuntime }) => {
      if (this.#disposed) throw new Error("the host is closing");
      const runtime = new ProjectRuntime(this.#host);
      this.#runtime = runtime;
      for (const { sessionId, event } of this.#backlog.splice(0)) runtime.report(sessionId, event);
      return runtime;
    });
    return this.#loading;
  }

  #wake(): void {
    this.#load().catch((error) => this.#host.log(`the plugin did not load: ${messageOf(error)}`));
  }

  async command(name: string, args: string, call: CommandCall): Promise<"answered" | "refused"> {
    try {
      return await (await this.#load()).command(name, args, call);
    } catch (error) {
      const text = `Auto Loop did not load: ${messageOf(error)}`;
      await this.#host.notify(call.sessionId, { level: "error", text }).catch(() => {});
      return "refused";
    }
  }

  async tool(name: string, input: unknown, context: ToolContext): Promise<string> {
    return (await this.#load()).tool(name, input, context);
  }

  report(sessionId: string, event: HostEvent): void {
    if (this.#runtime) {
      this.#runtime.report(sessionId, event);
      return;
    }
    if (["opened", "user-spoke", "deleted", "undone"].includes(event.type)) {
      const concerned = this.#records
        .list()
        .some(({ loop, unannounced }) => unannounced || isActive(loop) || belongsTo(loop, sessionId));
      if (concerned || worktreesOn(this.#host).some(({ origin }) => origin.isAwaited)) this.#wake();
    }
    if (this.#loading || ["spawned", "user-spoke", "busy", "answering"].includes(event.type))
      this.#backlog.push({ sessionId, event });
    else if (event.type === "turn-ended" || event.type === "deleted") {
      const outlives = ({ type }: HostEvent): boolean => type === "spawned" && event.type !== "deleted";
      this.#backlog = this.#backlog.filter((entry) => entry.sessionId !== sessionId || outlives(entry.event));
    }
  }

  mayCallModel(sessionId: string): boolean {
    return this.#runtime?.mayCallModel(sessionId) ?? true;
  }

  async beforeTool(sessionId: string, call: ToolStart): Promise<void> {
    await (await this.#ifLoading())?.beforeTool(sessionId, call);
  }

  async afterTool(sessionId: string): Promise<void> {
    await this.#runtime?.afterTool(sessionId);
  }

  isLoopTurn(sessionId: string): boolean {
    return this.#runtime?.isLoopTurn(sessionId) ?? false;
  }

  briefing(sessionId: string): string | undefined {
    return this.#runtime?.briefing(sessionId);
  }

  async nextPrompt(sessionId: string): Promise<void> {
    await (await this.#ifLoading())?.nextPrompt(sessionId);
  }

  async finished(sessionId: string): Promise<Loop[]> {
    return (await this.#ifLoading())?.finished(sessionId) ?? this.loops(sessionId);
  }

  loops(sessionId: string): Loop[] {
    return (
      this.#runtime?.loops(sessionId) ??
      this.#records.list().flatMap(({ loop }) => (belongsTo(loop, sessionId) ? [loop] : []))
    );
  }

  isRunning(): boolean {
    return this.#runtime?.isRunning() ?? false;
  }

  dispose(): void {
    this.#disposed = true;
    this.#runtime?.dispose();
    this.#onDispose();
  }

  async #ifLoading(): Promise<ProjectRuntime | undefined> {
    return this.#loading?.catch(() => undefined);
  }
}
