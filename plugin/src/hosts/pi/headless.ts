import { isIdleTriggered } from "../../loop/definition.ts";
import { exitCodeOf, isActive, type Loop, USAGE_EXIT_CODE } from "../../loop/state.ts";
import type { Notice } from "../../runtime/host.ts";
import type { PiHost } from "./host.ts";

/** `pi -p` and `--mode json`. Pi exits as soon as its prompt is dealt with, so a loop has to hold that prompt open. */
export class Headless {
  readonly #host: PiHost;
  /** The loops that this run has driven. */
  readonly #driven = new Set<string>();
  #inCommand = false;
  #refused = false;

  constructor(host: PiHost) {
    this.#host = host;
  }

  #loops(): Loop[] {
    return this.#host.runtime.loops(this.#host.session.id);
  }

  tell({ text }: Notice): void {
    process.stderr.write(`${text}\n`);
    const active = this.#host.runtime.isRunning() ? this.#loops().filter(isActive) : [];
    // Every start is told, also one that came from the tool or from a message to a blocked loop.
    for (const { id, definition } of active) if (isIdleTriggered(definition)) this.#driven.add(id);
    // The agent could read a time-box's deadline from a file in the project.
    if (!active.some(({ definition }) => definition.kind === "timebox")) this.#host.log(text);
  }

  /** Runs a command, and whatever loop it starts, to the end. */
  async command(name: string, args: string): Promise<void> {
    const { runtime, session } = this.#host;
    let launchedAt: number | undefined;
    const onLaunch = (): void => {
      launchedAt = Date.now();
    };
    this.#inCommand = true;
    if ((await runtime.command(name, args, { sessionId: session.id, onLaunch })) === "refused") this.#refused = true;
    else if (launchedAt !== undefined) {
      for (const { id, updatedAt } of this.#loops()) if (updatedAt >= launchedAt) this.#driven.add(id);
      await runtime.finished(session.id);
      await session.atRest();
    }
    this.#inCommand = false;
  }

  /** For a loop that no command holds open, such as the tool's. Pi runs a prompt that is sent while it settles. */
  async outlast(): Promise<void> {
    const { runtime, session } = this.#host;
    if (this.#inCommand || this.#driven.size === 0) return;
    await runtime.nextPrompt(session.id);
    if (!runtime.isRunning()) await runtime.finished(session.id);
  }

  conclude(): void {
    const codes: number[] = this.#loops()
      .filter(({ id }) => this.#driven.has(id))
      .map(exitCodeOf);
    if (this.#refused) codes.push(USAGE_EXIT_CODE);
    if (codes.length === 0) return;
    // After an interrupted or failed reply Pi sets its own code, later than any of our handlers.
    process.once("exit", () => {
      process.exitCode = Math.max(...codes);
    });
  }
}
