import type { PluginInput } from "@opencode-ai/plugin";
import type { Agent } from "@opencode-ai/sdk/v2";
import type { Attachment, Host, Notice, OutgoingPrompt, Relaunch, ReviewRequest } from "../../runtime/host.ts";
import { PLUGIN_ID, splitModel } from "../common.ts";
import {
  hostCommandName,
  lookUpCommand,
  type PermissionRule,
  REVIEW_TITLE,
  REVIEWER_RULES,
  splitVariant,
  toastDuration,
  withVariant,
} from "../opencode.ts";
import { OpenCodeHost, type Report } from "../opencode-host.ts";
import { failureOf, type HostError, Session, type Speaker } from "./session.ts";

/** Marks the parts that we made. */
export interface Mark {
  promptId?: string;
  note?: Notice["level"];
  command?: { name: string; args: string; attachments: Attachment[] };
}

/** What the server says of a session, beyond what the plugin client's older typings know. */
interface SessionInfo {
  agent?: string;
  model?: { id: string; providerID: string; variant?: string };
  permission?: Agent["permission"];
}

/** For every call. `opencode serve` drops a connection after six idle seconds, with any request that is just using it. */
const UNPOOLED = { headers: { connection: "close" } };

/** Without this, the client reports an HTTP error as a success with no data. */
const STRICT = { ...UNPOOLED, throwOnError: true } as const;

const TOAST_LINES = 10;

export class OpenCode1Host extends OpenCodeHost<Session> implements Host {
  readonly sessions = new Map<string, Session>();
  readonly #client: PluginInput["client"];

  constructor({ client, directory }: PluginInput, options: unknown, report: Report) {
    super(directory, options, report, Session);
    this.#client = client;
  }

  async #info(id: string): Promise<SessionInfo> {
    return (await this.#client.session.get({ path: { id }, ...STRICT })).data as SessionInfo;
  }

