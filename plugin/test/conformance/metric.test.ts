import { join } from "node:path";
import { expect } from "vitest";
import { callsAtRest, cliIn, ending, loopsOf, prompts } from "../e2e/support.ts";
import { tempFolder } from "../support/folders.ts";
import { onEachHost } from "./cases.ts";

const files = { "cost.txt": "400\n", "bench.sh": "echo >> .git/runs\necho METRIC cost=$(cat cost.txt)\necho 1 >&2\n" };
const MINIMIZE = '/auto-loop --minimize "sh bench.sh"';
const idea = (name, shell) => [{ shell }, `Some words.\n\nIDEA: ${name}`];
const costs = (value) => `echo ${value} > cost.txt`;

onEachHost("--minimize", ({ test, hostTest, open, gate, host }) => {
  hostTest("keeps the gains, takes back the rest, and completes at its limit", async () => {
    const { project, chat } = await open(
      [
        ...idea("Cache it", `${costs(300)}; touch cache.js`),
        ...idea("Sort twice", `${costs(974)}; touch sort.js`),
        ...idea("Cheat", "echo 'echo 1' > bench.sh"),
        ...idea("Break it", `${costs(5)}; touch broken`),
        ...idea("Skip blanks", costs(260)),
        ...idea("Crash", "rm cost.txt; mkdir cost.txt"),
      ],
      { files },
    );
    await chat.command(`${MINIMIZE} --max 6 --verify "test ! -e broken" Make it cheaper`);
    const { id } = await ending(chat, {
      status: "completed",
      grade: "checked",
      reason: /^cost 400 → 260 \(−35%\), 2 of 6 ideas kept/,
    });
    expect([project.read("cost.txt"), project.read("bench.sh")]).toEqual(["260\n", files["bench.sh"]]);
    expect(["cache.js", "sort.js", "broken"].map((path) => project.exists(path))).toEqual([true, false, false]);
    // Once to see that it works, five times at the start, once for each idea that got that far, and once at the end.
    expect(project.read(".git/runs")).toHaveLength(1 + 5 + 4 + 1);
    expect(prompts(chat)[8]).toMatch(
      /400 at the start.*best so far is 300.*Cache it: 300; kept.*Sort twice: 974; taken back.*Cheat.*bench\.sh.*Break it.*failed/s,
    );

    await callsAtRest(chat);
    const cli = cliIn(project, host());
    expect(await cli("diff", "2")).toContain("+974");
    expect((await cli("diff", "1..2")).match(/^[-+]\d+/gm)).toEqual(["-400", "+974"]);
    expect((await cli("diff")).match(/^[-+]\d+/gm)).toEqual(["-400", "+260"]);
    await cli("branch", "gains");
    expect(project.git("log", "--format=%s", "HEAD..gains")).toBe("Skip blanks (260)\nCache it (300)\n");
    expect(await cli("report", "--html", id)).toMatch(/400 → 260.*The cost of each idea/s);
    await cli("restore", "2");
    expect(project.read("cost.txt")).toBe("974\n");
  });

  test.each([
    ["--target 300", [300], "completed", /1 of 1 idea kept; it reached its target/],
    ["--target 400", [], "completed", /still 400.*reached its target/],
    ["--target 100 --max 1", [300], "max-iterations", /400 → 300/],
    ["--stall 2", [300, 300, 500], "completed", /2 ideas in a row gained nothing/],
    ["--stall 2", [500, 400], "stalled", /still 400, 0 of 2/],
    ["--max 1", [500], "max-iterations", /still 400/],
  ])("with %s and the values %j it ends %s", async (flags, values, status, reason) => {
    const { chat } = await open(
      values.flatMap((value) => idea("Try", costs(value))),
      { files },
    );
    await chat.command(`${MINIMIZE} ${flags}`);
    await ending(chat, { status, reason, iteration: values.length });
  });

  test("--maximize wants more, and a command with no value refuses the loop", async () => {
    const { chat } = await open(idea("More", costs(500)), { files });
    await chat.command('/auto-loop --maximize "echo 5; exit 1" Work');
    await chat.notice(/nothing to measure.*exit code 1/);
    await chat.command('/auto-loop --maximize "echo none" Work');
    await chat.notice(/printed no number/);
    expect(loopsOf(chat)).toEqual([]);
    await chat.command('/auto-loop --maximize "cat cost.txt" Work --target 450');
    await ending(chat, { status: "completed", grade: "proved", measure: { start: 400, best: 500 } });
  });

  hostTest("a noisy gain has to hold in turn with the best state", async () => {
    const runs = join(tempFolder(), "runs").replaceAll("\\", "/");
    // Once the eight runs of the start are over, the machine is 8% quicker.
    const bench = `echo >> '${runs}'; n=$(wc -l < '${runs}')
      echo METRIC files=$(ls | wc -l); echo METRIC ms=$(($(cat cost.txt) * (n > 9 ? 92 : 100) / 100 + n % 3))`;
    const { project, chat } = await open([...idea("Idle", "touch idle"), ...idea("Cache it", costs(300))], {
      files: { ...files, "bench.sh": bench },
    });
    await chat.command(`${MINIMIZE} --max 2`);
    await ending(chat, { status: "completed", reason: /^ms 401 → 27\d.*1 of 2 ideas kept/ });
    expect([project.read("cost.txt"), project.exists("idle")]).toEqual(["300\n", false]);
  });

  hostTest("Esc leaves the files, and a spent budget does not", async () => {
    const hold = gate();
    const { project, chat } = await open(
      [{ shell: costs(900) }, { hold }, { shell: "touch a", usage: { input: 5000 } }],
      { files },
    );
    await chat.command(`${MINIMIZE} --max-tokens 2000`);
    await hold.reached();
    await chat.abort();
    await ending(chat, { status: "paused" });
    expect(project.read("cost.txt")).toBe("900\n");
    await chat.idle();
    await chat.command("/auto-loop --resume");
    await ending(chat, { status: "out-of-budget" });
    expect([project.read("cost.txt"), project.exists("a")]).toEqual(["400\n", false]);
  });

  hostTest("after a kill the files wait for a resume, which takes back the idea and nothing else", async () => {
    const hold = gate();
    const script = [...idea("Good", costs(300)), { shell: costs(900) }, { hold }];
    const { project, chat } = await open(script, { files });
    await chat.command(`${MINIMIZE} --max 2`);
    await hold.reached();
    project.write("before.txt", "mine");
    await host().kill();
    project.write("after.txt", "mine");
    await host().restart();
    await chat.command("/auto-loop");
    await chat.notice(/which a resume takes back/);
    await callsAtRest(chat);
    expect(project.read("cost.txt")).toBe("900\n");
    chat.script(idea("Nothing", "true"));
    await chat.command("/auto-loop --resume --max 1");
    await chat.notice(/took back "an unfinished idea": cost\.txt\./);
    await chat.notice(/completed.*400 → 300/);
    expect(["cost.txt", "before.txt", "after.txt"].map((path) => project.read(path))).toEqual([
      "300\n",
      "mine",
      "mine",
    ]);
  });
});
