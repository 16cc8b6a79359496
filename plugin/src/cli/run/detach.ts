import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, openSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { daysToMs } from "../../basics/quantities.ts";
import type { Loop } from "../../engine/loop.ts";
import { EXIT_CODES } from "../../engine/status.ts";
import type { ForgeTokens } from "../../forges/tokens.ts";
import { DEFAULTS } from "../../options/table.ts";
import { openPrivateFolder } from "../../store/private-folder.ts";
import { worktreesOf } from "../../store/worktrees.ts";
import { LAYOUTS, namesIn } from "../../system/paths.ts";
import { worktreeFactsOf } from "../loops/describe.ts";
import type { Output } from "./output.ts";

const MARK = "AUTO_LOOP_DETACHED";

/** This process is the one that outlives the terminal. What it starts must not think so too. */
export const isDetached = process.env[MARK] !== undefined;
delete process.env[MARK];

/** In a detached run, tells the command that was typed that the loop has started, so that it can exit. */
export function reportLaunch({ id }: Loop): void {
  if (isDetached && process.connected) process.send?.(id, undefined, undefined, () => {});
}

function newLog(): string {
  const folder = join(openPrivateFolder(LAYOUTS.opencode(process.cwd())), "runs");
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  for (const name of namesIn(folder))
    if (Number.parseInt(name, 10) < Date.now() - daysToMs(DEFAULTS.keepDays))
      rmSync(join(folder, name), { force: true });
  return join(folder, `${Date.now()}-${process.pid}.log`);
}

/** The log has both outputs. The lines of `--json` go back to the one that a script reads. */
function showLog(log: string, json: boolean): void {
  for (const line of readFileSync(log, "utf8").split(/(?<=\n)/))
    (json && line.startsWith('{"at":') ? process.stdout : process.stderr).write(line);
}

/** Runs this same command apart from the terminal, and waits until its loop has started. A refusal is shown here. */
export async function detach(input: string, tokens: ForgeTokens, output: Output, json: boolean): Promise<void> {
  const log = newLog();
  const file = openSync(log, "a");
  const child = spawn(process.execPath, [...process.execArgv, ...process.argv.slice(1)], {
    detached: true,
    windowsHide: true,
    env: { ...process.env, ...tokens, [MARK]: "1" },
    stdio: ["pipe", file, file, "ipc"],
  });
  // The child gets the order as read here: standard input is used up, and a confirmed issue may be edited meanwhile.
  child.stdin?.on("error", () => {}).end(input);
  // A set-up may take minutes, and whoever gives up waiting wants no loop.
  const giveUp = (): boolean => child.kill("SIGINT");
  process.once("SIGINT", giveUp);
  const [outcome] = await Promise.race([once(child, "message"), once(child, "exit")]);
  process.off("SIGINT", giveUp);
  if (typeof outcome !== "string") {
    showLog(log, json);
    process.exitCode = outcome ?? EXIT_CODES.error;
    return;
  }
  child.disconnect();
  child.unref();
  const worktree = worktreesOf(process.cwd()).find((note) => note.find()?.loop.id === outcome);
  const lines = [`Loop ${outcome} runs on in the background.`, `To watch it: auto-loop status --follow ${outcome}`];
  output.show(
    { type: "detached", loop: outcome, ...worktreeFactsOf(worktree), pid: child.pid, log, exitCode: 0 },
    [
      ...lines,
      ...(worktree ? [`Its branch: ${worktree.origin.branch}`] : []),
      `To stop it: auto-loop stop ${outcome}`,
      `Its output: ${log}`,
    ].join("\n"),
  );
}
