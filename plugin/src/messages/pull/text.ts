// The title and the text of a pull request, for a teammate who has not seen the loop.

import { clip, listOf, plural } from "../../basics/quantities.ts";
import { gradeOf, type Loop, type TaskState } from "../../engine/loop.ts";
import { wordsOfUser } from "../../options/terms.ts";
import { describeFinding, nameOfCheck } from "../../proofs/results.ts";
import { describeOutcome, describePlanChecks, describeProof, OUTDATED } from "../describe.ts";
import { filesOf, inert, itemsOf } from "../report/markdown.ts";
import type { Summary } from "../report/summary.ts";
import { testChangesOf } from "../report/test-changes.ts";
import { breaksOf, READ_FIRST, toReadFirst, WHOSE_TESTS } from "../strength.ts";
import type { Cleaner } from "./public.ts";
import { fillTemplate, type Section } from "./template.ts";

/** These keep the text short, as GitHub takes at most 65,536 characters. */
const MOST_ITEMS = 40;
const LONGEST_ITEM = 600;
const LONGEST_PROSE = 4000;

export interface Surroundings {
  /** The repository's template for pull requests. */
  template: string;
  /** The checks of its CI that the work has left failing. */
  red: string[];
  clean: Cleaner;
}

const ownTasks = ({ plan }: Loop): TaskState[] => plan.tasks.filter(({ status, work }) => status === "done" && work);

function titleOf(loop: Loop): string {
  const [first, ...others] = loop.plan.tasks.filter(({ status, work }) => work || status !== "done");
  const more = others.length > 0 ? `, and ${plural(others.length, "more task")}` : "";
  const named = loop.definition.options.readIssue?.title || loop.plan.title;
  return (
    named || clip(wordsOfUser(loop.definition).split("\n")[0] ?? "", 72) || `${clip(first?.title ?? "", 72)}${more}`
  );
}

/** Keeps its lines and lists. Its headings become bold, to leave the text's own structure alone. */
export function prose(text: string, clean: Cleaner): string {
  const lines = clean(text).slice(0, LONGEST_PROSE).split("\n");
  const shown = lines.map((line) => {
    const [, heading] = line.match(/^#+ +(.+)/) ?? [];
    return heading
      ? `**${inert(heading)}**`
      : line.match(/^ {0,3}/) + inert(line, LONGEST_PROSE).replace(/^~~~/, "\\$&");
  });
  return shown.join("\n").trim();
}

/** Of a plan's opening, the words that lead it and its assumptions. Its other sections are for its tasks. */
function whyOf({ plan, definition }: Loop): string {
  const sections = plan.opening?.replace(/^\s*# .*/, "").split(/^(?=#+ )/m) ?? [];
  const opening = sections.filter((section) => !/^#+ (?!.*(assumption|goal|overview|summary))/i.test(section));
  return opening.join("").trim() || wordsOfUser(definition) || (definition.options.readIssue?.title ?? "");
}

function describeDone(task: TaskState): string {
  const { title, subject = title, commit, grade, strength, why, isEmpty, answer } = task;
  if (isEmpty) return `No change for "${title}"${answer ? `: ${answer}` : ""}`;
  const proof = grade === "proved" && strength && `${WHOSE_TESTS[strength.tests]} failed without it, and pass with it`;
  const worth = proof || (grade === "checked" ? "no check broke, and no test shows the change" : "not checked");
  return `${subject}${commit ? ` (${commit})` : ""}: ${[worth, why].filter(Boolean).join("; ")}`;
}

function howChecked(loop: Loop, { outdated }: Summary): string[] {
  const { definition, plan, proof } = loop;
  const commands = (definition.proofs.checks?.checks ?? []).flatMap((check) =>
    check.hidden ? [] : nameOfCheck(check),
  );
  const unchecked = ownTasks(loop).filter(({ grade, isEmpty }) => grade === "unchecked" && !isEmpty).length;
  const breaks = breaksOf(loop);
  const ofPlan = [
    commands.length > 0 ? `These ran for each task: ${commands.join(", ")}.` : "No check ran.",
    commands.length > 0 && unchecked > 0 && `They did not vouch for ${plural(unchecked, "task")}.`,
    breaks &&
      `Small faults were put into the change on purpose, and the tests caught ${breaks.noticed} of ${breaks.told}.`,
    ...describePlanChecks(loop),
  ];
  const lines = [
    ...(plan.tasks.length > 0 ? ofPlan : [describeProof(loop)?.replace(/; add --verify[^;.]*/, "")]),
    outdated && OUTDATED,
    proof.changedTests.length > 0 && `Test files changed: ${listOf(proof.changedTests, 20)}`,
  ];
  return lines.flatMap((line) => line || []);
}

function whatIsLeft(loop: Loop, red: string[]): string[] {
  const { plan, status, work } = loop;
  const tasks = plan.tasks.filter((task) => task.status !== "done");
  return [
    ...(status === "completed" ? [] : [describeOutcome(loop)]),
    ...tasks.map(({ title, why }) => `Not done: ${title}${why ? ` (${why})` : ""}`),
    ...[...work.steps.open, ...work.steps.unaccounted].map((step) => `Not done: ${step}`),
    ...[...work.steps.dropped, ...loop.list.items.dropped].map((step) => `Dropped: ${step}`),
    ...red.map((name) => `Still failing in CI: ${name}`),
  ];
}

export function pullRequestOf(
  loop: Loop,
  summary: Summary,
  { template, red, clean }: Surroundings,
): { title: string; text: string; isDraft: boolean } {
  const list = (items: string[], box = ""): string => {
    const more = items.length > MOST_ITEMS ? [`and ${items.length - MOST_ITEMS} more`] : [];
    return itemsOf([...items.slice(0, MOST_ITEMS), ...more].map(clean), box, LONGEST_ITEM);
  };
  const { work, plan, definition } = loop;
  const { standing, explanations } = testChangesOf(loop, summary);
  const title = titleOf(loop);
  const isDraft = !gradeOf(loop) || red.length > 0;
  const closes = isDraft || work.steps.dropped.length > 0 ? "Part of" : "Closes";
  const { number } = definition.options.readIssue ?? {};
  const changed = [...standing.map(describeFinding), ...explanations.map((text) => `The agent says: ${text}`)];
  const done = [...ownTasks(loop).map(describeDone), ...work.steps.completed, ...loop.list.items.completed];
  // biome-ignore format: a table reads best with a row for each entry
  const parts: Section[] = [
    { name: "why", topic: "why", text: prose(whyOf(loop), clean) },
    { name: "behaviour", topic: "behaviour", title: "Changes of behaviour, and of existing tests", text: list(changed) },
    { name: "done", topic: "work", title: "What was done", text: list(done, "[x] ") },
    { name: "files", topic: "work", title: "Files changed", text: plan.tasks.length > 0 ? "" : list(filesOf(summary)) },
    { name: "proof", topic: "proof", title: "How it was checked", text: list(howChecked(loop, summary)) },
    { name: "reading", topic: "reading", title: READ_FIRST, text: list(toReadFirst(loop)) },
    { name: "left", topic: "left", title: "What is left", text: list(whatIsLeft(loop, red)) },
    { name: "issue", topic: "issue", text: number ? `${closes} #${number}` : "" },
  ];
  return { title: clip(clean(title), 200), text: fillTemplate(template, parts), isDraft };
}
