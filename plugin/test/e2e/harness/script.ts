import type { ModelRequest } from "./request.ts";
import type { Waiter } from "./waiter.ts";

export interface ToolCall {
  name: string;
  args: unknown;
}

/** Tool calls that each host names in its own way. */
export interface Shorthands {
  shell: string;
  write: { path: string; content: string };
  read: string;
  /** The subagent's prompt. Its replies come from the project's `others`. */
  subagent: string;
  /** Asked with the options "Yes" and "No". */
  question: string;
}

export type Dialect = { [Name in keyof Shorthands]: (input: Shorthands[Name]) => ToolCall };

export interface Reply extends Partial<Shorthands> {
  text?: string;
  reasoning?: string;
  tools?: ToolCall[];
  /** 100 in and 10 out unless given. `cached` is a part of `input`. Gemini's `thoughts` come on top of `output`. */
  usage?: { input?: number; output?: number; cached?: number; thoughts?: number };
  /** `tool_calls` or `stop` unless given. With `none` the stream ends in good order, and gives no reason. */
  finish?: "none" | "stop" | "length" | "tool_calls" | "content_filter";
  /** A string body becomes the message of an OpenAI error. */
  error?: { status: number; body?: unknown; headers?: Record<string, string> };
  /** Cuts the connection after `text`, or before any byte when there is none. */
  drop?: boolean;
  /** Waits before the first byte. */
  hold?: Gate;
  /** Waits after `text`, before the tool calls and the finish. */
  holdMidStream?: Gate;
}

export type Step = string | Reply;

/** One step per model call. `index` counts from 0, and compaction does not advance it. */
export type Script = Step[] | ((request: ModelRequest, index: number) => Step | undefined | Promise<Step | undefined>);

export interface ScriptOptions {
  /** Answers compaction requests. OpenCode 2 refuses a summary that has no heading such as `## Objective`. */
  summaries?: Script;
}

const PAST_THE_END = "The script has no more replies.";
const SUMMARY = "## Objective\n- Scripted summary.\n\n## Next Move\n1. Carry on.";

/** Keeps the model from answering until the test lets it. */
export class Gate {
  readonly #waiter: Waiter;
  readonly #context: () => string;
  #request: ModelRequest | undefined;
  release: () => void = () => {};
  readonly #released = new Promise<void>((resolve) => {
    this.release = resolve;
  });

  constructor(waiter: Waiter, context: () => string) {
    this.#waiter = waiter;
    this.#context = context;
  }

  reached(): Promise<ModelRequest> {
    return this.#waiter.until("the model to reach a hold", () => this.#request, this.#context);
  }

  pass(request: ModelRequest): Promise<void> {
    this.#request = request;
    this.#waiter.changed();
    return this.#released;
  }
}

/** A script and the requests that it has answered. */
export class Playback {
  /** Agent and compaction requests in order of arrival, also those past the end of the script. */
  readonly requests: ModelRequest[] = [];
  readonly #waiter: Waiter;
  readonly #context: () => string;
  #scripts: Record<ModelRequest["kind"], Script> = { agent: [], compaction: [] };
  #played = { agent: 0, compaction: 0 };

  constructor(waiter: Waiter, context: () => string) {
    this.#waiter = waiter;
    this.#context = context;
  }

  /** Replaces the script, and starts it at its first step. */
  script(script: Script, { summaries = [] }: ScriptOptions = {}): this {
    this.#scripts = { agent: script, compaction: summaries };
    this.#played = { agent: 0, compaction: 0 };
    return this;
  }

  /** Waits for the nth request, counting from 1. */
  request(n: number): Promise<ModelRequest> {
    return this.#waiter.until(`model request ${n}`, () => this.requests[n - 1], this.#context);
  }

  async answer(request: ModelRequest): Promise<Step> {
    const script = this.#scripts[request.kind];
    const index = this.#played[request.kind]++;
    this.requests.push(request);
    this.#waiter.changed();
    const step = Array.isArray(script) ? script[index] : await script(request, index);
    return step ?? (request.kind === "agent" ? PAST_THE_END : SUMMARY);
  }
}
