import { randomUUID } from "node:crypto";
import { createInterface } from "node:readline";
import { messageOf } from "../../basics/refusal.ts";
import type { AgentLaunch } from "../driven/agent.ts";
import { type AgentProcess, startAgentProcess } from "../driven/process.ts";
import type { Message, Request } from "./messages.ts";

const STREAMING = ["-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose"];
const ENV = {
  // Our mod stands down, if the user has it.
  AUTO_LOOP_DRIVEN: "1",
  // A `result` comes while subagents still work. Only the state "idle" ends a turn.
  CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS: "1",
};

type Response = { request_id: string; response?: unknown; error?: string };
type Line =
  | Message
  | { type: "control_request"; request_id: string; request: Request }
  | { type: "control_response"; response: Response };

export interface Listener {
  onMessage(message: Message): void;
  onRequest(request: Request): Promise<object>;
}

/** A wrapper or a shell's profile may print lines of its own. */
function parse(text: string): Line | undefined {
  try {
    return text.startsWith("{") ? JSON.parse(text) : undefined;
  } catch {
    return undefined;
  }
}

/** One `claude -p` process, with requests in both directions. */
export class Channel {
  readonly process: AgentProcess;
  readonly #waiting = new Map<string, (response: Omit<Response, "request_id">) => void>();
  #ending?: string;

  constructor({ command, directory }: AgentLaunch, args: string[], listener: Listener) {
    this.process = startAgentProcess("Claude Code", command, [...STREAMING, ...args], directory, ENV);
    createInterface({ input: this.process.stdout }).on("line", (text) => {
      const line = parse(text);
      if (line?.type === "control_response") this.#waiting.get(line.response.request_id)?.(line.response);
      else if (line?.type === "control_request") void this.#answer(line.request_id, listener.onRequest(line.request));
      else if (line) listener.onMessage(line);
    });
    void this.process.exited.then(() => {
      this.#ending = this.process.loss() ?? "Claude Code is not running.";
      for (const settle of this.#waiting.values()) settle({ error: this.#ending });
    });
  }

  /** Throws once the process has ended. */
  write(line: object): void {
    if (this.#ending) throw new Error(this.#ending);
    this.process.stdin.write(`${JSON.stringify(line)}\n`);
  }

  ask<Answer>(subtype: string, fields: object = {}): Promise<Answer> {
    const request_id = randomUUID();
    return new Promise((resolve, reject) => {
      this.write({ type: "control_request", request_id, request: { subtype, ...fields } });
      this.#waiting.set(request_id, ({ response, error }) => {
        this.#waiting.delete(request_id);
        if (error === undefined) resolve(response as Answer);
        else reject(new Error(error));
      });
    });
  }

  async #answer(request_id: string, answer: Promise<object>): Promise<void> {
    const outcome = await answer.then(
      (response) => ({ subtype: "success", response }),
      (error) => ({ subtype: "error", error: messageOf(error) }),
    );
    if (!this.#ending) this.write({ type: "control_response", response: { request_id, ...outcome } });
  }
}
