import { SECOND } from "../basics/quantities.ts";
import { messageOf } from "../basics/refusal.ts";
import { isActive, isLive, type Loop } from "../engine/loop.ts";
import { isNews, type LoopView, shownLoops } from "../messages/live/view.ts";
import type { Runtime } from "../runtime/api.ts";
import type { Host } from "../runtime/host.ts";
import { Owners } from "../store/owners.ts";
import { Records } from "../store/records.ts";
import { worktreesOn } from "../store/worktrees.ts";
import type { Layout } from "../system/paths.ts";
import type { TurnLog } from "./turn-log.ts";

/** The conversation on screen. */
export interface OnScreen {
  id: string;
  busy: boolean;
  /** Endings before this time need no showing. */
  seenAt: number;
}

/** A loop in a worktree shows in every conversation while it is at work, and then only in the one that started it. */
function worktreeViews(layout: Layout, { id, seenAt }: OnScreen, now: number): LoopView[] {
  return worktreesOn(layout).flatMap((note) => {
    const found = (note.origin.sessionId === id || note.isHeld) && note.find();
    if (!found || !(isLive(found.loop) || isNews(found.loop, seenAt))) return [];
    const { loop, owners } = found;
    return { loop, now, busy: false, orphaned: isOrphan(loop, owners), branch: note.origin.branch };
  });
}

const isOrphan = (loop: Loop, owners: Owners): boolean => isActive(loop) && !owners.hasLiveOwner(loop.id);

export function viewsOf(layout: Layout, conversation: OnScreen, loops: Loop[], owners: Owners): LoopView[] {
  const { id, busy, seenAt } = conversation;
  const now = Date.now();
  const here = shownLoops(loops, id, seenAt).map((loop) => ({ loop, now, busy, orphaned: isOrphan(loop, owners) }));
  return [...here, ...worktreeViews(layout, conversation, now)].sort(
    (one, other) => Number(isActive(other.loop)) - Number(isActive(one.loop)),
  );
}

interface Display {
  look(): LoopView[];
  /** `isFollowing`: it will be called again in a second. */
  show(views: LoopView[], isFollowing: boolean): void;
  /** Gets what the other two threw. Must not throw: from a timer, that would take the host down. */
  onFault(error: unknown): void;
}

/** Keeps a panel or a line in step with the loops. With none at work or paused, it has no timer. */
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

/** A host that has one conversation open, and runs its loops in its own process. */
interface LocalHost extends Host {
  runtime: Runtime;
  session: { id: string; log: TurnLog };
}

/** The live view of such a host, as a line or a few. */
export class LocalView {
  readonly #view: LiveView;
  #draw?: (views: LoopView[]) => void;
  #seenAt = Date.now();

  constructor(host: LocalHost) {
    const { runtime, session } = host;
    const owners = new Owners(new Records(host));
    const look = (): LoopView[] =>
      viewsOf(
        host,
        { id: session.id, busy: session.log.working, seenAt: this.#seenAt },
        runtime.loops(session.id),
        owners,
      );
    this.#view = new LiveView({
      look: () => (this.#draw ? look() : []),
      show: (views) => this.#draw?.(views),
      onFault: (error) => host.log(`the live view failed: ${messageOf(error)}`),
    });
  }

  attach(draw: (views: LoopView[]) => void): void {
    this.#draw = draw;
    this.refresh();
  }

  /** Takes the lines down and ends the timer, which would crash Pi once its context is stale. */
  detach(): void {
    this.#draw?.([]);
    this.#draw = undefined;
    this.refresh();
  }

  /** The user is here, so the endings so far need no more showing. */
  seen(): void {
    this.#seenAt = Date.now();
    this.refresh();
  }

  refresh(): void {
    this.#view.refresh();
  }
}

/** Gives a function that passes a text on to `draw` whenever it is another than the last. */
export function whenChanged(draw: (text: string) => void): (text: string) => void {
  let shown = "";
  return (text) => {
    if (text !== shown) draw(text);
    shown = text;
  };
}
