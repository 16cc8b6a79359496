import { isAgentWriting } from "../conversation/state.ts";
import { payerOf } from "../conversation/turns.ts";
import { isIdleTriggered } from "../engine/definition.ts";
import { belongsTo, hasTurnOut, isActive, type Loop } from "../engine/loop.ts";
import { briefingOf } from "../engine/signals/index.ts";
import { render } from "../messages/prompts.ts";
import type { CommandCall, Runtime, ToolContext, ToolStart } from "./api.ts";
import { runCommand } from "./commands/index.ts";
import { resumeAnswered } from "./commands/tell.ts";
import type { Host, HostEvent } from "./host.ts";
import { onHostEvent, showCall } from "./host-events.ts";
import { Project } from "./project.ts";
import { recover, shelve } from "./recovery.ts";
import { runTool } from "./tools.ts";
import { endingsOf } from "./worktrees/endings.ts";

/** The runtime as adapters see it. `Runtime` states each method's contract. */
export class ProjectRuntime implements Runtime {
  readonly #project: Project;

  constructor(host: Host) {
    const project = new Project(host);
    this.#project = project;
    project.onAnswered = (loop) => void project.background.run(resumeAnswered(project, loop));
    project.background.attempt(() => recover(project));
  }

  attach(host: Host): void {
    this.#project.host = host;
  }

  command(name: string, args: string, call: CommandCall): Promise<"answered" | "refused"> {
    return runCommand({ ...call, project: this.#project }, name, args);
  }

  tool(name: string, input: unknown, context: ToolContext): Promise<string> {
    return runTool(this.#project, name, input, context);
  }

  report(sessionId: string, event: HostEvent): void {
    this.#project.background.attempt(() => onHostEvent(this.#project, sessionId, event));
  }

  mayCallModel(sessionId: string): boolean {
    let refused = false;
    this.#project.background.attempt(() => {
      const { state } = this.#project.conversation(sessionId);
      const payer = payerOf(state, this.#project.loopsInHand(state.id), sessionId !== state.id);
      if (!payer) return;
      const runner = this.#project.open(payer.loopId);
      const effects = runner?.dispatch({
        type: "model-call",
        ...payer,
        counts: runner.turnWatch.count(payer.promptId, sessionId),
      });
      refused = effects?.some(({ type }) => type === "interrupt") ?? false;
    });
    return !refused;
  }

  async beforeTool(sessionId: string, call: ToolStart): Promise<void> {
    const { callId, mayWrite } = call;
    const project = this.#project;
    const conversation = project.conversation(sessionId);
    project.background.attempt(() => showCall(project, conversation, call));
    if (!mayWrite) return;
    const runners = project.runnersIn(conversation.state.id);
    // What has changed up to here is not this call's doing.
    await Promise.all(
      runners.flatMap(({ recorder, watcher }) => [
        recorder.hasRead(),
        !isAgentWriting(conversation.state) && watcher?.poll(),
      ]),
    );
    for (const runner of project.runners()) project.background.attempt(() => runner.takeEdits());
    conversation.state = { ...conversation.state, writing: [...conversation.state.writing, callId] };
    await Promise.all(runners.map(({ writeWatch, loop }) => writeWatch?.follow(loop, conversation.state)));
  }

  async afterTool(sessionId: string): Promise<void> {
    const project = this.#project;
    const runners = project.runnersIn(project.conversation(sessionId).state.id);
    await Promise.all(runners.map(({ checkout }) => checkout.hasLooked()));
  }

  #speaker(sessionId: string): Loop | undefined {
    const { state } = this.#project.conversation(sessionId);
    const promptId = state.promptId ?? (state.notified ? state.lastPromptId : undefined);
    return this.#project.loopsInHand(sessionId).find((loop) => hasTurnOut(loop) && loop.turn?.promptId === promptId);
  }

  isLoopTurn(sessionId: string): boolean {
    return this.#speaker(sessionId) !== undefined;
  }

  briefing(sessionId: string): string | undefined {
    const loop = this.#speaker(sessionId);
    const prompt = loop && briefingOf(loop);
    return prompt && render(prompt);
  }

  async nextPrompt(sessionId: string): Promise<void> {
    const project = this.#project;
    const conversation = project.conversation(sessionId);
    await project.background.until(() => {
      const loops = project.loopsInHand(sessionId);
      const { busy, heldInPlanMode, awaitsJobs } = conversation.state;
      const atWork = loops.some((loop) => isActive(loop) && isIdleTriggered(loop.definition));
      return busy || heldInPlanMode || awaitsJobs || !atWork || loops.some(({ phase }) => phase.name === "sent");
    });
    await Promise.all(project.runnersIn(sessionId).map(({ sending }) => sending));
  }

  async finished(sessionId: string): Promise<Loop[]> {
    const project = this.#project;
    await project.background.until(
      () => !project.runners().some(({ loop }) => isActive(loop) && belongsTo(loop, sessionId)),
    );
    await project.background.quiet();
    return this.loops(sessionId);
  }

  loops(sessionId: string): Loop[] {
    return this.#project.loopsOf(sessionId);
  }

  isRunning(): boolean {
    return this.#project.isRunning() || endingsOf(this.#project).isWaiting;
  }

  dispose(): void {
    this.#project.background.attempt(() => shelve(this.#project));
    endingsOf(this.#project).close();
    this.#project.close();
  }
}
