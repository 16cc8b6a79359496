// All that the live page shows: what needs the user, then what is running, then what has stopped.

import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { basename } from "node:path";
import { DIFF_CUT } from "../../../basics/quantities.ts";
import { isActive, isLive, isUnfinished, type Loop } from "../../../engine/loop.ts";
import { titleOf } from "../../../protocol/steps.ts";
import { digest } from "../../../system/text.ts";
import type { Activity } from "../../activity.ts";
import { describeProgress, describeProof, purposeOf } from "../../describe.ts";
import { type Need, needsOf } from "../../needs.ts";
import { tasksAtWork } from "../../tasks.ts";
import { describeTold } from "../../told.ts";
import { formatTime } from "../phrases.ts";
import { diffStyle, drawDiff } from "./diffs.ts";
import { renderPart } from "./index.ts";
import { headingOf } from "./verdict.ts";

export interface Listed {
  loop: Loop;
  key: string;
  project: string;
  branch?: string;
  activity: Activity[];
  howToResume: string;
  /** What there is to say of its pull request, and whether its run is still at work on that. */
  pull?: { lines: string[]; isFollowed: boolean; isFine: boolean };
}

const MOST_FINISHED = 30;
const SHOWN_TOLD = 3;

function cardOf(
  { loop, key, project, branch, activity, howToResume, pull }: Listed,
  token: string,
  now: number,
): Record<string, unknown> {
  const tasks = tasksAtWork(loop).map(({ id, title }) => `Task ${id}, ${title}`);
  const [step] = loop.work.steps.open;
  const pullNeedsUser = pull && !pull.isFollowed && !pull.isFine && loop.status === "completed";
  return {
    ...{ key, id: loop.id, project, name: basename(project), branch, ...headingOf(loop) },
    ...(pull?.isFollowed && { title: "Following its pull request", tone: "plain" }),
    ...(pullNeedsUser && { title: "Its pull request needs you", tone: "warning" }),
    query: `${new URLSearchParams({ token, loop: key })}`,
    purpose: purposeOf(loop),
    progress: describeProgress(loop, now),
    reason: loop.reason,
    proof: !isActive(loop) && describeProof(loop),
    inHand: isActive(loop) && (tasks.join(" · ") || (step && titleOf(step))),
    activity: activity.map(({ at, type, text }) => ({ time: formatTime(at).slice(-8), type, text })),
    told: loop.user.told.slice(-SHOWN_TOLD).map((told) => describeTold(loop, told)),
    updated: formatTime(loop.updatedAt),
    isActive: isActive(loop),
    isLive: isLive(loop) || pull?.isFollowed,
    pull: pull?.lines ?? [],
    resume: !isActive(loop) && loop.status !== "completed" && howToResume,
  };
}

/** A box keeps its id as its loop goes from one group to the next, and with that what has been typed into it. */
const boxOf = (key: string, task?: Need["task"]): string => `${key}${task ? `-${digest(task.key).slice(0, 8)}` : ""}`;

function needView({ loop, key }: Listed, need: Need): { isHeld: boolean } & Record<string, unknown> {
  const { kind, task } = need;
  return {
    ...need,
    isHeld: kind === "held",
    id: `${kind}-${boxOf(key, task)}`,
    box: kind !== "waiting" && boxOf(key, task),
    task: task?.id ?? "",
    // The id changes with the held work, so that the page replaces the element and loads the new diff.
    diff: kind === "held" && `${boxOf(key, task)}-${task?.work?.to ?? loop.proof.workspace}`,
  };
}

export function renderLoops(all: Listed[], token: string, now: number): string {
  const latestFirst = all.toSorted((one, other) => other.loop.startedAt - one.loop.startedAt);
  const views = latestFirst.map((listed) => {
    const needs = needsOf(listed.loop);
    const hasBox = needs.some(({ kind, task }) => kind !== "waiting" && !task);
    const card = { ...cardOf(listed, token, now), box: isUnfinished(listed.loop) && !hasBox && listed.key };
    const isRunning = isActive(listed.loop) || listed.pull?.isFollowed;
    return { loop: listed.loop, isRunning, card, needs: needs.map((need) => ({ ...needView(listed, need), card })) };
  });
  const finished = views.filter(({ isRunning, needs }) => !isRunning && needs.length === 0);
  finished.sort((one, other) => other.loop.updatedAt - one.loop.updatedAt);
  return renderPart("loops", {
    needs: views.flatMap(({ needs }) => needs).sort((one, other) => Number(one.isHeld) - Number(other.isHeld)),
    running: views.flatMap(({ isRunning, card }) => (isRunning ? card : [])),
    finished: finished.slice(0, MOST_FINISHED).map(({ card }) => card),
    older: Math.max(0, finished.length - MOST_FINISHED),
  });
}

export function renderShell(loops: string, nonce: string): string {
  const morph = readFileSync(createRequire(import.meta.url).resolve("idiomorph/dist/idiomorph.min.js"), "utf8");
  return renderPart("live", { loops, nonce, morph, diffStyle: diffStyle() });
}

export function renderDiff(diff: string): string {
  return renderPart("held-diff", { diff: diff && drawDiff(diff), isCut: diff.endsWith(DIFF_CUT) });
}
