import type { Command } from "commander";

const ID = ["[id]", "which loop; the latest if left out"] as const;
const work = (): Promise<typeof import("./work.ts")> => import("./work.ts");

/** The commands that act on a project's loops, whichever process runs them. */
export function addLoopCommands(program: Command): void {
  program
    .command("status")
    .description("show where the project's loops stand")
    .argument("[id]", "one loop; otherwise the latest, and all that run or wait for you")
    .option("--json", "print every loop of the project as JSON")
    .option("--all", "list the loops of every project")
    .option("--follow", "show one loop's events, tool calls and checks until it stops, and exit with its outcome")
    .action(async (target, options) => (await import("./status.ts")).status(target, options));
  program
    .command("web")
    .description("serve a live page of the loops of all your projects, until Ctrl+C")
    .option("--port <n>", "the port, if not any free one")
    .action(async (options) => (await import("../web/index.ts")).web(options));
  program
    .command("tell")
    .description("add to a loop's task, or answer it")
    .usage('[options] "<text>" [id]')
    .argument("[words...]", 'the text, in quotes or "-" for standard input; then which loop, where there are several')
    .option("--task <id>", "tell only this task of a plan, and bring it back if it was set aside")
    .showHelpAfterError("A text that starts with a dash goes after --")
    .action(async (words: string[], options) => (await import("./tell.ts")).tell(words, options));
  program
    .command("stop")
    .description("cancel a loop, and interrupt its turn")
    .argument("[id]", 'which loop, or "all"; not needed where there is one')
    .action(async (target?: string) => (await import("./control.ts")).control("cancel", target));
  program
    .command("pause")
    .description("pause a loop, and let its turn finish")
    .argument("[id]", 'which loop, or "all"; not needed where there is one')
    .action(async (target?: string) => (await import("./control.ts")).control("pause", target));
  program
    .command("accept")
    .description("complete a loop that is held for review, or a plan's task that is set aside")
    .argument("[id]", "which loop; not needed where there is one")
    .argument("[task]", "the task's id; not needed where there is one")
    .action(async (target?: string, task?: string) =>
      (await import("./control.ts")).accept([target ?? [], task ?? []].flat()),
    );
  program
    .command("report")
    .description("print what a loop did, proved and cost")
    .argument(...ID)
    .option("--html", "as one self-contained page in place of Markdown")
    .option("--pr", "as the text of a pull request")
    .option("--out <file>", "write it to a file")
    .action(async (target, options) => (await import("./report.ts")).report(target, options));
  program
    .command("diff")
    .description("show what a loop changed")
    .argument("[iteration]", "one iteration, or several as 3..5; the whole loop if left out")
    .argument(...ID)
    .option("--stat", "only the files, and how much of each")
    .option("--color", "colour it even where that is no terminal")
    .option("--no-color", "never colour it")
    .action(async (first, second, options) => (await work()).diff(first, second, options));
  program
    .command("restore")
    .description("bring the files back to how an iteration left them")
    .argument("<iteration>", 'its number, 0 for the start, or "undo"')
    .argument(...ID)
    .action(async (iteration: string, target?: string) => (await work()).restoreOrRevert("restore", iteration, target));
  program
    .command("revert")
    .description("take back one iteration, and keep the later ones")
    .argument("<iteration>", 'its number, or "undo"')
    .argument(...ID)
    .action(async (iteration: string, target?: string) => (await work()).restoreOrRevert("revert", iteration, target));
  program
    .command("undo")
    .description("reverse the last restore, revert or take-back; again for the one before")
    .argument(...ID)
    .action(async (target?: string) => (await work()).restoreOrRevert("restore", "undo", target));
  program
    .command("branch")
    .description("make a branch with a commit for each iteration, and touch nothing else")
    .argument("[name]", "the branch; auto-loop-<id> if left out")
    .argument(...ID)
    .action(async (first, second) => (await work()).branch(first, second));
}
