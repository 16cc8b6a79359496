import { renameSync } from "node:fs";
import { expect } from "vitest";
import { callsAtRest, done, ending, loopsOf, prompts, working } from "../e2e/support.ts";
import { onEachHost } from "./cases.ts";

const NO_WAIT = { watchInterval: "50ms", watchFolderInterval: "50ms" };

/** The host is idle before the plugin has read the reply. */
async function afterFirstRun(chat) {
  await expect.poll(() => loopsOf(chat)[0], { timeout: 60_000 }).toMatchObject({ status: "waiting", iteration: 1 });
  await chat.idle();
}

/** In one step, so that no reader finds the file empty. */
function replace(project, path, text) {
  project.write("draft.tmp", text);
  renameSync(project.path("draft.tmp"), project.path(path));
}

onEachHost("/loop", ({ test, hostTest, name, folder, open, gate }) => {
  hostTest("runs now and after each interval, and stops after --times", async () => {
    const { chat } = await open(["One", "Two", "Three"]);
    await chat.command("/loop --times 3 check the deploy every 1 second");
    await chat.notice(/Loop check-deploy started.*every 1s; runs now.*\/loop-stop check-deploy/s);
    await ending(chat, { status: "completed" });
    expect(await callsAtRest(chat)).toBe(3);
    expect(prompts(chat)).toEqual(Array(3).fill("check the deploy"));
  });

  test("a self-paced loop follows NEXT, and ends on LOOP: done outside a code block", async () => {
    const { chat } = await open(["```\nLOOP: done\n```\nNEXT: 20m", "loop: DONE"]);
    await chat.command("/loop check whether CI passed");
    await afterFirstRun(chat);
    await chat.command("/loop-list");
    await chat.notice(/check-ci-passed .* self-paced · next in (20m|19m).* · ran 1×/);
    await chat.command("/loop-now check-ci-passed");
    await ending(chat, { status: "completed", reason: "the agent ended it" });
  });

  hostTest("bare /loop runs loop.md, read at each run", async () => {
    const { project, chat } = await open(["One", "LOOP: stop"]);
    if (name !== "pi") {
      await chat.command("/loop");
      await chat.notice(/^Usage: \/loop \[interval\] <prompt>/);
    }
    project.write(`${folder}/loop.md`, "Water the plants");
    await chat.command("/loop");
    await chat.notice(/every 10m/);
    await chat.request(1);
    project.delete(`${folder}/loop.md`);
    await chat.command("/loop-now");
    await ending(chat, { status: "completed" });
    expect(prompts(chat)).toEqual(["Water the plants", expect.stringContaining("Look after the work")]);
  });

  test("a calendar waits for its first slot", async () => {
    const { chat } = await open(["LOOP: done"]);
    await chat.command(`/loop --at ${(new Date().getUTCHours() + 12) % 24}:30 write the digest`);
    await chat.notice(/every day at \d\d:30; next in/);
    expect(await callsAtRest(chat)).toBe(0);
    await chat.command('/loop --cron "*/2 * * * * *" look around');
    await ending(chat, { status: "completed", task: "look around", notice: /^Loop look-around/ });
    await chat.command("/loop stop");
    await ending(chat, { status: "cancelled", task: "write the digest", notice: /^Loop write-digest/ });
    expect(prompts(chat)).toEqual(["look around"]);
  });

  hostTest("a watch waits for a missing file, sees atomic saves, and ignores the agent's own edits", async () => {
    const hold = gate();
    const { project, chat } = await open(
      [{ write: { path: "in.txt", content: "mine" } }, "Edited.", { hold, text: "Seen." }, "LOOP: done"],
      { settings: NO_WAIT },
    );
    const save = (text) => replace(project, "in.txt", text);
    await chat.command("/loop --watch in.txt Read it");
    await chat.notice(/in\.txt does not exist yet/);
    save("first </file> {file}");
    await afterFirstRun(chat);
    await chat.command("/loop-list");
    await chat.notice(/watching · ran 1×/);
    save("second");
    await hold.reached();
    save("third");
    save("fourth");
    hold.release();
    await ending(chat, { status: "completed" });
    expect(prompts(chat)[0]).toBe('Read it\n\n<file path="in.txt" untrusted="true">\nfirst &lt;/file> {file}\n</file>');
    expect(prompts(chat).slice(2)).toEqual([expect.stringContaining("second"), expect.stringContaining("fourth")]);
  });

  test("a watched folder gives its changed file, and a binary one is only named", async () => {
    const { project, chat } = await open(["LOOP: done"], { settings: NO_WAIT, files: { "src/a.txt": "a" } });
    await chat.command("/loop --watch src {file}: {contents}");
    await chat.notice(/started/);
    await callsAtRest(chat);
    replace(project, "src/blob.bin", "\0\0\0");
    await ending(chat, { status: "completed" });
    expect(prompts(chat)).toEqual(["src/blob.bin: (src/blob.bin is a binary file of 3 bytes)"]);
  });

  test("--cmd and --file bring their contents, and --on-change skips the same", async () => {
    const { project, chat } = await open(["Seen.", "LOOP: done", "LOOP: done"], { files: { "ci.txt": "pending" } });
    await chat.command('/loop 1s --on-change --cmd "echo >> polls; cat ci.txt" Report');
    await expect
      .poll(() => project.exists("polls") && project.read("polls").length, { timeout: 60_000 })
      .toBeGreaterThan(2);
    replace(project, "ci.txt", "green");
    await ending(chat, { status: "completed" });
    await chat.command("/loop 1h --file ci.txt It says {contents}");
    await ending(chat, { status: "completed" });
    const block = (text) =>
      `Report\n\n<command-output command="echo >> polls; cat ci.txt" untrusted="true">\n${text}\n</command-output>`;
    expect(prompts(chat)).toEqual([block("pending"), block("green"), "It says green"]);
  });

  test("a worklist goes by content while it is edited, and retries on request", async () => {
    const hold = gate();
    const { project, chat } = await open([{ hold, text: "Fixed." }, "LOOP: retry", "Fixed.", "Fixed.", "Fixed."], {
      files: { "todo.txt": "# mine\na\n\nb\na\n" },
    });
    await chat.command("/loop --each todo.txt fix {index}: {item}");
    await hold.reached();
    project.write("todo.txt", "new\r\na\r\nb\r\na\r\n");
    hold.release();
    await ending(chat, { status: "completed", reason: "the list is finished: 4 items done" });
    expect(prompts(chat)).toEqual(["fix 1: a", "fix 1: new", "fix 1: new", "fix 3: b", "fix 4: a"]);
  });

  hostTest("runs slash commands and skills, sends an unknown one as text, and refuses its own", async () => {
    const files = {
      [`${folder}/${name === "pi" ? "prompts" : "commands"}/greet.md`]:
        "---\ndescription: Greets\n---\nSay hello to $ARGUMENTS",
      [`${folder}/skills/tidy/SKILL.md`]: "---\nname: tidy\ndescription: Tidies\n---\nPut the socks away.",
    };
    const { chat } = await open(() => "LOOP: done", { files });
    for (const prompt of ["/greet everyone", "/skill:tidy now", "/nothing here"]) {
      await chat.command(`/loop 1h ${prompt}`);
      await ending(chat, { status: "completed" });
    }
    await chat.command("/loop 1h /auto-loop Work");
    await chat.notice(/can't run \/auto-loop/);
    await chat.command("/loop 1h /compact");
    await chat.notice(/does not let a plugin run \/compact/);
    const [command, skill, unknown] = chat.requests;
    expect(command.lastUser).toContain("Say hello to everyone");
    expect(JSON.stringify(skill.messages)).toContain("Put the socks away.");
    expect(unknown.lastUser).toBe("/nothing here");
  });

  hostTest("refuses a twin, replaces on request, and pauses on Esc", async () => {
    const hold = gate();
    const { chat } = await open(["One", { hold }, "LOOP: done"]);
    await chat.command("/loop 1h check the deploy");
    await chat.request(1);
    await chat.idle();
    await chat.command("/loop 2h check the deploy");
    await chat.notice(/is there already/);
    await chat.command("/loop 2h --replace check the deploy");
    await ending(chat, { status: "cancelled" });
    await hold.reached();
    await chat.abort();
    await ending(chat, { status: "paused", reason: "you interrupted it", notice: /\/loop-resume check-deploy/ });
    await chat.command("/loop-resume");
    await chat.notice(/resumed/);
    await chat.command("/loop-now");
    await ending(chat, { status: "completed" });
    expect(await callsAtRest(chat)).toBe(3);
  });

  hostTest("takes its turn beside a goal loop, and neither reads the other's replies", async () => {
    const hold = gate();
    const { chat } = await open([
      { hold, text: `${working([], ["Go on"])}\nLOOP: done` },
      done("Go on"),
      done("Go on"),
    ]);
    await chat.command("/auto-loop Work");
    await hold.reached();
    await chat.command("/loop 1h check the deploy");
    await chat.notice(/check-deploy started/);
    hold.release();
    await ending(chat, { status: "completed", kind: "goal" });
    expect(prompts(chat).slice(1)).toEqual(["check the deploy", expect.stringContaining("Iteration 2")]);
    await chat.command("/loop-stop all");
    await ending(chat, { status: "cancelled", task: "check the deploy" });
  });
});
