// Codex, through `codex app-server`.

import { Refusal } from "../../basics/refusal.ts";
import { PLUGIN_ID, splitModel } from "../common.ts";
import { type Agent, type AgentLaunch, openAmong } from "../driven/agent.ts";
import { startAgentProcess } from "../driven/process.ts";
import type { Notification, Opened } from "./protocol.ts";
import { connect } from "./rpc.ts";
import { type Codex, Thread } from "./thread.ts";

const NO_LOGIN = 'Codex is not signed in. Sign in with "codex login".';
/** With a goal, which the model can set, Codex would start turns of its own between the loop's. */
const config = { "features.goals": false };

export async function startCodex(launch: AgentLaunch): Promise<Agent> {
  const { command, directory: cwd } = launch;
  const program = startAgentProcess("Codex", command, ["app-server"], cwd);
  const threads = new Map<string, Thread>();
  const rpc = connect(program, { hear, answer: async (request) => threadOf(request.params.threadId).answer(request) });
  const codex: Codex = { rpc, launch };

  const threadOf = (id: string): Thread => openAmong(threads, id);

  function keep(thread: Thread): Thread {
    threads.set(thread.id, thread);
    return thread;
  }

  function release(thread: Thread): void {
    for (const id of thread.release()) threads.delete(id);
  }

  function hear(notification: Notification): void {
    const { method, params } = notification;
    if (method === "account/rateLimits/updated") {
      codex.rateLimits = params.rateLimits;
      return;
    }
    // Codex does not announce a subagent's thread.
    if (method === "turn/started" && !threads.has(params.threadId)) {
      const root = [...threads.values()].find(({ turn }) => turn && turn.id === params.turn.rootTurnId);
      if (root) keep(root.adopt(params.threadId));
    }
    threads.get(params?.threadId)?.hear(notification);
  }

  /** The sandbox and the approvals are the user's own unless `settings` say otherwise. */
  async function open(model: string | undefined, settings: object = {}): Promise<Thread> {
    return keep(new Thread(codex, await rpc.call<Opened>("thread/start", { cwd, model, config, ...settings })));
  }

  try {
    // Ending a thread's commands is an experimental call.
    const capabilities = { experimentalApi: true };
    await rpc.call("initialize", { clientInfo: { name: PLUGIN_ID, version: "1" }, capabilities });
    rpc.notify("initialized");
    const login = await rpc.call<{ account: unknown; requiresOpenaiAuth: boolean }>("account/read", {});
    if (login.requiresOpenaiAuth && !login.account) throw new Refusal(NO_LOGIN);
  } catch (error) {
    await program.close();
    throw error;
  }

  return {
    create: async () => (await open(launch.model)).id,
    async reopen(threadId) {
      const resume = { threadId, cwd, model: launch.model, config, excludeTurns: true };
      keep(new Thread(codex, await rpc.call<Opened>("thread/resume", resume), { isResumed: true }));
    },
    send: async (id, prompt) => threadOf(id).send(prompt),
    interrupt: async (id) => threads.get(id)?.interrupt(),
    async freshContext(id) {
      const old = threadOf(id);
      const fresh = await open(old.settings.model);
      release(old);
      return fresh.id;
    },
    async review(parentId, request) {
      const model = request.model ? splitModel(request.model).modelID : threadOf(parentId).settings.model;
      const reviewer = await open(model, { sandbox: "read-only", approvalPolicy: "never", ephemeral: true });
      return reviewer.review(parentId, request).finally(() => release(reviewer));
    },
    modelHasPrice: async () => false,
    askedPermissions: async (id) => (threadOf(id).asksToEdit && !launch.auto ? ["edit"] : []),
    /** Checks run outside the sandbox, which the agent can leave only by asking. */
    async mayRunUnasked(id) {
      const { sandbox, approvalPolicy } = threadOf(id).settings;
      return sandbox.type === "dangerFullAccess" && approvalPolicy !== "untrusted";
    },
    loss: program.loss,
    close: program.close,
  };
}
