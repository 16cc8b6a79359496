import { dirname } from "node:path";
import type { Config, Hooks, PluginInput, ToolDefinition } from "@opencode-ai/plugin";
import type { Event } from "@opencode-ai/sdk/v2";
import type { Runtime } from "../../runtime/api.ts";
import { commands, skill, TOOLS } from "../../runtime/catalog.ts";
import { openRuntime } from "../../runtime/index.ts";
import { perProject } from "../../system/per-project.ts";
import { editedBy, mayWrite } from "../opencode.ts";
import { onEvent } from "./events.ts";
import { OpenCode1Host } from "./host.ts";
import { markCommand, onMessage } from "./messages.ts";

/** A placeholder that is always empty keeps the host from appending the arguments, and so from running what is in them. */
const INERT_TEMPLATE = "auto-loop $99999999";

// The host runs every copy of a plugin that it finds, so all but the first stand down.
const LOADED = perProject<object>("opencode1");

function toolsFor(runtime: Runtime): Record<string, ToolDefinition> {
  const define = (name: string, { description, input }: (typeof TOOLS)[keyof typeof TOOLS]): ToolDefinition => ({
    description,
    args: input.shape,
    execute: (args, { sessionID, ask }) =>
      runtime.tool(name, args, {
        sessionId: sessionID,
        approve: (patterns) =>
          ask({ permission: "bash", patterns, always: patterns, metadata: { command: patterns[0] } }),
      }),
  });
  return Object.fromEntries(Object.entries(TOOLS).map(([name, tool]) => [name, define(name, tool)]));
}

export async function server(input: PluginInput, options?: unknown): Promise<Hooks> {
  const thisCopy = {};
  if (LOADED.open(input.directory, () => thisCopy) !== thisCopy) return {};

  const host = new OpenCode1Host(input, options, (sessionId, event) => runtime.report(sessionId, event));
  const runtime: Runtime = openRuntime(host);
  const pages = commands();
  const names = pages.map(({ name }) => name);

  return {
    tool: toolsFor(runtime),

    async config(config: Config & { skills?: { paths?: string[] } }) {
      const entries = pages.map(({ name, description }) => [name, { description, template: INERT_TEMPLATE }]);
      config.command = { ...config.command, ...Object.fromEntries(entries) };
      const page = skill(host);
      if (page) config.skills = { ...config.skills, paths: [...(config.skills?.paths ?? []), dirname(page.path)] };
    },

    event: async ({ event }) => onEvent(host, runtime, event as Event),
    "command.execute.before": async (...hook) => markCommand(host, names, ...hook),
    "chat.message": ({ sessionID }, output) => onMessage(host, runtime, sessionID, output),

    async "chat.params"({ sessionID, agent, message }) {
      if (agent === "title" || agent === "summary") return;
      const session = host.session(sessionID);
      // A message that is not pending is the host's own, made after every one that is.
      const { pendingIds } = session.log;
      const known = session.prompts.has(message.id);
      session.log.answer(known ? [] : pendingIds.slice(0, pendingIds.indexOf(message.id) + 1 || undefined));
      session.prompts.set(message.id, session.log.promptId);
      if (runtime.mayCallModel(sessionID)) return;
      await session.interruption;
      throw new Error("The loop has stopped.");
    },

    "tool.execute.before": ({ sessionID, callID, tool }, { args }) =>
      runtime.beforeTool(sessionID, { callId: callID, name: tool, input: args, mayWrite: mayWrite(tool) }),

    async "tool.execute.after"({ sessionID, callID, tool, args }, output) {
      const exit: unknown = output?.metadata?.exit;
      const ok = exit === undefined || exit === 0;
      runtime.report(sessionID, {
        type: "tool-ended",
        callId: callID,
        name: tool,
        input: args,
        output: output?.output,
        ok,
        edited: editedBy(tool, args),
      });
      await runtime.afterTool(sessionID);
    },

    // The host goes on by itself even after a final reply. The loop's next prompt is the one continuation.
    async "experimental.compaction.autocontinue"({ sessionID }, output) {
      const session = host.session(sessionID);
      const last = [...session.assistants.values()].findLast((message) => !message.summary);
      const answered = last?.finish === "stop" && session.prompts.get(last.parentID) === session.log.promptId;
      if (answered && runtime.isLoopTurn(sessionID)) output.enabled = false;
    },

    async "experimental.chat.messages.transform"(_, { messages }) {
      const last = messages.findLast(({ info }) => info.role === "user");
      if (!last) return;
      const session = host.session(last.info.sessionID);
      const text = session.compacted && !session.briefing && runtime.briefing(last.info.sessionID);
      if (text) session.briefing = { messageId: last.info.id, text };
      const { briefing } = session;
      const briefed = messages.find(({ info }) => info.id === briefing?.messageId);
      if (briefed)
        briefed.parts = [
          ...briefed.parts,
          { ...briefed.parts[0], type: "text", text: briefing?.text, synthetic: true } as never,
        ];
    },

    async dispose() {
      LOADED.delete(input.directory);
      runtime.dispose();
    },
  };
}
