import { messageOf, Refusal } from "../../../../basics/refusal.ts";
import { isActive, isLive, wakesOnMessage } from "../../../../engine/loop.ts";
import { USAGE_EXIT_CODE } from "../../../../engine/status.ts";
import type { Runtime } from "../../../../runtime/api.ts";
import { commands } from "../../../../runtime/catalog.ts";
import type { Host, Notice, OutgoingPrompt, ReviewRequest } from "../../../../runtime/host.ts";
import { openRuntime } from "../../../../runtime/index.ts";
import { Records } from "../../../../store/records.ts";
import { worktreesOn } from "../../../../store/worktrees.ts";
import { LAYOUTS } from "../../../../system/paths.ts";
import { plainText } from "../../../../system/terminal.ts";
import { LocalView } from "../../../live-view.ts";
import { commandName, withOurNames } from "../hooks/names.ts";
import type { Happening, Opening, ToolUse } from "../hooks/protocol.ts";
import type { Channel } from "./channel.ts";
import { Session } from "./session.ts";
import { statusLineOf } from "./status-line.ts";

const ZERO_WIDTH_SPACE = "\u200b";
const NO_TERMINAL =
  'Under "claude -p" a loop would end with its first turn. Use: auto-loop run --host claude "<task>", or --resume.';

