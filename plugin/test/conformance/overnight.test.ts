import { expect } from "vitest";
import { models } from "../e2e/harness/index.ts";
import { callsAtRest, done, ending, frontMatter, prompts, working } from "../e2e/support.ts";
import { onEachHost } from "./cases.ts";

const GO_ON = working([], ["Go on"]);
const write = (path, content) => ({ write: { path, content } });
const THOUSAND = { input: 990, output: 10 };
const PATIENTLY = { timeout: 60_000 };

onEachHost("overnight", ({ test, hostTest, state, has, open, gate, host }) => {
  hostTest(
    "a token limit stops a turn within one call, subagents included, and a resume grants it afresh",
    async () => {
      const step = (n) => ({ shell: `echo ${n}`, usage: THOUSAND });
      const first = has("subagents") ? [{ subagent: "Look", usage: THOUSAND }] : [step(-1), step(0)];
      const { project, chat } = await open([...first, step(1), step(2), done()]);
      project.others.script([{ text: "Looked", usage: THOUSAND }]);
      await chat.command("/auto-loop --max-tokens 2.5k Work");
      await ending(chat, { status: "out-of-budget", limits: { tokens: 2500 }, reason: /2\.5K tokens/ });
      expect(await callsAtRest(chat)).toBe(first.length + 1);
      expect(frontMatter(project)).toMatchObject({ status: "out-of-budget", tokens: 3000 });
      await chat.command("/auto-loop --resume");
      await chat.notice(/granted afresh: 2\.5K tokens more/);
      await ending(chat, { status: "completed" });
    },
  );

  hostTest("a cost limit holds, and is pointed out where the model has no price", async () => {
    const { chat } = await open(() => ({ text: GO_ON, usage: THOUSAND }));
    await chat.command("/auto-loop --max-cost 0.02 Work");
    await ending(chat, { status: "out-of-budget", limits: { cost: 0.02 }, reason: /\$0\.02/ });
    expect(await callsAtRest(chat)).toBe(2);
    await chat.command("/auto-loop --max-cost 1 --max 1 Work", { model: models.unpriced });
    await chat.notice(/no known price/);
    await ending(chat, { status: "max-iterations" });
  });

  hostTest("flipping a file and failing tools are a stall; new work is not", async () => {
    const turns = [
      write("a.txt", "1"),
      write("a.txt", "2"),
      { read: "b.txt" },
      write("a.txt", "1"),
      write("a.txt", "2"),
      { shell: "ls nowhere" },
    ];
    const { chat } = await open(
      turns.flatMap((call, index) => [call, `Excuse ${index}.\n\n${GO_ON}`]),
      { files: { "b.txt": "b" } },
    );
    await chat.command("/auto-loop Work");
    await ending(chat, { status: "stalled", iteration: 6 });
    expect([...new Set(prompts(chat))].map((prompt) => prompt.includes("No progress"))).toEqual([
      false,
      false,
      false,
      false,
      false,
      true,
    ]);
  });

  hostTest("an outage is waited out, and its tries are no iterations", async () => {
    let down = true;
    const error = { status: 503, body: "Overloaded", headers: { "retry-after-ms": "1", "x-should-retry": "false" } };
    const { project, chat } = await open(() => (down ? { error } : done()), { settings: { retryDelayMs: 600_000 } });
    await chat.command("/auto-loop --max 1 Work");
    await chat.notice(/is waiting: .*Overloaded\. Next try in 10m/);
    expect(frontMatter(project)).toMatchObject({ active: true, status: "waiting", iteration: 0 });
    down = false;
    await chat.command("/loop-now");
    await ending(chat, { status: "completed", iteration: 1, limits: { iterations: 1 } });
  });

  hostTest("an overflow that compaction can't cure gets a fresh context", async () => {
    const overflow = {
      error: {
        status: 400,
        body: {
          error: { message: "This model's maximum context length is 100 tokens", code: "context_length_exceeded" },
        },
      },
    };
    const isFresh = ({ messages }) => messages.length === 1;
    const inPlace = (request) => (!has("fresh conversations") && isFresh(request) ? done("Go on") : overflow);
    const { project, chat } = await open((request, index) => (index === 0 ? GO_ON : inPlace(request)), {
      conversation: { summaries: () => overflow },
    });
    project.others.script([done("Go on")]);
    await chat.command("/auto-loop Paint the shed");
    await expect.poll(() => frontMatter(project).status, PATIENTLY).toBe("completed");
    const fresh = has("fresh conversations") ? prompts(project.others) : prompts(chat).slice(-1);
    expect(fresh).toEqual([expect.stringMatching(/Iteration 2 .*Paint the shed.*\[ \] #\d Go on.*You are in a loop/s)]);
  });

  hostTest(
    "--fresh gives each iteration a new context with the notes, and cancels from any of its conversations",
    async () => {
      const hold = gate();
      const { project, chat } = await open([]);
      const runsIn = has("fresh conversations") ? project.others : chat;
      runsIn.script([`I rambled.\n\n## Notes\nThe key is blue.\n\n${GO_ON}`, { hold }]);
      await chat.command("/auto-loop --fresh Paint the shed", { model: models.other, variant: "high" });
      const second = await hold.reached();
      expect(second.sessionId !== runsIn.requests[0].sessionId).toBe(has("fresh conversations"));
      expect(second).toMatchObject({
        variant: "high",
        lastUser: expect.stringMatching(/Paint the shed.*\[ \] #\d Go on.*The key is blue.*You are in a loop/s),
      });
      expect(JSON.stringify(second.messages)).not.toContain("I rambled");
      await chat.command("/cancel-auto-loop");
      await chat.notice(/cancelled/);
      await project.adopt(second.sessionId).idle();
      expect([chat.requests.length, project.others.requests.length]).toEqual(runsIn === chat ? [2, 0] : [0, 2]);
      expect(frontMatter(project).status).toBe("cancelled");
    },
  );

  test("checkpoints restore and undo, the report tells the story, and onStop gets the facts", async () => {
    const onStop =
      'echo "$AUTO_LOOP_STATUS $AUTO_LOOP_ITERATION $AUTO_LOOP_TASK" > .git/stop.tmp; mv .git/stop.tmp .git/stopped';
    const { project, chat } = await open(
      [write("a.txt", "one\n"), done("One"), write("a.txt", "two\n"), write("b.txt", "b\n"), done("Two")],
      { settings: { onStop } },
    );
    const head = project.git("rev-parse", "HEAD");
    await chat.command('/auto-loop --verify "grep two a.txt" Write $(two)');
    await ending(chat, { status: "completed" });
    await chat.command("/loop-report");
    expect((await chat.notice(/^# Loop/)).message).toMatch(
      /Proved.*\[x\] Two.*Refused claims.*- 1: .*claim refused.*- 2: .*claim accepted.*2 files changed \(\+2 −0\)/s,
    );
    await chat.command("/loop-restore 1");
    await chat.notice(/Restored iteration 1.*`grep two a\.txt` failed/s);
    expect([project.read("a.txt"), project.exists("b.txt")]).toEqual(["one\n", false]);
    await chat.command("/loop-restore undo");
    await chat.notice(/Undid/);
    expect([project.read("a.txt"), project.read("b.txt"), project.git("rev-parse", "HEAD")]).toEqual([
      "two\n",
      "b\n",
      head,
    ]);
    await expect
      .poll(() => project.exists(".git/stopped") && project.read(".git/stopped"), PATIENTLY)
      .toBe("completed 2 Write $(two)\n");
  });

  hostTest(
    "after a SIGKILL: a loop is paused and resumes, checks die, schedules wake, and resumeOnStart goes on",
    async () => {
      const holds = [gate(), gate(), gate()];
      const goal = await open([working(["One"], ["Two"]), { hold: holds[0] }]);
      const server = await open([{ hold: holds[1] }, done()], { settings: { resumeOnStart: true } });
      const list = await open(["Fixed.", { hold: holds[2] }, "Hello", "Fixed.", "Fixed."], {
        files: { "todo.txt": "a\nb\nc\n" },
      });
      const check = await open([]);
      await goal.chat.command("/auto-loop Work");
      await server.chat.command("/auto-loop Serve");
      await list.chat.command("/loop --each todo.txt Fix {item}");
      await check.chat.command('/auto-loop --verify "sleep 600 & echo $! > pid.tmp; mv pid.tmp pid; wait" Work');
      await Promise.all(holds.map((hold) => hold.reached()));
      await expect.poll(() => check.project.exists("pid"), PATIENTLY).toBe(true);

      await host().kill();
      await expect.poll(() => check.project.isRunning("pid"), PATIENTLY).toBe(false);
      await host().restart();

      const next = await goal.project.conversation([done("Two")]);
      await next.command("/auto-loop --resume");
      // It has been resumed by now, so only the notice has this.
      await next.notice(/^Auto Loop paused: the host stopped/);
      await ending(next, { status: "completed" });
      expect(prompts(next)).toEqual([
        expect.stringMatching(/Iteration 3 of 25.*\[x\] One.*\[ \] #\d Two.*You are in a loop/s),
      ]);
      expect(goal.project.read(state)).toContain("- [x] One\n- [x] Two");

      await (await server.project.conversation([])).command("/loop-list");
      // With no server, a loop goes on once its own conversation is opened.
      if (!has("server")) await server.chat.idle();
      await ending(server.chat, { status: "completed" });

      // On a server a schedule wakes at the user's next message, and otherwise as its conversation is opened.
      await (has("server") ? list.chat.say("Hi") : list.chat.idle());
      await ending(list.chat, { status: "completed", reason: /3 items done/ });
      expect(prompts(list.chat).map((prompt) => prompt.split("\n").at(-1))).toEqual([
        "Fix a",
        "Fix b",
        ...(has("server") ? ["Hi"] : []),
        "Fix b",
        "Fix c",
      ]);
    },
  );
});
