import type { HostEvent } from "../runtime/host.ts";
import { type Layout, layoutOfPlugin } from "../system/paths.ts";
import { allowsCommand, askedAmong, type PermissionRule } from "./opencode.ts";

export type Report = (sessionId: string, event: HostEvent) => void;
type SessionClass<Session> = new (report: (event: HostEvent) => void) => Session;

/** The part of `Host` that is the same in OpenCode 1 and 2. */
export abstract class OpenCodeHost<Session> implements Layout {
  readonly directory: string;
  readonly projectFolder: string;
  readonly userFolder: string;
  readonly options: unknown;

  abstract readonly sessions: Map<string, Session>;
  protected readonly report: Report;
  readonly #Session: SessionClass<Session>;

  constructor(directory: string, options: unknown, report: Report, Session: SessionClass<Session>) {
    const { projectFolder, userFolder } = layoutOfPlugin("opencode", directory);
    this.directory = directory;
    this.projectFolder = projectFolder;
    this.userFolder = userFolder;
    this.options = options;
    this.report = report;
    this.#Session = Session;
  }

  /** The host's name for its shell tool's permission. */
  protected abstract readonly shell: string;

  /** The rules of the conversation's agent, then the conversation's own. */
  protected abstract permissionRules(sessionId: string): Promise<PermissionRule[]>;

  async mayRunUnasked(sessionId: string, command: string): Promise<boolean> {
    return allowsCommand(await this.permissionRules(sessionId), this.shell, command);
  }

  async askedPermissions(sessionId: string): Promise<string[]> {
    return askedAmong(await this.permissionRules(sessionId), [this.shell, "edit", "webfetch"]);
  }

  session(id: string): Session {
    const session = this.sessions.get(id) ?? new this.#Session((event) => this.report(id, event));
    this.sessions.set(id, session);
    return session;
  }
}
