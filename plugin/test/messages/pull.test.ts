import { homedir, tmpdir } from "node:os";
import { expect, test, vi } from "vitest";
import { cleanerFor, shownOnPage } from "../../src/messages/pull/public.ts";
import { fillTemplate, withoutMarks, withPartsOf } from "../../src/messages/pull/template.ts";
import { pullRequestOf } from "../../src/messages/pull/text.ts";
import { summarise } from "../../src/messages/report/summary.ts";
import { PROVED, sampleLoop, stopped } from "./samples.ts";

const loop = sampleLoop({ options: { holdout: ["sh hidden.sh"] } });
const clean = cleanerFor(loop, ["/srv/my project"], "markdown");

test.each([
  ["`sh hidden.sh` passed", "the holdout check passed"],
  ["see /srv/my project/src/a.js", "see src/a.js"],
  [`in ${homedir()}/notes/todo.md, and ${tmpdir()}/x/log.txt`, "in …/todo.md, and …/log.txt"],
  ["C:\\Users\\me\\a.txt", "…/a.txt"],
  ["GET /api/users, 2>/dev/null, and/or https://example.com/tmp/a"],
  ["`API_TOKEN=abc npm test`", "`API_TOKEN=*** npm test`"],
  [`ghp_${"a".repeat(36)} and postgres://me:hunter2@db/x`, "*** and postgres://me:***@\u200bdb/x"],
  ["the value of my-own-value", "the value of ***"],
  ["ask @ann or (@org/team), &#64;bo", "ask @\u200bann or (@\u200borg/team), &\u200b#64;bo"],
  ["`@types/node`, me@example.com"],
  [
    "Fixes #7, closes: a/b#8, resolved https://x.test/a/b/issues/9",
    "Fixes issue #7, closes: issue a/b#8, resolved issue https://x.test/a/b/issues/9",
  ],
])("%s is published as it should be", (text, published = text) => {
  vi.stubEnv("DEPLOY_SECRET", "my-own-value");
  expect(clean(text)).toBe(published);
  vi.unstubAllEnvs();
});

test("a commit's message has no code spans to shelter a name", () => {
  expect(cleanerFor(loop, [], "plain")("`@ann`")).toBe("`@\u200bann`");
});

test("what a page hides is left out, and what it shows as code stays", () => {
  expect(shownOnPage("a<!-- b\r\nc -->\u{e0041}\r\n`<!-- d -->` <!-- e")).toBe("a\n`<!-- d -->`");
});

test("parts go under the template's headings, and are brought up to date around people's edits", () => {
  const template =
    "Thanks!\r\n\r\n### Type of change\r\n- [ ] Fix\r\n\r\n### How has this been tested?\r\n<!-- Say. -->\r\n- [ ] Unit\r\n";
  const parts = [
    { name: "why", topic: "why", text: "Why." },
    { name: "done", topic: "work", title: "Done", text: "- a" },
    { name: "proof", topic: "proof", title: "Proof", text: "- b" },
    { name: "left", topic: "left", title: "Left", text: "" },
  ];
  const text = fillTemplate(template, parts);
  expect(withoutMarks(text).split("\n\n")).toEqual([
    ...["Why.", "## Done\n- a", "Thanks!", "### Type of change\n- [ ] Fix"],
    ...["### How has this been tested?", "- b", "- [ ] Unit"],
  ]);
  const later = fillTemplate(
    template,
    parts.map((part) => ({ ...part, text: "$& new" })),
  );
  const ticked = (each) => each.replace("[ ] Fix", "[x] Fix");
  expect(withPartsOf(later, ticked(text).replaceAll("\n", "\r\n"))).toBe(ticked(later));
});

function textOf(loop, journal = []) {
  const pull = pullRequestOf(loop, summarise(journal), { template: "", red: [], clean });
  return { ...pull, text: withoutMarks(pull.text) };
}

const ISSUE = { readIssue: { number: 7, title: "No API", text: "", url: "" } };

test("the text is about the work, and not about what it cost", () => {
  const { title, text, isDraft } = textOf(PROVED.loop, PROVED.journal);
  expect([title, isDraft]).toEqual(["Build a REST API", false]);
  expect(text).toMatch(
    /^Build a REST API\n\n## What was done\n- \[x\] Add routes.*## How it was checked\n- Proved: `npm test` passed/s,
  );
  expect(text).not.toMatch(/tokens|\$|iteration/);
});

test.each([
  [stopped("completed"), "Closes #7"],
  [{ ...stopped("completed"), steps: { dropped: ["Auth: no time"] } }, "Part of #7"],
  [stopped("stalled"), "Part of #7"],
])("the issue is closed only by work that is all done: %#", (state, line) => {
  const { title, text } = textOf(sampleLoop({ ...state, options: ISSUE }));
  expect([title, text.split("\n").at(-1)]).toEqual(["No API", line]);
});

test("a plan with no title is named after its tasks", () => {
  const tasks = ["Add a", "Add b"].map((title) => ({ key: title, id: title, title, status: "open" }));
  const plan = sampleLoop({ text: "Work through PLAN.md", options: { tasks: "PLAN.md" }, plan: { tasks } });
  expect(textOf(plan).title).toBe("Add a, and 1 more task");
});
