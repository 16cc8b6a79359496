import { messageOf, Refusal } from "../../basics/refusal.ts";
import { chooseToTell } from "../../conversation/choice.ts";
import { belongsTo, isActive, type Loop } from "../../engine/loop.ts";
import { isAnswered } from "../../engine/told.ts";
import { handleOf, namesOf } from "../../messages/describe.ts";
import { describeTelling, refuseToTell, type Words } from "../../messages/told.ts";
import type { Project } from "../project.ts";
import { endingsOf } from "../worktrees/endings.ts";
import { worktreeOf } from "../worktrees/loops.ts";
import { allLoops, answer, type Call, findLoop, helpFor, ownLoops } from "./call.ts";
import { resume } from "./launch.ts";
import { relay } from "./worktree.ts";

/** Editors turn two hyphens into a dash. */
const TASK_FLAG = String.raw`(?:--|[—–])task[= ]\s*(\S+)`;

/** Reads `[id] [--task <task>] <text>`, or the same in a shell's order. A word is an id only if a loop has it. */
function readTelling(args: string, isLoop: (word: string) => boolean): Words & { target?: string } {
  let text = args;
  const take = (pattern: string, fits = (_word: string): boolean => true): string | undefined => {
    const [found, word] = new RegExp(pattern).exec(text) ?? [];
    if (!found || !word || !fits(word)) return undefined;
    text = text.replace(new RegExp(pattern), "").trim();
    return word;
  };
  const leadingTask = take(`^${TASK_FLAG}`);
  const leadingId = take(String.raw`^(\S+)`, isLoop);
  const task = leadingTask ?? take(`^${TASK_FLAG}`) ?? take(String.raw`\s${TASK_FLAG}$`);
  const target = leadingId ?? take(String.raw`(?<=")\s+(\S+)$`, isLoop);
  return { text: text.replace(/^"([^"]*)"$/, "$1"), task, target };
}

export async function tell(call: Call, args: string): Promise<void> {
  const { project, sessionId } = call;
  const names = new Set([...allLoops(call).map(({ id }) => id), ...ownLoops(call).map(handleOf)]);
  const { target, ...words } = readTelling(args, (word) => names.has(word));
  if (!words.text) throw new Refusal(helpFor("loop-tell"));
  const before = target ? findLoop(call, target) : chooseToTell(ownLoops(call), (id) => `/loop-tell ${id} <text>`);
  if (!before) throw new Refusal("No loop is running or paused in this conversation.");
  refuseToTell(before, words);
  const isHere = !worktreeOf(project.host, before) && !project.store.records.load(before.id)?.run;
  const runner = isHere && belongsTo(before, sessionId) ? project.open(before.id) : undefined;
  if (!runner) {
    await relay(call, ["tell", ...(words.task ? [`--task=${words.task}`] : []), "-", before.id], words.text);
    return endingsOf(project).watchFrom(sessionId);
  }
  runner.dispatch({ type: "told", ...words });
  const { loop } = runner;
  const next = isActive(loop) || isAnswered(loop) ? "" : `\nTo continue: ${namesOf(loop).howToResume}`;
  answer(call, describeTelling(before, loop, words) + next);
  if (isAnswered(loop)) await resume({ ...call, isAnswer: true }, loop);
}

/** Resumes a loop whose question the user has answered other than by `/loop-tell` here. */
export async function resumeAnswered(project: Project, loop: Loop): Promise<void> {
  const { sessionId } = loop;
  if (project.host.reaches?.(sessionId) === false) return;
  await resume({ project, sessionId, isAnswer: true }, loop).catch((error) =>
    project.notify(sessionId, { level: "error", text: messageOf(error) }),
  );
}
