import { belongsTo, type Loop } from "../../engine/loop.ts";
import type { Address, Server, ServerEvent } from "../server/index.ts";

type Notice = Extract<ServerEvent, { type: "notice" }>;
type Request = Extract<ServerEvent, { requestId: string }>;

/** The server's events that concern one conversation, its subagents and the fresh contexts that follow it. */
export class Inbox {
  readonly close: () => void;
  readonly #at: Address;
  readonly #parents = new Map<string, string>();
  /** Notices are collected only until the loop has started. From then on its journal has them. */
  #notices?: Notice[] = [];
  readonly #requests: Request[] = [];

  constructor(server: Server, at: Address) {
    this.#at = at;
    this.close = server.subscribe((event) => {
      if (event.type === "spawned") this.#parents.set(event.sessionId, event.parentId);
      else if (event.type === "notice") this.#notices?.push(event);
      else this.#requests.push(event);
    });
  }

  #isOurs(sessionId: string, loop?: Loop): boolean {
    const parent = this.#parents.get(sessionId);
    if (parent) return this.#isOurs(parent, loop);
    return sessionId === this.#at.id || (loop !== undefined && belongsTo(loop, sessionId));
  }

  takeNotices(): Notice[] {
    return (this.#notices?.splice(0) ?? []).filter(({ sessionId, directory }) =>
      sessionId ? this.#isOurs(sessionId) : directory === this.#at.directory,
    );
  }

  /** Pass the loop as just read, so that it names the conversation of every request so far. */
  takeRequests(loop: Loop): Request[] {
    this.#notices = undefined;
    return this.#requests.splice(0).filter(({ sessionId }) => this.#isOurs(sessionId, loop));
  }
}
