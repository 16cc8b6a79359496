import { Refusal, refuseOversized } from "../../basics/refusal.ts";
import { remarkOnStrayFlags, takeLeadingFlags, takeTrailingFlags } from "../arguments.ts";
import { type Flags, GOAL_FLAGS } from "../flags.ts";

export type GoalCommand =
  | { type: "status" | "help" | "cancel" }
  | { type: "resume"; id?: string; flags: Flags }
  | { type: "start"; task: string; flags: Flags; remarks: string[] };

const WORDS = new Map<string, "status" | "help" | "cancel">([
  ["stop", "cancel"],
  ["cancel", "cancel"],
  ["status", "status"],
  ["help", "help"],
]);

const FIXED_AT_START = ["forceLoop", "fresh", "rule", "stall"] as const;

/** Reads the arguments of `/auto-loop`. */
export function parseGoalCommand(args: string): GoalCommand {
  const leading = takeLeadingFlags(args, GOAL_FLAGS);
  const { flags, rest: task } = leading.ended ? leading : takeTrailingFlags(leading.rest, GOAL_FLAGS, leading.flags);
  refuseOversized(task);
  const word = leading.ended ? "" : task.toLowerCase();
  if (flags.help) return { type: "help" };
  if (flags.resume || word === "resume") return parseResume(word === "resume" ? "" : task, flags);
  const control = WORDS.get(word);
  if (control) return { type: control };
  if (task === "" && Object.keys(flags).length === 0) return { type: "status" };
  if (task === "" && !flags.rule)
    throw new Refusal("There is no task. For example: /auto-loop --max 10 Build a REST API");
  return { type: "start", task, flags, remarks: remarkOnStrayFlags(task, GOAL_FLAGS, "before or after the task") };
}

function parseResume(id: string, flags: Flags): GoalCommand {
  if (/\s/.test(id)) throw new Refusal("--resume takes no task. To change the task, edit the state file first.");
  if (FIXED_AT_START.some((key) => flags[key] !== undefined)) {
    throw new Refusal("--resume takes limits and checks. --ralph, --fresh, --rule and --stall belong to a new loop.");
  }
  return { type: "resume", flags, ...(id && { id }) };
}
