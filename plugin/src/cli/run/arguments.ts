import { type Command, Option } from "commander";
import { Refusal } from "../../basics/refusal.ts";
import { takeQuoted } from "../../options/arguments.ts";
import { type Flags, GOAL_FLAGS } from "../../options/flags.ts";

/** A flag of `/auto-loop` as it was typed. */
export interface TypedFlag {
  name: string;
  value?: string;
}

const HELP: Partial<Record<keyof Flags, [placeholder: string, description: string]>> = {
  maxIterations: ["n", "the most agent turns (default: 25)"],
  maxTokens: ["n", "the most tokens, such as 2M"],
  maxCost: ["dollars", "the most money"],
  for: ["time", "the most time at work, such as 2h"],
  verify: ["command", "must pass before the loop completes; repeatable"],
  verifyTimeout: ["time", "how long a check may take (default: 10m)"],
  protect: ["glob", "files that must stay as they are; repeatable"],
  plan: ["file", "a checklist whose boxes must be ticked"],
  allowTestChanges: ["", "let the agent change the tests"],
  review: ["", "a second agent must approve"],
  reviewModel: ["provider/model", "the reviewer's model"],
  stall: ["n", "pause after this many idle turns; 0 for never (default: 3)"],
  forceLoop: ["", "run every turn, whatever the agent claims"],
  fresh: ["", "give each turn a new context"],
  rule: ["name", "take the task and limits from a rule"],
  resume: ["", "continue the last stopped loop, or the one whose id is given"],
};

/** Gives `command` every flag of `/auto-loop`. The list that it returns fills as the command line is parsed. */
export function addGoalFlags(command: Command): TypedFlag[] {
  const typed: TypedFlag[] = [];
  for (const [name, { key, value }] of Object.entries(GOAL_FLAGS)) {
    if (key === "help") continue;
    const [placeholder, description] = HELP[key] ?? ["value", value?.wanted];
    command.addOption(new Option(value ? `--${name} <${placeholder}>` : `--${name}`, description));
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
