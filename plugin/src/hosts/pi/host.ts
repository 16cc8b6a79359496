import { randomUUID } from "node:crypto";
import { EventEmitter, once } from "node:events";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Runtime } from "../../runtime/api.ts";
import type { Host, Notice, OutgoingPrompt, ReviewRequest } from "../../runtime/host.ts";
import { openRuntime } from "../../runtime/index.ts";
import { layoutOfPlugin } from "../../system/paths.ts";
import { splitModel } from "../common.ts";
import { LocalView } from "../live-view.ts";
import { type FlagValues, givenFlags, optionsFrom } from "./flags.ts";
import { Headless } from "./headless.ts";
import { appendLog } from "./log.ts";
import { relaunchOf } from "./relaunch.ts";
import { type Link, review } from "./reviewer.ts";
import { Session } from "./session.ts";
import { widgetIn } from "./widget.ts";

export type HostOf = (context: ExtensionContext) => PiHost;

/** These belong to the terminal, where no extension can type. */
const BUILT_IN_COMMANDS = [
  ...["settings", "model", "tree", "thinking", "scoped-models", "export", "import", "share", "bug", "copy", "name"],
  ...["session", "changelog", "hotkeys", "fork", "clone", "trust", "login", "logout", "new", "compact", "resume"],
  ...["reload", "quit"],
];

/** Without a model or its key Pi drops a prompt, and tells the sender nothing. */
async function lackOfModel({
  model,
  modelRegistry,
}: Pick<ExtensionContext, "model" | "modelRegistry">): Promise<string | undefined> {
  if (!model) return "Pi has no model selected";
  if (modelRegistry.hasConfiguredAuth(model)) return undefined;
  // `hasConfiguredAuth` reads a cache, which misses a key that was added since.
  const auth = await modelRegistry.getProviderAuth(model.provider).catch(() => undefined);
  return auth ? undefined : `Pi has no API key for ${model.provider}; set one, or use /login`;
}

/** Pi with one conversation open. This object survives `/reload`, but not a change of conversation. */
export class PiHost implements Host {
  readonly directory: string;
  readonly projectFolder: string;
  readonly userFolder: string;
  readonly maintenance = true;
  readonly session: Session;
  readonly runtime: Runtime;
  /** One of these two, by whether Pi has an interface. */
  readonly widget?: LocalView;
  readonly headless?: Headless;
  readonly relaunch?: Host["relaunch"];
  readonly #flags: FlagValues;
  readonly #links = new EventEmitter().setMaxListeners(0);
  #link?: Link;

  constructor(link: Link) {
    const { cwd, hasUI, sessionManager } = link.context;
    const id = sessionManager.getSessionId();
    ({
      directory: this.directory,
      projectFolder: this.projectFolder,
      userFolder: this.userFolder,
    } = layoutOfPlugin("pi", cwd));
    this.#link = link;
    this.#flags = givenFlags(link.pi);
    this.session = new Session(id, (event) => this.runtime.report(id, event));
    if (hasUI) this.relaunch = async () => relaunchOf(await this.#linked());
    this.runtime = openRuntime(this);
    if (hasUI) this.widget = new LocalView(this);
    else this.headless = new Headless(this);
  }

  /** A bad flag refuses each start, as a broken settings file does. */
  get options(): unknown {
    return optionsFrom(this.#flags);
  }

  link(link: Link): void {
    this.#link = link;
    this.widget?.attach(widgetIn(link.context));
    this.#links.emit("linked");
  }

  /** Until the next `link`, the runtime's calls wait. */
  unlink(): void {
    this.widget?.detach();
    this.#link = undefined;
  }

  async close(): Promise<void> {
    this.session.close();
    if (this.headless) await this.headless.conclude();
    else this.runtime.dispose();
    this.unlink();
  }

  async #linked(): Promise<Link> {
    while (!this.#link) await once(this.#links, "linked");
    return this.#link;
  }

  reaches(sessionId: string): boolean {
    return sessionId === this.session.id;
  }

  /** Attachments are left out: in Pi an `@path` is text, and the model reads the file itself. */
  async send(sessionId: string, { promptId, text, command }: OutgoingPrompt): Promise<void> {
    if (!this.reaches(sessionId)) throw new Error("its conversation is not open in this Pi");
    const { pi, context } = await this.#linked();
    const line = command ? `/${command.name} ${command.args}`.trimEnd() : text;
    const isCode = pi.getCommands().some(({ name, source }) => name === command?.name && source === "extension");
    const lack = isCode ? undefined : await lackOfModel(context);
    if (lack) return this.session.turnDown({ message: lack, cause: "auth" });
    if (isCode) this.session.expectCommand(promptId, line);
    else this.session.expectPrompt(promptId, line);
    // Without `deliverAs`, a prompt that meets a turn of the user's is dropped.
    pi.sendUserMessage(line, { deliverAs: "followUp", expandPromptTemplates: command !== undefined });
    this.widget?.refresh();
  }

  /** Does not wait for a link, as no turn runs during a reload. */
  async interrupt(sessionId: string): Promise<void> {
    if (!this.reaches(sessionId)) return;
    this.session.expectAbort();
    this.#link?.context.abort();
  }

  async notify(_: string, notice: Notice): Promise<void> {
    if (this.headless) return this.headless.tell(notice.text);
    const { ui } = (await this.#linked()).context;
    this.widget?.refresh();
    if (notice.weight !== "routine") ui.notify(notice.text, notice.level === "success" ? "info" : notice.level);
  }

  log(message: string): void {
    appendLog(this, message);
  }

  async modelHasPrice(_: string, named?: string): Promise<boolean> {
    const cost = (named ? await this.#findModel(named) : (await this.#linked()).context.model)?.cost;
    return Boolean(cost?.input || cost?.output);
  }

  async #findModel(named: string): Promise<ExtensionContext["model"]> {
    const { providerID, modelID } = splitModel(named);
    return (await this.#linked()).context.modelRegistry.find(providerID, modelID);
  }

  readonly models: Host["models"] = {
    has: async (_, named) =>
      !(await lackOfModel({
        modelRegistry: (await this.#linked()).context.modelRegistry,
        model: await this.#findModel(named),
      })),
    use: async (_, named) => {
      const [{ pi, context }, wanted] = await Promise.all([this.#linked(), this.#findModel(named)]);
      const { model } = context;
      if (!wanted || !(await pi.setModel(wanted))) throw new Error("Pi has no such model, or no key for it");
      return model && `${model.provider}/${model.id}`;
    },
  };

  /** Pi has no permission rules, so any command may run while the bash tool is on. */
  async mayRunUnasked(): Promise<boolean> {
    return (await this.#linked()).pi.getActiveTools().includes("bash");
  }

  async findCommand(name: string): Promise<"runnable" | "out-of-reach" | "unknown"> {
    const { pi } = await this.#linked();
    if (pi.getCommands().some((command) => command.name === name)) return "runnable";
    return BUILT_IN_COMMANDS.includes(name) ? "out-of-reach" : "unknown";
  }

  /** A new conversation would unload every extension, and end the schedules of this one. */
  async freshContext(sessionId: string): Promise<string> {
    if (this.reaches(sessionId)) this.session.wantsFreshContext = true;
    return sessionId;
  }

  async review(parentId: string, request: ReviewRequest): Promise<string> {
    const id = randomUUID();
    this.runtime.report(id, { type: "spawned", parentId });
    try {
      return await review({ id, runtime: this.runtime, linked: () => this.#linked() }, request);
    } finally {
      this.runtime.report(id, { type: "deleted" });
    }
  }
}
