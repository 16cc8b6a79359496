import { appendFileSync, existsSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import type { Command } from "commander";
import { EXIT_CODES, USAGE_EXIT_CODE } from "../../loop/state.ts";
import { parseGoalCommand } from "../../syntax/goal.ts";
import { messageOf, Refusal } from "../../syntax/refusal.ts";
import { plainText } from "../../system/terminal.ts";
import { runEach } from "../each/index.ts";
import { type EachOptions, planEach } from "../each/plan.ts";
import { attachServer, findOpenCode, type Server, type Speaker, startServer } from "../server/index.ts";
import { addGoalFlags, goalArguments, type TypedFlag } from "./arguments.ts";
import { interruptibly, type Outcome, type Run } from "./context.ts";
import { Output } from "./output.ts";
import { runSingle } from "./single.ts";
import { readTask } from "./task.ts";

interface RunOptions extends Speaker, EachOptions {
  taskFile?: string;
  rule?: string;
  resume?: boolean;
  auto?: boolean;
  opencode?: string;
  attach?: string;
  json?: boolean;
  report?: string;
}

const EPILOGUE = `
Exit codes:
  0 completed, 1 error, 2 bad usage, 3 a limit came first, 4 blocked or stalled,
  5 needs review, 130 paused or cancelled

Examples:
  auto-loop run "Fix the failing tests" --verify "npm test" --max 10
  auto-loop run --each tasks.txt --parallel 4 "Migrate {item}" --verify "npm test"`;

/** Refuses all that can be refused without a server, and gives the work to do. */
async function prepare(
  words: string[],
  flags: TypedFlag[],
  options: RunOptions,
): Promise<(run: Run) => Promise<Outcome>> {
  const { each, rule, resume, taskFile, attach, opencode, report } = options;
  const stray = (["parallel", "setup", "shard"] as const).find((name) => options[name] !== undefined);
  if (stray && each === undefined) throw new Refusal(`--${stray} goes with --each.`);
  if (attach !== undefined && opencode !== undefined) throw new Refusal("Give --attach or --opencode, not both.");
  if (report !== undefined && !existsSync(dirname(resolve(report))))
    throw new Refusal(`The folder for --report ${report} does not exist.`);
  const task = await readTask({ words, file: taskFile, optional: Boolean(each ?? rule ?? resume) });
  if (each !== undefined) {
    const plan = await planEach(process.cwd(), task, flags, { ...options, each });
    return (run) => runEach(run, plan);
  }
  const args = goalArguments(flags, task);
  const command = parseGoalCommand(args);
  return (run) => runSingle(run, command, args);
}

async function openServer({ attach, opencode }: RunOptions, signal: AbortSignal): Promise<Server> {
  if (attach !== undefined) return attachServer(attach, signal);
  return startServer({ openCode: await findOpenCode(opencode), directory: process.cwd(), loadPlugin: true, signal });
}

function perform(work: (run: Run) => Promise<Outcome>, options: RunOptions, output: Output): Promise<Outcome> {
  const { agent, model, auto = false } = options;
  return interruptibly(async (signal) => {
    let opening: Promise<Server> | undefined;
    const server = (): Promise<Server> => {
      output.progress("server", opening ? undefined : "starting OpenCode");
      opening ??= openServer(options, signal).finally(() => output.progress("server"));
      return opening;
    };
    try {
      return await work({ server, speaker: { agent, model }, auto, signal, output });
    } catch (error) {
      if (!signal.aborted) throw error;
      const exitCode = EXIT_CODES.paused;
      const message = `Interrupted. ${messageOf(error) === messageOf(signal.reason) ? "Nothing was started." : messageOf(error)}`;
      output.show({ type: "error", message, exitCode }, message);
      return { exitCode, report: message };
    } finally {
      await (await opening?.catch(() => undefined))?.close();
    }
  });
}

function writeStepSummary(markdown: string): void {
  const path = process.env.GITHUB_STEP_SUMMARY;
  // The agent's words are shown as text, never as HTML, links or images.
  if (path)
    appendFileSync(path, `${plainText(markdown).replace(/<|(?<=\])\(/g, (mark) => `&#${mark.charCodeAt(0)};`)}\n\n`);
}

async function runCommand(words: string[], flags: TypedFlag[], options: RunOptions): Promise<void> {
  // A reader that goes away, as `head` does, is no reason to drop the work.
  process.stdout.on("error", () => {});
  const output = new Output(process.stdout, options.json ?? false);
  try {
    const { exitCode, report } = await perform(await prepare(words, flags, options), options, output);
    process.exitCode = exitCode;
    writeStepSummary(report);
    if (options.report !== undefined) writeFileSync(options.report, `${plainText(report)}\n`);
  } catch (error) {
    const exitCode = error instanceof Refusal ? USAGE_EXIT_CODE : EXIT_CODES.error;
    output.show({ type: "error", message: messageOf(error), exitCode });
    writeStepSummary(`# Auto Loop failed\n\n${messageOf(error)}`);
    throw error;
  }
}

export function addRunCommand(program: Command): void {
  const command = program
    .command("run")
    .description("work on a task in a loop until it is proved done, and exit with the outcome")
    .usage('[options] "<task>"')
    .argument("[task...]", "the task, in quotes; read from standard input if left out")
    .option("--task-file <file>", "read the task from a file")
    .optionsGroup("The loop, as for /auto-loop:");
  const flags = addGoalFlags(command);
  command
    .optionsGroup("OpenCode:")
    .option("--model <provider/model>", "the model, if not OpenCode's default")
    .option("--agent <name>", "the agent, if not OpenCode's default")
    .option("--auto", "approve every permission that is not denied outright")
    .option("--opencode <path>", "the OpenCode to start, if not the one on PATH")
    .option("--attach <url>", "use a server that is running on this machine")
    .optionsGroup("Many tasks:")
    .option("--each <file>", "run one loop per line, each in its own worktree and branch; {item} stands for the line")
    .option("--parallel <n>", "how many run at once (default: 1)")
    .option("--setup <command>", "prepare each worktree")
    .option("--shard <k/n>", "take a stable share of the list, such as 2/8")
    .optionsGroup("Output:")
    .option("--json", "print JSON Lines")
    .option("--report <file>", "also write the full report, in Markdown")
    .addHelpText("after", EPILOGUE)
    .action((words: string[], options: RunOptions) => runCommand(words, flags, options));
}
