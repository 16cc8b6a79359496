import type { Address, HostEvent, Input, Notice, Selection } from "./driver.ts";
import type { Host } from "./host.ts";
import { Playback } from "./script.ts";

export interface InputOptions extends Selection {
  files?: string[];
}

export interface Permission {
  /** The request in the host's own shape. */
  details: unknown;
  allow(): Promise<void>;
  /** With a message the turn goes on; without one it ends. */
  reject(message?: string): Promise<void>;
}

export interface Question {
  details: unknown;
  reply(answer: string): Promise<void>;
  reject(): Promise<void>;
}

/** One conversation, from the seats of its user and its model. */
export class Conversation extends Playback implements Address {
  readonly id: string;
  readonly directory: string;
  readonly #host: Host;
  readonly #context: () => string;
  readonly #firstEvent: number;
  readonly #handedOut = new Set<HostEvent>();
  #selection: Selection;

  constructor(host: Host, { id, directory }: Address, context: () => string, firstEvent: number, selection: Selection) {
    super(host.waiter, context);
    this.id = id;
    this.directory = directory;
    this.#host = host;
    this.#context = context;
    this.#firstEvent = firstEvent;
    this.#selection = selection;
  }

  /** The host's `XDG_STATE_HOME`, which holds the loops' records. */
  get stateHome(): string {
    return this.#host.env.XDG_STATE_HOME ?? "";
  }

  /** On OpenCode 1 these include the notices of other conversations in the same directory. */
  get notices(): Notice[] {
    return this.#events().flatMap((event) => (event.type === "notice" ? [event.notice] : []));
  }

  /** Types a slash command. Resolves once the host has taken it, and never waits for a turn. */
  async command(line: string, options: InputOptions = {}): Promise<void> {
    const [, name, text = ""] = /^\/(\S+)\s?(.*)$/s.exec(line) ?? [];
    if (!name) throw new Error(`Not a slash command: ${line}`);
    await this.#host.connection.command(this, name, this.#input(text, options));
  }

  /** Types a message. Resolves once a turn is under way or the message is queued in one. */
  async say(text: string, options: InputOptions = {}): Promise<void> {
    await this.#startTurn(() => this.#host.connection.say(this, this.#input(text, options)));
  }

  compact(): Promise<void> {
    return this.#startTurn(() => this.#host.connection.compact(this));
  }

  /** Resolves once the host has begun and ended a turn of its own, which `cause` sets off. */
  async turnAfter(cause: () => void): Promise<void> {
    await this.#startTurn(async () => cause());
    await this.idle();
  }

  /** Presses Esc. */
  abort(): Promise<void> {
    return this.#host.connection.abort(this);
  }

  /** Takes back the last user message and the file changes since. */
  undo(): Promise<void> {
    return this.#host.connection.undo(this);
  }

  remove(): Promise<void> {
    return this.#host.connection.remove(this);
  }

  /** Waits for a matching notice, past or future, that no earlier call has returned. */
  notice(pattern: RegExp = /(?:)/): Promise<Notice> {
    return this.#next(`a notice matching ${pattern}`, (event) =>
      event.type === "notice" && event.notice.message.search(pattern) >= 0 ? event.notice : undefined,
    );
  }

  permission(): Promise<Permission> {
    return this.#next("a permission request", (event) => {
      if (event.type !== "permission") return;
      return {
        details: event.details,
        allow: () => this.#host.connection.decide(this, event.requestId, "once"),
        reject: (message) => this.#host.connection.decide(this, event.requestId, "reject", message),
      };
    });
  }

  question(): Promise<Question> {
    return this.#next("a question", (event) => {
      if (event.type !== "question") return;
      return {
        details: event.details,
        reply: (answer) => this.#host.connection.answer(this, event.requestId, answer),
        reject: () => this.#host.connection.answer(this, event.requestId),
      };
    });
  }

  /** Waits until the host has scheduled a retry of a failed model call. */
  async retrying(): Promise<void> {
    await this.#next("the host to schedule a retry", (event) => event.type === "retrying");
  }

  /** Waits until no turn is running. That may be the gap between two of a loop's turns: a notice marks a loop's end. */
  async idle(): Promise<void> {
    for (;;) {
      const before = this.#count("idle");
      if (!(await this.#host.connection.isBusy(this))) return;
      await this.#host.waiter.until("the conversation to go idle", () => this.#count("idle") > before, this.#context);
    }
  }

  async #startTurn(send: () => Promise<void>): Promise<void> {
    const changes = (): number => this.#count("busy") + this.#count("idle");
    const before = changes();
    await send();
    if (await this.#host.connection.isBusy(this)) return;
    await this.#host.waiter.until("a turn to start", () => changes() > before, this.#context);
  }

  /** A choice of agent or model stays in force, as it does in the terminal. */
  #input(text: string, { files = [], ...chosen }: InputOptions): Input {
    this.#selection = { ...this.#selection, ...(chosen.model && { variant: undefined }), ...chosen };
    return { ...this.#selection, text, files };
  }

  #events(): HostEvent[] {
    return this.#host.events.slice(this.#firstEvent).filter((event) => {
      if (event.type !== "notice") return event.sessionId === this.id;
      return event.notice.sessionId === this.id || event.notice.directory === this.directory;
    });
  }

  #count(type: HostEvent["type"]): number {
    return this.#events().filter((event) => event.type === type).length;
  }

  #next<T>(what: string, read: (event: HostEvent) => T | undefined | false): Promise<T> {
    const look = (): T | undefined => {
      for (const event of this.#events()) {
        const found = !this.#handedOut.has(event) && read(event);
        if (!found) continue;
        this.#handedOut.add(event);
        return found;
      }
    };
    return this.#host.waiter.until(what, look, this.#context);
  }
}
