import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { done } from "../support/replies.ts";
import { autoLoop, binaryOf } from "./cli-support.ts";
import { hosts } from "./harness/index.ts";

const SKILL = ".opencode/skills/auto-loop/SKILL.md";

describe.each(hosts)("a team's set-up on $name", { timeout: 180_000 }, ({ name, start }) => {
  let host: Awaited<ReturnType<typeof start>>;
  beforeAll(async () => {
    host = await start({ plugins: [] });
  }, 180_000);
  afterAll(() => host?.stop());

  const command = (project, ...args) => autoLoop(host, project.directory, args).ended;
  const doctor = (project) => command(project, "doctor", "--opencode", binaryOf(host));

  /** The request that follows the model's call for the skill. */
  async function askForSkill(project) {
    const chat = await project.conversation([
      { tools: [{ name: "skill", args: name === "opencode1" ? { name: "auto-loop" } : { id: "auto-loop" } }] },
      "Read.",
    ]);
    await chat.command("/loop-list");
    await chat.notice();
    await chat.say("Read the skill");
    return chat.request(2);
  }

  test("the team's skill wins, also from a subfolder, and ours is there when theirs is gone", async () => {
    const project = await host.project({ files: { "web/index.html": "" } });
    await command(project, "init");
    project.write(SKILL, project.read(SKILL).replace("# Working in an auto-loop", "# The team's way"));
    const theirs = await askForSkill(project.subfolder("web"));
    expect(theirs.messages.at(-1).text).toContain("# The team's way");
    expect(theirs.raw.match(/Use when a prompt starts with/g)).toHaveLength(1);

    project.delete(".opencode/skills");
    expect((await askForSkill(project)).messages.at(-1).text).toContain("# Working in an auto-loop");
  });

  test("the loop skill that another agent gets is kept from the model, and /loop stays ours", async () => {
    const other = "---\nname: deploy\ndescription: Use when shipping.\n---\nShip it.\n";
    const project = await host.project({
      config: { permission: "allow" },
      files: { ".agents/skills/deploy/SKILL.md": other },
    });
    project.write(SKILL, "---\nname: auto-loop\ndescription: Use in a loop.\n---\n# The team's way\n");
    await command(project, "init", "--skills-dir", ".agents/skills");
    expect(project.read(".agents/skills/auto-loop/SKILL.md")).toBe(project.read(SKILL));
    const request = await askForSkill(project);
    expect(request.raw).toContain("Use when shipping.");
    expect(request.raw).not.toContain("Use when the user types /loop");
    expect(request.messages.at(-1).text).toContain("# The team's way");

    const chat = await project.conversation();
    await chat.command("/loop");
    await chat.notice(/^Usage: \/loop/);
    expect(chat.requests).toEqual([]);
  });

  test("the project's copy runs a loop in a worktree, before the copy is committed", async () => {
    const project = await host.project();
    await command(project, "init");
    project.others.script([{ shell: "touch made" }, done()]);
    const chat = await project.conversation();
    await chat.command('/auto-loop --worktree --verify "test -f made" Make it');
    const { message } = await chat.notice(/^(?!Making|Auto Loop started)/);
    expect(message).toMatch(/^Auto Loop completed \(proved\)/);
    const [, branch] = message.match(/git merge (\S+)/);
    expect([project.git("diff", "--name-only", "main", branch), project.exists("made")]).toEqual(["made\n", false]);
  });

  test("doctor passes a fresh set-up, then names what breaks it", async () => {
    const project = await host.project();
    await command(project, "init");
    const healthy = await doctor(project);
    expect(healthy.stdout).toMatch(/^ok +OpenCode [12]\..*\nok +The plugin loads \(\.\/\.opencode.*All is well\.\n$/s);
    expect(healthy.code).toBe(0);

    project.write(".opencode/auto-loop/plugin/plugin/src/bundle/server.js", "throw new Error('broken');");
    project.write(".opencode/commands/auto-loop.md", "---\ndescription: An older loop\n---\nLoop on $ARGUMENTS\n");
    const broken = await doctor(project);
    expect(broken.stdout).toMatch(/problem .*opencode\.json names .*, but it does not load\.\n +Fix: /);
    expect(broken.stdout).toMatch(/commands.auto-loop\.md (is hidden by|replaces) our \/auto-loop/);
    expect(broken.code).toBe(1);
  });

  test("--global serves a project that has no set-up", async () => {
    const project = await host.project();
    expect((await doctor(project)).stdout).toContain("No OpenCode config names the plugin.");
    await command(project, "init", "--global");
    const { stdout, code } = await doctor(project);
    expect(stdout).toContain("The plugin loads (./auto-loop/plugin)");
    expect(code).toBe(0);
    expect(project.git("status", "--porcelain")).toBe("");
  });
});
