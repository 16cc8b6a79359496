import type { Command } from "commander";
import { Refusal } from "../../basics/refusal.ts";
import { takeQuoted } from "../../options/arguments.ts";
import { GOAL_FLAGS, helpOfFlag, usageOfFlag } from "../../options/flags.ts";

/** A flag of `/auto-loop` as it was typed. */
export interface TypedFlag {
  name: string;
  value?: string;
}

/** Gives `command` every flag of `/auto-loop`. The list that it returns fills as the command line is parsed. */
export function addGoalFlags(command: Command): TypedFlag[] {
  const typed: TypedFlag[] = [];
  for (const [name, flag] of Object.entries(GOAL_FLAGS)) {
    if (flag.key === "help" || flag.internal) continue;
    command.option(usageOfFlag(name, flag), helpOfFlag(flag));
    command.on(`option:${name}`, (given?: string) => typed.push({ name, value: given }));
  }
  return typed;
}

/** The slash command's quotes have next to no escapes, so this takes the kind that reads back as the value. */
function quote(name: string, value: string): string {
  const neighbours = ` '' "" “”`;
  const ways = [`'${value}'`, `“${value}”`, `"${value.replaceAll('"', '\\"')}"`];
  const quoted = ways.find((way) => takeQuoted(way + neighbours)?.value === value);
  if (!quoted) throw new Refusal(`The value of --${name} has too many kinds of quotes. Put it in a script.`);
  return quoted;
}

/** The arguments of `/auto-loop`. Nothing in `text` is read as a flag. */
export function goalArguments(flags: TypedFlag[], text: string): string {
  const words = flags.map(({ name, value }) => (value === undefined ? `--${name}` : `--${name} ${quote(name, value)}`));
  return [...words, "--", text].join(" ");
}
