import { appendFile } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import type { Plugin } from "@opencode/plugin";
import type { Host, Notice, OutgoingPrompt, Relaunch, ReviewRequest } from "../../runtime/host.ts";
import { perProject } from "../../system/per-project.ts";
import { PLUGIN_ID, splitModel } from "../common.ts";
import {
  hostCommandName,
  lookUpCommand,
  type PermissionRule,
  REVIEW_TITLE,
  REVIEWER_RULES,
  splitVariant,
  withVariant,
} from "../opencode.ts";
import { OpenCodeHost, type Report } from "../opencode-host.ts";
import { GOAL } from "./rpc.ts";
import { Session } from "./session.ts";

export type Context = Plugin.Context;
export type Emit = (event: "notice" | "follow", data: Record<string, string>) => Promise<void>;

/** Kept outside the host object, as the plugin may be set up again in the middle of a turn. */
export const SESSIONS = perProject<Map<string, Session>>("opencode2");

export class OpenCode2Host extends OpenCodeHost<Session> implements Host {
  /** Only this project's conversations. The event stream carries other projects' too. */
  readonly sessions = SESSIONS.open(this.directory, () => new Map());
  readonly #context: Context;
  readonly #emit: Emit;

  constructor(context: Context, emit: Emit, report: Report) {
    super(context.location.directory, context.options, report, Session);
    this.#context = context;
    this.#emit = emit;
  }

  async send(sessionID: string, { promptId, text, attachments, command }: OutgoingPrompt): Promise<void> {
    const { session, skill } = this.#context;
    const files = attachments.map(({ url, name }) => ({ uri: url, name }));
    // With "queue", the host's pending reminders would get a model call of their own.
    const prompt = { sessionID, text, files, delivery: "steer", metadata: { [PLUGIN_ID]: promptId } } as const;
    if (!command) return void (await session.prompt(prompt));
    const name = hostCommandName(command.name);
    if ((await skill.list()).data.some(({ id }) => id === name))
      return void (await session.prompt({ ...prompt, skills: [{ id: name }] }));
    this.session(sessionID).commandPrompt = promptId;
    try {
      await session.command({ sessionID, name, text: command.args, files, delivery: "steer" });
    } finally {
      this.session(sessionID).commandPrompt = undefined;
    }
  }

  /** Never rejects. */
  async reportUndo(sessionID: string, messageId: string): Promise<void> {
    const messages = await this.#context.session.context({ sessionID }).catch(() => []);
    const created = messages.find(({ id }) => id === messageId)?.time.created;
    if (created) this.report(sessionID, { type: "undone", since: created });
  }

  async interrupt(sessionID: string): Promise<void> {
    // The host lets a background subagent go on when its parent is interrupted.
    const children = [...this.sessions].filter(([, { parentId, log }]) => parentId === sessionID && log.working);
    const interruption = Promise.all([
      this.#context.session.interrupt({ sessionID }),
      ...children.map(([id]) => this.interrupt(id)),
    ]);
    this.session(sessionID).interruption = interruption.catch(() => {});
    await interruption;
  }

  notify(sessionID: string, { text, level, weight }: Notice): Promise<void> {
    return this.#emit("notice", { sessionID, message: text, variant: level, ...(weight && { weight }) });
  }

  /** A plugin has no way into this host's own log, so ours lies beside it. */
  log(message: string): void {
    const folder = join(process.env.XDG_DATA_HOME || join(homedir(), ".local", "share"), "opencode", "log");
    appendFile(join(folder, `${PLUGIN_ID}.log`), `${new Date().toISOString()} ${message}\n`, () => {});
  }

