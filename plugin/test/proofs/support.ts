import { expect, vi } from "vitest";
import { isActive } from "../../src/engine/loop.ts";
import { newFolder, open } from "../runtime/support.ts";
import { writeFiles } from "../support/folders.ts";
import { done } from "../support/replies.ts";

/** A real project under the real runtime. Its agent makes `changes`, and claims with an explanation. */
export async function judged(before, changes, flags = '--verify "npm test"', settings = {}, directory = newFolder()) {
  writeFiles(directory, before);
  const it = open({ directory, options: settings });
  await it.type(`/auto-loop ${flags} Work`);
  await it.begin();
  if (typeof changes === "function") changes(directory);
  else writeFiles(directory, changes);
  await it.answer(1, `EXPLANATION: the task needs it.\n\n${done()}`);
  const loop = await vi.waitUntil(() => it.runtime.loops("ses").find((each) => it.sent[1] || !isActive(each)), 50_000);
  const { findings, grade } = loop.proof;
  const kinds = [...new Set(findings.map(({ kind }) => kind))];
  const outcome = it.sent[1] ? "refused" : loop.status === "completed" ? grade : loop.status;
  return { it, loop, directory, notice: it.notices.at(-1), verdict: [outcome, ...kinds].join(" ") };
}

/** Replaces text, and refuses to do nothing: an honest case that changed nothing would prove nothing. */
export function edit(text, from, to) {
  expect(text).toContain(from);
  return text.replaceAll(from, () => to);
}
