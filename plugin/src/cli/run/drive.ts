import { clip } from "../../basics/quantities.ts";
import { messageOf, Refusal } from "../../basics/refusal.ts";
import type { Loop } from "../../engine/loop.ts";
import type { GoalRequest } from "../../options/commands/goal.ts";
import { openStore } from "../../store/index.ts";
import { LAYOUTS } from "../../system/paths.ts";
import type { Address, Server } from "../server/index.ts";
import { unlessAborted } from "../waiting.ts";
import type { Run } from "./context.ts";
import { reportLaunch } from "./detach.ts";
import { Follower, type Watcher } from "./follower.ts";
import { Inbox } from "./inbox.ts";
import { launch } from "./launch.ts";
import { checkReadiness } from "./readiness.ts";

export interface Job {
  directory: string;
  request: GoalRequest;
  title: string;
  /** The conversation to go on in, if the server still has it. */
  sessionId?: string;
  item?: string;
  onLaunch?(loop: Loop): void;
  /** Gets the loop and all of its journal at each look, in place of the run's output. */
  watcher?: Watcher;
}

async function openConversation(run: Run, server: Server, { directory, title, sessionId }: Job): Promise<Address> {
  await checkReadiness(server, directory, run.speaker);
  if (sessionId && (await server.exists({ directory, id: sessionId }))) return { directory, id: sessionId };
  return server.create(directory, `Auto Loop: ${clip(title, 60)}`);
}

/** Has the server run one loop, and resolves to the loop as it stopped. */
export async function drive(run: Run, job: Job): Promise<Loop> {
  const since = Date.now();
  const server = await run.server();
  const store = openStore(LAYOUTS[run.host](job.directory));
  let inbox: Inbox | undefined;
  try {
    const at = await unlessAborted(run.signal, openConversation(run, server, job));
    inbox = new Inbox(server, at);
    const place = { server, store, inbox, at, since };
    const launched = await launch(place, job.request, run);
    job.onLaunch?.(launched.loop);
    if (!job.watcher) reportLaunch(launched.loop);
    return await new Follower(run, place, launched, job).follow();
  } catch (error) {
    // A request that fails because the server is gone says little by itself.
    throw error instanceof Refusal ? error : new Error(server.loss() ?? messageOf(error));
  } finally {
    inbox?.close();
  }
}
