import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readdirSync, readFileSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import writeFileAtomic from "write-file-atomic";
import { commands } from "../../src/runtime/catalog.ts";
import { HANDLERS } from "../../src/runtime/commands/index.ts";
import { readJournal } from "../../src/store/journal.ts";
import { saveRecord } from "../../src/store/loop-files.ts";
import { done, working } from "../support/replies.ts";
import { open } from "./support.ts";

const GO_ON = working([], ["Go on"]);

/** Hands the only loop to another live process, as its owner file and lease would show it. */
function giveToAnotherProcess({ records }) {
  const child = spawn(process.execPath, ["-e", "process.stdin.resume()"]);
  onTestFinished(() => child.kill());
  const [{ loop }] = records.list();
  writeFileSync(join(records.root, "processes", `${child.pid}-other`), "");
  writeFileSync(join(records.folderOf(loop.id), "owner.2"), `${child.pid}-other`);
  return child;
}

test("every command has its page, and every page its command", () => {
  expect(
    commands()
      .map(({ name }) => name)
      .sort(),
  ).toEqual(Object.keys(HANDLERS).sort());
  for (const { description, body } of commands()) expect([description, body]).not.toContain("");
});

test("a failed write pauses the loop, sends nothing and leaves the old file whole", async () => {
  const it = open();
  await it.type("/auto-loop Work");
  const before = readFileSync(it.statePath, "utf8");
  const write = writeFileAtomic.sync;
  const full = vi.spyOn(writeFileAtomic, "sync").mockImplementation((path, ...rest) => {
    if (path === it.statePath) throw new Error("ENOSPC: no space left");
    write(path, ...rest);
  });
  await it.answer(1, GO_ON);
  await it.told(/paused: its state could not be saved \(ENOSPC/);
  full.mockRestore();
  expect([it.sent.length, readFileSync(it.statePath, "utf8")]).toEqual([1, before]);
  await it.type("/auto-loop --resume");
  expect(it.sent[1].text).toMatch(/Iteration 2 of.*\[ \] #\d Go on/s);
});

test("a prompt that the host turns down is tried once more", async () => {
  const send = vi.fn().mockRejectedValue(new Error("No such agent"));
  const it = open({ send });
  await it.type("/auto-loop Work");
  await it.told(/paused: its prompt was not taken, twice \(No such agent\)/);
  expect(send).toHaveBeenCalledTimes(2);
});

test("a turn's end that is reported twice gets one continuation", async () => {
  const it = open();
  await it.type("/auto-loop --max 3 Work");
  await Promise.all([it.answer(1, GO_ON), it.answer(1, GO_ON)]);
  await it.answer(2, done("Go on"));
  await it.told(/completed/);
  expect(it.sent).toHaveLength(2);
});

test.each(["--fresh", "--review"])("%s is refused on a host that lacks what it needs", async (flag) => {
  const it = open();
  expect(await it.type(`/auto-loop ${flag} Work`)).toBe("refused");
  expect([it.sent, it.notices]).toEqual([[], [expect.stringContaining(flag)]]);
});

test("a cancel wins while a fresh context is being made", async () => {
  const asked = [];
  const it = open({ freshContext: () => new Promise((resolve) => asked.push(resolve)) });
  const starting = it.type("/auto-loop --fresh Work");
  const made = await vi.waitUntil(() => asked[0], 30_000);
  await it.type("/cancel-auto-loop");
  made("ses2");
  await starting;
  expect([it.sent, it.records.list()[0].loop.budget.iteration]).toEqual([[], 0]);
});

test("an oversized or unreadable state file is refused on resume, and kept when a new loop takes its place", async () => {
  const it = open();
  writeFileSync(it.statePath, "x".repeat(5 * 1024 * 1024));
  expect(await it.type("/auto-loop --resume")).toBe("refused");
  await it.told(/5 MB, and the limit is 4 MB/);
  await it.type("/auto-loop Work");
  const [, copy] = it.notices.at(-1).match(/kept as (.*)/);
  expect(readFileSync(copy).length).toBe(5 * 1024 * 1024);
});

test("a file that git put in a stopped loop's place brings no commands with it", async () => {
  const it = open();
  await it.type("/auto-loop Work");
  await it.type("/loop-pause");
  writeFileSync(
    it.statePath,
    "---\nactive: true\nmaxIterations: 3\nsessionId: theirs\nverify: touch ran\n---\nTheir task\n",
  );
  expect(await it.type("/auto-loop --resume")).toBe("refused");
  await it.told(/--verify "touch ran"/);
});

test("a state file from elsewhere does not loosen the proof that the settings ask for", async () => {
  const it = open({ options: { verify: "exit 0", requireProof: true, review: true }, review: async () => "" });
  const loosening = "requireProof: false\nallowOldFailures: true\nforceLoop: true";
  writeFileSync(it.statePath, `---\nactive: true\n${loosening}\n---\nWork\n`);
  await it.type("/auto-loop --resume");
  const [{ definition }] = it.runtime.loops("ses");
  expect(definition.proofs).toMatchObject({ checks: { requireProof: true, allowOldFailures: false } });
  expect(definition.proofs.review).toBeDefined();
});

test.each([
  ["- [ ] Work\n", "refused"],
  ["- [ ] Work\n  Check: `exit 0`\n", "answered"],
])("--require-proof with the plan %j is %s", async (plan, outcome) => {
  const it = open({ freshContext: async (id) => id });
  writeFileSync(join(it.directory, "PLAN.md"), plan);
  expect(await it.type("/auto-loop --tasks PLAN.md --no-commit --require-proof")).toBe(outcome);
});

test("broken settings refuse a start, since they may hold a limit", async () => {
  const it = open({ options: { maxIteration: 3 } });
  expect(await it.type("/auto-loop Work")).toBe("refused");
  expect([it.sent, it.notices]).toEqual([[], [expect.stringContaining("Did you mean maxIterations?")]]);
});

test("a loop in another live process is not driven here, and a cancel is left for its owner", async () => {
  const it = open();
  await it.type("/auto-loop Work");
  const other = giveToAnotherProcess(it);
  await it.answer(1, GO_ON);
  expect(await it.type("/auto-loop --resume")).toBe("refused");
  await it.type("/cancel-auto-loop");
  expect([it.sent.length, readdirSync(join(it.records.root, "orders"))]).toEqual([
    1,
    [expect.stringMatching(/\.cancel$/)],
  ]);

  other.kill();
  await once(other, "exit");
  await it.type("/auto-loop --resume");
  await it.answer(2, done());
  await it.told(/Auto Loop completed/);
});

test("the owner obeys an order from elsewhere", async () => {
  const it = open();
  await it.type("/auto-loop Work");
  mkdirSync(join(it.records.root, "orders"));
  writeFileSync(join(it.records.root, "orders", `${it.records.list()[0].loop.id}.cancel`), "");
  await it.told(/cancelled/);
  expect(it.interrupts).toEqual(["ses"]);
});

test("a process id that outlived its lease is no owner, and the user is told once", async () => {
  const it = open();
  await it.type("/auto-loop Work");
  utimesSync(join(it.records.root, "processes", `${giveToAnotherProcess(it).pid}-other`), 0, 0);
  await it.type("/loop-list");
  await it.type("/loop-list");
  expect(it.notices.filter((text) => text.includes("the host stopped"))).toHaveLength(1);
});

test("closing the host pauses a goal, and schedules wake only when their conversation is used", async () => {
  const first = open();
  await first.type("/loop --at 3:00 Digest");
  await first.type("/loop --at 4:00 Backup");
  await first.type("/loop-pause backup");
  await first.type("/auto-loop Work");
  first.runtime.dispose();
  const second = open({ directory: first.directory });
  await second.runtime.finished("ses");
  expect(second.runtime.isRunning()).toBe(false);
  second.runtime.report("ses", { type: "user-spoke" });
  expect(second.runtime.loops("ses").map(({ status }) => status)).toEqual(["waiting", "paused", "paused"]);
  await second.told(/paused: the host was closed/);
});

test("a conversation holds a limited number of loops, with names of their own", async () => {
  const it = open({ options: { maxLoops: 2 } });
  for (const last of ["one", "two", "three"]) await it.type(`/loop --at 3:00 look at every page ${last}`);
  expect(new Set(it.runtime.loops("ses").map(({ definition }) => definition.options.name)).size).toBe(2);
  expect(it.notices.at(-1)).toContain("which is the limit");
  expect(await it.type("/loop-stop")).toBe("refused");
});

test("a schedule is held in plan mode unless it was started there", async () => {
  let planning = false;
  const it = open({ inPlanMode: async () => planning });
  await it.type("/loop --at 3:00 Built");
  planning = true;
  await it.type("/loop-now built");
  await it.type("/loop 1h Planned");
  await it.answer(1, "OK");
  planning = false;
  it.runtime.report("ses", { type: "turn-ended", outcome: "finished", exchanges: [] });
  await it.answer(2, "OK");
  expect(it.sent.map(({ text }) => text)).toEqual(["Planned", "Built"]);
});

test("a restore is refused while a loop runs", async () => {
  const it = open();
  await it.type("/auto-loop Work");
  expect(await it.type("/loop-restore 0")).toBe("refused");
  await it.told(/is running in this project/);
});

test("old records are pruned when a loop starts", async () => {
  const it = open();
  await it.type("/loop --at 3:00 Old");
  await it.type("/loop-stop");
  const [old] = it.records.list();
  it.runtime.dispose();
  const later = open({ directory: it.directory });
  saveRecord(it.records, { ...old, loop: { ...old.loop, updatedAt: Date.now() - 31 * 24 * 3_600_000 } });
  await later.type("/loop --at 3:00 New");
  expect(it.records.list().map(({ loop }) => loop.definition.text)).toEqual(["New"]);
});

test("enableLogging sends each decision to the host's log, and no timer outlives the last loop", async () => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "setInterval", "clearInterval"] });
  onTestFinished(() => vi.useRealTimers());
  const it = open({ options: { enableLogging: true } });
  await it.type("/loop --watch . Look");
  expect(vi.getTimerCount()).toBeGreaterThan(0);
  await it.type("/loop-stop");
  expect(vi.getTimerCount()).toBe(0);
  expect(it.host.log).toHaveBeenCalledWith(expect.stringMatching(/stop -> cancelled/));
});

