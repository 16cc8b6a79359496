import type { Command } from "commander";
import type { TickOptions } from "./request.ts";

const EXAMPLES = `
Examples:
  auto-loop tick 5m --name check-deploy "Check the deploy"
  auto-loop tick 20m --once --name ci-fallback "See whether CI passed"
  auto-loop tick --stop --name check-deploy

Each wake prints one line, the first after a full interval:
  AGENT_LOOP_TICK_check-deploy {"prompt":"Check the deploy"}`;

export function addTickCommand(program: Command): void {
  program
    .command("tick")
    .description("print a line at each interval, to wake an agent that has no loop plugin")
    .argument("[interval]", "a time with its unit, such as 90s, 5m or 1h30m")
    .argument("[prompt...]", "what each line carries")
    .option("--name <name>", "the tick's handle, unique in this project")
    .option("--once", "wake once, then exit")
    .option("--for <time>", "exit after this long (default: 7d)")
    .option("--stop", "end the tick of that name")
    .option("--list", "print the names of this project's running ticks")
    .addHelpText("after", EXAMPLES)
    .action(async (interval: string | undefined, words: string[], options: TickOptions) => {
      const { tick } = await import("./tick.ts");
      await tick(interval, words.join(" "), options);
    });
}
