import { SECOND } from "../../basics/quantities.ts";
import { isActive } from "../../engine/loop.ts";
import { asItStands } from "../../store/standing.ts";
import { type WorktreeNote, worktreesOn } from "../../store/worktrees.ts";
import type { Services } from "../services.ts";
import { worktreeStatus } from "./loops.ts";

/** Tells the user, once, how each loop ended that a conversation sent to a worktree. With none at work it has no timer. */
class Endings {
  readonly #services: Services;
  #timer?: NodeJS.Timeout;
  #isClosed = false;

  constructor(services: Services) {
    this.#services = services;
  }

  get isWaiting(): boolean {
    return this.#timer !== undefined;
  }

  /** The user is here. This conversation gets the endings so far, and later any whose conversation is out of reach. */
  watchFrom(sessionId: string): void {
    if (this.#services.host.relaunch) this.#look(sessionId, true);
  }

  close(): void {
    this.#isClosed = true;
    clearTimeout(this.#timer);
    this.#timer = undefined;
  }

  #look(here: string, isUserHere = false): void {
    const { host, background } = this.#services;
    clearTimeout(this.#timer);
    this.#timer = undefined;
    if (this.#isClosed) return;
    for (const note of worktreesOn(host).filter(({ origin }) => origin.isAwaited)) {
      const { sessionId = here } = note.origin;
      const listener = isUserHere || host.reaches?.(sessionId) === false ? here : sessionId;
      if (note.isHeld || !this.#tell(note.reload(), listener))
        this.#timer ??= setTimeout(() => background.attempt(() => this.#look(here)), SECOND).unref();
    }
  }

  /** False while the loop is still active, as it is for a moment after its run was killed. */
  #tell(note: WorktreeNote, sessionId: string): boolean {
    const found = note.find();
    if (!found || !note.origin.isAwaited) return true;
    const loop = asItStands(found, found.loop);
    if (isActive(loop)) return false;
    note.update({ isAwaited: undefined });
    const { isDelivered, pull } = note.origin;
    const hasSucceeded = isDelivered && (!pull || pull.ending?.status === "completed");
    const level = hasSucceeded ? "success" : loop.status === "error" ? "error" : "warning";
    this.#services.notify(sessionId, { level, text: worktreeStatus({ loop, note }), weight: "lasting" });
    return true;
  }
}

const OF_PROJECTS = new WeakMap<Services, Endings>();

export function endingsOf(services: Services): Endings {
  const endings = OF_PROJECTS.get(services) ?? new Endings(services);
  OF_PROJECTS.set(services, endings);
  return endings;
}
