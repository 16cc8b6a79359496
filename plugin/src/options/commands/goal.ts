import { Refusal, refuseOversized } from "../../basics/refusal.ts";
import { remarkOnStrayFlags, takeLeadingFlags, takeTrailingFlags } from "../arguments.ts";
import { flagsWhere, GOAL_FLAGS, isAlone } from "../flags.ts";
import type { Options } from "../table.ts";

export type StartRequest = { type: "start"; task: string; flags: Options; remarks: string[] };

/** What the runtime is asked to do, as plain data. */
export type GoalRequest = StartRequest | { type: "resume"; id?: string; flags: Options };

type GoalCommand = GoalRequest | { type: "status" | "help" | "cancel" } | { type: "stored"; id: string };

const WORDS = new Map<string, "status" | "help" | "cancel">([
  ["stop", "cancel"],
  ["cancel", "cancel"],
  ["status", "status"],
  ["help", "help"],
]);

/**
 * A flag with `beside` counts only if its partner `isGiven`. If the partner proves to be mere text, this reads
 * again.
 */
function takeFlags(args: string, isGiven: (name: string) => boolean): { flags: Options; task: string; ended: boolean } {
  const all = flagsWhere(GOAL_FLAGS, ({ beside }) => beside?.some(isGiven) ?? true);
  const table = flagsWhere(all, ({ internal }) => !internal);
  const leading = takeLeadingFlags(args, all);
  const { flags, rest: task } = leading.ended ? leading : takeTrailingFlags(leading.rest, table, leading.flags);
  const isAnyAlone = Object.values(all).some((flag) => isAlone(flag, flags));
  return isAnyAlone ? takeFlags(args, (name) => name in flags) : { flags, task, ended: leading.ended };
}

/** Reads the arguments of `/auto-loop`. */
export function parseGoalCommand(args: string): GoalCommand {
  const { flags, task, ended } = takeFlags(args, (name) => new RegExp(`[-—–]${name}\\b`, "i").test(args));
  const word = ended ? "" : task.toLowerCase();
  if (flags.help) return { type: "help" };
  if (flags.requestId) return { type: "stored", id: flags.requestId };
  if (word === "resume") return resumeRequest("", flags);
  const control = !flags.resume && WORDS.get(word);
  if (control) return { type: control };
  return task === "" && Object.keys(flags).length === 0 ? { type: "status" } : goalRequest(task, flags);
}

/** Whether a loop with these flags needs no words. */
export function namesTask({ rule, tasks, minimize, maximize, issue }: Options): boolean {
  return (rule ?? tasks ?? minimize ?? maximize ?? issue) !== undefined;
}

/** With `--resume`, the text is a loop's id. */
export function goalRequest(text: string, flags: Options): GoalRequest {
  refuseOversized(text);
  if (flags.resume) return resumeRequest(text, flags);
  if (flags.pr && flags.noWorktree)
    throw new Refusal("--pr works in a worktree, so it does not go with --no-worktree.");
  if (text === "" && !namesTask(flags))
    throw new Refusal("There is no task. For example: /auto-loop --max 10 Build a REST API");
  const usable = flagsWhere(
    GOAL_FLAGS,
    ({ internal, beside }) => !internal && (beside?.some((name) => name in flags) ?? true),
  );
  return { type: "start", task: text, flags, remarks: remarkOnStrayFlags(text, usable, "before or after the task") };
}

function resumeRequest(id: string, flags: Options): GoalRequest {
  if (/\s/.test(id)) throw new Refusal("--resume takes no task. To change the task, edit the state file first.");
  const fixed = Object.entries(GOAL_FLAGS).find(([, flag]) => flag.key in flags && !flag.in?.includes("resume"));
  if (fixed) throw new Refusal(`--resume takes limits and checks. --${fixed[0]} belongs to a new loop.`);
  return { type: "resume", flags, ...(id && { id }) };
}
