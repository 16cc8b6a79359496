import { messageOf } from "../../basics/refusal.ts";
import { onObjects } from "../../system/json-lines.ts";
import { type AgentProcess, whenLost } from "../driven/process.ts";
import { Requests } from "../driven/requests.ts";
import type { Notification, Request } from "./protocol.ts";

export interface Rpc {
  call<Result>(method: string, params: object): Promise<Result>;
  notify(method: string): void;
  /** Rejects when Codex is lost. */
  lost: Promise<never>;
}

export interface Listener {
  hear(notification: Notification): void;
  answer(request: Request): Promise<object>;
}

interface Message {
  id?: number | string;
  method?: string;
  result?: unknown;
  error?: { message: string };
}

const INTERNAL_ERROR = -32603;

/** JSON-RPC, one message to a line. */
export function connect(codex: AgentProcess, listener: Listener): Rpc {
  const requests = new Requests<Message>(codex);
  const lost = whenLost(codex);
  lost.catch(() => {});
  let calls = 0;

  const responseTo = (message: Message): Promise<object> =>
    listener.answer(message as Request).then(
      (result) => ({ id: message.id, result }),
      (error) => ({ id: message.id, error: { code: INTERNAL_ERROR, message: messageOf(error) } }),
    );

  onObjects<Message>(codex.stdout, (message) => {
    if (!message.method) requests.settle(message.id, message);
    else if (message.id === undefined) listener.hear(message as Notification);
    else void requests.reply(responseTo(message));
  });

  return {
    lost,
    notify: (method) => requests.write({ method }),
    async call<Result>(method: string, params: object) {
      const id = ++calls;
      const { result, error } = await requests.ask(id, { id, method, params });
      if (error) throw new Error(error.message);
      return result as Result;
    },
  };
}
