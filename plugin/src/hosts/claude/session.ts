import { randomUUID } from "node:crypto";
import { Refusal } from "../../basics/refusal.ts";
import { isOlder } from "../../basics/version.ts";
import type { AgentLaunch } from "../driven/agent.ts";
import { Channel } from "./channel.ts";
import type { Hook, Request } from "./messages.ts";
import { Meter } from "./meter.ts";
import { allows, type Rule } from "./permissions.ts";
import { describeRequest, mayWrite, QUESTION_TOOL } from "./tools.ts";
import { Turns } from "./turns.ts";

/** An older Claude Code ignores `client_composed`. */
const OLDEST_VERSION = "2.1.248";
const NOBODY = "Nobody is here to answer.";

/** `timeout` is in seconds. A hook that times out lets the call go ahead, and a first snapshot can be slow. */
const callback = (matcher?: string): object[] => [{ matcher, hookCallbackIds: ["auto-loop"], timeout: 3600 }];
const HOOKS = {
  UserPromptSubmit: callback(),
  PreToolUse: callback(),
  PostToolBatch: callback(),
  SessionStart: callback("compact"),
};

interface Initialized {
  claude_code_version?: string;
  current_permission_mode: string;
  account?: { apiProvider?: string; tokenSource?: string; apiKeySource?: string };
}

/** One conversation, in a process of its own. */
export class Session {
  readonly id: string;
  readonly channel: Channel;
  readonly #launch: AgentLaunch;
  readonly #turns: Turns;
  readonly #meter: Meter;
  #mode = "";
  isEmpty: boolean;

  constructor(launch: AgentLaunch, id: string, args: string[]) {
    this.id = id;
    this.isEmpty = !args.includes("--resume");
    this.#launch = launch;
    this.#turns = new Turns(id, launch.runtime.report);
    this.channel = new Channel(launch, ["--permission-prompt-tool", "stdio", ...args], {
      onRequest: (request) => this.#answer(request),
      onMessage: (message) => {
        if (message.type === "result") this.#meter.count(message.modelUsage);
        this.#turns.take(message);
      },
    });
    this.#meter = new Meter(this.channel, (usage) => launch.runtime.report(id, { type: "usage", usage }));
    void this.channel.process.exited.then(() => {
      const message = this.channel.process.loss();
      if (message) this.#turns.end({ outcome: "failed", failure: { message } });
    });
  }

  async ready(): Promise<void> {
    const initialized = await this.channel.ask<Initialized>("initialize", { hooks: HOOKS });
    const { claude_code_version: version = "0", account } = initialized;
    if (isOlder(version, OLDEST_VERSION))
      throw new Refusal('This Claude Code is too old for Auto Loop. Update it with "claude update".');
    if (account?.apiProvider === "firstParty" && account.tokenSource === "none" && !account.apiKeySource)
      throw new Refusal('Claude Code is not signed in. Run "claude auth login", or set ANTHROPIC_API_KEY.');
    this.#mode = initialized.current_permission_mode;
    await this.#meter.zero();
  }

  /** With `client_composed`, an `@path` or a leading `/` is only text. */
  send(promptId: string, content: string): void {
    const uuid = randomUUID();
    this.channel.write({ type: "user", uuid, client_composed: true, message: { role: "user", content } });
    this.#turns.log.admit(uuid, promptId);
    this.isEmpty = false;
  }

  /** It stops the subagents too. Never rejects: a process that is gone has no turn. */
  async interrupt(): Promise<void> {
    const { log } = this.#turns;
    if (!log.working && log.pendingIds.length === 0) return;
    this.#turns.isStopping = true;
    await this.channel.ask("interrupt", { cancel_queued: true }).catch(() => {});
  }

  async model(): Promise<string> {
    return (await this.channel.ask<{ applied: { model: string } }>("get_settings")).applied.model;
  }

  async mayRunUnasked(command: string): Promise<boolean> {
    const { state } = await this.channel.ask<{ state: { rules: Rule[] } }>("list_permission_rules");
    return allows(state.rules, this.#mode, command);
  }

  async #answer(request: Request): Promise<object> {
    if (request.subtype === "hook_callback") return this.#onHook(request.input);
    if (request.subtype !== "can_use_tool") throw new Error(NOBODY);
    const { tool_name, input } = request;
    const type = tool_name === QUESTION_TOOL ? "question" : "permission";
    const isAllowed = await this.#launch.permit(this.id, describeRequest(tool_name, input), type);
    return isAllowed ? { behavior: "allow", updatedInput: input } : { behavior: "deny", message: NOBODY };
  }

  async #onHook(hook: Hook): Promise<object> {
    const { runtime } = this.#launch;
    const id = this.#turns.idOf(hook.agent_id);
    if (hook.hook_event_name === "PreToolUse") {
      const { tool_use_id: callId, tool_name: name, tool_input: input } = hook;
      await runtime.beforeTool(id, { callId, name, input, mayWrite: mayWrite(name) });
      return {};
    }
    if (hook.hook_event_name === "SessionStart") {
      const additionalContext = id === this.id ? runtime.briefing(id) : undefined;
      return { hookSpecificOutput: { hookEventName: "SessionStart", additionalContext } };
    }
    // A model call follows a prompt, and each batch of tool calls.
    await this.#meter.catchUp();
    await runtime.afterTool(id);
    return { continue: !this.#turns.isStopping && runtime.mayCallModel(id) };
  }
}
