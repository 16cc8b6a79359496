import { setTimeout as delay } from "node:timers/promises";
import { sameJson } from "../../basics/collections.ts";
import { isActive } from "../../engine/loop.ts";
import type { Activity } from "../../messages/activity.ts";
import { readActivity } from "../../store/activity.ts";
import { asItStands } from "../../store/standing.ts";
import { Output } from "../run/output.ts";
import { describeStatus, exitCodeAt, factsOf, worktreeFactsOf } from "./describe.ts";
import type { Found } from "./find.ts";

const FOLLOW_POLL_MS = 500;
const PAST_ACTIVITY = 20;

/** Shows a loop's events until it stops, and exits as its run would. Ctrl+C ends the watching, and not the loop. */
export async function follow(found: Found, json: boolean): Promise<void> {
  const { store, worktree } = found;
  const output = new Output(process.stdout, json);
  let { loop } = found;
  let shownEntries = 0;
  let lastSeen: Activity | undefined;
  let isFirstLook = true;
  const showNews = (): void => {
    const entries = store.records.journal(loop.id).slice(shownEntries);
    shownEntries += entries.length;
    const activity = readActivity(store.records.folderOf(loop.id));
    // By content and not by count, since the activity file starts afresh when it has grown long.
    const unseen = activity.slice(activity.findLastIndex((each) => sameJson(each, lastSeen)) + 1);
    const shown = isFirstLook ? unseen.slice(-PAST_ACTIVITY) : unseen;
    [lastSeen, isFirstLook] = [activity.at(-1), false];
    for (const entry of [...entries, ...shown].sort((one, other) => one.at - other.at))
      output.event({ ...entry, loop: loop.id });
  };
  // The run of a loop in a worktree has yet to commit once the loop has stopped.
  for (showNews(); isActive(loop) || worktree?.isHeld; showNews()) {
    output.progressOf(loop);
    await delay(FOLLOW_POLL_MS);
    loop = asItStands(store, store.records.load(loop.id)?.loop ?? loop);
  }
  output.progress(loop.id);
  worktree?.reload();
  process.exitCode = exitCodeAt({ ...found, loop });
  output.show(
    { type: "result", ...factsOf(loop), ...worktreeFactsOf(worktree), exitCode: process.exitCode },
    `\n${describeStatus({ ...found, loop }, false)}`,
  );
}
