import { clip } from "../../basics/quantities.ts";
import { messageOf, Refusal } from "../../basics/refusal.ts";
import type { ModelMove } from "../../engine/events.ts";
import type { Loop } from "../../engine/loop.ts";
import { FIRST_MODEL } from "../../engine/models.ts";
import type { GoalRequest } from "../../options/commands/goal.ts";
import { openStore } from "../../store/index.ts";
import { LAYOUTS } from "../../system/paths.ts";
import { withBareProject } from "../loops/bare.ts";
import type { Address, Server } from "../server/index.ts";
import { unlessAborted } from "../waiting.ts";
import type { RunContext } from "./context.ts";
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

async function openConversation(
  run: RunContext,
  server: Server,
  { directory, title, sessionId }: Job,
): Promise<Address> {
  await checkReadiness(server, directory, run.speaker);
  if (sessionId && (await server.exists({ directory, id: sessionId }))) return { directory, id: sessionId };
  return server.create(directory, `Auto Loop: ${clip(title, 60)}`);
}

async function driveOnOneModel(run: RunContext, job: Job): Promise<Loop> {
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

/** Has the run's hosts work on one loop, and resolves to the loop as it stopped. */
export async function drive(run: RunContext, job: Job): Promise<Loop> {
  const { hosts, signal } = run;
  const { directory } = job;
  const layout = LAYOUTS[run.host](directory);
  const { records } = openStore(layout);
  // A conversation can go on only with the model that had it.
  const isOnOtherModel =
    job.sessionId !== undefined &&
    records.list().some(({ loop }) => loop.sessionId === job.sessionId && loop.models.inUse);
  const first = await driveOnOneModel(run, isOnOtherModel ? { ...job, sessionId: undefined } : job);
  const current = (): Loop => records.load(first.id)?.loop ?? first;
  const pendingMove = (): string | undefined => current().models.moveTo;
  let model = FIRST_MODEL;

  async function unloadHost(): Promise<void> {
    const server = await hosts.serverOf(model).catch(() => undefined);
    // OpenCode 1 lets go of a folder after it has answered, which could cut the next resume short.
    if (!server?.commands) await server?.unload(directory).catch(() => {});
  }

  async function moveTo(next: string, move: ModelMove): Promise<void> {
    await unloadHost();
    model = next;
    const there = { ...run, server: () => hosts.serverOf(next), speaker: hosts.speakerOf(next) };
    const request = { type: "resume", id: first.id, flags: {} } as const;
    await driveOnOneModel(
      { ...there, origin: { run: run.origin.run, move } },
      { ...job, request, sessionId: undefined },
    );
  }

  async function onFailedMove(error: unknown): Promise<void> {
    const isMoveOver = pendingMove() === undefined;
    // A stop from the user clears the pending move, and the resume is then refused.
    if (signal.aborted || (isMoveOver && error instanceof Refusal)) return;
    if (isMoveOver || model === FIRST_MODEL) throw error;
    await moveTo(FIRST_MODEL, { failure: clip(messageOf(error), 300) });
  }

  try {
    for (let next = pendingMove(); next !== undefined && !signal.aborted; next = pendingMove())
      await moveTo(next, {}).catch(onFailedMove);
  } finally {
    if (model !== FIRST_MODEL) await unloadHost();
    if (pendingMove() !== undefined) await withBareProject(layout, (project) => project.order(first.id, "pause"));
  }
  return current();
}
