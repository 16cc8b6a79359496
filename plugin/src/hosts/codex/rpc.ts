import { createInterface } from "node:readline";
import { messageOf } from "../../basics/refusal.ts";
import { whenLost } from "../driven/conversation.ts";
import type { AgentProcess } from "../driven/process.ts";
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

function parse(line: string): Message {
  try {
    return JSON.parse(line) ?? {};
  } catch {
    // A script that starts Codex may print lines of its own.
    return {};
  }
}

/** JSON-RPC, one message to a line. */
export function connect(codex: AgentProcess, listener: Listener): Rpc {
  const pending = new Map<Message["id"], (answer: Message) => void>();
  const write = (message: object): void => void codex.stdin.write(`${JSON.stringify(message)}\n`);
  const lost = whenLost(codex);
  lost.catch(() => {});
  let calls = 0;

  createInterface({ input: codex.stdout }).on("line", (line) => {
    const message = parse(line);
    const { id, method } = message;
    if (!method) pending.get(id)?.(message);
    else if (id === undefined) listener.hear(message as Notification);
    else
      listener.answer(message as Request).then(
        (result) => write({ id, result }),
        (error) => write({ id, error: { code: INTERNAL_ERROR, message: messageOf(error) } }),
      );
  });

  return {
    lost,
    notify: (method) => write({ method }),
    async call<Result>(method: string, params: object) {
      const id = ++calls;
      const answered = new Promise<Message>((resolve) => pending.set(id, resolve));
      write({ id, method, params });
      const { result, error } = await Promise.race([answered, lost]).finally(() => pending.delete(id));
      if (error) throw new Error(error.message);
      return result as Result;
    },
  };
}
