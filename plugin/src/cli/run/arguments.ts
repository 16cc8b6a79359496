import type { Command } from "commander";
import { pick } from "../../basics/collections.ts";
import { Refusal } from "../../basics/refusal.ts";
import { withFlag } from "../../options/arguments.ts";
import { type Flag, type FlagTable, helpOfFlag, isAlone, usageOfFlag } from "../../options/flags.ts";
import type { OptionKey, Options } from "../../options/table.ts";

/** The groups of the help, in their order. */
export const HEADINGS = {
  task: "The task:",
  limits: "Limits:",
  proof: "Proof:",
  plans: "Plans and lists:",
  measure: "Improving a number:",
  branch: "A branch of its own:",
  models: "The host and its models:",
};

const JOBS: Partial<Record<keyof typeof HEADINGS, OptionKey[]>> = {
  limits: ["stall"],
  proof: ["testsFirst"],
  plans: ["tasks", "noCommit", "parallel", "parallelChecks"],
  measure: ["minimize", "maximize", "target", "metric", "noConfirm"],
  branch: ["worktree", "noWorktree", "setup", "pr"],
  models: ["fallback", "escalate"],
};

function headingOf({ key, limit, proof }: Flag): string {
  const [job] = Object.entries(JOBS).find(([, keys]) => keys.includes(key)) ?? [];
  return HEADINGS[(job as keyof typeof HEADINGS) ?? (limit ? "limits" : proof ? "proof" : "task")];
}

/** Gives `command` the flags of a slash command. What it returns reads those that were typed, and refuses a bad one. */
export function addLoopFlags(command: Command, table: FlagTable): () => Options {
  const typed: [name: string, value?: string][] = [];
  const shown = Object.entries(table).filter(([, flag]) => flag.key !== "help" && !flag.internal);
  const rankOf = ([, flag]: [string, Flag]): number => Object.values(HEADINGS).indexOf(headingOf(flag));
  for (const [name, flag] of shown.sort((one, other) => rankOf(one) - rankOf(other))) {
    command.optionsGroup(headingOf(flag)).option(usageOfFlag(name, flag), helpOfFlag(flag));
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
