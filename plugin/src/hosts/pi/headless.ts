import { EventEmitter, once } from "node:events";
import { exitCodeOfRun, holdingOpen, launchedBetween, mayLogNotices } from "../../conversation/headless.ts";
import { isActive, type Loop } from "../../engine/loop.ts";
import { endingNotice } from "../../messages/notices.ts";
import { plainText } from "../../system/terminal.ts";
import type { SessionHost } from "./session.ts";

/** `pi -p` and `--mode json`. Pi exits as soon as its prompt is dealt with, so a loop has to hold that prompt open. */
export class Headless {
  readonly #host: SessionHost;
  /** The loops that this run waits for and takes its exit code from. */
  readonly #ownIds = new Set<string>();
  readonly #notices = new EventEmitter();
  #inCommand = false;
  #refused = false;

  constructor(host: SessionHost) {
    this.#host = host;
  }

  #loops(): Loop[] {
    return this.#host.runtime.loops(this.#host.session.id);
  }

  #ownLoops(): Loop[] {
    return this.#loops().filter(({ id }) => this.#ownIds.has(id));
  }

  #adopt(loops: Loop[]): void {
    if (this.#ownIds.size === 0 && loops.length > 0) process.on("SIGINT", this.#onCtrlC);
    for (const { id } of loops) this.#ownIds.add(id);
  }

  /** Pi dies of a Ctrl+C on the spot, and closes in good order only on SIGTERM. A second Ctrl+C is left to it. */
  readonly #onCtrlC = async (): Promise<void> => {
    const { runtime, session } = this.#host;
    const active = this.#ownLoops().filter(isActive);
    await Promise.all(active.map(({ id }) => runtime.command("loop-pause", id, { sessionId: session.id })));
    process.off("SIGINT", this.#onCtrlC);
    process.emit("SIGTERM", "SIGTERM");
  };

  tell(text: string): void {
    process.stderr.write(`${text}\n`);
    const loops = this.#host.runtime.isRunning() ? this.#loops() : [];
    // Every start has a notice, so this also finds loops begun by the tool or by a message to a blocked loop.
    this.#adopt(holdingOpen(loops));
    if (mayLogNotices(loops)) this.#host.log(text);
    this.#notices.emit("told");
  }

  /** Runs a command, and whatever loop it starts, to the end. */
  async command(name: string, args: string): Promise<void> {
    const { runtime, session } = this.#host;
    let before: Loop[] | undefined;
    const onLaunch = (): void => {
      before ??= this.#loops();
    };
    this.#inCommand = true;
    if ((await runtime.command(name, args, { sessionId: session.id, onLaunch })) === "refused") this.#refused = true;
    else if (before) {
      this.#adopt(launchedBetween(before, this.#loops()));
      // A loop that passes to another process ends here with no notice.
      await Promise.race([this.#ownEndings(), runtime.finished(session.id)]);
      await this.#aftermath();
      await session.atRest();
    }
    this.#inCommand = false;
  }

  async #ownEndings(): Promise<void> {
    while (this.#ownLoops().some(isActive)) await once(this.#notices, "told");
  }

  /** Waits for `onStop`. Beside a schedule that is still active, that has to be left to `conclude`. */
  async #aftermath(): Promise<void> {
    const { runtime, session } = this.#host;
    if (!runtime.isRunning()) await runtime.finished(session.id);
  }

  /** For a loop that no command holds open, such as the tool's. Pi runs a prompt that is sent while it settles. */
  async outlast(): Promise<void> {
    const { runtime, session } = this.#host;
    if (this.#inCommand || this.#ownIds.size === 0) return;
    await runtime.nextPrompt(session.id);
    await this.#aftermath();
  }

  /** Closes the runtime, tells of the loops that this stops, waits for `onStop` and sets the exit code. */
  async conclude(): Promise<void> {
    const { runtime, session } = this.#host;
    const cutShort = this.#ownLoops().flatMap((loop) => (isActive(loop) ? [loop.id] : []));
    runtime.dispose();
    const loops = this.#ownLoops();
    // The runtime would hold these endings until the user comes back, which a script never does.
    for (const loop of loops)
      if (cutShort.includes(loop.id) && !isActive(loop)) this.tell(plainText(endingNotice(loop)));
    process.off("SIGINT", this.#onCtrlC);
    const code = exitCodeOfRun(loops, this.#refused);
    if (code === undefined) return;
    // After an interrupted or failed reply Pi sets its own code, later than any of our handlers.
    process.once("exit", () => {
      process.exitCode = code;
    });
    await runtime.finished(session.id);
  }
}
