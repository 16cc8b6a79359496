// What a loop's proof is worth, for people.

import { plural } from "../basics/quantities.ts";
import { type Loop, strengthsOf } from "../engine/loop.ts";
import { describeBreak, describeNoticed, type Strength } from "../proofs/results.ts";

export const READ_FIRST = "Read first, as no test noticed a break there";

export const WHOSE_TESTS: Record<Strength["tests"], string> = {
  existing: "existing tests",
  author: "tests written apart from the work",
  agent: "the agent's own tests",
};

/** The breaks that went unnoticed. In a plan, a line is that of its task's commit. */
export function toReadFirst(loop: Loop): string[] {
  return strengthsOf(loop).flatMap((strength) => {
    const { id } = loop.plan.tasks.find((task) => task.strength === strength) ?? {};
    return (strength.breaks?.unnoticed ?? []).map((each) => `${id ? `task ${id}, ` : ""}${describeBreak(each)}`);
  });
}

/** The counts of breaks, summed over all the loop's proofs. */
export function breaksOf(loop: Loop): { noticed: number; told: number; isSample: boolean } | undefined {
  const all = strengthsOf(loop).flatMap(({ breaks }) => breaks ?? []);
  const sum = (key: "noticed" | "told"): number => all.reduce((total, breaks) => total + breaks[key], 0);
  const isSample = all.some((breaks) => breaks.isSample);
  return all.length > 0 ? { noticed: sum("noticed"), told: sum("told"), isSample } : undefined;
}

/** Whose tests proved a plan's tasks, and how many breaks they noticed. */
export function describeTaskProofs(loop: Loop): string | undefined {
  const strengths = strengthsOf(loop, "proved");
  const breaks = breaksOf(loop);
  const whose = Object.entries(WHOSE_TESTS).flatMap(([each, words]) => {
    const { length } = strengths.filter(({ tests }) => tests === each);
    return length > 0 ? `${plural(length, "task")} by ${words}` : [];
  });
  return whose.length > 0
    ? `Proof: ${whose.join(", and ")}${breaks ? `; ${describeNoticed(breaks)}` : ""}.`
    : undefined;
}
