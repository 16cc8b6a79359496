import { type Command, Option } from "commander";
import { draftFlags } from "../../options/commands/plan.ts";
import { SHIP_FLAGS, shipFlags } from "../../options/commands/ship.ts";
import { GOAL_FLAGS, PLAN_FLAGS } from "../../options/flags.ts";
import { addLoopFlags, HEADINGS } from "./arguments.ts";
import type { RunOptions } from "./command.ts";

const EXIT_CODES = `
Exit codes:
  0 completed, 1 error, 2 bad usage, 3 a limit came first, 4 blocked or stalled,
  5 needs review, 130 paused or cancelled`;

const EPILOGUE = `${EXIT_CODES}

Examples:
  auto-loop run "Fix the failing tests" --verify "npm test" --max 10
  auto-loop run --tasks PLAN.md --worktree --detach
  auto-loop run --tasks PLAN.md --tests-first --parallel 4
  auto-loop run --each tasks.txt --parallel 4 "Migrate {item}" --verify "npm test"`;

function addHostFlags(command: Command): Command {
  return command
    .optionsGroup(HEADINGS.models)
    .option("--host <name>", "opencode, claude, codex, pi or acp (default: OpenCode, else the one that is installed)")
    .option("--host-command <command>", 'what starts a host other than OpenCode, such as "gemini --acp"')
    .option("--model <model>", "the model, as the host names it, if not its default")
    .option("--auto", "approve every permission that is not denied outright")
    .optionsGroup("OpenCode:")
    .option("--agent <name>", "the agent, if not OpenCode's default")
    .option("--opencode <path>", "the OpenCode to start, if not the one on PATH")
    .option("--attach <url>", "use a server that is running on this machine");
}

function addOutputFlags(command: Command): Command {
  return command
    .optionsGroup("Output:")
    .option("--detach", 'go on in the background; "auto-loop status --follow" watches it')
    .option("--json", "print JSON Lines")
    .option("--report <file>", "also write the full report, in Markdown");
}

export function addRunCommand(program: Command): void {
  const command = program
    .command("run")
    .description("work on a task in a loop until it is done, and exit with the outcome")
    .usage('[options] "<task>"')
    .argument("[task...]", "the task, in quotes; read from standard input if left out")
    .optionsGroup(HEADINGS.task)
    .option("--task-file <file>", "read the task from a file");
  const readFlags = addLoopFlags(command, GOAL_FLAGS);
  addHostFlags(command)
    .optionsGroup(HEADINGS.plans)
    .option("--each <file>", "run one loop per line, each in its own worktree and branch; {item} stands for the line")
    .option("--shard <k/n>", "take a stable share of the list, such as 2/8");
  addOutputFlags(command)
    .addOption(new Option("--handover", "read a conversation's request from standard input").hideHelp())
    .addHelpText("after", EPILOGUE)
    .action(async (words: string[], options: RunOptions) =>
      (await import("./command.ts")).runCommand(words, readFlags, options),
    );
}

export function addPlanCommand(program: Command): void {
  const command = program
    .command("plan")
    .description("have the agent study the project and write a plan for a goal")
    .usage('[options] "<goal>"')
    .argument("[goal...]", "the goal, in quotes; read from standard input if left out")
    .optionsGroup(HEADINGS.task)
    .option("--task-file <file>", "read the goal from a file");
  const readFlags = addLoopFlags(command, PLAN_FLAGS);
  addHostFlags(command)
    .optionsGroup("Output:")
    .option("--json", "print JSON Lines")
    .action(async (words: string[], options: RunOptions) =>
      (await import("./command.ts")).runCommand(words, () => draftFlags(readFlags()), options),
    );
}

export function addShipCommand(program: Command): void {
  const command = program
    .command("ship")
    .description("take an issue or a goal to a pull request: plan, tests first, work, review, and its CI")
    .usage('[options] --issue <n|url> | "<goal>"')
    .argument("[goal...]", "the goal, in quotes; read from standard input if there is no --issue either")
    .optionsGroup(HEADINGS.task)
    .option("--task-file <file>", "read the goal from a file");
  const readFlags = addLoopFlags(command, SHIP_FLAGS);
  addOutputFlags(addHostFlags(command))
    .addHelpText("after", EXIT_CODES)
    .action(async (words: string[], options: RunOptions) =>
      (await import("./command.ts")).runCommand(words, () => shipFlags(readFlags()), { ...options, writesPlan: true }),
    );
}
