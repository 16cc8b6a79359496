import { uniqueBy } from "../basics/collections.ts";
import { formatDuration } from "../basics/quantities.ts";
import { type Command, type Option, type OptionKey, type Options, ROWS } from "./table.ts";

export type Flag = Option & { key: OptionKey };

/** A command's flags by their names. */
export type FlagTable = Record<string, Flag>;

function flagsOf(command: Command): FlagTable {
  const entries = ROWS.flatMap(([key, option]) =>
    Object.entries(option.flags ?? {})
      .filter(([, commands]) => commands.includes(command))
      .map(([name]) => [name, { ...option, key: option.means ?? key }]),
  );
  return Object.fromEntries(entries);
}

export const GOAL_FLAGS = flagsOf("goal");
export const PLAN_FLAGS = flagsOf("plan");
export const TIMEBOX_FLAGS = flagsOf("timebox");
export const RULE_FLAGS = flagsOf("rule");
export const SCHEDULE_FLAGS = flagsOf("schedule");

export function flagsWhere(table: FlagTable, holds: (flag: Flag) => unknown): FlagTable {
  return Object.fromEntries(Object.entries(table).filter(([, flag]) => holds(flag)));
}

/** Whether the flag was given without any of those that it has to stand beside. */
export function isAlone({ key, beside }: Flag, flags: Options): boolean {
  return key in flags && beside?.every((other) => !(other in flags)) === true;
}

export function usageOfFlag(name: string, { value }: Option): string {
  return value ? `--${name} <${value.placeholder}>` : `--${name}`;
}

export function helpOfFlag({ help, value, repeats, default: usual }: Option): string {
  const shown = usual !== undefined && (value?.schema === "duration" ? formatDuration(usual) : `${usual}`);
  return `${help}${repeats ? "; repeatable" : ""}${shown ? ` (default: ${shown})` : ""}`;
}

/** Fills a help page's `{goal flags}` with a line for each flag, and its `{goal flag names}` with their names. */
export function withFlags(page: string): string {
  return page.replace(/\{(\w+) flag(s| names)\}/g, (_, command: Command, form) => {
    const flags = uniqueBy(Object.entries(flagsOf(command)), ([, { help }]) => help).filter(
      ([name, { internal }]) => name !== "help" && !internal,
    );
    if (form !== "s") return flags.map(([name]) => `--${name}`).join(", ");
    return flags.map(([name, flag]) => `${usageOfFlag(name, flag).padEnd(20)} ${helpOfFlag(flag)}`).join("\n");
  });
}
