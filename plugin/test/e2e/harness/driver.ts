import type { Dialect } from "./script.ts";
import type { Waiter } from "./waiter.ts";

export type PluginSpec = string | [spec: string, options: object];

export interface Notice {
  message: string;
  variant: string;
  /** Absent on OpenCode 1, whose toasts belong to a directory. */
  sessionId?: string;
  directory?: string;
}

/** What the user has picked in the host's interface. */
export interface Selection {
  agent?: string;
  /** As `provider/model`. */
  model?: string;
  variant?: string;
  /** Pi's command line, as Pi is started for each conversation. */
  args?: string[];
}

export interface Input extends Selection {
  text: string;
  /** Relative paths, attached as the terminal attaches a completed `@path`. */
  files: string[];
}

export interface Address {
  id: string;
  directory: string;
}

export type HostEvent =
  | { type: "notice"; notice: Notice }
  | { type: "busy" | "idle" | "retrying"; sessionId: string }
  | { type: "permission" | "question"; sessionId: string; requestId: string; details: unknown };

export interface Launch {
  home: string;
  env: Record<string, string>;
  waiter: Waiter;
  onLog(text: string): void;
  /** Gets each event as the host sent it, and its translation if it has one. */
  onEvent(raw: unknown, event: HostEvent | undefined): void;
}

/** A running host. No method waits for a turn. */
export interface Connection {
  pid: number;
  url: string;
  /** Calls the host's own API, for what only one host has. On Pi: an RPC command, a conversation's id and the fields. */
  api<T = unknown>(method: string, path: string, body?: unknown): Promise<T>;
  create(directory: string, selection: Selection): Promise<string>;
  say(at: Address, input: Input): Promise<void>;
  command(at: Address, name: string, input: Input): Promise<void>;
  isBusy(at: Address): Promise<boolean>;
  abort(at: Address): Promise<void>;
  compact(at: Address): Promise<void>;
  undo(at: Address): Promise<void>;
  remove(at: Address): Promise<void>;
  decide(at: Address, requestId: string, decision: "once" | "reject", message?: string): Promise<void>;
  /** Dismisses the question when there is no answer. */
  answer(at: Address, requestId: string, answer?: string): Promise<void>;
  /** Frees what the conversations so far hold, on a host that gives each a process. They open again when used. */
  release?(): Promise<void>;
  /** Unloads the plugin and ends the host in good order. */
  close(): Promise<void>;
  kill(): Promise<void>;
}

/** What some hosts have and others lack. docs/contributing/adapters.md has a row for each. */
export type Capability =
  | "attachments"
  | "background jobs"
  | "deletion"
  | "esc between turns"
  | "fresh conversations"
  | "goal command"
  | "permission rules"
  | "plan mode"
  | "server"
  | "subagents"
  | "todo list";

/** All that differs between hosts. */
export interface Driver {
  name: "simulated" | "opencode1" | "opencode2" | "pi" | "claude" | "codex" | "acp";
  /** The host's folder in a project, and in the home. */
  projectFolder: string;
  userFolder: string;
  capabilities: Capability[];
  dialect: Dialect;
  /** The files that a fresh home needs, by relative path. */
  homeFiles(plugins: PluginSpec[]): Record<string, string>;
  /** The files that point a project at its scripted model. */
  projectFiles(modelUrl: string, config: object): Record<string, string>;
  launch(launch: Launch): Promise<Connection>;
}
