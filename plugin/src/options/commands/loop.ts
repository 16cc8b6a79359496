import { Refusal, refuseOversized } from "../../basics/refusal.ts";
import { remarkOnStrayFlags, takeLeadingFlags, takeQuoted, takeTrailingFlags } from "../arguments.ts";
import { RULE_FLAGS } from "../flags.ts";
import type { Options } from "../table.ts";
import { parseSchedule, type ScheduleCommand } from "./schedule.ts";

export interface RuleCommand {
  type: "rule";
  goal: string;
  request: string;
  flags: Options;
  remarks: string[];
}

type LoopCommand =
  { type: "status" | "list" | "help" } | { type: "stop"; target: string } | RuleCommand | ScheduleCommand;

const RULE_START = /^start(?:$|\s+(?:["'“‘]|(?:--|[—–])[a-z]))/i;
const RULE_WORDS = /\s(?:(?:--|[—–])(?:turns|mins|minutes|rule)\b|--(?:\s|$))/i;

/** Reads the arguments of `/loop`. */
export function parseLoopCommand(args: string): LoopCommand {
  refuseOversized(args);
  const text = args.trim();
  const word = text.toLowerCase();
  if (word === "status" || word === "list" || word === "help") return { type: word };
  if (word === "--help") return { type: "help" };
  const stop = text.match(/^stop(?:\s+(\S+))?$/i);
  if (stop) return { type: "stop", target: stop[1] ?? "" };
  if (RULE_START.test(text) || (/^start\s/i.test(text) && RULE_WORDS.test(text)))
    return parseRule(text.slice("start".length));
  return parseSchedule(text);
}

function parseRule(args: string): RuleCommand | { type: "help" } {
  const leading = takeLeadingFlags(args, RULE_FLAGS);
  const command = leading.ended ? { goal: "", request: leading.rest, flags: leading.flags } : takeGoal(leading);
  if (command.flags.help) return { type: "help" };
  if (!command.goal && !command.flags.rule) {
    throw new Refusal('Give a goal or a rule: /loop start "Fix the lint errors", or /loop start --rule <name>.');
  }
  return {
    type: "rule",
    ...command,
    remarks: remarkOnStrayFlags(command.goal, RULE_FLAGS, "before or after the goal"),
  };
}

function takeGoal({ flags, rest }: { flags: Options; rest: string }): Pick<RuleCommand, "goal" | "request" | "flags"> {
  const quoted = takeQuoted(rest);
  if (quoted && /^(?:$|[-—–])/.test(quoted.rest)) {
    const after = takeLeadingFlags(quoted.rest, RULE_FLAGS, flags);
    if (after.rest && !after.ended) throw new Refusal(`Put -- before the request: … -- ${after.rest.slice(0, 40)}`);
    return { goal: quoted.value, request: after.rest, flags: after.flags };
  }
  // A ` -- ` inside a quoted value, as in --verify "npm test -- --run", is not the one that starts the request.
  const divider = [...rest.matchAll(/"[^"]*"|\s--(?=\s|$)/g)].find(([found]) => !found.startsWith('"'));
  const head = takeTrailingFlags(rest.slice(0, divider?.index).trimEnd(), RULE_FLAGS, flags);
  return { goal: head.rest, flags: head.flags, request: divider ? rest.slice(divider.index + 3).trim() : "" };
}
