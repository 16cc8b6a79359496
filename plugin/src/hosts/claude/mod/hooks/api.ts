// The part of Claude Code's API for mods that is used here. No package has its types: `claude --plugin-dir` writes
// them into .claude-plugin/types.
import type { TokenCounts } from "./protocol.ts";

type Usage = { cost?: { usd: number }; rateLimits: { percentUsed: number; resetsAt?: string }[] };
type Output = { stream: "stdout" | "stderr"; text: string };
type Request = { method: "POST"; headers: Record<string, string>; body: string; socketPath?: string };

export interface Claude {
  plugin: { root: string };
  env: { get(name: string): Promise<string | undefined> };
  fs: { read(path: string): Promise<string>; list(path: string): Promise<{ name: string }[]> };
  store: {
    get(key: string): Promise<unknown>;
    set(key: string, value: unknown): Promise<void>;
    delete(key: string): Promise<void>;
  };
  clock: { sleep(ms: number): Promise<void>; after(ms: number, run: () => void): unknown };
  http: { fetch(url: string, request: Request): Promise<{ status: number; text: string }> };
  process: { spawn(request: { argv: string[] }): AsyncIterable<Output> };
  session: { id(): Promise<string>; root(): Promise<string>; model(): Promise<string>; usage(): Promise<Usage> };
  prompt: { submit(prompt: { text: string; asUser: true }): Promise<{ drop?: string }> };
  turn: { abort(turn: { turnId: string }): Promise<void> };
  ui: {
    log(line: string, options?: { to: "debug" }): void;
    status(line: string | undefined): void;
    ask(question: string, options: string[]): Promise<string>;
  };
  command: {
    register(command: { name: string; description: string; immediate: true }): Promise<unknown>;
    list(): Promise<{ name: string; source: string }[]>;
    run(call: { command: string; args?: string }): Promise<unknown>;
  };
  tool: {
    register(tool: { name: string; description: string; inputSchema: object; isDeferred: boolean }): Promise<unknown>;
    check(call: { tool: string; input: object }): Promise<{ decision: "allow" | "ask" | "deny" }>;
    call(call: { tool: "TaskStop"; task_id: string }): Promise<unknown>;
  };
  agent: {
    register(agent: { name: string; description: string; prompt: string; model: string }): Promise<{ agent: string }>;
    spawn(call: {
      subagentType: string;
      description: string;
      prompt: string;
    }): Promise<{ agentId?: string; deny?: string }>;
  };
}

/** A subagent's events carry its id. */
type OfAgent = { agentId?: string };
/** The tool's own arguments stand beside these. */
export type ToolCall = OfAgent & { tool: string; tool_use_id: string };
type Message = { role: "user" | "assistant"; text: string; toolUses: unknown[] };
type Step = { answer: string; stopReason: string | null; usage: TokenCounts | null };

/** What a hook is given, and what it answers. */
interface Events {
  "session.start": [{ isInteractive: boolean }, unknown];
  "session.compact": [OfAgent & { trigger: string }, { messages?: Message[]; usage?: TokenCounts }];
  "command.run": [{ command: string; args: string; origin: { kind: string } }, { text?: string; exitCode?: number }];
  "command.describe": [{ command: string; description: string; isHidden: boolean }, unknown];
  "prompt.submit": [{ text: string; origin: { kind: string; name?: string } }, { drop?: string }];
  "prompt.attachment": [OfAgent & { type: string; text: string }, unknown];
  "turn.start": [OfAgent & { turnId: string; text: string }, unknown];
  "turn.complete": [OfAgent & { answer: string; reason: "answer" | "aborted" | "refusal" | "error" }, unknown];
  "tool.call": [ToolCall, { result?: unknown; text?: string; isError?: true; deny?: string }];
  "tool.run": [ToolCall, unknown];
  "agent.offer": [{ agent: string }, { isOffered: boolean }];
  "classic.SessionStart": [{ source: string }, unknown];
  "classic.PermissionRequest": [{ agent_id?: string; tool_name: string; tool_input: object }, unknown];
  "classic.Stop": [{ background_tasks?: { id: string }[] }, unknown];
  "classic.StopFailure": [
    { agent_id?: string; error: string; error_details?: string; last_assistant_message?: string },
    unknown,
  ];
}

type Hook<Name extends keyof Events> = (
  $: Claude,
  event: Events[Name][0],
  next: (event: Events[Name][0]) => Promise<Events[Name][1]>,
) => Events[Name][1] | Promise<Events[Name][1]>;

type StepInput = OfAgent & { turnId: string; index: number; model: string };
type Stream = AsyncGenerator<unknown, Step>;

export interface On {
  <Name extends keyof Events>(name: Name, hook: Hook<Name>): void;
  <Name extends keyof Events>(name: Name, only: Partial<Events[Name][0]>, hook: Hook<Name>): void;
  (name: "turn.step", hook: ($: Claude, event: StepInput, next: (event: StepInput) => Stream) => Stream): void;
}
