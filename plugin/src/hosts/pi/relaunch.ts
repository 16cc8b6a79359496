import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { Relaunch } from "../../runtime/host.ts";
import { quoteForShell } from "../../system/shell.ts";
import type { Link } from "./reviewer.ts";

/** Pi's script. A Pi that is compiled into one program has it only in Bun's own file system. */
function scriptOf([, script = ""]: string[]): string[] {
  return /\$bunfs|~BUN/.test(script) ? [] : [script];
}

/** An extension on the command line may be what provides the model, or what guards the tools. */
function extensionsOf(argv: string[], cwd: string): string[] {
  return argv.flatMap((word, position) => {
    if (!["-e", "--extension"].includes(argv[position - 1] ?? "")) return [];
    return ["-e", existsSync(resolve(cwd, word)) ? resolve(cwd, word) : word];
  });
}

/** A worktree is a folder that Pi has never seen, so it is given the trust that the project has. */
export function relaunchOf({ pi, context }: Link): Relaunch {
  const { argv } = process;
  const { model, cwd } = context;
  const words = [
    ...[process.execPath, ...scriptOf(argv), ...extensionsOf(argv, cwd)],
    ...["--thinking", pi.getThinkingLevel(), context.isProjectTrusted() ? "--approve" : "--no-approve"],
  ];
  return { hostCommand: words.map(quoteForShell).join(" "), model: model && `${model.provider}/${model.id}` };
}
