import { randomUUID } from "node:crypto";
import { Conversation } from "./conversation.ts";
import type { Selection } from "./driver.ts";
import { Folder } from "./folder.ts";
import type { Host } from "./host.ts";
import type { ModelRequest } from "./request.ts";
import { Playback, type Script, type ScriptOptions, type Step } from "./script.ts";

/** The scripts behind one base URL, which a project shares with its subfolders and worktrees. */
export class Cast {
  readonly conversations = new Map<string, Conversation>();
  readonly others: Playback;

  constructor(host: Host) {
    this.others = new Playback(host.waiter, () => this.describe());
  }

  answer(request: ModelRequest): Promise<Step> {
    return (this.conversations.get(request.sessionId) ?? this.others).answer(request);
  }

  describe(): string {
    const clip = (text = ""): string => JSON.stringify(text.slice(0, 300));
    const list = ({ requests }: Playback): string[] =>
      requests
        .map(({ kind, messages }, i) => `  request ${i + 1} (${kind}), ends on ${messages.at(-1)?.role}: `)
        .map((label, i) => label + clip(requests[i]?.messages.at(-1)?.text))
        .slice(-20);
    const lines = [...this.conversations.values()].flatMap((conversation) => [
      `Conversation ${conversation.id}:`,
      ...list(conversation),
      ...conversation.notices.map(({ variant, message }) => `  notice (${variant}): ${clip(message)}`),
    ]);
    if (this.others.requests.length > 0) lines.push("Other conversations:", ...list(this.others));
    return lines.join("\n");
  }
}

/** A directory that the host is opened in. */
export class Project extends Folder {
  /** Its scripted model, up to and with `/v1`. */
  modelUrl = "";
  readonly #host: Host;
  readonly #cast: Cast;
  readonly #firstEvent: number;

  constructor(host: Host, directory: string, cast: Cast) {
    super(directory, host.env);
    this.#host = host;
    this.#cast = cast;
    this.#firstEvent = host.events.length;
  }

  /** The goal loop's state file, by relative path. */
  get stateFile(): string {
    return `${this.#host.projectFolder}/auto-loop.local.md`;
  }

  /** One script for all conversations that the test did not open: subagents, reviewers, fresh contexts. */
  get others(): Playback {
    return this.#cast.others;
  }

  async conversation(
    script: Script = [],
    { summaries, ...selection }: ScriptOptions & Selection = {},
  ): Promise<Conversation> {
    const firstEvent = this.#host.events.length;
    const id = await this.#host.connection.create(this.directory, selection);
    return this.#register(id, firstEvent, selection).script(script, { summaries });
  }

  /** Takes over a conversation from `others`, by a request's `sessionId`. Its later requests get this script. */
  adopt(id: string, script: Script = [], options?: ScriptOptions): Conversation {
    return this.#register(id, this.#firstEvent).script(script, options);
  }

  subfolder(path: string): Project {
    return new Project(this.#host, this.path(path), this.#cast);
  }

  worktree(): Project {
    const directory = `${this.directory}-${randomUUID().slice(0, 8)}`;
    this.git("worktree", "add", directory);
    return new Project(this.#host, directory, this.#cast);
  }

  #register(id: string, firstEvent: number, selection: Selection = {}): Conversation {
    const address = { id, directory: this.directory };
    const conversation = new Conversation(this.#host, address, () => this.#cast.describe(), firstEvent, selection);
    this.#cast.conversations.set(id, conversation);
    return conversation;
  }
}
