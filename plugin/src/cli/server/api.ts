import type { Notice } from "../../runtime/host.ts";

/** A conversation. */
export interface Address {
  directory: string;
  id: string;
}

export interface Speaker {
  agent?: string;
  /** `provider/model`. */
  model?: string;
  variant?: string;
}

export interface ListedCommand {
  name: string;
  description?: string;
}

interface Choices {
  models: string[];
  /** The model that the configuration names, where the server tells. */
  defaultModel?: string;
  agents: string[];
}

export type ServerEvent =
  /** OpenCode 1 names only the folder that a notice is for, and OpenCode 2 the conversation. */
  | { type: "notice"; text: string; level: Notice["level"]; directory?: string; sessionId?: string }
  | { type: "spawned"; sessionId: string; parentId: string }
  | { type: "permission" | "question"; sessionId: string; requestId: string; what: string };

/** The routes that the command line needs, whichever OpenCode serves them. */
export interface Api {
  /** The slash commands in a folder, once its plugins have loaded. */
  commands(directory: string): Promise<ListedCommand[]>;
  /** Complete only after `commands`. */
  choices(directory: string): Promise<Choices>;
  create(directory: string, title: string): Promise<Address>;
  /** Whether the conversation can go on in this folder. OpenCode ties one to the path that it began under. */
  exists(at: Address): Promise<boolean>;
  command(at: Address, name: string, args: string, speaker?: Speaker): Promise<void>;
  isBusy(at: Address): Promise<boolean>;
  interrupt(at: Address): Promise<void>;
  approve(at: Address, requestId: string): Promise<void>;
  /** Frees what the server holds for a folder, such as its language servers. */
  unload(directory: string): Promise<void>;
}

/** What differs between OpenCode 1 and 2. */
export interface Dialect<Event> {
  api: Api;
  eventPath: string;
  /** Nothing for an event of no concern to us. */
  translate(event: Event): ServerEvent | undefined;
}

export type Catalog = Pick<Api, "commands" | "choices">;

/** Only OpenCode can be asked beforehand what it has. */
export interface Server extends Omit<Api, keyof Catalog>, Partial<Catalog> {
  /** It was started by this process, and ends with it. */
  isPrivate: boolean;
  /** For a host that can't be asked what it has: starts it, and rejects if it could not do a loop's turns. */
  tryOut?(directory: string, needsReview: boolean): Promise<void>;
  /** Why the server can't be reached any more, if it can't. */
  loss(): string | undefined;
  /** Gives the function that unsubscribes. */
  subscribe(listener: (event: ServerEvent) => void): () => void;
  /** Ends a private server with all that it started, and leaves an attached one running. Never rejects. */
  close(): Promise<void>;
}
