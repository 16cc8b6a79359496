// One loop on several hosts, under `auto-loop run`.
import { mkdirSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { done, working } from "../support/replies.ts";
import { autoLoop, jsonLines } from "./cli-support.ts";
import { headlessClaude, spentUntil } from "./harness/claude.ts";
import { headlessCodex } from "./harness/codex.ts";
import { quoted } from "./harness/headless.ts";
import type { Host } from "./harness/host.ts";
import { hosts } from "./harness/index.ts";
import { PROGRAMS } from "./harness/installs.ts";
import { models } from "./harness/model.ts";
import { headlessPi } from "./harness/pi.ts";

const WAIT = { timeout: 90_000, interval: 100 };
const PLAN = "- [ ] Add a\n- [ ] Add b\n- [ ] Add c\n";
const SPENT = { error: { status: 429, body: { error: { code: "insufficient_quota", message: "No credit" } } } };

let host: Host;
beforeAll(async () => {
  host = await hosts.find(({ name }) => name === "opencode2").start({ plugins: [] });
});
afterAll(() => host?.stop());

/** By a tool that only it has. */
const AGENTS = { Bash: headlessClaude, exec_command: headlessCodex, bash: headlessPi };
const agentOf = ({ tools }) => Object.entries(AGENTS).find(([tool]) => tools.includes(tool))?.[1];
const nameOf = (request) => agentOf(request)?.name ?? "opencode";

/** Runs a command on whichever host asks, and then replies. */
function does(request, command, reply = done()) {
  if (request.messages.at(-1).role === "tool") return reply;
  return agentOf(request) ? { tools: [agentOf(request).dialect.shell(command)] } : { shell: command };
}

/** A project in which every host is on the PATH, and has the one scripted model. */
async function open(script, { files = {}, settings = {}, variables = {} } = {}) {
  const project = await host.project({ files: { ...files, ".opencode/auto-loop.json": JSON.stringify(settings) } });
  project.writeAll(headlessPi.projectFiles(project.modelUrl, {}));
  project.git("add", "--all");
  project.git("commit", "--message", "Add Pi's model");
  project.others.script(script);
  const bin = `${project.directory}-bin`;
  const env = { PATH: `${bin}${delimiter}${host.env.PATH}` };
  const provide = (name, command) =>
    writeFileSync(join(bin, name), `#!/bin/sh\nexec ${command} "$@"\n`, { mode: 0o755 });
  mkdirSync(bin);
  provide("opencode", quoted(...PROGRAMS.opencode2()));
  for (const agent of Object.values(AGENTS)) {
    const prepared = agent.prepare(host, project);
    provide(agent.name, prepared.command);
    Object.assign(env, prepared.env, { PATH: env.PATH });
  }
  const start = (...args) => autoLoop(host, project.directory, args, { env: { ...env, ...variables } }).ended;
  async function run(...args) {
    const { code, stdout, stderr } = await start("run", "--json", ...args);
    return { code, ...jsonLines(stdout).at(-1), stdout, stderr };
  }
  const prompts = () => project.others.requests.filter(({ messages }) => messages.at(-1).role !== "tool");
  return { project, run, cli: start, provide, prompts };
}

const taskOf = ({ lastUser }) => lastUser.match(/Task:\nAdd (\w)/)?.[1];

test("a plan starts on Claude Code, meets its usage limit, goes on in Codex, and returns", async () => {
  let resetsAt: number;
  const script = async (request) => {
    const [task, isClaude] = [taskOf(request), nameOf(request) === "claude"];
    if (task === "b" && isClaude && !request.lastUser.includes("Iteration 3"))
      return does(request, "echo half > b", `## Notes\nUse tabs.\n\n${working(["Begin b"], ["Finish b"])}`);
    if (task === "b" && isClaude) {
      resetsAt ??= Math.ceil(Date.now() / 1000) + 12;
      return spentUntil(resetsAt);
    }
    if (task === "b") await delay(resetsAt * 1000 + 2000 - Date.now());
    return does(request, `echo whole >> ${task}`, done(...(task === "b" ? ["Finish b"] : [])));
  };
  const variables = { ANTHROPIC_API_KEY: "", CLAUDE_CODE_OAUTH_TOKEN: "dummy" };
  const settings = { fallbackAfter: "1s", onStop: "echo $AUTO_LOOP_STATUS >> $HOME/stops" };
  const { project, run, cli, prompts } = await open(script, { files: { "PLAN.md": PLAN }, settings, variables });
  const running = run("--host", "claude", "--auto", "--tasks", "PLAN.md", "--fallback", "codex");
  await vi.waitUntil(() => prompts().length > 0, WAIT);
  const [followed, result] = await Promise.all([cli("status", "--follow"), running]);

  expect([followed.code, host.home.read("stops")]).toEqual([0, "completed\n"]);
  expect(result).toMatchObject({
    code: 0,
    iteration: 4,
    stderr: "",
    models: [
      { model: "claude", turns: 3 },
      { model: "codex", turns: 1 },
    ],
  });
  const taken = [...new Set(prompts().map((request) => `${taskOf(request)} ${nameOf(request)}`))];
  expect(taken).toEqual(["a claude", "b claude", "b codex", "c claude"]);
  const onCodex = prompts().find((request) => nameOf(request) === "codex");
  expect(onCodex.lastUser).toMatch(/\[x\] Begin b.*\[ \] #1 Finish b.*Use tabs.*Files changed so far: b/s);
  expect([project.git("log", "-3", "--format=%s"), project.git("show", "HEAD:b")]).toEqual([
    "Add c\nAdd b\nAdd a\n",
    "half\nwhole\n",
  ]);
  expect(JSON.parse((await cli("status", "--json")).stdout)).toMatchObject([{ host: "claude" }]);
  expect([result.stdout, onCodex.lastUser]).toEqual([
    expect.stringContaining("While codex has a turn, any change"),
    expect.stringContaining("You take over from a model that is unavailable"),
  ]);
  const { stdout: report } = await cli("report");
  expect(report).toMatch(/claude: 3 turns, \d+ tokens, \$.*\n- codex: 1 turn, 220 tokens\n/);
  expect(report).toMatch(/## Pauses and incidents\n.*goes on with codex, as claude is out/);
  expect(report).not.toContain("waited for");
});

test("a resume keeps the model, and a fallback that one run had to leave out", async () => {
  let isSpent = false;
  const { run, cli, prompts } = await open((request) =>
    nameOf(request) === "codex" ? done() : isSpent ? SPENT : working(),
  );
  const first = ["--model", models.other, "--auto", "--fallback", "codex", "--max", "1", "Work"];
  expect((await cli("run", ...first)).stdout).toMatch(/To continue: auto-loop run --resume \w+ --auto\n/);
  expect((await run("--resume")).stdout).toContain("Left out: codex");
  expect(prompts().map(({ model }) => model)).toEqual([models.other, models.other]);
  isSpent = true;
  expect(await run("--resume", "--auto")).toMatchObject({
    code: 0,
    models: [{ model: `opencode:${models.other}`, turns: 2 }, { model: "codex" }],
  });
});

test.each([
  ["opencode", "pi"],
  ["pi", "opencode"],
  ["codex", "claude"],
])("%s, with its balance spent, hands its work and its baseline to %s", async (first, other) => {
  const script = (request) => (nameOf(request) === first ? SPENT : does(request, "touch fixed"));
  const { run, project } = await open(script);
  const result = await run("--host", first, "--auto", "--fallback", other, "--verify", "test -f fixed", "Work");
  expect(result).toMatchObject({ code: 0, grade: "proved", iteration: 1, models: [{ model: other }] });
  expect([project.git("status", "--porcelain"), project.exists(`.${first}/auto-loop.local.md`)]).toEqual([
    "?? fixed\n",
    true,
  ]);
});

test.each([[[]], [["--parallel", "1"]]])(
  "a task is escalated, and the next starts with the first model again: %j",
  async (flags) => {
    const script = (request) =>
      taskOf(request) === "a" && request.model === models.main ? done() : does(request, `touch ${taskOf(request)}`);
    const { run, prompts } = await open(script, {
      files: { "PLAN.md": "- [ ] Add a\n  Check: `test -f a`\n- [ ] Add b\n" },
    });
    const result = await run("--host", "pi", "--tasks", "PLAN.md", "--escalate", models.other, ...flags);
    expect(result).toMatchObject({
      code: 0,
      models: [
        { model: "pi", turns: 3 },
        { model: models.other, turns: 1 },
      ],
    });
    expect(prompts().map(({ model }) => model)).toEqual([models.main, models.main, models.other, models.main]);
    expect(prompts()[2].lastUser).toMatch(/Another model has worked on this.*`test -f a` failed/s);
  },
);

describe("a host that can't be started", () => {
  test.each([
    [["--auto", "--fallback", "pi:nobody/nonsense"], /pi:nobody\/nonsense could not take over/],
    [["--auto", "--escalate", "acp:false"], /acp:false could not take over/],
    [["--fallback", "codex"], /another host.*Add --auto/],
  ])("refuses %j before any turn", async (flags, why) => {
    const { run, prompts } = await open([]);
    expect(await run("--host", "claude", ...flags, "Work")).toMatchObject({
      code: 2,
      message: expect.stringMatching(why),
    });
    expect(prompts()).toEqual([]);
  });

  test("in the night is passed over for the next", async () => {
    const script = (request) => {
      it.provide("codex", "false");
      return request.model === models.other ? done() : SPENT;
    };
    const it = await open(script);
    const { code, stdout } = await it.run("--host", "pi", "--fallback", "codex", "--fallback", models.other, "Work");
    expect([code, stdout]).toEqual([0, expect.stringContaining("codex could not take over")]);
  });
});

test.each(["pause", "stop"])("%s holds while the loop is between two hosts", async (command) => {
  const script = () => {
    it.provide(
      "codex",
      `sh -c 'touch "$HOME/${command}-starting"; until [ -e "$HOME/${command}-go" ]; do sleep 0.1; done; exec ${codex} app-server' sh`,
    );
    return SPENT;
  };
  const it = await open(script);
  const { command: codex } = headlessCodex.prepare(host, it.project);
  const running = it.run("--host", "pi", "--fallback", "codex", "Work");
  await vi.waitUntil(() => host.home.exists(`${command}-starting`), WAIT);
  expect((await it.cli("status")).stdout).toContain("is waiting: it is moving to codex");
  await it.cli(command);
  host.home.write(`${command}-go`, "");
  expect(await running).toMatchObject({ code: 130, status: command === "stop" ? "cancelled" : "paused" });
  expect(it.prompts().map(nameOf)).not.toContain("codex");
});