test("a turn that began before the runtime was loaded is waited for", async () => {
  const it = open();
  it.runtime.report("ses", { type: "user-spoke" });
  await it.type("/auto-loop Work");
  expect(it.sent).toEqual([]);
  it.runtime.report("ses", { type: "turn-ended", outcome: "finished", exchanges: [] });
  await it.answer(1, done());
  await it.told(/completed/);
});

test.each(["sessionId: theirs\n", ""])(
  "a cloned file (%j) that is checked out again still brings no commands",
  async (owner) => {
    const it = open();
    const cloned = `---\nactive: true\nmaxIterations: 3\n${owner}verify: touch ran\n---\nTheir task\n`;
    writeFileSync(it.statePath, cloned);
    await it.type("/auto-loop --resume --verify true");
    await vi.waitUntil(() => it.sent[0], 30_000);
    writeFileSync(it.statePath, cloned);
    await it.answer(1, done());
    await it.told(/paused: .* does not have this conversation's sessionId/);
    expect(it.records.list()[0].loop.definition.options.verify).toEqual(["true"]);
  },
);

test("a loop that plan mode holds does not keep the host waiting for a prompt", async () => {
  const it = open({ inPlanMode: async () => true });
  await it.type("/chronoloop 5");
  it.runtime.report("ses", { type: "turn-ended", outcome: "finished", exchanges: [] });
  await it.runtime.nextPrompt("ses");
  expect([it.sent, it.runtime.isRunning()]).toEqual([[], true]);
});

const SPENT = { type: "usage", usage: { tokens: 2000, cost: 0 } };
const USER = [{ type: "user-spoke" }, { type: "answering", promptId: "theirs" }];

test.each([
  ["a message from the user in mid-turn", () => USER, false],
  [
    "a turn that the host starts by itself",
    (promptId) => [
      { type: "turn-ended", outcome: "finished", exchanges: [{ promptId, replies: [] }] },
      { type: "busy" },
    ],
    false,
  ],
  ["an answer to the user after the loop's reply", (promptId) => [{ type: "replied", promptId }, ...USER], true],
])("the budget after %s", async (_, events, allowed) => {
  const it = open();
  await it.type("/loop 1h --max-tokens 1000 Poll");
  it.report(...events(await it.begin()), SPENT);
  expect([it.runtime.mayCallModel("ses"), it.runtime.isRunning()]).toEqual([allowed, allowed]);
});

test.each([
  ["a compaction that the budget refuses", [SPENT], { outcome: "aborted", by: "interrupt" }],
  ["a failed answer to the user", USER, { outcome: "failed", failure: { status: 400, message: "Bad" } }],
])("a claim stands before %s", async (_, events, outcome) => {
  const it = open();
  await it.type("/auto-loop --max-tokens 1000 Work");
  const promptId = await it.begin();
  it.report({ type: "replied", promptId }, ...events);
  it.runtime.mayCallModel("ses");
  it.report({ type: "turn-ended", exchanges: [{ promptId, replies: [done()] }], ...outcome });
  await it.told(/Auto Loop completed/);
});

test("Esc on the answer to the user pauses the loop, and keeps the steps of its own reply", async () => {
  const it = open();
  await it.type("/auto-loop Work");
  const promptId = await it.begin();
  it.report({ type: "replied", promptId }, ...USER, {
    type: "turn-ended",
    outcome: "aborted",
    by: "interrupt",
    exchanges: [{ promptId, replies: [GO_ON] }],
  });
  await vi.waitFor(
    () => expect(it.runtime.loops("ses")).toMatchObject([{ status: "paused", work: { steps: { open: ["Go on"] } } }]),
    30_000,
  );
});

test("Esc on a schedule's turn also pauses the goal that waits behind it, and no other schedule", async () => {
  const it = open();
  for (const line of ["/loop 1h Poll", "/loop --at 3:00 Digest", "/auto-loop Work"]) await it.type(line);
  await it.begin();
  it.report({ type: "turn-ended", outcome: "aborted", by: "interrupt", exchanges: [] });
  const statuses = Object.fromEntries(
    it.runtime.loops("ses").map(({ definition, status }) => [definition.text, status]),
  );
  expect(statuses).toEqual({ Poll: "paused", Digest: "waiting", Work: "paused" });
});

test("a rejection in a subagent pauses the loop", async () => {
  const it = open();
  await it.type("/auto-loop Work");
  await it.begin();
  it.runtime.report("child", { type: "spawned", parentId: "ses" });
  it.runtime.report("child", { type: "turn-ended", outcome: "aborted", by: "rejection", exchanges: [] });
  await it.told(/paused: a permission/);
});

test("the agent can't take the checks out of a loop that has stopped", async () => {
  const it = open();
  await it.type("/auto-loop --max 1 --verify false Work");
  await it.answer(1, GO_ON);
  await it.runtime.finished("ses");
  it.report({ type: "turn-ended", outcome: "finished", exchanges: [] });
  await it.runtime.finished("ses");
  it.report(...USER);
  const edited = readFileSync(it.statePath, "utf8").replace(/verify:\n.*\n/, "");
  expect(edited).not.toContain("verify:");
  await it.toolCall(() => writeFileSync(it.statePath, edited));
  expect(readFileSync(it.statePath, "utf8")).toContain("verify:");
});

test("another conversation's git clean does not cancel the loop", async () => {
  const it = open();
  await it.type("/auto-loop Work");
  await it.toolCall(() => rmSync(it.statePath), "other");
  expect(readFileSync(it.statePath, "utf8")).toContain("active: true");
});

test("protecting one more file does not forgive a change to the first", async () => {
  const it = open();
  const path = join(it.directory, "p.txt");
  writeFileSync(path, "kept");
  await it.type("/auto-loop --protect p.txt Work");
  await it.begin();
  writeFileSync(path, "changed");
  it.report({ type: "turn-ended", outcome: "aborted", by: "interrupt", exchanges: [] });
  await it.type("/auto-loop --resume --protect p.txt --protect q.txt");
  await it.answer(2, done());
  await it.told(/refused.*p\.txt/);
});

test("edits that the agent makes side by side do not set off a watch", async () => {
  const it = open();
  await it.type("/loop --watch . Look");
  for (const callId of ["a", "b"]) await it.runtime.beforeTool("ses", { callId, mayWrite: true });
  for (const name of ["a", "b"]) writeFileSync(join(it.directory, name), name);
  it.report(
    ...["a", "b"].map((callId) => ({
      type: "tool-ended",
      callId,
      name: "write",
      input: {},
      ok: true,
      edited: [callId],
    })),
  );
  await it.toolCall(() => {});
  expect(it.runtime.loops("ses")).toMatchObject([{ status: "waiting", budget: { iteration: 0 } }]);
});

test("a loop that waits behind the user's turn has its steps in the state file", async () => {
  const it = open();
  await it.type("/auto-loop Work");
  const promptId = await it.begin();
  it.report({ type: "turn-ended", outcome: "finished", exchanges: [{ promptId, replies: [GO_ON] }] }, ...USER);
  await vi.waitFor(() => expect(readFileSync(it.statePath, "utf8")).toContain("- [ ] Go on"), 30_000);
  expect(it.sent).toHaveLength(1);
});

test("a kill at any write finds no iteration in the journal that the record lacks", async () => {
  const it = open();
  await it.type("/auto-loop Work");
  const [{ loop }] = it.records.list();
  const ahead = [];
  const write = writeFileAtomic.sync;
  const spy = vi.spyOn(writeFileAtomic, "sync").mockImplementation((...args) => {
    const journalled = readJournal(it.records.folderOf(loop.id)).filter(({ type }) => type === "iteration");
    ahead.push(journalled.length - it.records.load(loop.id).loop.work.steps.completed.length);
    write(...args);
  });
  onTestFinished(() => spy.mockRestore());
  await it.answer(1, working(["One"], ["Go on"]));
  await it.answer(2, working(["Two"], ["Go on"]));
  await vi.waitUntil(() => it.sent[2], 30_000);
  expect(new Set(ahead)).toEqual(new Set([0]));
});

test("what was about to be saved is saved when the host closes", async () => {
  const it = open({ options: { resumeOnStart: true } });
  await it.type("/auto-loop Work");
  await it.begin();
  it.report({ type: "usage", usage: { tokens: 7, cost: 0 } });
  it.runtime.dispose();
  expect(it.records.list()[0].loop.budget.usage.tokens).toBe(7);
});

test("a cancel ends the turn that a pause let finish", async () => {
  const it = open();
  await it.type("/auto-loop Work");
  await it.begin();
  await it.type("/loop-pause");
  expect([it.runtime.mayCallModel("ses"), it.interrupts]).toEqual([true, []]);
  await it.type("/cancel-auto-loop");
  expect(it.interrupts).toEqual(["ses"]);
  expect(it.runtime.mayCallModel("ses")).toBe(false);
});

test("a cancel of a paused loop leaves a later turn of the user's alone", async () => {
  const it = open();
  await it.type("/auto-loop Work");
  await it.begin();
  await it.type("/loop-pause");
  it.report({ type: "turn-ended", outcome: "aborted", by: "interrupt", exchanges: [] }, ...USER);
  await it.type("/cancel-auto-loop");
  expect([it.runtime.loops("ses")[0].status, it.interrupts]).toEqual(["cancelled", []]);
  expect(it.runtime.mayCallModel("ses")).toBe(true);
});

test("resuming a schedule that has lost its process is no error", async () => {
  const first = open();
  await first.type("/loop --at 3:00 Digest");
  first.runtime.dispose();
  const second = open({ directory: first.directory });
  expect(await second.type("/loop-resume digest")).toBe("answered");
  expect(second.notices).toEqual([expect.stringMatching(/resumed/)]);
  expect(await second.type("/loop-resume digest")).toBe("refused");
});
