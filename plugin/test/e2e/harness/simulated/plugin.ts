// All that the harness knows of plugin/src: the simulated host's adapter, and a loop's facts.

import { retryTimeIn } from "../../../../src/basics/retry-after.ts";
import { factsOf } from "../../../../src/cli/loops/describe.ts";
import { findLoops } from "../../../../src/cli/loops/find.ts";
import { askedIn, describePermission } from "../../../../src/hosts/common.ts";
import { TurnLog } from "../../../../src/hosts/turn-log.ts";
import { commands, jsonSchemaOf, skill, TOOLS } from "../../../../src/runtime/catalog.ts";
import type { Host, HostEvent, TurnOutcome } from "../../../../src/runtime/host.ts";
import { openRuntime } from "../../../../src/runtime/index.ts";
import { LAYOUTS } from "../../../../src/system/paths.ts";
import { models } from "../model.ts";
import type { Ending, Hooks, Plugin } from "./hooks.ts";
import type { Session } from "./session.ts";
import type { Workspace } from "./workspace.ts";

/** What `auto-loop status --json` prints of each loop, without the second that it takes to start. */
export function loopFacts(directory: string): object[] {
  return JSON.parse(JSON.stringify(findLoops(directory).map(({ loop }) => factsOf(loop))));
}

function hostFor(workspace: Workspace): Host {
  const session = (id: string): Session => workspace.session(id);
  return {
    ...LAYOUTS.opencode(workspace.directory),
    async send(id, { promptId, text, attachments, command }) {
      session(id).prompt((command && workspace.expand(command.name, command.args)) ?? text, attachments, promptId);
    },
    interrupt: async (id) => session(id).interrupt(),
    async notify(sessionId, { text, level }) {
      workspace.emit({ type: "notice", notice: { message: text, variant: level, sessionId } });
    },
    log: (message) => console.error(message),
    inPlanMode: async (id) => session(id).selection.agent === "plan",
    rivalLoop: async (id) => (session(id).pursuesGoal ? "/goal" : undefined),
    modelHasPrice: async (id, model) => workspace.priceOf(model ?? session(id).selection.model) !== undefined,
    models: {
      has: async (_, model) => Object.values<string>(models).includes(model),
      async use(id, model) {
        const { selection } = session(id);
        session(id).selection = { agent: selection.agent, model };
        return selection.model ?? models.main;
      },
    },
    askedPermissions: async () => (workspace.asksForShell ? ["shell"] : []),
    mayRunUnasked: async () => !workspace.asksForShell,
    openTodos: async (id) =>
      session(id).todos.flatMap(({ content, status }) => (status === "completed" ? [] : content)),
    async findCommand(name) {
      if (workspace.expand(name, "") !== undefined) return "runnable";
      return name === "compact" ? "out-of-reach" : "unknown";
    },
    freshContext: async (id) => workspace.create(session(id).selection).id,
    review(id, { prompt, model, signal }) {
      const reviewer = session(id).spawn({ ...(model ? { model } : session(id).selection), agent: "reviewer" });
      signal.throwIfAborted();
      signal.addEventListener("abort", () => reviewer.interrupt(), { once: true });
      return reviewer.answer(prompt);
    },
  };
}

function outcomeOf(ending: Ending): TurnOutcome {
  if (ending === "finished") return { outcome: "finished" };
  if (typeof ending === "string") return { outcome: "aborted", by: ending };
  const { message, body, status, kind, headers } = ending;
  return {
    outcome: "failed",
    failure: { message, body, status, cause: kind, retryAt: retryTimeIn(headers, Date.now()) },
  };
}

export function loadPlugin(workspace: Workspace): Plugin {
  const host = hostFor(workspace);
  const runtime = openRuntime(host);

  function hooksFor(sessionId: string): Hooks {
    const report = (event: HostEvent): void => runtime.report(sessionId, event);
    const log = new TurnLog(report);
    return {
      command: (name, args, attachments, onLaunch) => runtime.command(name, args, { sessionId, attachments, onLaunch }),
      tool: (name, input, approve) => runtime.tool(name, input, { sessionId, approve }),
      spawned: (parentId) => report({ type: "spawned", parentId }),
      admitted: (messageId, promptId, text) => log.admit(messageId, promptId, text),
      withdrawn: (messageId) => log.withdraw(messageId),
      answering: (messageIds) => log.answer(messageIds),
      mayCallModel: () => runtime.mayCallModel(sessionId),
      briefing: () => runtime.briefing(sessionId),
      used: (tokens, cost) => report({ type: "usage", usage: { tokens, cost } }),
      replied(messageId, text, final) {
        if (text) log.addReply(log.promptId, messageId, text);
        if (final) log.markReplied(log.promptId);
      },
      beforeTool: (callId, mayWrite) => runtime.beforeTool(sessionId, { callId, mayWrite }),
      afterTool({ id, name, args }, ok, edited, output) {
        report({ type: "tool-ended", callId: id, name, input: args, ok, edited, output });
        return runtime.afterTool(sessionId);
      },
      retrying: (until, message) => report({ type: "retrying", until, message }),
      asked(requestId, type, subjects) {
        const asked =
          type === "permission"
            ? { what: describePermission("shell", subjects) }
            : askedIn([{ question: subjects[0] }]);
        report({ type: "asked", requestId, ...asked });
      },
      answered: (requestId) => report({ type: "answered", requestId }),
      compacted: () => report({ type: "compacted" }),
      undone: (since) => report({ type: "undone", since }),
      woken: () => log.noteNotice(),
      ended(ending, jobs) {
        log.jobs = jobs;
        log.end(outcomeOf(ending));
      },
      deleted() {
        log.close();
        report({ type: "deleted" });
      },
    };
  }

  return {
    commands: commands().map(({ name }) => name),
    tools: Object.entries(TOOLS).map(([name, { description, input }]) => ({
      name,
      description,
      parameters: jsonSchemaOf(input),
    })),
    skill: skill(host),
    hooksFor,
    dispose: () => runtime.dispose(),
  };
}
