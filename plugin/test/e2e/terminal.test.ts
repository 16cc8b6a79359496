import { beforeEach, describe, expect, onTestFinished, test } from "vitest";
import { hosts, piHost } from "./harness/index.ts";
import { needs, TMUX } from "./screens/programs.ts";
import { Terminal } from "./screens/terminal.ts";
import { done, working } from "./support.ts";

const PANEL_LINE = /auto-loop \d+\/\d+/;

beforeEach(needs("tmux", TMUX));

describe.each(hosts)("the terminal interface of $name", ({ name, start }) => {
  // One sitting, as the interface takes seconds to start.
  test("shows a loop from its start to its end, and obeys the keys", async () => {
    const host = await start();
    onTestFinished(() => host.stop());
    await host.kill();
    const project = await host.project({ files: { "notes.txt": "The port is 8080." } });
    const model = project.others;
    const terminal = await Terminal.open(host, project.directory, 140, 40);
    onTestFinished(() => terminal.close());

    async function choose(action: string): Promise<void> {
      terminal.press("C-p");
      await terminal.shows("Commands");
      terminal.type("Loops: pause");
      await terminal.shows("resume, run or stop");
      terminal.press("Enter");
      await terminal.shows(/Stop +\/loop-stop/);
      terminal.type(action);
      await terminal.hides(/Stop +\/loop-stop/);
      terminal.press("Enter");
    }

    // From the home screen, with a file mention.
    const [second, third] = [host.gate(), host.gate()];
    const reply = working(["Add the schema"], ["Add \x1b[2Jroutes", "Write tests"]);
    model.script([{ text: reply, usage: { input: 40_000, output: 200 } }, { hold: second }, { hold: third }]);
    terminal.type('/auto-loop --verify "exit 1" Build what is in @note');
    await terminal.shows("notes.txt");
    terminal.press("Tab");
    await terminal.shows("@notes.txt");
    terminal.press("Enter");
    await terminal.shows(/(?=.*\[auto-loop\] Iteration)(?=.*Auto Loop started)/s);
    await second.reached();
    expect(JSON.stringify(model.requests[0].messages)).toContain("The port is 8080.");

    const line = /auto-loop 2\/25 · 1 of 3 steps · checks failing · \$0\.42 · \d+\w/;
    const [shown] = line.exec(await terminal.shows(line));
    await terminal.hides(shown);
    await terminal.shows(/━+─+ 1 of 3 steps.*○ Add routes.*○ Write tests/s);
    terminal.resize(80, 24);
    await terminal.hides("○ Write tests");
    await terminal.shows(line);

    terminal.press("Escape");
    await terminal.shows("again to interrupt");
    terminal.press("Escape");
    await terminal.shows("auto-loop 2/25 · paused: you interrupted it · /auto-loop --resume");

    await choose("Resume");
    await third.reached();
    expect(await terminal.shows("auto-loop 3/25 · 1 of 3 steps")).not.toContain("Auto Loop: iteration");
    await terminal.submit("/cancel-auto-loop");
    await terminal.shows("Auto Loop cancelled");
    await terminal.hides(PANEL_LINE);

    await terminal.submit("/auto-loop --max nine Build it");
    await terminal.shows("--max needs a whole number");
    expect(model.requests).toHaveLength(3);

    // The terminal follows a loop into each fresh conversation.
    const last = host.gate();
    model.script([working([], ["Polish"]), { text: done("Polish"), hold: last }, "Good morning to you."]);
    await terminal.submit("/auto-loop --fresh --max 5 Tidy up");
    await last.reached();
    await terminal.shows("auto-loop 2/5 · 0 of 1 step");
    last.release();
    await terminal.shows("Auto Loop completed");

    if (name === "opencode2") {
      await terminal.shows("auto-loop 2/5 · completed");
      await terminal.submit("/auto-loop-help");
      await terminal.shows(/esc close.*work until it is done/s);
      terminal.press("PageDown");
      expect(await terminal.hides("work until it is done")).toContain("esc close");
      terminal.press("Escape");
      await terminal.hides("esc close");
      await terminal.submit("Good morning");
    }
    await terminal.hides(PANEL_LINE);
  });
});

test("the terminal interface of 'pi' has a line for each loop, and obeys the keys", async () => {
  const host = await piHost.start();
  onTestFinished(() => host.stop());
  const project = await host.project();
  const terminal = await Terminal.open(host, project.directory, 80, 40);
  onTestFinished(() => terminal.close());

  const [second, third] = [host.gate(), host.gate()];
  const reply = { text: working(["Add the schema"], ["Add routes"]), usage: { input: 40_000, output: 200 } };
  project.others.script(["Seen.", reply, { hold: second }, { hold: third, text: done("Add routes") }, "Morning."]);
  await terminal.submit("/loop 1h check the deploy");
  await terminal.shows("Seen.");
  await terminal.submit("/auto-loop Build it");
  await second.reached();
  const lines = /auto-loop 2\/25 · 1 of 2 steps · \$0\.42 · \d+\w *\n *loop check-deploy · every 1h · next in/;
  const [shown] = lines.exec(await terminal.shows(lines));
  await terminal.hides(shown);

  terminal.press("Escape");
  const paused = "auto-loop 2/25 · paused: you interrupted it · /auto-loop --resume";
  await terminal.shows(paused);
  await terminal.submit("/reload");
  await terminal.shows("Reloaded");
  await terminal.shows(paused);
  await terminal.submit("/loop-stop check-deploy");
  await terminal.hides("loop check-deploy ·");

  await terminal.submit("/auto-loop --resume");
  await third.reached();
  third.release();
  await terminal.shows("auto-loop 3/25 · completed");
  await terminal.submit("Good morning");
  await terminal.shows("Morning.");
  await terminal.hides(PANEL_LINE);
  expect(project.others.requests).toHaveLength(5);
});
