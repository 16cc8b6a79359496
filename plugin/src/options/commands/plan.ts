import { Refusal, refuseOversized } from "../../basics/refusal.ts";
import { remarkOnStrayFlags, takeLeadingFlags, takeTrailingFlags } from "../arguments.ts";
import { PLAN_FLAGS } from "../flags.ts";
import type { Options } from "../table.ts";
import type { StartRequest } from "./goal.ts";

/** The flags of the goal loop that writes a plan. The user is to read the plan, so it is written in their folder. */
export function draftFlags(flags: Options): Options {
  return { out: "PLAN.md", ...flags, noWorktree: true };
}

/** Reads the arguments of `/loop-plan`. */
export function parsePlanCommand(args: string): StartRequest {
  refuseOversized(args);
  const leading = takeLeadingFlags(args, PLAN_FLAGS);
  const { flags, rest: task } = leading.ended ? leading : takeTrailingFlags(leading.rest, PLAN_FLAGS, leading.flags);
  if (!task && !flags.issue) throw new Refusal("There is no goal. For example: /loop-plan Add rate limiting");
  const remarks = remarkOnStrayFlags(task, PLAN_FLAGS, "before or after the goal");
  return { type: "start", task, flags: draftFlags(flags), remarks };
}
