// `--tasks --review`: the review of all the tasks together.

import { expect, test } from "vitest";
import { done } from "../support/replies.ts";
import { Night } from "./night.ts";

const APPROVED = "VERDICT: APPROVED";
const lacks = (...things) => `${things.map((thing) => `- [ ] ${thing}\n`).join("")}\nVERDICT: INCOMPLETE`;

/** Each task's own review approves, and those of the plan say `verdicts` in turn. */
async function begin(verdicts) {
  const prompts = [];
  const review = async (_, { prompt }) =>
    prompt.includes("\nPlan:\n") ? verdicts[prompts.push(prompt) - 1] : APPROVED;
  const night = new Night({ "PLAN.md": "# Letters\n\nAll are wanted.\n\n- [ ] Add a\n- [ ] Add b\n" }, { review });
  await night.type("/auto-loop --tasks PLAN.md --review");
  await night.until(() => night.hasPrompt);
  await night.type("/loop-tell --task 2 Use lower case");
  for (const name of "ab") await night.turn(`echo ${name} > ${name}`, done());
  return { night, prompts };
}

test("the reviewer gets the goal and all the work, and what it finds becomes tasks", async () => {
  const { night, prompts } = await begin([lacks("Add c", "Add d"), APPROVED]);
  expect(await night.turn("touch c", done())).toContain("Task:\nAdd c\n");
  await night.turn("touch d", done());
  expect(await night.stopped()).toMatchObject({ status: "completed", reason: expect.stringMatching(/^4 tasks done/) });
  expect(prompts[0]).toMatch(/All are wanted.*Task 2: Add b\nThe user has added: Use lower case.*\+a\n.*\+b\n/s);
  expect(night.subjects()).toEqual(["Start", "Add a", "Add b", "Add c", "Add d"]);
  expect(night.it.notices.at(-1)).toContain("A reviewer approved all the tasks together.");
  expect(await night.type("/loop-report")).toMatch(
    /All tasks together, up to iteration 2: found it incomplete: Add c; Add d\n.*up to iteration 4: approved/,
  );
});

test("after two rounds the rest is the user's to accept", async () => {
  const { night, prompts } = await begin([lacks("Add c"), lacks("Add d"), lacks("Add e")]);
  for (const name of "cd") await night.turn(`touch ${name}`, done());
  expect(await night.stopped()).toMatchObject({ status: "needs-review", reason: expect.stringMatching(/: Add e$/) });
  await night.type("/loop-accept");
  expect([(await night.stopped()).status, prompts.length]).toEqual(["completed", 3]);
});

test("no verdict is no approval, and a resume asks again", async () => {
  const { night } = await begin(["Hm.", "Hm.", APPROVED]);
  expect(await night.stopped()).toMatchObject({ status: "needs-review", reason: expect.stringContaining("twice") });
  await night.resume();
  expect((await night.stopped()).status).toBe("completed");
});
