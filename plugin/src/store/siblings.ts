// What the loops of one parallel run settle among themselves. They may be in several processes, so it is done with
// files, in their parent's private folder.

import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { writeWhole } from "../system/atomic.ts";
import { isAlive } from "../system/liveness.ts";
import { namesIn } from "../system/paths.ts";

const [CHECKING, WAITING] = ["checking", "waiting"];
const POLL_MS = 25;

/** 0 if there is no such file, or it is only being written. */
function numberIn(path: string): number {
  try {
    return Number(readFileSync(path, "utf8"));
  } catch {
    return 0;
  }
}

function create(path: string): boolean {
  try {
    writeFileSync(path, `${process.pid}`, { flag: "wx" });
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
    return false;
  }
}

function take(path: string): boolean {
  if (create(path)) return true;
  const holder = numberIn(path);
  // Only one waiter clears a dead holder away, or a second could delete the file of the next.
  if (holder && !isAlive(holder) && create(`${path}.${holder}`) && numberIn(path) === holder) rmSync(path);
  return false;
}

/** Runs `check` once no other loop of the run has one running. */
export async function checkInTurn<T>(folder: string, signal: AbortSignal, check: () => Promise<T>): Promise<T> {
  const path = join(folder, CHECKING);
  while (!take(path)) await delay(POLL_MS, undefined, { signal });
  try {
    return await check();
  } finally {
    rmSync(path, { force: true });
  }
}

/** The time before which no loop of the run is to send a prompt. */
export function sharedWaitIn(folder: string): number {
  return numberIn(join(folder, WAITING));
}

export function shareWait(folder: string, until: number): void {
  if (until > sharedWaitIn(folder)) writeWhole(join(folder, WAITING), `${until}`);
}

/** For the start of a run, when none of its loops is at work yet. */
export function forgetSiblings(folder: string): void {
  for (const name of namesIn(folder).filter((each) => each.startsWith(CHECKING) || each === WAITING))
    rmSync(join(folder, name), { force: true });
}
