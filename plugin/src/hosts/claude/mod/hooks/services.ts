import type { Handle } from "./handle.ts";
import type { Mod } from "./protocol.ts";

const READ_ONLY_REVIEWER = {
  name: "reviewer",
  description: "Reviews the work of a loop.",
  prompt: "You review another agent's work. You can read the project, and cannot change it.",
  tools: ["Read", "Grep", "Glob"],
  permissionMode: "dontAsk",
};

export const markOf = (directory: string): string => `loops in ${directory}`;

/** What the child may have Claude Code do. */
export class Services implements Mod {
  /** The main conversation's turn in progress. */
  turnId?: string;
  /** A loop's model, in place of the one that the user chose. `/model` would save it as their default. */
  otherModel?: string;
  /** Agents whose ending must not start a turn. */
  readonly silenced = new Set<string>();
  readonly #claude: Handle;

  constructor(claude: Handle) {
    this.#claude = claude;
  }

  async submit(text: string): Promise<void> {
    const { drop } = await this.#claude.prompt.submit({ text, asUser: true });
    if (drop !== undefined) throw new Error(drop);
  }

  async runCommand({ name, args }: { name: string; args: string }): Promise<void> {
    await this.#claude.command.run({ command: name, args });
  }

  listCommands(): Promise<{ name: string; source: string }[]> {
    return this.#claude.command.list();
  }

  async clear(): Promise<string> {
    await this.#claude.command.run({ command: "clear" });
    return this.#claude.session.id();
  }

  /** A failure is ignored, as the turn may have ended by itself meanwhile. */
  async abort(): Promise<void> {
    if (this.turnId) await this.#claude.turn.abort({ turnId: this.turnId }).catch(() => {});
  }

  model(): Promise<string> {
    return this.#claude.session.model();
  }

  async useModel(model: string): Promise<string> {
    const chosen = await this.model();
    const before = this.otherModel ?? chosen;
    this.otherModel = model === chosen ? undefined : model;
    return before;
  }

  async startReviewer({ prompt, model: named }: { prompt: string; model?: string }): Promise<string> {
    const model = named ?? this.otherModel ?? "inherit";
    // A spawn takes only an alias for its model, and a definition takes any name.
    const { agent } = await this.#claude.agent.register({ ...READ_ONLY_REVIEWER, model });
    const call = { subagentType: agent, description: "Review the loop's work", prompt };
    const { agentId, deny } = await this.#claude.agent.spawn(call);
    if (!agentId) throw new Error(deny);
    this.silenced.add(agentId);
    return agentId;
  }

  async stopAgent(agentId: string): Promise<void> {
    this.silenced.add(agentId);
    await this.#claude.tool.call({ tool: "TaskStop", task_id: agentId });
  }

  async permissionFor(command: string): Promise<"allow" | "ask" | "deny"> {
    return (await this.#claude.tool.check({ tool: "Bash", input: { command } })).decision;
  }

  /** The dialog rejects when it is dismissed. */
  async confirm(question: string): Promise<boolean> {
    return (await this.#claude.ui.ask(question, ["Yes", "No"]).catch(() => "No")) === "Yes";
  }

  /** Claude Code garbles a line break. */
  show(text: string): void {
    for (const line of text.split("\n")) if (line.trim()) this.#claude.ui.log(line);
  }

  showStatus(line: string): void {
    this.#claude.ui.status(line || undefined);
  }

  log(text: string): void {
    this.#claude.ui.log(text, { to: "debug" });
  }

  remember({ directory, hasLoops }: { directory: string; hasLoops: boolean }): Promise<void> {
    return hasLoops ? this.#claude.store.set(markOf(directory), true) : this.#claude.store.delete(markOf(directory));
  }
}
