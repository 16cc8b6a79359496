import { Command, CommanderError } from "commander";
import { messageOf, Refusal } from "../basics/refusal.ts";
import { EXIT_CODES, USAGE_EXIT_CODE } from "../engine/status.ts";
import { plainText } from "../system/terminal.ts";
import { exitCodeOfFailure } from "./failure.ts";
import { addLoopCommands } from "./loops/index.ts";
import { printError } from "./print.ts";
import { addPlanCommand, addRunCommand, addShipCommand } from "./run/index.ts";
import { addTeamCommands } from "./team/index.ts";
import { addTickCommand } from "./tick/index.ts";
import { PACKAGE, VERSION } from "./version.ts";

const LEAD = `auto-loop run "Fix the tests" --verify "npm test"   work until the check passes
auto-loop plan "Add rate limiting"                  have a plan written
auto-loop run --tasks PLAN.md --detach              work through a plan, in the background
auto-loop ship --issue 123 --detach                 take an issue to a pull request
auto-loop status                                    see where it stands
auto-loop diff                                      read what it changed
auto-loop run --resume                              go on after a stop
`;

/** Commander takes any word for a value, so an empty variable in `--skills-dir $DIR --dry-run` would lose the dry run. */
function refuseFlagsAsValues({ options }: Command): void {
  const flags = ["--help", ...options.map(({ long }) => long)];
  for (const option of options.filter(({ required }) => required)) {
    option.argParser((value) => {
      if (flags.includes(value.split("=")[0])) throw new Refusal(`${option.long} needs a value before ${value}.`);
      return value;
    });
  }
}

function addTasksCommand(program: Command): void {
  program
    .command("tasks")
    .description("show how a plan is read")
    .argument("<file>", "a plan in Markdown, JSON or JSON Lines")
    .option("--json", "print its tasks as JSON")
    .action(async (file, options) => (await import("./tasks.ts")).showTasks(file, options));
}

/** Each command loads its code only when it runs. */
export function createProgram(): Command {
  // Subcommands made with `program.command()` inherit these settings.
  const program = new Command("auto-loop").description(PACKAGE.description).version(VERSION).exitOverride();
  program.addHelpText("before", LEAD);
  program.enablePositionalOptions().configureOutput({ outputError: (text, write) => write(plainText(text)) });
  for (const add of [
    addRunCommand,
    addPlanCommand,
    addShipCommand,
    addLoopCommands,
    addTasksCommand,
    addTeamCommands,
    addTickCommand,
  ])
    add(program);
  for (const command of program.commands) refuseFlagsAsValues(command);
  return program;
}

/** A reader that goes away, as `head` does, is no failure, and nothing that befalls the output drops the work. */
function outliveOutput(): void {
  process.stderr.on("error", () => {});
  process.stdout.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code === "EPIPE") return;
    printError(`The output could not be written: ${error.message}`);
    process.exitCode ||= EXIT_CODES.error;
  });
}

/** Leaves the outcome in `process.exitCode`, as the commands do. Never rejects. */
export async function main(args: string[]): Promise<void> {
  outliveOutput();
  try {
    await createProgram().parseAsync(args, { from: "user" });
  } catch (error) {
    if (error instanceof CommanderError) {
      process.exitCode = error.exitCode === 0 ? 0 : USAGE_EXIT_CODE;
      return;
    }
    printError(messageOf(error));
    process.exitCode = exitCodeOfFailure(error);
  }
}
