import { setTimeout as delay } from "node:timers/promises";
import { SECOND } from "../../basics/quantities.ts";
import { Refusal } from "../../basics/refusal.ts";
import { belongsTo, type Loop } from "../../engine/loop.ts";
import type { GoalRequest } from "../../options/commands/goal.ts";
import type { Store } from "../../store/index.ts";
import { stateHome } from "../../store/private-folder.ts";
import { dropRequest, isUntaken, leaveRequest } from "../../store/requests.ts";
import type { Address, Server } from "../server/index.ts";
import { PATIENCE_MS, POLL_MS } from "../waiting.ts";
import type { RunContext } from "./context.ts";
import type { Inbox } from "./inbox.ts";

/** How far the event stream may lag behind the answer to a command. */
const NOTICE_LAG_MS = 10 * SECOND;

export interface Launch {
  server: Server;
  store: Store;
  inbox: Inbox;
  at: Address;
  /** When the launch began: before the server opened the folder, since `resumeOnStart` may resume the loop then. */
  since: number;
}

export interface Launched {
  loop: Loop;
  /** How many entries of its journal are from before this launch. */
  shownEntries: number;
}

function findLaunched({ store: { records }, at, since }: Launch): Launched | undefined {
  const loop = records.list().findLast(({ loop }) => belongsTo(loop, at.id) && loop.updatedAt >= since)?.loop;
  const shownEntries = (loop ? records.journal(loop.id) : []).findIndex(
    (entry) => entry.at >= since && (entry.type === "started" || entry.type === "resumed"),
  );
  return loop && shownEntries >= 0 ? { loop, shownEntries } : undefined;
}

/** Resolves once the plugin has started or resumed the loop. Its refusal is thrown. */
export async function launch(place: Launch, request: GoalRequest, run: RunContext): Promise<Launched> {
  const id = leaveRequest({ ...request, ...run.origin });
  try {
    return await sendRequest(place, id, run);
  } catch (error) {
    if (!(error instanceof Refusal && isUntaken(id))) throw error;
    throw new Refusal(
      `The host's Auto Loop did not take the request that this command left under ${stateHome()}. It has to run on this machine, as this user, with the same XDG_STATE_HOME, and be the same release: "auto-loop init" updates a project's copy.\nIt said: ${error.message}`,
    );
  } finally {
    dropRequest(id);
  }
}

async function sendRequest(place: Launch, id: string, { speaker, signal }: RunContext): Promise<Launched> {
  const { server, inbox, at } = place;
  let answeredAt = Number.POSITIVE_INFINITY;
  let wantedAt = Date.now();
  let failure: unknown;
  server.command(at, "auto-loop", `--request ${id}`, speaker).then(
    () => {
      answeredAt = Date.now();
    },
    (error) => {
      failure = error;
    },
  );

  while (true) {
    // Looked for before a lost server is reported, since a loop that has started has to be named and paused.
    const launched = findLaunched(place);
    if (launched) return launched;
    if (server.loss()) throw new Error(server.loss());
    const refusal = inbox.takeNotices().find(({ level }) => level === "error");
    if (refusal) throw new Refusal(refusal.text.replaceAll("/auto-loop ", "auto-loop run "));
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
