import { Refusal, refuseOversized } from "../../basics/refusal.ts";
import { remarkOnStrayFlags, takeLeadingFlags, takeTrailingFlags } from "../arguments.ts";
import { type FlagTable, flagsWhere, GOAL_FLAGS } from "../flags.ts";
import type { Options } from "../table.ts";

type GoalCommand =
  | { type: "status" | "help" | "cancel" }
  | { type: "resume"; id?: string; flags: Options }
  | { type: "start"; task: string; flags: Options; remarks: string[] };

const WORDS = new Map<string, "status" | "help" | "cancel">([
  ["stop", "cancel"],
  ["cancel", "cancel"],
  ["status", "status"],
  ["help", "help"],
]);

/** A flag that needs another beside it counts if that is named, and then turns out to be a flag too. */
function takeFlags(
  args: string,
  isGiven: (name: string) => boolean,
): { flags: Options; task: string; ended: boolean; table: FlagTable } {
  const all = flagsWhere(GOAL_FLAGS, ({ beside }) => beside?.some(isGiven) ?? true);
  const table = flagsWhere(all, ({ internal }) => !internal);
  const leading = takeLeadingFlags(args, all);
  const { flags, rest: task } = leading.ended ? leading : takeTrailingFlags(leading.rest, table, leading.flags);
  const isAlone = Object.values(all).some(
    ({ key, beside }) => key in flags && beside?.every((other) => !(other in flags)),
  );
  return isAlone ? takeFlags(args, (name) => name in flags) : { flags, task, ended: leading.ended, table };
}

/** Reads the arguments of `/auto-loop`. */
export function parseGoalCommand(args: string): GoalCommand {
  const { flags, task, ended, table } = takeFlags(args, (name) => new RegExp(`[-—–]${name}\\b`, "i").test(args));
  refuseOversized(task);
  const word = ended ? "" : task.toLowerCase();
  if (flags.help) return { type: "help" };
  if (flags.resume || word === "resume") return parseResume(word === "resume" ? "" : task, flags);
  const control = WORDS.get(word);
  if (control) return { type: control };
  if (task === "" && Object.keys(flags).length === 0) return { type: "status" };
  if (task === "" && !(flags.rule ?? flags.tasks ?? flags.minimize ?? flags.maximize))
    throw new Refusal("There is no task. For example: /auto-loop --max 10 Build a REST API");
  return { type: "start", task, flags, remarks: remarkOnStrayFlags(task, table, "before or after the task") };
}

function parseResume(id: string, flags: Options): GoalCommand {
  if (/\s/.test(id)) throw new Refusal("--resume takes no task. To change the task, edit the state file first.");
  const fixed = Object.entries(GOAL_FLAGS).find(([, flag]) => flag.key in flags && !flag.in?.includes("resume"));
  if (fixed) throw new Refusal(`--resume takes limits and checks. --${fixed[0]} belongs to a new loop.`);
  return { type: "resume", flags, ...(id && { id }) };
}
