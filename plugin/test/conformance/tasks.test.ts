import { chmodSync } from "node:fs";
import { expect } from "vitest";
import { blocked, callsAtRest, cliIn, done, ending, loopsOf, working } from "../e2e/support.ts";
import { onEachHost } from "./cases.ts";

const PLAN = `# Shop\r\n\r\nKeep it small.\r\n\r\n- [x] Set up\r\n- [ ] Add basket\r\n  - Sums prices\r\n  - Check: \`test -f basket.js\`\r\n- [ ] Add checkout\r\n`;
const story = (id, title, more = {}) => ({ id, title, passes: false, ...more });
const prd = (...userStories) => ({ "prd.json": JSON.stringify({ branchName: "shop", userStories }, null, 2) });
const log = (project, since = "main") =>
  project.git("log", "--reverse", "--format=%s", `${since}..HEAD`).trim().split("\n");
const shell = (command) => ({ shell: command });

onEachHost("--tasks", ({ test, hostTest, open, gate, host }) => {
  /** One script serves the first conversation and the fresh ones that follow it. */
  async function openPlan(steps, options) {
    const asked = [];
    const answer = (request) => steps[asked.push(request) - 1];
    const { project, chat } = await open(answer, options);
    project.others.script(answer);
    project.git("branch", "-M", "main");
    const over = async (expected) => {
      await expect.poll(() => loopsOf(chat)[0], { timeout: 90_000 }).toMatchObject({ active: false, ...expected });
      return loopsOf(chat)[0];
    };
    return { project, chat, asked, over, cli: cliIn(project, host()) };
  }

  hostTest("each task gets a fresh context, its check, a tick and a commit", async () => {
    const hold = gate();
    const { project, chat, asked, over, cli } = await openPlan(
      [
        done(),
        shell("touch basket.js; sed -i.bak 's/\\[ \\]/[x]/' PLAN.md; rm PLAN.md.bak; git add -A"),
        `## Notes\nPrices are cents.\n\n${done()}`,
        { hold, shell: "touch own.js; git add own.js; git commit -qm 'My own'; touch checkout.js" },
        done(),
        shell("touch late.js"),
        done(),
      ],
      { files: { "PLAN.md": PLAN } },
    );
    project.write("secret.env", "untracked");
    await chat.command("/auto-loop --tasks PLAN.md Use plain JavaScript");
    await chat.notice(/Limits: 10 turns.*`test -f basket\.js`.*a new branch, auto-loop\/plan/s);
    await hold.reached();
    project.write("PLAN.md", `${project.read("PLAN.md")}- [ ] Add a late one\r\n`);
    project.write("notes.txt", "mine");
    hold.release();
    const { tasks } = await over({
      status: "completed",
      grade: "unchecked",
      reason: "3 tasks done (1 proved, 2 unchecked)",
    });

    expect(asked[0].lastUser).toMatch(/Keep it small.*- 3\. Add checkout \(open\).*Use plain JavaScript.*Sums prices/s);
    expect(asked[1].lastUser).toContain("`test -f basket.js` failed");
    expect(asked[3].lastUser).toMatch(/Add basket \(done\).*Add checkout.*Prices are cents/s);
    expect(JSON.stringify(asked[3].messages)).not.toMatch(/Sums prices|test -f/);
    expect(project.read("PLAN.md")).toBe(`${PLAN.replaceAll("[ ]", "[x]")}- [x] Add a late one\r\n`);
    expect(log(project)).toEqual(["Add basket", "My own", "Add checkout", "Add a late one"]);
    expect(project.git("show", "--name-only", "HEAD~3")).toMatch(
      /Grade: proved.*`test -f basket\.js` passed.*PLAN\.md\nbasket\.js\n$/s,
    );
    expect(project.git("status", "--porcelain", "--", ":!.opencode", ":!.pi")).toBe(
      " M PLAN.md\n?? notes.txt\n?? secret.env\n",
    );
    expect(project.git("show", "HEAD:PLAN.md")).toBe(PLAN.replaceAll("[ ]", "[x]"));
    expect(tasks[1]).toMatchObject({ title: "Add basket", grade: "proved", usage: { tokens: 330 } });
    expect(await cli("status")).toMatch(
      new RegExp(`4 of 4 tasks.*Add basket · proved · ${tasks[1].commit} · \\$`, "s"),
    );
  });

  hostTest("a task that is set aside is taken back, and the others go on", async () => {
    const files = prd(
      story("A", "Needs a key", { priority: 2 }),
      story("B", "Builds on it", { priority: 1, dependsOn: ["A"] }),
      story("C", "Stands alone", { priority: 3 }),
    );
    const { project, chat, over, cli } = await openPlan(
      [
        shell("echo half > a.js; git add a.js; git commit -qm Half"),
        blocked("The key"),
        shell("touch c.js"),
        done(),
        shell("touch b.js"),
        done(),
      ],
      { files },
    );
    await chat.command("/auto-loop --tasks prd.json");
    await over({ status: "needs-review", reason: "1 task done (1 unchecked), 1 set aside, 1 waiting for others" });
    expect([project.exists("a.js"), project.git("branch", "--show-current")]).toEqual([false, "shop\n"]);
    expect(log(project)).toEqual(["Half", "Take back: Needs a key", "Stands alone"]);
    expect(await cli("diff", "1")).toContain("+half");
    expect(await cli("status")).toContain("A. Needs a key · set aside: blocked: The key");

    expect(await cli("accept", "A")).toContain("paused: 2 tasks done (2 unchecked), 1 left");
    expect([project.read("a.js"), log(project).at(-1)]).toEqual(["half\n", "Needs a key"]);
    await chat.command("/auto-loop --resume");
    await over({ status: "completed" });
    expect(project.read("prd.json")).toBe(files["prd.json"].replaceAll("false", "true"));
  });

  const busy = (turn) => [shell(`touch junk${turn}`), working([], ["More"])];
  test.each([
    ["refused three times", [shell("touch junk"), done(), done(), done()], /refused 3 times/],
    ["five turns old", [1, 2, 3, 4, 5].flatMap(busy), /not done in 5 turns/],
    ["stalled", [...busy(0), "Hm.", "Hm.", "Hm."], /changed nothing/],
    ["held for review", [shell("echo true > check.sh"), `EXPLANATION: simpler.\n${done()}`], /check\.sh/],
  ])("a task that is %s is set aside, and a resume tries it again", async (_, script, why) => {
    const files = { "PLAN.md": "- [ ] Work\n\n## Validation Commands\n- `sh check.sh`\n", "check.sh": "test -f ok\n" };
    const { project, chat, asked, over } = await openPlan([...script, shell("touch ok"), done()], { files });
    await chat.command("/auto-loop --tasks PLAN.md");
    await over({ status: "needs-review", tasks: [{ status: "set-aside", reason: expect.stringMatching(why) }] });
    expect(project.git("status", "--porcelain", "--", ":!.opencode")).toBe("");
    await chat.command("/auto-loop --resume --max 2");
    await over({ status: "completed", grade: "proved" });
    expect(asked.at(-1).lastUser).toContain("An earlier try was taken back");
  });

  test("a hook that rejects the commit refuses the claim, and the task stays unticked", async () => {
    const hold = gate();
    const { project, chat, over } = await openPlan(
      [shell("touch bad"), done(), { hold, shell: "mv bad good" }, done()],
      {
        files: { "PLAN.md": "- [ ] Work\n" },
      },
    );
    project.write(".git/hooks/pre-commit", "#!/bin/sh\n! test -e bad || { echo No bad files; exit 1; }\n");
    chmodSync(project.path(".git/hooks/pre-commit"), 0o755);
    await chat.command("/auto-loop --tasks PLAN.md");
    expect((await hold.reached()).lastUser).toMatch(/a git hook refused it.*No bad files/s);
    expect(project.read("PLAN.md")).toBe("- [ ] Work\n");
    hold.release();
    await over({ status: "completed" });
    expect(project.git("show", "--format=%s", "--name-only")).toBe("Work\n\nPLAN.md\ngood\n");
  });

  test("it refuses changed files, unless git is left alone", async () => {
    const { project, chat, over } = await openPlan([shell("touch a"), done()], {
      files: { "PLAN.md": "- [ ] Work\n", b: "" },
    });
    const head = project.git("rev-parse", "HEAD");
    project.write("b", "mine");
    await chat.command("/auto-loop --tasks PLAN.md");
    await chat.notice(/no task's commit would hold: b.*--worktree/);
    await chat.command("/auto-loop --tasks PLAN.md --no-commit");
    await over({ status: "completed" });
    expect([project.read("PLAN.md"), project.git("rev-parse", "HEAD"), project.git("branch")]).toEqual([
      "- [x] Work\n",
      head,
      "* main\n",
    ]);
  });

  test.each(["pre-commit", "post-commit"])(
    "a kill in the %s hook loses nothing and repeats no commit",
    async (hook) => {
      const { project, chat, asked, over } = await openPlan([shell("touch a"), done(), shell("touch b"), done()], {
        files: { "PLAN.md": "- [ ] One\n- [ ] Two\n" },
      });
      const path = `.git/hooks/${hook}`;
      project.write(
        path,
        "#!/bin/sh\ntest -e .git/held && exit\ntouch .git/held\nuntil test -e .git/go; do sleep 0.1; done\n",
      );
      chmodSync(project.path(path), 0o755);
      await chat.command("/auto-loop --tasks PLAN.md");
      await expect.poll(() => project.exists(".git/held"), { timeout: 60_000 }).toBe(true);
      await host().kill();
      project.write(".git/go", "");
      await host().restart();
      await chat.command("/auto-loop --resume");
      await over({ status: "completed" });
      expect([log(project), asked.length, project.read("PLAN.md")]).toEqual([
        ["One", "Two"],
        4,
        "- [x] One\n- [x] Two\n",
      ]);
    },
  );

  test("/loop --each skips ticked tasks, tries a blocked one once, and retries it on a resume", async () => {
    const { chat } = await open([blocked("A key"), "Done.", "Done."], {
      files: { "PLAN.md": "- [x] Old\n- [ ] Hard\n- [ ] Easy\n" },
    });
    await chat.command(
      `/loop --each PLAN.md --verify 'test "$AUTO_LOOP_ITEM" = "$LOOP_ITEM" -a -n "$LOOP_ITEM"' Do {item}`,
    );
    await ending(chat, { status: "needs-review", reason: /1 item done, 1 failed \(.*Hard\)/ });
    await chat.command("/loop-resume");
    await ending(chat, { status: "completed", reason: /2 items done$/ });
    expect(await callsAtRest(chat)).toBe(3);
  });
});
