// Tries the mod in the user's Claude Code, with no prompt and so no model call.

import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { clip, MINUTE } from "../../../basics/quantities.ts";
import { isOlder } from "../../../basics/version.ts";
import { commandName } from "../../../hosts/claude/mod/hooks/names.ts";
import { PLUGIN_ID } from "../../../hosts/common.ts";

import { commands } from "../../../runtime/catalog.ts";
import { quoteForShell, runShell, type ShellResult } from "../../../system/shell.ts";
import { findProgram } from "../../server/find.ts";
import { textAt } from "../changes.ts";
import { installTargetOf } from "../place.ts";
import { type Diagnosis, ok, problem, warning } from "./diagnosis.ts";

export interface ClaudeOptions {
  claude?: string;
  pluginDir?: string;
}

type RunClaude = (args: string[], input?: string) => Promise<ShellResult>;

const TESTED = "2.1.358";
const FIRST_WITH_MODS = "2.1.287";
const UPDATE = 'Run "claude update".';
const WITHOUT_MOD = '"auto-loop run --host claude" needs no mod.';
const PRIVATELY = ["-p", "--no-session-persistence", "--strict-mcp-config"];
const INITIALIZE = JSON.stringify({
  type: "control_request",
  request_id: "doctor",
  request: { subtype: "initialize" },
});
/** The command to try the mod with. Under AUTO_LOOP_TRIAL it reaches the Node process, and does nothing there. */
const TRIAL = "loop-list";

/** The commands that the user gets here, and the debug log: only that says why a mod did not load. */
async function startOnce(run: RunClaude): Promise<{ output: string; log: string }> {
  const folder = mkdtempSync(join(tmpdir(), "auto-loop-"));
  const logFile = join(folder, "debug.log");
  const format = ["--input-format", "stream-json", "--output-format", "stream-json", "--verbose"];
  try {
    const { output } = await run([...PRIVATELY, ...format, "--debug-file", logFile], `${INITIALIZE}\n`);
    return { output, log: textAt(logFile) ?? "" };
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

async function explainAbsence(run: RunClaude, directory: string, log: string): Promise<Diagnosis> {
  const [, verdict, reason] = log.match(/hooks module auto-loop@\S+ (not loaded|failed to load): (.*)/) ?? [];
  if (verdict === "not loaded")
    return problem(
      `Claude Code does not let the mod load: ${reason}`,
      `Lift that, or ask whoever set it. ${WITHOUT_MOD}`,
    );
  if (reason) return problem(`The mod fails to load: ${reason}`, `Install the plugin again. ${WITHOUT_MOD}`);
  if (process.env.AUTO_LOOP_DRIVEN === "1")
    return problem("The mod stands down, as AUTO_LOOP_DRIVEN is 1.", 'Unset it. It is for "auto-loop run" alone.');
  const { output } = await run(["plugin", "list", "--json"]);
  const [, id, enabled] = output.match(new RegExp(`"id": "(${PLUGIN_ID}@[^"]+)".*?"enabled": (\\w+)`, "s")) ?? [];
  if (enabled === "false") return problem(`The plugin ${id} is disabled.`, `Run "claude plugin enable ${id}".`);
  if (id)
    return problem(`The plugin ${id} is installed, but its commands do not appear.`, '"claude --debug" logs why.');
  const { root, copy } = installTargetOf(directory, false, "claude");
  if (!existsSync(copy))
    return problem(
      "Claude Code has no Auto Loop plugin here.",
      'Run "auto-loop init --host claude". If you start Claude Code with --plugin-dir, give doctor the same.',
    );
  return output.includes("project-scope-suppressed-untrusted")
    ? problem("Claude Code does not trust this folder yet.", "Start it here, trust the folder, and start it again.")
    : problem(`Claude Code does not load ${copy} from here.`, `Start it in ${root}.`);
}

async function checkMod(run: RunClaude, directory: string): Promise<Diagnosis[]> {
  const { output, log } = await startOnce(run);
  if (!output.includes('"control_response"'))
    return [problem(`Claude Code does not open this folder: ${clip(output, 300)}`, 'Run "claude" here to see why.')];
  // Anybody's command can have one of our names, so it takes our description to show that our code ran.
  const absent = commands()
    .filter(({ name }) => name !== PLUGIN_ID)
    .map(({ name, description }) => ({ name: commandName(name), description }))
    .filter((command) => !output.includes(JSON.stringify(command).slice(1, -1)));
  const taken = absent.map(({ name }) => warning(`/${name} is not ours.`, "Rename the command or skill of that name."));
  if (absent.length === commands().length - 1) return [await explainAbsence(run, directory, log)];
  // The trial is skipped if its command is somebody else's, which would call the model.
  if (absent.some(({ name }) => name === TRIAL)) return [ok("The mod loads"), ...taken];
  const trial = await run([`/${TRIAL}`, ...PRIVATELY]);
  const engine =
    trial.exitCode === 0
      ? ok("The mod starts its Node process")
      : problem(trial.output.trim().replaceAll("\n", " "), `Mend that, as no loop can run in Claude Code until then.`);
  return [ok("The mod loads"), ...taken, engine];
}

export async function checkClaude(directory: string, { claude, pluginDir }: ClaudeOptions): Promise<Diagnosis[]> {
  const binary = findProgram(claude ?? "claude");
  if (!binary) {
    const text = claude ? `There is no program at ${claude}.` : "There is no claude on PATH.";
    return [problem(text, "Install Claude Code, or give its path with --claude PATH.")];
  }
  const run: RunClaude = (args, input = "") => {
    const words = [binary, ...(pluginDir ? [`--plugin-dir=${pluginDir}`] : []), ...args].map(quoteForShell);
    return runShell(`printf %s ${quoteForShell(input)} | ${words.join(" ")}`, {
      cwd: directory,
      env: { AUTO_LOOP_TRIAL: "1" },
      timeoutMs: 2 * MINUTE,
    });
  };
  const { output } = await run(["--version"]);
  const [, version] = output.match(/^(\d+\.\d+\.\d+)\S* \(Claude Code\)/m) ?? [];
  if (!version)
    return [
      problem(
        `${binary} is not a working Claude Code: --version gave "${clip(output, 200)}".`,
        "Give another with --claude PATH.",
      ),
    ];
  if (isOlder(version, FIRST_WITH_MODS))
    return [problem(`Claude Code ${version} loads no mods. They came with ${FIRST_WITH_MODS}.`, UPDATE)];
  const age = isOlder(version, TESTED)
    ? warning(`Claude Code ${version} is older than ${TESTED}, which Auto Loop is tested with.`, UPDATE)
    : ok(`Claude Code ${version} (${binary})`);
  return [age, ...(await checkMod(run, directory))];
}
