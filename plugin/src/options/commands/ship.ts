import { type FlagTable, flagsWhere, GOAL_FLAGS } from "../flags.ts";
import type { OptionKey, Options } from "../table.ts";

/** The options that `ship` does not take: they ask for other work than its own plan, or rule out a pull request. */
const OF_OTHER_WORK: OptionKey[] = [
  ...(["tasks", "plan", "rule", "forceLoop", "noCommit", "noWorktree"] as const),
  ...(["minimize", "maximize", "target", "metric", "noConfirm"] as const),
];

const { parallel, ...others } = flagsWhere(GOAL_FLAGS, ({ key }) => !OF_OTHER_WORK.includes(key));

export const SHIP_FLAGS: FlagTable = {
  ...others,
  ...(parallel && { parallel: { ...parallel, beside: undefined, help: "how many tasks to work on at once" } }),
};

/** A resume goes on as the loop began. */
export function shipFlags(flags: Options): Options {
  return flags.resume ? flags : { ...flags, testsFirst: true, review: true, pr: true };
}
