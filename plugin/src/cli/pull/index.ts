// What follows once a loop with `--pr` has stopped: the push, the pull request, and work on its checks and remarks.

import { existsSync, renameSync } from "node:fs";
import { join } from "node:path";
import { clip } from "../../basics/quantities.ts";
import { messageOf } from "../../basics/refusal.ts";
import { describeObstacle } from "../../engine/obstacles.ts";
import type { PullEnding } from "../../engine/pull-request.ts";
import { wantsPublishing } from "../../engine/stages.ts";
import { describeOutcome } from "../../messages/describe.ts";
import { describePull } from "../../messages/pull/standing.ts";
import { markOfWork } from "../../messages/report/commits.ts";
import { notifyUser, runUserCommand } from "../../runtime/telling.ts";
import type { StageRequest } from "../../store/requests.ts";
import type { WorktreeNote } from "../../store/worktrees.ts";
import { writeWhole } from "../../system/atomic.ts";
import { findCommit, obstacleIn } from "../../workspace/head.ts";
import type { RunContext } from "../run/context.ts";
import { sayIn, workplaceOf } from "../worktree/holding.ts";
import { restoreWorktree } from "../worktree/preparing.ts";
import type { Destination } from "./destination.ts";
import { endingOfClosed, PullFollower } from "./follower.ts";
import { Publisher } from "./publisher.ts";

/** Runs the loop through one more stage, until it stops. */
type Advance = (stage: Omit<StageRequest, "isUnasked">) => Promise<unknown>;

interface Driver {
  advance: Advance;
  /** Leaves the worktree as any run does, and gives the run's exit code. */
  finish(): Promise<number>;
}

/** The plan of the later stages. It lies beside the worktree, where no check and no commit meets it. */
const planOf = ({ note }: Publisher): string => `${note.path}.plan.md`;

async function workThroughDraft(publisher: Publisher, draft: string, advance: Advance): Promise<void> {
  const { note, loop } = publisher;
  const written = join(note.layout.directory, draft);
  if (existsSync(written)) renameSync(written, planOf(publisher));
  const remarks = [
    `It works through the plan that it has written, ${planOf(publisher)}:`,
    ...(loop.proof.outline ?? []),
  ];
  await advance({ plan: planOf(publisher), flags: note.origin.shipFlags, remarks });
}

async function workOnFollowUps(
  publisher: Publisher,
  followUps: StageRequest["followUps"],
  advance: Advance,
): Promise<void> {
  const { loop, run, note, target } = publisher;
  const { options, text } = loop.definition;
  const delivered = note.origin.deliveredTip ?? (await publisher.tip());
  if (!options.tasks) writeWhole(planOf(publisher), `- [x] ${clip(options.readIssue?.title ?? text, 72)}\n`);
  await restoreWorktree(run, note);
  await publisher.catchUp();
  // The agent may have committed all its work by itself.
  const commit = (await findCommit(note.path, target.baseCommit, markOfWork(loop))) ?? delivered.slice(0, 7);
  const remarks = followUps?.map(({ id, title }) => `New task ${id}: ${title}`) ?? [];
  await advance({ plan: planOf(publisher), commit, followUps, remarks });
}

async function commitWork({ loop, note, run }: Publisher): Promise<void> {
  if (!note.whereabouts.path) return;
  const inTheWay = await obstacleIn(note.path, note.origin.branch);
  if (inTheWay) throw new Error(`Nothing was pushed. In ${note.path}, ${describeObstacle(inTheWay)}`);
  const workplace = workplaceOf(note, sayIn(run));
  const obstacle = await (loop.status === "completed"
    ? workplace.commitFinished(loop)
    : workplace.commitUnfinished(loop));
  if (obstacle) throw new Error(`Nothing was pushed, as ${obstacle}`);
}

/** Gives nothing where the user has stopped the loop, which then publishes no more. */
async function seeThrough(publisher: Publisher, advance: Advance): Promise<PullEnding | undefined> {
  const { note } = publisher;
  const { forge, remote } = publisher.destination;
  const follower = forge && new PullFollower(publisher, forge);
  const { out } = publisher.loop.definition.options;
  if (out && publisher.loop.status === "completed") await workThroughDraft(publisher, out, advance);
  while (wantsPublishing(publisher.loop)) {
    const { loop } = publisher;
    const ending = (reason: string): PullEnding => ({ status: "completed", reason });
    await commitWork(publisher);
    const earlier = forge && (await publisher.patiently(() => forge.findPull(note.origin.branch)));
    publisher.remember({ isClosed: earlier && earlier.state !== "open" });
    if (earlier && earlier.state !== "open") return endingOfClosed(earlier);
    if (!(await publisher.push())) return ending("Nothing was pushed, as the branch has no commit of its own");
    if (!follower) return publisher.writeText().then(() => ending(`The branch is pushed to ${remote.name}`));
    const pull = await publisher.openOrUpdate(forge);
    await follower.answer(pull);
    if (loop.status !== "completed") return ending("Its CI and remarks are followed once the loop has completed");
    const news = await follower.follow(pull);
    if (Array.isArray(news)) await workOnFollowUps(publisher, news, advance);
    else {
      publisher.remember({ ending: news });
      if (news.red?.length) await publisher.openOrUpdate(forge);
      return news;
    }
  }
  return undefined;
}

/** The loop itself kept quiet when it stopped, so that the user hears once, and with the pull request's address. */
async function announce({ loop, note, run }: Publisher, exitCode: number): Promise<void> {
  const { root, pull = {} } = note.origin;
  const notice = [...describePull(pull, false), describeOutcome(loop)].join("\n");
  const [failures] = await Promise.all([
    notifyUser(loop, root, notice),
    runUserCommand("onStop", loop, root, notice, exitCode).catch((error) => sayIn(run)(messageOf(error))),
  ]);
  for (const text of failures) sayIn(run)(text);
}

/** Leaves how it ended in the worktree's note. The loop's work is safe on its branch, whatever fails here. */
export async function deliverPull(
  run: RunContext,
  note: WorktreeNote,
  destination: Destination,
  { advance, finish }: Driver,
): Promise<void> {
  const publisher = new Publisher(run, note, destination);
  publisher.remember({ ending: undefined, waitsFor: undefined });
  const ending = await seeThrough(publisher, advance).catch((error): PullEnding | undefined =>
    run.signal.aborted ? undefined : { status: "error", reason: messageOf(error) },
  );
  publisher.remember({ ending, waitsFor: undefined });
  const exitCode = await finish();
  if (ending) await announce(publisher, exitCode);
}
