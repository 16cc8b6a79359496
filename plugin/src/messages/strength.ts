// What a loop's proof is worth, for people.

import { plural } from "../basics/quantities.ts";
import { type Loop, strengthsOf } from "../engine/loop.ts";
import { describeBreak, describeNoticed, type Strength } from "../proofs/results.ts";

export const READ_FIRST = "Read first, as no test noticed a break there";

/** The breaks that went unnoticed. In a plan, a line is that of its task's commit. */
export function toReadFirst(loop: Loop): string[] {
  return strengthsOf(loop).flatMap((strength) => {
    const { id } = loop.plan.tasks.find((task) => task.strength === strength) ?? {};
    return (strength.breaks?.unnoticed ?? []).map((each) => `${id ? `task ${id}, ` : ""}${describeBreak(each)}`);
  });
}

/** Over all the tasks of a plan. */
export function describeTaskProofs(loop: Loop): string | undefined {
  const strengths = strengthsOf(loop);
  const by = (whose: Strength["tests"], words: string): string[] => {
    const { length } = strengths.filter(({ tests }) => tests === whose);
    return length > 0 ? [`${plural(length, "task")} by ${words}`] : [];
  };
  const all = strengths.flatMap(({ breaks }) => breaks ?? []);
  const sum = (key: "noticed" | "told"): number => all.reduce((total, breaks) => total + breaks[key], 0);
  const noticed = describeNoticed({
    noticed: sum("noticed"),
    told: sum("told"),
    isSample: all.some(({ isSample }) => isSample),
  });
  const whose = [
    ...by("existing", "existing tests"),
    ...by("author", "tests written apart from the work"),
    ...by("agent", "the agent's own tests"),
  ];
  return whose.length > 0 ? `Proof: ${whose.join(", and ")}${all.length > 0 ? `; ${noticed}` : ""}.` : undefined;
}
