import { spawnSync } from "node:child_process";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { descendantsOf, start } from "./cli-support.ts";
import { claudeEnv, claudeProgram, headlessClaude } from "./harness/claude.ts";
import { Folder } from "./harness/folder.ts";
import { driverOf } from "./harness/headless.ts";
import { CHECKOUT, Host } from "./harness/host.ts";
import type { Script } from "./harness/index.ts";
import { CACHE } from "./harness/installs.ts";
import { Terminal } from "./screens/terminal.ts";
import { loopsOf } from "./support.ts";

export const FROM_CHECKOUT = ["--plugin-dir", CHECKOUT];

/** The ids of the mod's Node processes under a Claude Code. */
export const enginesOf = ({ pid }): number[] =>
  descendantsOf(pid).filter((id) => spawnSync("ps", ["-o", "args=", "-p", `${id}`]).stdout.includes("mod/start.js"));

const BYSTANDER = `export function register(on) {
  on("turn.step", async function* ($, event, next) {
    const isHeld = async () => (await $.fs.list(await $.session.root())).some(({ name }) => name === "held");
    if (await isHeld()) $.ui.log("The call is held");
    while (await isHeld()) await $.clock.sleep(50);
    return yield* next(event);
  });
  on("turn.complete", ($, event, next) => {
    $.ui.log("The turn is over: " + event.reason);
    return next(event);
  });
}`;

/**
 * The arguments for another mod before ours, as Claude Code itself neither shows nor waits at these moments.
 * It says how each turn ended, and holds each model call back while the project has the file `held`.
 */
export function withBystander({ home }: Host): string[] {
  home.write("bystander/.claude-plugin/plugin.json", JSON.stringify({ name: "bystander" }));
  home.write("bystander/hooks/hooks.json", JSON.stringify({ modules: ["./register.ts"] }));
  home.write("bystander/hooks/register.ts", BYSTANDER);
  return ["--plugin-dir", home.path("bystander"), ...FROM_CHECKOUT];
}

/** A project in a home of its own. All its conversations and subagents share `script`. */
export async function setUp(script: Script = [], { files = {}, allow = ["Bash", "Write"], summaries = [] } = {}) {
  const timeoutMs = Number(process.env.E2E_TIMEOUT_MS) || undefined;
  const host = await Host.start(driverOf(headlessClaude), { timeoutMs });
  onTestFinished(() => host.stop());
  // With a cache of its own, each test's engine would spend most of its time on being compiled.
  symlinkSync(new Folder(join(CACHE, "jiti")).directory, join(host.env.TMPDIR, "jiti"), "junction");
  const project = await host.project({ files });
  const model = project.others.script(script, { summaries });
  const env = claudeEnv(host, project);
  const trust = (directory: string): void =>
    host.home.write(
      ".claude/.claude.json",
      JSON.stringify({
        hasCompletedOnboarding: true,
        customApiKeyResponses: { approved: [env.ANTHROPIC_API_KEY] },
        projects: { [directory]: { hasTrustDialogAccepted: true } },
      }),
    );
  trust(project.directory);
  host.home.write(".claude/settings.json", JSON.stringify({ permissions: { defaultMode: "default", allow } }));

  /** Claude Code's terminal. It closes with the test, or before at `quit`. */
  async function open(args = FROM_CHECKOUT, { variables = {}, directory = project.directory } = {}) {
    const set = Object.entries({ ...env, ...variables }).map(([name, value]) => `${name}=${value}`);
    const terminal = await Terminal.run(host, directory, 200, 90, [...set, claudeProgram(), ...args]);
    let isOpen = true;
    function quit(): void {
      if (isOpen) terminal.close();
      isOpen = false;
    }
    onTestFinished(quit);
    return Object.assign(terminal, { quit });
  }

  return {
    ...{ host, project, model, env, open, trust },
    /** Claude Code with no terminal. */
    claude: (args: string[], variables = {}) =>
      start(host, project.directory, [claudeProgram(), ...args], { env: { ...env, ...variables } }).ended,
    loops: () => loopsOf({ stateHome: host.state.directory, directory: project.directory }),
  };
}
