export interface Message {
  role: "system" | "user" | "assistant" | "tool";
  content: string;
}

export interface ToolSpec {
  name: string;
  description?: string;
  parameters?: object;
}

export interface Call {
  id: string;
  name: string;
  args: unknown;
}

export interface Completion {
  text: string;
  calls: Call[];
  input: number;
  output: number;
}

export class ModelError extends Error {
  readonly status?: number;
  readonly body: string;
  readonly headers: Record<string, string>;
  readonly kind?: "overflow" | "temporary";

  /** With no response, the connection was lost. */
  constructor(error: { message: string; code?: string }, response?: Response) {
    const { message, code } = error;
    super(message);
    this.body = JSON.stringify(error);
    this.status = response?.status;
    this.headers = Object.fromEntries(response?.headers ?? []);
    if (code === "context_length_exceeded") this.kind = "overflow";
    else if (!response || response.status === 429 || response.status >= 500) this.kind = "temporary";
  }
}

/** One streamed chat completion, read whole. Reasoning is left out. */
export async function complete(baseUrl: string, init: RequestInit): Promise<Completion> {
  const lost = (cause: Error): never => {
    throw init.signal?.aborted ? cause : new ModelError(cause);
  };
  const response = await fetch(`${baseUrl}/chat/completions`, { method: "POST", ...init }).catch(lost);
  const body = await response.text().catch(lost);
  if (!response.ok) throw new ModelError(body ? JSON.parse(body).error : { message: response.statusText }, response);
  const chunks = [...body.matchAll(/^data: (\{[^\n]*)/gm)].map(([, json = ""]) => JSON.parse(json));
  const deltas = chunks.map(({ choices }) => choices[0].delta);
  const { prompt_tokens: input, completion_tokens: output } = chunks.at(-1).usage;
  const calls = deltas
    .flatMap((delta) => delta.tool_calls ?? [])
    .map(({ id, function: call }) => ({ id, name: call.name, args: JSON.parse(call.arguments) }));
  return { text: deltas.map((delta) => delta.content ?? "").join(""), calls, input, output };
}
