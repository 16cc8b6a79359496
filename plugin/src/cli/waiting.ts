import { once } from "node:events";
import { setTimeout as delay } from "node:timers/promises";
import { SECOND } from "../basics/quantities.ts";
import type { Locks } from "../store/locks.ts";

/** How often the command looks at what another process keeps on disk. */
export const POLL_MS = 100;

/** How long to wait for another process to do what usually takes it under a second. */
export const PATIENCE_MS = 15 * SECOND;

/** Whether `condition` came to hold in time. */
export async function waitUntil(condition: () => boolean, patienceMs = PATIENCE_MS): Promise<boolean> {
  const giveUpAt = Date.now() + patienceMs;
  while (!condition()) {
    if (Date.now() > giveUpAt) return false;
    await delay(POLL_MS);
  }
  return true;
}

/** Asks the name's owner to stop, and tells whether it has gone in time. */
export function stopHolder(locks: Locks, name: string, patienceMs?: number): Promise<boolean> {
  locks.askToStop(name);
  return waitUntil(() => !locks.isHeld(name), patienceMs);
}

/** Ends the wait for `work`, though not the work, when `signal` aborts. */
export async function unlessAborted<T>(signal: AbortSignal, work: Promise<T>): Promise<T> {
  const settled = new AbortController();
  const aborted = signal.aborted || once(signal, "abort", { signal: settled.signal });
  await Promise.race([work, aborted]).finally(() => settled.abort());
  signal.throwIfAborted();
  return work;
}

/** Ends the wait for `work`, though not the work, after `ms`. */
export function unlessOverdue<T>(ms: number, work: Promise<T>, describeOverdue: () => string): Promise<T> {
  const overdue = delay(ms, undefined, { ref: false }).then(() => Promise.reject(new Error(describeOverdue())));
  return Promise.race([work, overdue]);
}
