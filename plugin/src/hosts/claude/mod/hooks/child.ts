import type { Handle, Line } from "./handle.ts";
import {
  type Address,
  type Call,
  carryOut,
  type Engine,
  type InputOf,
  type Mod,
  type OutputOf,
  type Result,
  reasonOf,
  STILL_AT_WORK,
} from "./protocol.ts";

const START = "plugin/src/hosts/claude/mod/start.js";
const KEPT_CHARACTERS = 1500;
const LOOK_EVERY_MS = 50;

/** The Node process that runs the engine, as a mod has no Node. It calls on its output, and is called over HTTP. */
export class Child {
  /** Resolves to why it is gone. */
  readonly ended: Promise<string>;
  readonly #claude: Handle;
  readonly #mod: Mod;
  readonly #address: Promise<Address>;
  #isStarting = true;
  #queue: Promise<unknown> = Promise.resolve();
  #calls = 0;

  constructor(claude: Handle, mod: Mod) {
    this.#claude = claude;
    this.#mod = mod;
    let listening: (address: Address) => void;
    const address = new Promise<Address>((resolve) => {
      listening = resolve;
    });
    // What a hook starts is killed if the user interrupts that hook, and what a timer starts is not.
    this.ended = new Promise((resolve) => claude.clock.after(0, () => resolve(this.#run(listening))));
    this.#address = Promise.race([address, this.ended.then((why) => Promise.reject(new Error(why)))]).finally(() => {
      this.#isStarting = false;
    });
  }

  async #run(listening: (address: Address) => void): Promise<string> {
    const argv = ["node", `${this.#claude.plugin.root}/${START}`];
    let [unread, said, hasRun] = ["", "", false];
    try {
      for await (const { stream, text } of this.#claude.process.spawn({ argv })) {
        hasRun = true;
        if (stream === "stderr") said = (said + text).slice(-KEPT_CHARACTERS);
        else unread += text;
        const lines = unread.split("\n");
        unread = lines.pop() ?? "";
        // A version manager's stand-in for `node` may print lines of its own.
        for (const message of lines.filter((line) => line.startsWith("{")).map((line) => JSON.parse(line))) {
          if ("token" in message) listening(message);
          else void this.#serve(message);
        }
      }
    } catch (error) {
      if (!hasRun) return `Auto Loop needs Node 20.17 or later on PATH, and "node" did not start: ${reasonOf(error)}`;
      said += reasonOf(error);
    }
    const next = this.#isStarting ? "" : "/auto-loop --resume continues a loop that was running.";
    return [`Auto Loop's process ${this.#isStarting ? "did not start" : "ended"}.`, said.trim(), next]
      .filter(Boolean)
      .join("\n");
  }

  async #serve(call: Call): Promise<void> {
    const result = await carryOut(this.#mod, call);
    await this.#post(this.#claude, `results/${call.id}`, result).catch(() => {});
  }

  async #post(line: Line, path: string, message: object): Promise<unknown> {
    const { url, socketPath, token } = await this.#address;
    const [headers, body] = [{ authorization: token }, JSON.stringify(message)];
    for (;;) {
      const { status, text } = await line.http.fetch(`${url}/${path}`, { method: "POST", headers, body, socketPath });
      if (status === STILL_AT_WORK) continue;
      const { value, error }: Result = status === 200 ? JSON.parse(text) : { error: `HTTP ${status} ${text}` };
      if (error !== undefined) throw new Error(error);
      return value;
    }
  }

  /** Polls with the hook's own clock: a hook has ten seconds, and only waits made through its `$` don't count. */
  async #started(line: Line): Promise<void> {
    while (this.#isStarting) await line.clock.sleep(LOOK_EVERY_MS);
  }

  /** For what the engine answers at once. These calls arrive in order. */
  tell<Name extends keyof Engine>(method: Name, ...[input]: InputOf<Engine[Name]>): Promise<OutputOf<Engine[Name]>> {
    const answer = this.#queue.then(() => this.#post(this.#claude, "calls", { id: ++this.#calls, method, input }));
    this.#queue = answer.catch(() => {});
    return answer as Promise<OutputOf<Engine[Name]>>;
  }

  /** For what may take long. It follows all that was told before, and holds nothing up. */
  async ask<Name extends keyof Engine>(
    line: Line,
    method: Name,
    ...[input]: InputOf<Engine[Name]>
  ): Promise<OutputOf<Engine[Name]>> {
    const told = this.#queue;
    await this.#started(line);
    await told;
    return (await this.#post(line, "calls", { id: ++this.#calls, method, input })) as OutputOf<Engine[Name]>;
  }
}
