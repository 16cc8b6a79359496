import type { Command } from "commander";
import { Refusal } from "../../basics/refusal.ts";
import { withFlag } from "../../options/arguments.ts";
import { GOAL_FLAGS, helpOfFlag, isAlone, usageOfFlag } from "../../options/flags.ts";
import type { Options } from "../../options/table.ts";

/** Gives `command` every flag of `/auto-loop`. What it returns reads those that were typed, and refuses a bad one. */
export function addGoalFlags(command: Command): () => Options {
  const typed: [name: string, value?: string][] = [];
  for (const [name, flag] of Object.entries(GOAL_FLAGS)) {
    if (flag.key === "help" || flag.internal) continue;
    command.option(usageOfFlag(name, flag), helpOfFlag(flag));
    command.on(`option:${name}`, (value?: string) => typed.push([name, value]));
  }
  return () => {
    const flags = typed.reduce<Options>((earlier, [name, value]) => withFlag(earlier, name, value, GOAL_FLAGS), {});
    const [name, alone] = Object.entries(GOAL_FLAGS).find(([, flag]) => isAlone(flag, flags)) ?? [];
    if (alone) throw new Refusal(`--${name} goes with --${alone.beside?.join(" or --")}.`);
    return flags;
  };
}
