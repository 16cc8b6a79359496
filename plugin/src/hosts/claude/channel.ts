import { randomUUID } from "node:crypto";
import { messageOf } from "../../basics/refusal.ts";
import { onObjects } from "../../system/json-lines.ts";
import type { AgentLaunch } from "../driven/agent.ts";
import { type AgentProcess, startAgentProcess } from "../driven/process.ts";
import { Requests } from "../driven/requests.ts";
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

async function responseTo(request_id: string, answer: Promise<object>): Promise<object> {
  const outcome = await answer.then(
    (response) => ({ subtype: "success", response }),
    (error) => ({ subtype: "error", error: messageOf(error) }),
  );
  return { type: "control_response", response: { request_id, ...outcome } };
}

/** One `claude -p` process, with requests in both directions. */
export class Channel {
  readonly process: AgentProcess;
  readonly #requests: Requests<Response>;

  constructor({ command, directory }: AgentLaunch, args: string[], listener: Listener) {
    this.process = startAgentProcess("Claude Code", command, [...STREAMING, ...args], directory, ENV);
    this.#requests = new Requests(this.process);
    onObjects<Line>(this.process.stdout, (line) => {
      if (line.type === "control_response") this.#requests.settle(line.response.request_id, line.response);
      else if (line.type !== "control_request") listener.onMessage(line);
      else void this.#requests.reply(responseTo(line.request_id, listener.onRequest(line.request)));
    });
  }

  /** Throws once the process has ended. */
  write(line: object): void {
    this.#requests.write(line);
  }

  async ask<Answer>(subtype: string, fields: object = {}): Promise<Answer> {
    const request_id = randomUUID();
    const request = { type: "control_request", request_id, request: { subtype, ...fields } };
    const { response, error } = await this.#requests.ask(request_id, request);
    if (error !== undefined) throw new Error(error);
    return response as Answer;
  }
}
