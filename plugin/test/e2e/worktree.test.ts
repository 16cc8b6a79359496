// `/auto-loop --worktree` in a conversation. The loop's own model calls go to the project's `others`.
import { beforeEach, describe, expect, onTestFinished, test } from "vitest";
import { hosts, models, piHost } from "./harness/index.ts";
import { needs, TMUX } from "./screens/programs.ts";
import { Terminal } from "./screens/terminal.ts";
import { SIDE_BY_SIDE, sideBySide } from "./side-by-side.ts";
import { cliIn, done, onEach, prompts } from "./support.ts";

const KINDS = [...hosts, piHost];

onEach(KINDS)("/auto-loop --worktree", ({ open, gate, has, host }) => {
  const loopsIn = async (project) => JSON.parse(await cliIn(project, host())("status", "--json"));

  test("works in the background on the conversation's model, leaves it free, and tells the ending", async () => {
    const hold = gate();
    const { project, chat } = await open([{ shell: "touch mine" }, "Made it."]);
    project.others.script([{ hold, shell: "touch theirs" }, done()]);
    await chat.command('/auto-loop --worktree --verify "test -f theirs" Add theirs', { model: models.other });
    await chat.notice(/Auto Loop started.*It runs in the background/s);
    expect(await hold.reached()).toMatchObject({
      model: models.other,
      lastUser: expect.stringContaining("Add theirs"),
    });

    await chat.say("Make mine");
    await chat.request(2);
    await chat.idle();
    await chat.command("/auto-loop status");
    await chat.notice(/Its work is in a worktree/);

    hold.release();
    const { message } = await chat.notice(/^Auto Loop completed/);
    const [{ branch, ...facts }] = await loopsIn(project);
    expect(facts).toMatchObject({ grade: "proved", worktree: null });
    expect(message).toContain(`git merge ${branch}`);
    expect(project.git("diff", "--name-only", "main", branch)).toBe("theirs\n");
    expect(project.git("status", "--porcelain")).toBe("?? mine\n");
    expect(prompts(chat)).toEqual(Array(2).fill(expect.stringContaining("Make mine")));
  });

  test("--parallel runs in the background too, as one loop", async () => {
    const { project, chat } = await open([], { files: SIDE_BY_SIDE.files });
    project.others.script(sideBySide);
    await chat.command(
      `/auto-loop ${SIDE_BY_SIDE.flags.map((word) => (word.includes(" ") ? `"${word}"` : word)).join(" ")}`,
    );
    await chat.notice(/may run together, 2 at a time: 1, 2\..*It runs in the background/s);
    await chat.notice(/^Auto Loop completed.*2 tasks by tests written apart from the work/s);
    const [{ branch }, ...others] = await loopsIn(project);
    expect([project.git("diff", "--name-only", "main", branch), others]).toEqual([SIDE_BY_SIDE.changed, []]);
  });

  test.runIf(has("attachments"))("says that attachments stay behind", async () => {
    const { chat } = await open([], { files: { "spec.md": "" } });
    await chat.command('/auto-loop --worktree --setup "exit 7" Build @spec.md', { files: ["spec.md"] });
    expect((await chat.notice(/^Making a worktree/)).message).toContain("Attachments are not sent along");
    await chat.notice(/--setup failed/);
  });

  test("the setting sends a loop that the agent starts to a worktree too", async () => {
    const start = { tools: [{ name: "auto-loop", args: { task: "Add a" } }] };
    const { project, chat } = await open([start, "It has started."], { settings: { worktree: true } });
    project.others.script([{ shell: "touch a" }, done()]);
    await chat.say("Loop on it");
    await chat.notice(/^Auto Loop completed/);
    expect(chat.requests[1].messages.at(-1).text).toContain("Do not work on its task here");
    const [{ branch }] = await loopsIn(project);
    expect([project.git("diff", "--name-only", "main", branch), project.exists("a")]).toEqual(["a\n", false]);
  });

  test("tells of a refusal, is stopped and resumed from the conversation, and outlives the host", async () => {
    const [first, second] = [gate(), gate()];
    const { project, chat } = await open([], { settings: { worktree: true } });
    project.others.script([{ shell: "touch half" }, { hold: first }, { hold: second, text: done() }]);
    await chat.command('/auto-loop --setup "exit 7" Work');
    await chat.notice(/--setup failed \(exit code 7\)/);

    await chat.command("/auto-loop Work");
    await first.reached();
    await chat.command("/loop-stop");
    await chat.notice(/^Auto Loop cancelled.*To continue: \/auto-loop --resume/s);

    await chat.command("/auto-loop --resume");
    await second.reached();
    await host().restart();
    second.release();
    await cliIn(project, host())("status", "--follow");
    await chat.say("I am back");
    const { message } = await chat.notice(/^Auto Loop completed/);
    const [{ branch }] = await loopsIn(project);
    expect(message).toContain(`git merge ${branch}`);
    expect([project.git("diff", "--name-only", "main", branch), project.exists("half")]).toEqual(["half\n", false]);
  });
});

describe.each(KINDS)("the terminal interface of $name", ({ name, start }) => {
  beforeEach(needs("tmux", TMUX));

  test("shows a loop in a worktree beside a free conversation, and its ending", async () => {
    const host = await start();
    onTestFinished(() => host.stop());
    if (name !== "pi") await host.kill();
    const project = await host.project();
    const hold = host.gate();
    project.others.script([{ hold, text: done() }, "Good morning to you."]);
    const terminal = await Terminal.open(host, project.directory, 140, 40);
    onTestFinished(() => terminal.close());

    await terminal.submit("/auto-loop --worktree Build it");
    await hold.reached();
    await terminal.shows(/auto-loop 1\/25 · worktree/);
    await terminal.submit("Good morning");
    await terminal.shows(/(?=.*Good morning to you)(?=.*auto-loop 1\/25 · worktree)/s);
    hold.release();
    expect(await terminal.shows("git merge")).toContain("Auto Loop completed");
  });
});
