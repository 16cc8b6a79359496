import { SECOND } from "../basics/quantities.ts";
import { isActive, isLive, type Loop } from "../engine/loop.ts";
import { type LoopView, shownLoops } from "../messages/live/view.ts";
import type { Owners } from "../store/owners.ts";

/** The conversation on screen. */
export interface Conversation {
  id: string;
  busy: boolean;
  /** Endings before this time need no showing. */
  seenAt: number;
}

export function viewsOf({ id, busy, seenAt }: Conversation, loops: Loop[], owners: Owners): LoopView[] {
  const now = Date.now();
  return shownLoops(loops, id, seenAt).map((loop) => ({
    loop,
    now,
    busy,
    orphaned: isActive(loop) && !owners.hasLiveOwner(loop.id),
  }));
}

interface Display {
  look(): LoopView[];
  /** `isFollowing`: it will be called again in a second. */
  show(views: LoopView[], isFollowing: boolean): void;
  /** Gets what the other two threw. Must not throw: from a timer, that would take the host down. */
  onFault(error: unknown): void;
}

/** Keeps OpenCode's panel or Pi's widget in step with the loops. With none at work or paused, it has no timer. */
export class LiveView {
  readonly #display: Display;
  #timer?: NodeJS.Timeout;

  constructor(display: Display) {
    this.#display = display;
  }

  /** Call when a loop may have come into view or left it. Never throws. */
  refresh(): void {
    clearTimeout(this.#timer);
    try {
      const views = this.#display.look();
      // Another process can resume or stop a paused loop, and no notice of that comes here.
      const isFollowing = views.some(({ loop }) => isLive(loop));
      this.#display.show(views, isFollowing);
      if (isFollowing) this.#timer = setTimeout(() => this.refresh(), SECOND).unref();
    } catch (error) {
      this.#display.onFault(error);
    }
  }
}
