// `/loop-plan`: a loop whose work is a plan.

import { expect, test } from "vitest";
import { blocked } from "../support/replies.ts";
import { Night } from "./night.ts";

const task = (id, title, needs = "none") =>
  `- [ ] ${id}. ${title}\n  - Done when: it shows.\n  - Depends on: ${needs}\n`;
const HEAD = "# Limits\n\n## Assumptions\n\n- One process.\n\n## Tasks\n\n";
const PLAN = `${HEAD}${task(1, "Count requests")}${task(2, "Refuse the rest", 1)}`;
const writes = (night, files, reply = "Written.") =>
  night.prompt().then(async (prompt) => {
    await night.it.toolCall(() => night.write(files));
    night.reply(reply);
    return prompt;
  });

test("a plan takes one turn, and the ending shows its tasks and what runs them", async () => {
  const night = new Night({ "a.js": "", ".opencode/auto-loop.json": '{"verify": "false", "worktree": true}' });
  await night.type("/loop-plan Add rate limiting --max 3");
  const prompt = await night.prompt();
  expect(prompt).toMatch(/Iteration 1 of 3.*\nAdd rate limiting\n/s);
  expect(prompt).not.toContain("<promise>");
  night.write({ "a.js": "mine" });
  await night.it.toolCall(() => night.write({ "PLAN.md": PLAN }));
  night.reply("Written.");
  expect(await night.stopped()).toMatchObject({ status: "completed", proof: { grade: "checked" } });
  expect(night.it.notices.at(-1)).toMatch(
    /reads back as 2 tasks.*1 {2}Count requests\n.*2 {2}Refuse the rest\n +after: 1\n.*\/auto-loop --tasks PLAN.md$/s,
  );
  expect([night.subjects(), night.status()]).toEqual([["Start"], " M a.js\n?? PLAN.md\n"]);
});

test("the form in the prompt is one that the loop accepts", async () => {
  const night = new Night({ a: "" });
  await night.type("/loop-plan Anything");
  const [, form] = (await night.prompt()).match(/```markdown\n(.*?)```/s);
  await night.it.toolCall(() => night.write({ "PLAN.md": form }));
  night.reply("Written.");
  expect((await night.stopped()).proof.facts[0]).toBe("PLAN.md reads back as 2 tasks");
});

test.each([
  [{ "docs/PLAN.md": PLAN }, "PLAN.md does not exist"],
  [{ "PLAN.md": "# Limits\n\n1. Count\n" }, "has no checkboxes"],
  [{ "PLAN.md": HEAD + task(1, "Count", 7) }, 'Task 1 depends on "7"'],
  [{ "PLAN.md": HEAD + task(1, "Count", 2) + task(2, "Refuse", 1) }, "wait for each other"],
  [{ "PLAN.md": task(1, "Count") }, 'no "Assumptions"'],
  [{ "PLAN.md": `${HEAD}- [ ] 1. Count\n` }, 'Task 1 has no "Done when:" line.\n- Task 1 has no "Depends on:"'],
  [{ "PLAN.md": `${PLAN}  - Check: \`make deploy\`\n` }, "`make deploy` would need the user's permission"],
  [{ "PLAN.md": PLAN, a: "begun" }, "a:1: only PLAN.md may change"],
])("%j is refused with what to mend", async (files, what) => {
  const night = new Night({ a: "" });
  await night.type("/loop-plan Add rate limiting");
  await writes(night, files);
  expect(await night.turn("rm -rf docs PLAN.md; git checkout a", "Undone.")).toContain(what);
  await writes(night, { "PLAN.md": PLAN });
  expect((await night.stopped()).status).toBe("completed");
});

test("a check that the agent could run itself is shown in the ending", async () => {
  const night = new Night({ a: "" }, { mayRunUnasked: async () => true });
  await night.type("/loop-plan --out docs/my.md Add rate limiting");
  await writes(night, { "docs/my.md": `${PLAN}  - Check: \`make test\`\n` });
  await night.stopped();
  expect(night.it.notices.at(-1)).toMatch(/check: make test\n.*--tasks docs\/my.md$/s);
});

test("a plan that is there is replaced only when that is asked for", async () => {
  const night = new Night({ "PLAN.md": "- [ ] Mine\n" });
  expect(await night.type("/loop-plan Add rate limiting")).toContain("PLAN.md exists already");
  expect(await night.type("/loop-plan --out plan.json Add it")).toContain("needs a .md file");
  expect(await night.type("/loop-plan --out ../p.md Add it")).toContain("outside");
  expect([await night.type("/loop-plan"), night.loop]).toEqual([expect.stringContaining("no goal"), undefined]);
  await night.type("/loop-plan --overwrite Add rate limiting");
  await writes(night, { "PLAN.md": PLAN });
  expect((await night.stopped()).status).toBe("completed");
});

test("a question stops it at once, and the answer is in the next prompt", async () => {
  const night = new Night({ a: "" });
  await night.type("/loop-plan Add it");
  await night.turn("true", blocked("Add what?"));
  expect(await night.stopped()).toMatchObject({ status: "blocked", reason: "Add what?" });
  await night.type("/loop-tell Rate limiting");
  expect(await writes(night, { "PLAN.md": PLAN })).toContain("Rate limiting");
  expect((await night.stopped()).status).toBe("completed");
});
