// An agent that has no plugin. `auto-loop run` drives its process, and runs the loop itself.
import type { Asked } from "../../conversation/events.ts";
import type { Runtime } from "../../runtime/api.ts";
import type { Capabilities, Host } from "../../runtime/host.ts";

export interface AgentLaunch {
  /** A shell line that starts the agent's program, to which the adapter adds its own arguments. */
  command: string;
  directory: string;
  model?: string;
  /** Every permission is going to be given. */
  auto: boolean;
  runtime: Pick<Runtime, "report" | "mayCallModel" | "beforeTool" | "afterTool" | "briefing">;
  /** Puts a request to whoever may answer. False if the turn ends first. */
  permit(sessionId: string, asked: Asked, type?: "permission" | "question"): Promise<boolean>;
  /** Tells the user of something that the agent turns out to lack. */
  warn(text: string): void;
}

export interface Agent extends Pick<Host, "send" | "interrupt">, Capabilities {
  /** Gives a new conversation's id. Rejects with a `Refusal` if the agent can't work, as without a login. */
  create(): Promise<string>;
  /** Rejects if the agent no longer has the conversation. */
  reopen(sessionId: string): Promise<unknown>;
  /** Why the agent can't be reached any more, if it can't. */
  loss(): string | undefined;
  /** Ends its processes. Never rejects. */
  close(): Promise<void>;
}

export function openAmong<Session>(sessions: Map<string, Session>, id: string): Session {
  const session = sessions.get(id);
  if (!session) throw new Error("its conversation is not open in this agent");
  return session;
}

export type StartAgent = (launch: AgentLaunch) => Promise<Agent>;
