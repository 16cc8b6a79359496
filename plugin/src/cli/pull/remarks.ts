// The remarks on a pull request: which of them count, the task that each becomes, and its answer.

import { clip, KB } from "../../basics/quantities.ts";
import type { Loop, TaskState } from "../../engine/loop.ts";
import type { Forge, Pull, Remark } from "../../forges/forge.ts";
import { fromWriters } from "../../inputs/issue.ts";
import { render } from "../../messages/prompts.ts";
import { type Cleaner, shownOnPage } from "../../messages/pull/public.ts";
import { prose } from "../../messages/pull/text.ts";

const LONGEST_REMARK = 16 * KB;
const SHOWN_LINES = 12;
const EARLIER_POSTS = 6;

/** The loop often posts under the name of its user, so its own answers are known by their first line. */
const MARK = "<!-- auto-loop answers ";
const markOf = ({ id }: Remark, { status }: TaskState): string => `${MARK}${id}: ${status} -->`;
const isAnswer = ({ text }: Remark): boolean => text.startsWith(MARK);

const keyOfRemark = ({ id }: Remark): string => `remark ${id}`;

/** The remarks of people who may write, and the loop's own answers. No other post reaches the agent. */
export async function trustedRemarks(forge: Forge, pull: Pull): Promise<Remark[]> {
  const all = await forge.remarks(pull);
  const isOwn = (remark: Remark): boolean => isAnswer(remark) && remark.author === pull.author;
  const others = all.filter((remark) => !isOwn(remark));
  const ofWriters = await fromWriters(forge, others);
  return all.filter((remark) => isOwn(remark) || ofWriters.includes(remark));
}

export function newRemarks(remarks: Remark[], { plan }: Loop): Remark[] {
  const isGiven = (remark: Remark): boolean => plan.followUps?.some(({ key }) => key === keyOfRemark(remark)) === true;
  return remarks.filter((each) => !isAnswer(each) && !each.isSettled && shownOnPage(each.text) && !isGiven(each));
}

export function taskOfRemark(remark: Remark, all: Remark[]): { key: string; title: string; text: string } {
  const { place } = remark;
  const shown = ({ author, text }: Remark): object => ({ author, text: shownOnPage(text).slice(0, LONGEST_REMARK) });
  const earlier = all
    .slice(0, all.indexOf(remark))
    .filter((each) => !each.isSettled && each.place?.thread === place?.thread);
  const hunk = place?.hunk.split("\n").slice(-SHOWN_LINES).join("\n");
  const values = {
    remark: shown(remark),
    earlier: earlier.slice(-EARLIER_POSTS).map(shown),
    place: place && { ...place, hunk },
  };
  const title = `Address a remark${place ? ` on ${place.path}` : ""}: ${clip(shownOnPage(remark.text), 72)}`;
  return { key: keyOfRemark(remark), title: clip(title, 72), text: render({ template: "follow-up", values }) };
}

function answerOf({ status, commit, isEmpty, answer, question, why }: TaskState): string {
  if (question) return `Not done, as this needs an answer first: ${question}`;
  if (status !== "done") return `Not done, and left to a person. The attempt was given up because ${why}.`;
  return commit && !isEmpty ? `Done in ${commit}. ${answer ?? ""}` : (answer ?? "Nothing was changed.");
}

/** The answers that are owed: one when a remark's task is set aside, and one when it is done. */
export function owedAnswers(remarks: Remark[], { plan }: Loop, clean: Cleaner): { remark: Remark; text: string }[] {
  return remarks.flatMap((remark) => {
    const task = plan.tasks.find(({ key, status }) => key === keyOfRemark(remark) && status !== "open");
    if (!task || remarks.some(({ text }) => text.startsWith(markOf(remark, task)))) return [];
    const about = `Auto Loop, on [this remark](${remark.url}):`;
    return { remark, text: `${markOf(remark, task)}\n${about} ${prose(answerOf(task), clean)}` };
  });
}
