// Claude Code with no terminal: `claude -p`, speaking stream-json.

import { randomUUID } from "node:crypto";
import type { HostEvent, ReviewRequest } from "../../runtime/host.ts";
import { splitModel } from "../common.ts";
import { type AgentLaunch, openAmong, type StartAgent } from "../driven/agent.ts";
import { Session } from "./session.ts";

const REVIEWER = ["--tools", "Read,Grep,Glob", "--strict-mcp-config", "--no-session-persistence"];

type TurnEnded = Extract<HostEvent, { type: "turn-ended" }>;

export const startClaude: StartAgent = async (launch) => {
  const sessions = new Map<string, Session>();
  const reviewers = new Set<Session>();

  const sessionOf = (id: string): Session => openAmong(sessions, id);

  async function end(session: Session): Promise<void> {
    await session.channel.process.close();
    sessions.delete(session.id);
    reviewers.delete(session);
  }

  async function open(how: "--session-id" | "--resume", id: string, model = launch.model): Promise<string> {
    const session = new Session(launch, id, [how, id, ...(model ? ["--model", model] : [])]);
    sessions.set(id, session);
    await session.ready().catch(async (error) => {
      await end(session);
      throw error;
    });
    return id;
  }

  async function review(parentId: string, { prompt, model, signal }: ReviewRequest): Promise<string> {
    const id = randomUUID();
    const name = model ? splitModel(model).modelID : await sessionOf(parentId).model();
    let onEnded: (event: TurnEnded) => void;
    const ended = new Promise<TurnEnded>((resolve) => {
      onEnded = resolve;
    });
    const report: AgentLaunch["runtime"]["report"] = (sessionId, event) =>
      event.type === "turn-ended" ? onEnded(event) : launch.runtime.report(sessionId, event);
    const own = { ...launch, permit: async () => false, runtime: { ...launch.runtime, report } };
    const session = new Session(own, id, [...REVIEWER, "--model", name]);
    const interrupt = (): void => void session.interrupt();
    reviewers.add(session);
    report(id, { type: "spawned", parentId });
    signal.addEventListener("abort", interrupt);
    try {
      await session.ready();
      signal.throwIfAborted();
      session.send(id, prompt);
      const turn = await ended;
      signal.throwIfAborted();
      if (turn.outcome === "finished") return turn.exchanges.at(-1)?.replies.at(-1) ?? "";
      throw new Error(turn.outcome === "failed" ? turn.failure.message : "it was interrupted");
    } finally {
      signal.removeEventListener("abort", interrupt);
      report(id, { type: "deleted" });
      void end(session);
    }
  }

  return {
    review,
    create: () => open("--session-id", randomUUID()),
    reopen: (id) => open("--resume", id),
    // An attachment is left out: its `@path` is in the text, and the model reads the file itself.
    send: async (id, { promptId, text }) => sessionOf(id).send(promptId, text),
    interrupt: async (id) => sessions.get(id)?.interrupt(),
    mayRunUnasked: async (id, command) => sessionOf(id).mayRunUnasked(command),
    /** After `/clear` the old context's commands would still run in the background, and report to the new one. */
    async freshContext(id) {
      const old = sessionOf(id);
      if (old.isEmpty) return id;
      const fresh = await open("--session-id", randomUUID(), await old.model());
      await end(old);
      return fresh;
    },
    loss: () => [...sessions.values()].map(({ channel }) => channel.process.loss()).find(Boolean),
    close: async () => void (await Promise.all([...sessions.values(), ...reviewers].map(end))),
  };
};
