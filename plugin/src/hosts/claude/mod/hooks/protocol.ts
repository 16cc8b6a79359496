// What the mod and its child ask of each other. All of it travels as JSON.

export interface TokenCounts {
  input_tokens: number;
  output_tokens: number;
  cache_read_input_tokens: number;
  cache_creation_input_tokens: number;
}

export interface Opening {
  sessionId: string;
  directory: string;
  isInteractive: boolean;
}

/** `spent` is the dollars of the whole conversation so far, which is all that Claude Code tells. */
export type Happening = { agentId?: string } & (
  | { type: "prompted"; byUser: boolean; isNotice?: boolean; text: string }
  /** A prompt that came in mid-turn goes with the next model call. `text` has Claude Code's own words around it. */
  | { type: "joined"; text: string }
  | { type: "turn-began"; text: string; spent: number }
  | { type: "model-answered"; text: string; isFinal: boolean; tokens?: TokenCounts; spent: number }
  | { type: "model-failed"; error: string; message: string }
  | { type: "asking"; tool: string; input: object }
  | { type: "tool-allowed"; callId: string }
  | { type: "tool-ended"; callId: string; ok: boolean; output?: string }
  /** The background jobs that run as the model stops. */
  | { type: "jobs"; ids: string[] }
  | { type: "compacting" }
  | { type: "compacted"; isDone: boolean; tokens?: TokenCounts; spent: number }
  /** `resetsAt` is when a subscription's spent limit ends. */
  | { type: "turn-over"; reason: "answer" | "aborted" | "refusal" | "error"; answer: string; resetsAt?: string }
);

export interface ToolUse {
  agentId?: string;
  callId: string;
  name: string;
  input: object;
}

/** The child's side. */
export interface Engine {
  /** Comes first, and again whenever another conversation may be on screen. */
  open(opening: Opening): void;
  note(happening: Happening): void;
  mayCallModel(caller: { agentId?: string }): Promise<boolean>;
  briefing(): string | undefined;
  beforeTool(use: ToolUse): Promise<void>;
  tool(use: ToolUse): Promise<string>;
  /** Gives the notices that had no terminal to go to. */
  command(call: { name: string; args: string }): Promise<{ text: string; exitCode: number }>;
}

/** The mod's side. */
export interface Mod {
  submit(text: string): Promise<void>;
  runCommand(call: { name: string; args: string }): Promise<void>;
  listCommands(): Promise<{ name: string; source: string }[]>;
  /** Gives the id of the empty conversation. */
  clear(): Promise<string>;
  abort(): Promise<void>;
  model(): Promise<string>;
  /** Has the conversation's calls go to this model. Gives the one that they went to. */
  useModel(model: string): Promise<string>;
  /** Gives the agent's id. */
  startReviewer(request: { prompt: string; model?: string }): Promise<string>;
  stopAgent(agentId: string): Promise<void>;
  permissionFor(command: string): Promise<"allow" | "ask" | "deny">;
  confirm(question: string): Promise<boolean>;
  show(text: string): void;
  showStatus(line: string): void;
  log(text: string): void;
  /** Whether the child has to start with the next Claude Code in this folder. */
  remember(project: { directory: string; hasLoops: boolean }): Promise<void>;
}

export interface Call {
  id: number;
  method: string;
  input?: unknown;
}

export interface Result {
  value?: unknown;
  error?: string;
}

/** The child's first line. */
export interface Address {
  url: string;
  socketPath?: string;
  token: string;
}

/** The answer to a call that is not over. The mod asks again, so that no request lasts long enough to time out. */
export const STILL_AT_WORK = 202;

export type InputOf<Method> = Method extends (...input: infer Input) => unknown ? Input : never;
export type OutputOf<Method> = Method extends (...input: never[]) => infer Output ? Awaited<Output> : never;

export const reasonOf = (error: unknown): string => (error instanceof Error ? error.message : `${error}`);

/** Never rejects. */
export async function carryOut(side: Engine | Mod, { method, input }: Call): Promise<Result> {
  try {
    return { value: await Reflect.apply(Reflect.get(side, method), side, [input]) };
  } catch (error) {
    return { error: reasonOf(error) };
  }
}
