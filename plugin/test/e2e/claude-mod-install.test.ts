import { cpSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, describe, expect, test } from "vitest";
import { enginesOf, FROM_CHECKOUT, setUp } from "./claude-mod-support.ts";
import { autoLoop } from "./cli-support.ts";
import { claudeProgram } from "./harness/claude.ts";
import { CHECKOUT } from "./harness/index.ts";
import { needs, TMUX } from "./screens/programs.ts";
import { done } from "./support.ts";

const COPY = ".claude/skills/auto-loop-plugin";

const cli = ({ host, project, env }, ...args: string[]) => autoLoop(host, project.directory, args, { env }).ended;
const doctor = (place, ...args: string[]) => cli(place, "doctor", "--claude", claudeProgram(), ...args);

/** The package as it is published, with nothing installed. */
function bareCopy(folder: string): string {
  for (const path of [".claude-plugin", "commands", "plugin/src", "skills", "templates", "package.json"])
    cpSync(join(CHECKOUT, path), join(folder, path), { recursive: true });
  return folder;
}

describe("the mod's installs", { timeout: 180_000 }, () => {
  beforeEach(needs("tmux", TMUX));

  test("from a marketplace it runs a loop, and doubles no command", async () => {
    const { claude, open } = await setUp([done("Work")]);
    expect(await claude(["plugin", "marketplace", "add", CHECKOUT])).toMatchObject({ code: 0 });
    expect(await claude(["plugin", "install", "auto-loop@auto-loop"])).toMatchObject({ code: 0 });
    const terminal = await open([]);
    terminal.type("/loop");
    // The menu has room for five commands, and which of ours are among them is the host's choice.
    const menu = await terminal.shows(/^(?=.*\/loop-[a-z]+ {2})(?=.*\/loop +Repeat a prompt or command)/s);
    expect(menu).not.toContain("auto-loop:loop");
    terminal.press("C-u");
    await terminal.submit("/auto-loop Work");
    await terminal.shows("Auto Loop completed");
  });

  test("after init, a clone has the loop with the team's check, and stays clean", async () => {
    const files = { Makefile: "test:\n\ttrue\n" };
    const place = await setUp([{ shell: "touch made" }, done("Work")], { files });
    const { project, open, trust } = place;
    expect((await cli(place, "init", "--host", "claude")).stdout).toContain(`create ${COPY} (`);
    expect((await doctor(place)).stdout).toMatch(/The mod starts its Node process.*make test/s);
    project.git("add", "--all");
    project.git("commit", "--message", "Add the loop");
    const directory = `${project.directory}-clone`;
    project.git("clone", ".", directory);
    trust(directory);
    const terminal = await open([], { directory });
    await terminal.submit("/auto-loop Work");
    expect(await terminal.shows("Auto Loop completed")).toContain("`make test` must pass");
    expect(project.git("-C", directory, "status", "--short")).toBe("?? made\n");
  });

  test("with a team's copy and the user's own, one of them runs", async () => {
    const place = await setUp([done("Work")]);
    await place.claude(["plugin", "marketplace", "add", CHECKOUT]);
    await place.claude(["plugin", "install", "auto-loop@auto-loop"]);
    await cli(place, "init", "--host", "claude");
    const terminal = await place.open([]);
    await terminal.submit("/auto-loop Work");
    await terminal.shows("Auto Loop completed");
    expect(place.loops()).toMatchObject([{ usage: { tokens: 110 } }]);
    expect(enginesOf(terminal)).toHaveLength(1);
  });

  test("a missing Node is named", async () => {
    const { host, open } = await setUp();
    const terminal = await open(FROM_CHECKOUT, { variables: { PATH: host.home.path("nothing") } });
    await terminal.submit("/auto-loop Work");
    await terminal.shows("Auto Loop needs Node 20.17 or later on PATH");
  });
});

describe("the mod under claude -p", () => {
  test("refuses a loop, and points at auto-loop run", async () => {
    const { claude, model, loops } = await setUp();
    const { code, stdout } = await claude(["-p", "/auto-loop Work", ...FROM_CHECKOUT]);
    expect([code, stdout]).toEqual([2, expect.stringContaining("auto-loop run --host claude")]);
    expect([model.requests, loops()]).toEqual([[], []]);
  });

  test("stands down where auto-loop run drives", async () => {
    const { claude } = await setUp(["Hello."]);
    const args = ["-p", "Hi", "--output-format", "stream-json", "--verbose", ...FROM_CHECKOUT];
    const [driven, plain] = [await claude(args, { AUTO_LOOP_DRIVEN: "1" }), await claude(args)];
    expect([driven, plain].map(({ stdout }) => stdout.includes('"loop-list"'))).toEqual([false, true]);
  });
});

describe("doctor on Claude Code", { timeout: 180_000 }, () => {
  const problem = (text: RegExp) => ({ code: 1, stdout: expect.stringMatching(text) });

  test("says that there is no plugin, and that dependencies are missing", async () => {
    const place = await setUp();
    expect(await doctor(place)).toMatchObject(problem(/no Auto Loop plugin here/));
    const bare = bareCopy(place.host.home.path("auto-loop"));
    expect(await doctor(place, "--plugin-dir", bare)).toMatchObject(problem(/Dependencies are missing.*npm install/));
    expect(place.model.requests).toEqual([]);
  });

  test("says why a team's copy does not load", async () => {
    const place = await setUp();
    const { project, host, trust, model } = place;
    await cli(place, "init", "--host", "claude");
    trust(host.home.path("elsewhere"));
    expect(await doctor(place)).toMatchObject(problem(/does not trust this folder/));
    trust(project.directory);
    project.write(".claude/settings.json", '{"disableAllHooks":true}');
    expect(await doctor(place)).toMatchObject(problem(/does not let the mod load: .*disableAllHooks/));
    project.delete(".claude/settings.json");
    project.delete(`${COPY}/plugin/src/hosts/claude/mod/hooks/relay.ts`);
    expect(await doctor(place)).toMatchObject(problem(/fails to load: .*relay\.ts/));
    expect(model.requests).toEqual([]);
  });
});
