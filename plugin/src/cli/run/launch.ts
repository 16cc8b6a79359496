import { setTimeout as delay } from "node:timers/promises";
import { SECOND } from "../../basics/quantities.ts";
import { Refusal } from "../../basics/refusal.ts";
import { belongsTo, isActive, type Loop } from "../../engine/loop.ts";
import type { LoopRecord } from "../../store/formats/format-2.ts";
import type { Store } from "../../store/index.ts";
import { stateHome } from "../../store/private-folder.ts";
import type { Address, Server } from "../server/index.ts";
import { PATIENCE_MS, POLL_MS } from "../waiting.ts";
import type { Run } from "./context.ts";
import type { Inbox } from "./inbox.ts";

/** How far the event stream may lag behind the answer to a command. */
const NOTICE_LAG_MS = 10 * SECOND;

export interface Launch {
  server: Server;
  store: Store;
  inbox: Inbox;
  at: Address;
  /** From before the server opened the folder, when `resumeOnStart` resumes a loop by itself. */
  since: number;
}

export interface Launched {
  loop: Loop;
  /** How many entries of its journal are from before this launch. */
  told: number;
}

function findLaunched({ store: { records }, at, since }: Launch): Launched | undefined {
  const loop = records.list().findLast(({ loop }) => belongsTo(loop, at.id) && loop.updatedAt >= since)?.loop;
  const told = (loop ? records.journal(loop.id) : []).findIndex(
    (entry) => entry.at >= since && (entry.type === "started" || entry.type === "resumed"),
  );
  return loop && told >= 0 ? { loop, told } : undefined;
}

/** Sends `/auto-loop`, and resolves once the plugin has started or resumed a loop. Its refusal is thrown. */
export async function launch(place: Launch, args: string, { speaker, signal }: Run): Promise<Launched> {
  const { server, store, inbox, at } = place;
  let answeredAt = Number.POSITIVE_INFINITY;
  let wantedAt = Date.now();
  let failure: unknown;
  server.command(at, "auto-loop", args, speaker).then(
    () => {
      answeredAt = Date.now();
    },
    (error) => {
      failure = error;
    },
  );

  while (true) {
    // Before a loss: a loop that has started has to be named, and paused.
    const launched = findLaunched(place);
    if (launched) return launched;
    if (server.loss()) throw new Error(server.loss());
    const notices = inbox.takeNotices();
    const refusal = notices.find(({ level }) => level === "error");
    if (refusal) throw new Refusal(refusal.text.replaceAll("/auto-loop ", "auto-loop run "));
    // A loop is saved before it is announced, so the server's store has been written to, and ours has not.
    const isStale = ({ loop }: LoopRecord): boolean => loop.updatedAt < place.since && !isActive(loop);
    if (notices.some(({ level }) => level === "info") && store.records.list().every(isStale)) {
      await server.command(at, "cancel-auto-loop", "");
      throw new Refusal(
        `The server's loop was cancelled, because its record is not under ${stateHome()}, where this command follows it. The server has to run on this machine, as this user, with the same XDG_STATE_HOME and the same release of Auto Loop.`,
      );
    }
    if (failure) throw failure;
    // After Ctrl+C the loop is still worth a short wait, so that it can be paused.
    if (!signal.aborted) wantedAt = Date.now();
    else if (Date.now() - wantedAt > PATIENCE_MS) throw new Error("The server does not respond.");
    if (Date.now() - answeredAt > NOTICE_LAG_MS) {
      throw new Error(
        'The server took /auto-loop but started no loop. "auto-loop doctor" finds what stands in its way.',
      );
    }
    await delay(POLL_MS);
  }
}