  async inPlanMode(sessionID: string): Promise<boolean> {
    return (await this.#context.session.get({ sessionID })).agent === "plan";
  }

  async rivalLoop(sessionID: string): Promise<string | undefined> {
    // The call fails if the user has switched the built-in goal plugin off.
    const goal = await this.#context
      .rpc(GOAL)
      .get({ sessionID })
      .catch(() => undefined);
    return (goal as { status?: string } | undefined)?.status === "active" ? "/goal" : undefined;
  }

  async modelHasPrice(sessionID: string, named?: string): Promise<boolean> {
    const { session, model } = this.#context;
    const chosen = (await session.get({ sessionID })).model ?? (await model.default()).data;
    const info = (await model.list()).data.find(
      ({ id, providerID }) => `${providerID}/${id}` === (named ?? `${chosen?.providerID}/${chosen?.id}`),
    );
    return info?.cost.some(({ input, output }) => input > 0 || output > 0) ?? false;
  }

  readonly models: Host["models"] = {
    has: async (_, named) => {
      const wanted = splitVariant(named);
      const { data } = await this.#context.model.list();
      return data.some(({ id, providerID }) => providerID === wanted.providerID && id === wanted.modelID);
    },
    use: async (sessionID, named) => {
      const { session, model } = this.#context;
      const { providerID, modelID: id, variant } = splitVariant(named);
      const chosen = (await session.get({ sessionID })).model;
      const before = chosen ?? (await model.default()).data;
      await session.switchModel({ sessionID, model: { providerID, id, variant } });
      return before ? withVariant(before.providerID, before.id, chosen?.variant) : undefined;
    },
  };

  protected readonly shell = "shell";

  protected async permissionRules(sessionID: string): Promise<PermissionRule[]> {
    const [session, { data: agents }] = await Promise.all([
      this.#context.session.get({ sessionID }),
      this.#context.agent.list(),
    ]);
    // The default agent comes first.
    const agent = agents.find(({ id }) => id === session.agent) ?? agents[0];
    const rules = [...(agent?.permissions ?? []), ...(session.permissions ?? [])];
    return rules.map(({ action, resource, effect }) => [action, resource, effect]);
  }

  async findCommand(name: string): Promise<"runnable" | "out-of-reach" | "unknown"> {
    const [commands, skills] = await Promise.all([this.#context.command.list(), this.#context.skill.list()]);
    return lookUpCommand(name, [...commands.data.map((command) => command.name), ...skills.data.map(({ id }) => id)]);
  }

  async freshContext(from: string, title: string): Promise<string> {
    const { agent, model, permissions } = await this.#context.session.get({ sessionID: from });
    const { id } = await this.#context.session.create({
      title,
      agent,
      model,
      permissions,
      location: { directory: this.directory },
    });
    await this.#emit("follow", { from, to: id });
    return id;
  }

  async relaunch(sessionID: string): Promise<Relaunch> {
    const { agent, model } = await this.#context.session.get({ sessionID });
    return {
      opencode: process.execPath,
      agent,
      variant: model?.variant,
      model: model && `${model.providerID}/${model.id}`,
    };
  }

  async review(parentID: string, { prompt, model, signal }: ReviewRequest): Promise<string> {
    const { session } = this.#context;
    const named = model ? splitModel(model) : undefined;
    const choice = named
      ? { providerID: named.providerID, id: named.modelID }
      : (await session.get({ sessionID: parentID })).model;
    const { id: sessionID } = await session.create({
      parentID,
      title: REVIEW_TITLE,
      model: choice,
      permissions: REVIEWER_RULES.map(([action, resource, effect]) => ({ action, resource, effect })),
    });
    this.report(sessionID, { type: "spawned", parentId: parentID });
    signal.throwIfAborted();
    signal.addEventListener("abort", () => void this.interrupt(sessionID).catch(() => {}), { once: true });
    await session.prompt({ sessionID, text: prompt });
    await session.wait({ sessionID });
    const messages = await session.context({ sessionID });
    const failure = messages.findLast((message) => message.type === "idle")?.error;
    if (failure) throw new Error(failure.message);
    const last = messages.findLast((message) => message.type === "assistant");
    return last?.content.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n\n") ?? "";
  }
}
