import { Refusal, refuseOversized } from "../../basics/refusal.ts";
import { remarkOnStrayFlags, takeLeadingFlags, takeTrailingFlags } from "../arguments.ts";
import { GOAL_FLAGS } from "../flags.ts";
import type { Options } from "../table.ts";

export type GoalCommand =
  | { type: "status" | "help" | "cancel" }
  | { type: "resume"; id?: string; flags: Options }
  | { type: "start"; task: string; flags: Options; remarks: string[] };

const WORDS = new Map<string, "status" | "help" | "cancel">([
  ["stop", "cancel"],
  ["cancel", "cancel"],
  ["status", "status"],
  ["help", "help"],
]);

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

function parseResume(id: string, flags: Options): GoalCommand {
  if (/\s/.test(id)) throw new Refusal("--resume takes no task. To change the task, edit the state file first.");
  const fixed = Object.entries(GOAL_FLAGS).find(([, flag]) => flag.key in flags && !flag.in?.includes("resume"));
  if (fixed) throw new Refusal(`--resume takes limits and checks. --${fixed[0]} belongs to a new loop.`);
  return { type: "resume", flags, ...(id && { id }) };
}
