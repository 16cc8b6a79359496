// The title and the text of a pull request, for a teammate who has not seen the loop.

import { clip, listOf, plural } from "../../basics/quantities.ts";
import { gradeOf, type Loop, type TaskState } from "../../engine/loop.ts";
import { wordsOfUser } from "../../options/terms.ts";
import { describeFinding, describeNoticed } from "../../proofs/results.ts";
import { describeOutcome, describeProof, OUTDATED } from "../describe.ts";
import { filesOf, inert, itemsOf } from "../report/markdown.ts";
import { adviceOf } from "../report/phrases.ts";
import type { Summary } from "../report/summary.ts";
import { testChangesOf } from "../report/test-changes.ts";
import { READ_FIRST, toReadFirst, WHOSE_TESTS } from "../strength.ts";
import type { Cleaner } from "./public.ts";
import { fillTemplate, type Part } from "./template.ts";

/** GitHub takes 65,536 characters. */
const MOST_ITEMS = 40;
const LONGEST_ITEM = 600;
const LONGEST_PROSE = 4000;

export interface Setting {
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

function whyOf(loop: Loop, title: string): string {
  const opening = loop.plan.opening?.replace(/^\s*# .*/, "").trim();
  const words = wordsOfUser(loop.definition);
  return opening || (words === title ? "" : words);
}

function describeDone({ title, commit, grade, strength, why, isEmpty }: TaskState): string {
  const by = grade === "proved" && strength ? `proved by ${WHOSE_TESTS[strength.tests]}` : undefined;
  const breaks = grade === "proved" && strength?.breaks && describeNoticed(strength.breaks);
  const worth = by ?? (grade === "checked" ? "checked: nothing broke, and no test shows the change" : "not checked");
  const facts = isEmpty ? ["no file had to change"] : [worth, breaks, why];
  return `${title}${commit && !isEmpty ? ` (${commit})` : ""}: ${facts.filter(Boolean).join("; ")}`;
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
  { template, red, clean }: Setting,
): { title: string; text: string; isDraft: boolean } {
  const list = (items: string[], box = ""): string => {
    const more = items.length > MOST_ITEMS ? [`and ${items.length - MOST_ITEMS} more`] : [];
    return itemsOf([...items.slice(0, MOST_ITEMS), ...more].map(clean), box, LONGEST_ITEM);
  };
  const { proof, work, plan, definition } = loop;
  const { standing, explanations } = testChangesOf(loop, summary);
  const title = titleOf(loop);
  const isDraft = !gradeOf(loop) || red.length > 0;
  const closes = isDraft || work.steps.dropped.length > 0 ? "Part of" : "Closes";
  const { number } = definition.options.readIssue ?? {};
  const changed = [...standing.map(describeFinding), ...explanations.map((text) => `The agent says: ${text}`)];
  const evidence = [
    describeProof(loop)?.replace(/^Proof: /, "Proved: ") ?? [],
    summary.outdated ? OUTDATED : [],
    proof.changedTests.length > 0 ? `Test files changed: ${listOf(proof.changedTests, 20)}` : [],
  ];
  const done = [...ownTasks(loop).map(describeDone), ...work.steps.completed, ...loop.list.items.completed];
  const parts: Part[] = [
    { topic: "why", text: prose(whyOf(loop, title), clean) },
    { topic: "behaviour", title: "Changes of behaviour, and of existing tests", text: list(changed) },
    { topic: "work", title: "What was done", text: list(done, "[x] ") },
    { topic: "work", title: "Files changed", text: plan.tasks.length > 0 ? "" : list(filesOf(summary)) },
    { topic: "proof", title: "How it was checked", text: list(evidence.flat()) },
    { topic: "reading", title: READ_FIRST, text: list(toReadFirst(loop)) },
    { topic: "reading", title: "From the agent", text: list(adviceOf(loop).items) },
    { topic: "left", title: "What is left", text: list(whatIsLeft(loop, red)) },
    { topic: "issue", text: number ? `${closes} #${number}` : "" },
  ];
  return { title: clip(clean(title), 200), text: fillTemplate(template, parts), isDraft };
}
