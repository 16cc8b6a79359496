import type { Command } from "commander";
import { pick } from "../../basics/collections.ts";
import { Refusal } from "../../basics/refusal.ts";
import { withFlag } from "../../options/arguments.ts";
import { type FlagTable, helpOfFlag, isAlone, usageOfFlag } from "../../options/flags.ts";
import type { Options } from "../../options/table.ts";

/** Gives `command` the flags of a slash command. What it returns reads those that were typed, and refuses a bad one. */
export function addLoopFlags(command: Command, table: FlagTable): () => Options {
  const typed: [name: string, value?: string][] = [];
  for (const [name, flag] of Object.entries(table)) {
    if (flag.key === "help" || flag.internal) continue;
    command.option(usageOfFlag(name, flag), helpOfFlag(flag));
    command.on(`option:${name}`, (value?: string) => typed.push([name, value]));
  }
  return () => {
    const flags = typed.reduce<Options>((earlier, [name, value]) => withFlag(earlier, name, value, table), {});
    const [name, alone] =
      Object.entries(table).find(([, flag]) => isAlone(flag, { ...flags, ...pick(command.opts(), ["each"]) })) ?? [];
    if (alone) throw new Refusal(`--${name} goes with --${alone.beside?.join(" or --")}.`);
    return flags;
  };
}