  /** The agent and model to prompt with. After a restart, they come from the host's record of the conversation. */
  async #speaker(id: string): Promise<Speaker> {
    const known = this.session(id).speaker;
    if (known) return known;
    const { agent, model } = await this.#info(id);
    const variant = model?.variant === "default" ? undefined : model?.variant;
    return { agent, variant, model: model && { providerID: model.providerID, modelID: model.id } };
  }

  /** `opencode run` gives itself away by the rules that it sets, with or without `--attach`. */
  async isHeadless(id: string): Promise<boolean> {
    const { permission = [] } = await this.#info(id);
    return ["question", "plan_enter"].every((name) =>
      permission.some((rule) => rule.permission === name && rule.action === "deny"),
    );
  }

  async send(id: string, prompt: OutgoingPrompt): Promise<void> {
    const session = this.session(id);
    await session.noteWritten;
    session.expectingPrompt = true;
    await this.#submit(id, prompt).catch((error) => {
      // No turn will come, and notes would be held back for it.
      session.expectingPrompt = false;
      throw error;
    });
  }

  async #submit(id: string, prompt: OutgoingPrompt): Promise<void> {
    const session = this.session(id);
    const { promptId, text, attachments, command } = prompt;
    if (session.takeOverMessage && !command && attachments.length === 0) return session.takeOverMessage(prompt);
    const speaker = await this.#speaker(id);
    const files = attachments.map(({ url, name, mime }) => ({ type: "file" as const, url, filename: name, mime }));
    if (command) {
      const name = hostCommandName(command.name);
      session.commandPrompt = { name, promptId };
      const model = speaker.model && `${speaker.model.providerID}/${speaker.model.modelID}`;
      const body = { ...speaker, model, command: name, arguments: command.args };
      // This call lasts for the whole turn.
      this.#client.session
        .command({ path: { id }, body, ...UNPOOLED })
        .catch((error) => this.log(`/${command.name}: ${error}`));
      return;
    }
    const parts = [{ type: "text" as const, text, metadata: { [PLUGIN_ID]: { promptId } } }, ...files];
    await this.#client.session.promptAsync({ path: { id }, body: { ...speaker, parts }, ...STRICT });
  }

  /** Never rejects. */
  async reportUndo(id: string, messageID: string): Promise<void> {
    const message = await this.#client.session.message({ path: { id, messageID }, ...UNPOOLED }).catch(() => undefined);
    if (message?.data) this.report(id, { type: "undone", since: message.data.info.time.created });
  }

  async interrupt(id: string): Promise<void> {
    const interruption = this.#client.session.abort({ path: { id }, ...STRICT });
    this.session(id).interruption = interruption.catch(() => {});
    await interruption;
  }

  async notify(id: string, notice: Notice): Promise<void> {
    // An ending, or a text too long for a toast, gets its note after the turn. A status would be stale by then.
    const isWorthKeeping = notice.level !== "info" || notice.text.split("\n").length > TOAST_LINES;
    const session = notice.weight === "lasting" ? this.sessions.get(id) : undefined;
    const noted = session?.isFree === true;
    if (noted) await this.writeNote(id, notice);
    else if (isWorthKeeping) session?.heldNotes.push(notice);
    // An answer's note is in plain view. An ending's may not be, so a short toast points to it.
    if (noted && notice.level === "info") return;
    const shown: Notice = noted ? { ...notice, text: notice.text.split("\n")[0] ?? "", weight: "routine" } : notice;
    const body = { title: "Auto Loop", message: shown.text, variant: notice.level, duration: toastDuration(shown) };
    await this.#client.tui.showToast({ body, ...STRICT });
  }

  /** Leaves a notice in the transcript, where the model never sees it. In a running turn it would cost a call. */
  writeNote(id: string, { text, level }: Notice): Promise<unknown> {
    const session = this.session(id);
    const parts = [{ type: "text" as const, text, ignored: true, metadata: { [PLUGIN_ID]: { note: level } } }];
    const write = async (): Promise<unknown> =>
      this.#client.session.prompt({
        path: { id },
        body: { ...(await this.#speaker(id)), noReply: true, parts },
        ...UNPOOLED,
      });
    session.noteWritten = session.noteWritten
      .then(write)
      .catch((error) => this.log(`a note was not written: ${error}`));
    return session.noteWritten;
  }

  log(message: string): void {
    this.#client.app
      .log({ body: { service: PLUGIN_ID, level: "info", message: `${PLUGIN_ID}: ${message}` }, ...UNPOOLED })
      .catch(() => {});
  }

  async inPlanMode(id: string): Promise<boolean> {
    return (await this.#speaker(id)).agent === "plan";
  }

  async modelHasPrice(id: string, named?: string): Promise<boolean> {
    const [speaker, { data }] = await Promise.all([this.#speaker(id), this.#client.config.providers(STRICT)]);
    const model = named ? splitModel(named) : speaker.model;
    const cost = data.providers.find((provider) => provider.id === model?.providerID)?.models[model?.modelID ?? ""]
      ?.cost;
    return Boolean(cost?.input || cost?.output);
  }

  readonly models: Host["models"] = {
    has: async (_, named) => {
      const { providerID, modelID } = splitVariant(named);
      const { data } = await this.#client.config.providers(STRICT);
      return data.providers.some(({ id, models }) => id === providerID && modelID in models);
    },
    use: async (id, named) => {
      const [before, { variant, ...model }] = [await this.#speaker(id), splitVariant(named)];
      this.session(id).speaker = { agent: before.agent, model, variant };
      return before.model && withVariant(before.model.providerID, before.model.modelID, before.variant);
    },
  };

  protected readonly shell = "bash";

  protected async permissionRules(id: string): Promise<PermissionRule[]> {
    const [speaker, info, { data }] = await Promise.all([
      this.#speaker(id),
      this.#info(id),
      this.#client.app.agents(STRICT),
    ]);
    const agents = data as unknown as Agent[];
    // The default agent comes first.
    const agent = agents.find(({ name }) => name === speaker.agent) ?? agents[0];
    const rules = [...(agent?.permission ?? []), ...(info.permission ?? [])];
    return rules.map(({ permission, pattern, action }) => [permission, pattern, action]);
  }

  async openTodos(id: string): Promise<string[]> {
    const { data } = await this.#client.session.todo({ path: { id }, ...STRICT });
    return data.filter(({ status }) => status === "pending" || status === "in_progress").map(({ content }) => content);
  }

  async findCommand(name: string): Promise<"runnable" | "out-of-reach" | "unknown"> {
    const { data } = await this.#client.command.list(STRICT);
    return lookUpCommand(
      name,
      data.map((command) => command.name),
    );
  }

  async freshContext(id: string, title: string): Promise<string> {
    const [speaker, { permission }] = await Promise.all([this.#speaker(id), this.#info(id)]);
    const body = { title, permission };
    const { data } = await this.#client.session.create({ body, ...STRICT });
    this.session(data.id).speaker = speaker;
    this.session(id).expectingPrompt = false;
    const follow = { type: "tui.session.select", properties: { sessionID: data.id } };
    await this.#client.tui.publish({ body: follow as never, ...UNPOOLED });
    return data.id;
  }

  async relaunch(id: string): Promise<Relaunch> {
    const { agent, model, variant } = await this.#speaker(id);
    return { opencode: process.execPath, agent, variant, model: model && `${model.providerID}/${model.modelID}` };
  }

  async review(parentID: string, { prompt, model, signal }: ReviewRequest): Promise<string> {
    const speaker = await this.#speaker(parentID);
    const permission = REVIEWER_RULES.map(([permission, pattern, action]) => ({ permission, pattern, action }));
    const child = { parentID, title: REVIEW_TITLE, permission };
    const {
      data: { id },
    } = await this.#client.session.create({ body: child, ...STRICT });
    this.report(id, { type: "spawned", parentId: parentID });
    signal.throwIfAborted();
    signal.addEventListener("abort", () => void this.interrupt(id).catch(() => {}), { once: true });
    const choice = model ? { model: splitModel(model) } : { model: speaker.model, variant: speaker.variant };
    const body = { ...choice, parts: [{ type: "text" as const, text: prompt }] };
    const { data } = await this.#client.session.prompt({ path: { id }, body, ...STRICT });
    if (data.info.error) throw new Error(failureOf(data.info.error as HostError).message);
    return data.parts.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n\n");
  }
}
