import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Command, CommanderError } from "commander";
import { EXIT_CODES, USAGE_EXIT_CODE } from "../loop/state.ts";
import { messageOf, Refusal } from "../syntax/refusal.ts";
import { PACKAGE_ROOT } from "../system/package.ts";
import { plainText } from "../system/terminal.ts";
import { addLoopCommands } from "./loops/index.ts";
import { addRunCommand } from "./run/index.ts";
import { addTeamCommands } from "./team/index.ts";
import { addTickCommand } from "./tick/index.ts";

function createProgram(): Command {
  const { version, description } = JSON.parse(readFileSync(join(PACKAGE_ROOT, "package.json"), "utf8"));
  // Subcommands made with `program.command()` inherit these settings.
  const program = new Command("auto-loop").description(description).version(version).exitOverride();
  program.enablePositionalOptions().configureOutput({ outputError: (text, write) => write(plainText(text)) });
  for (const add of [addRunCommand, addLoopCommands, addTeamCommands, addTickCommand]) add(program);
  return program;
}

/** Leaves the outcome in `process.exitCode`, as the commands do. Never rejects. */
export async function main(args: string[]): Promise<void> {
  try {
    await createProgram().parseAsync(args, { from: "user" });
  } catch (error) {
    if (error instanceof CommanderError) {
      process.exitCode = error.exitCode === 0 ? 0 : USAGE_EXIT_CODE;
      return;
    }
    process.stderr.write(`${plainText(messageOf(error))}\n`);
    process.exitCode = error instanceof Refusal ? USAGE_EXIT_CODE : EXIT_CODES.error;
  }
}