/** Claude Code with one conversation open. */
export class ClaudeHost implements Host {
  readonly directory: string;
  readonly projectFolder: string;
  readonly userFolder: string;
  readonly runtime: Runtime;
  readonly session: Session;
  readonly relaunch?: Host["relaunch"];
  /** Claude Code has no list of its models to look one up in. */
  readonly models: Host["models"] = { has: async () => true, use: (_, model) => this.#mod.call("useModel", model) };
  readonly #mod: Channel;
  readonly #records: Records;
  /** None under `claude -p`. */
  readonly #status?: LocalView;
  /** The notices since the last command or prompt: the output of `claude -p`, and what a fresh context would wipe. */
  #recent: string[] = [];
  /** Claude Code's own id for the conversation. Nothing while a loop has it cleared. */
  #onScreen?: string;

  constructor(mod: Channel, { sessionId, directory, isInteractive }: Opening) {
    const layout = LAYOUTS.claude(directory);
    ({ directory: this.directory, projectFolder: this.projectFolder, userFolder: this.userFolder } = layout);
    this.#mod = mod;
    this.#onScreen = sessionId;
    this.#records = new Records(layout);
    this.runtime = openRuntime(this);
    this.session = new Session(sessionId, this.runtime);
    if (!isInteractive) return;
    this.relaunch = async () => ({ model: await mod.call("model") });
    this.#status = new LocalView(this);
    this.#status.attach(statusLineOf(mod));
    this.runtime.report(sessionId, { type: "opened" });
    this.#refresh();
  }

  continuesIn(sessionId: string): boolean {
    return this.#onScreen === undefined || this.#onScreen === sessionId;
  }

  close(): void {
    this.session.log.close();
    this.runtime.dispose();
    this.#status?.detach();
  }

  note(happening: Happening): void {
    if (happening.type === "prompted" && happening.byUser) this.#status?.seen();
    const isAbort = happening.type === "turn-over" && happening.reason === "aborted" && !happening.agentId;
    if (isAbort && this.runtime.isLoopTurn(this.session.id)) this.#stopHelpers();
    this.session.note(happening);
  }

  async command(name: string, args: string): Promise<{ text: string; exitCode: number }> {
    this.#status?.seen();
    this.#recent = [];
    const onLaunch = (): void => {
      if (!this.#status) throw new Refusal(NO_TERMINAL);
    };
    const outcome = await this.runtime.command(name, args, { sessionId: this.session.id, onLaunch });
    return { text: this.#recent.join("\n"), exitCode: outcome === "refused" ? USAGE_EXIT_CODE : 0 };
  }

  tool({ name, input, agentId }: ToolUse): Promise<string> {
    const approve = (proposed: string[]): Promise<void> => this.#approve(proposed);
    return this.runtime.tool(name, input, { sessionId: agentId ?? this.session.id, approve });
  }

  /** A mod can ask what the user's rules say of a command, but can't open the permission dialog without running it. */
  async #approve(proposed: string[]): Promise<void> {
    const decisions = await Promise.all(proposed.map((command) => this.#mod.call("permissionFor", command)));
    if (decisions.every((decision) => decision === "allow")) return;
    const question = `Let the loop run these checks: ${plainText(proposed.join(", "))}?`;
    if (decisions.includes("deny") || !(await this.#mod.call("confirm", question)))
      throw new Error("The user did not allow these checks. No loop was started.");
  }

  #refresh(): void {
    this.#status?.refresh();
    const hasLoops =
      this.#records.list().some(({ loop, unannounced }) => unannounced || isLive(loop) || wakesOnMessage(loop)) ||
      worktreesOn(this).some(({ origin }) => origin.isAwaited);
    this.#mod.call("remember", { directory: this.directory, hasLoops }).catch((error) => this.log(messageOf(error)));
  }

  reaches(sessionId: string): boolean {
    return this.#status !== undefined && sessionId === this.session.id;
  }

  /** Attachments are left out: a mod's prompt is text, and the model reads an `@path` itself. */
  async send(sessionId: string, { promptId, text, command }: OutgoingPrompt): Promise<void> {
    if (!this.reaches(sessionId)) throw new Error("its conversation is not open in this Claude Code");
    this.#recent = [];
    // Claude Code refuses a prompt that starts like a command, as one that starts with a path does.
    const inert = text.replace(/^(?=\s*\/)/, ZERO_WIDTH_SPACE);
    this.session.expect(promptId, inert);
    this.#status?.refresh();
    try {
      await (command ? this.#mod.call("runCommand", command) : this.#mod.call("submit", inert));
    } catch (error) {
      this.session.withdraw();
      throw error;
    }
    if (command) this.session.commandRan(promptId);
  }

  async interrupt(sessionId: string): Promise<void> {
    if (!this.reaches(sessionId)) return;
    this.#stopHelpers();
    this.session.endIfWaiting();
    await this.#mod.call("abort");
  }

  /** A subagent in the background outlives its turn, and would start another with its report. */
  #stopHelpers(): void {
    for (const agentId of this.session.dismissHelpers()) this.#stop(agentId);
  }

  #stop(agentId: string): void {
    this.#mod.call("stopAgent", agentId).catch((error) => this.log(messageOf(error)));
  }

  async notify(_: string, notice: Notice): Promise<void> {
    const text = withOurNames(notice.text);
    if (this.#status) this.#refresh();
    if (this.#status && notice.weight === "routine") return;
    this.#recent.push(text);
    if (this.#status) await this.#mod.call("show", text);
  }

  log(message: string): void {
    this.#mod.call("log", message).catch(() => {});
  }

  async mayRunUnasked(_: string, command: string): Promise<boolean> {
    return (await this.#mod.call("permissionFor", command)) === "allow";
  }

  async findCommand(name: string): Promise<"runnable" | "out-of-reach" | "unknown"> {
    const found = (await this.#mod.call("listCommands")).find((command) => command.name === name);
    if (!found) return "unknown";
    const isOurs = commands().some((page) => commandName(page.name) === name);
    return isOurs || found.source === "builtin" ? "out-of-reach" : "runnable";
  }

  async freshContext(sessionId: string): Promise<string> {
    if (!this.reaches(sessionId)) return sessionId;
    let onScreen = this.#onScreen;
    this.#onScreen = undefined;
    try {
      onScreen = await this.#mod.call("clear");
    } finally {
      this.#onScreen = onScreen;
    }
    await this.#mod.call("show", this.#recent.join("\n"));
    // Only the loop that asked would move to the new id, and the schedules beside it would be out of reach.
    if (this.runtime.loops(sessionId).filter(isActive).length === 1) this.session.id = onScreen;
    return this.session.id;
  }

  async review(_: string, { prompt, model, signal }: ReviewRequest): Promise<string> {
    const agentId = await this.#mod.call("startReviewer", { prompt, model: model?.replace(/^anthropic\//, "") });
    try {
      return await this.session.answerOf(agentId, signal);
    } finally {
      if (signal.aborted) this.#stop(agentId);
    }
  }
}
