import { type Command, Option } from "commander";
import { EXIT_CODES } from "../../engine/status.ts";
import { print } from "../print.ts";
import type { DoctorOptions } from "./doctor/index.ts";
import type { InitOptions } from "./init.ts";

const hostOption = (): Option =>
  new Option("--host <name>", "the agent (default: opencode)").choices(["opencode", "claude"]);

export function addTeamCommands(program: Command): void {
  program
    .command("init")
    .description("set this repository up, so that every clone has /auto-loop; run it again to upgrade")
    .addOption(hostOption())
    .option("--from <url>", "name the plugin by this git URL, instead of copying it")
    .option("--global", "set up your own folder of the agent, for every project")
    .option("--skills-dir <folder>", "also put the skills where another agent looks, such as .agents/skills")
    .option("--dry-run", "show what would change, and change nothing")
    .action(async (options: InitOptions) => {
      const { init } = await import("./init.ts");
      print(await init(process.cwd(), options));
    });

  program
    .command("doctor")
    .description("check that the plugin works here, and say how to mend what does not")
    .addOption(hostOption())
    .option("--opencode <path>", "the OpenCode to try (default: the one on PATH)")
    .option("--claude <path>", "the Claude Code to try (default: the one on PATH)")
    .option("--plugin-dir <folder>", "what you give Claude Code's flag of that name, if you use it")
    .option("--notify", 'also send a trial message to wherever "notify" says')
    .action(async (options: DoctorOptions) => {
      const { describeDiagnoses, diagnose } = await import("./doctor/index.ts");
      const diagnoses = await diagnose(process.cwd(), options);
      print(describeDiagnoses(diagnoses));
      if (diagnoses.some(({ level }) => level === "problem")) process.exitCode = EXIT_CODES.error;
    });
}
