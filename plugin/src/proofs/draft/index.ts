import { load } from "../../basics/loading.ts";
import { plural } from "../../basics/quantities.ts";
import { linesOfChecks, linesOfTasks } from "../../plans/listing.ts";
import type { Task } from "../../plans/task.ts";
import type { Proof } from "../proof.ts";
import { objectionWith } from "../results.ts";
import type { Draft } from "./observe.ts";

function lacksOf({ id, text, done, optional }: Task): string[] {
  const lacks = [
    (done || optional) && `Task ${id} is not an open box.`,
    !/\bdone when\b/i.test(text) && `Task ${id} has no "Done when:" line.`,
    !/\bdepends on\b/i.test(text) && `Task ${id} has no "Depends on:" line.`,
  ];
  return lacks.filter((lack) => typeof lack === "string");
}

function problemsOf({ plan, barred }: Draft): string[] {
  if (typeof plan === "string") return [plan];
  return [
    ...plan.problems,
    ...plan.remarks,
    ...(/assumptions/i.test(plan.introduction) ? [] : ['There is no "Assumptions" section above the first task.']),
    ...plan.tasks.flatMap(lacksOf),
    ...barred.map((command) => `The check \`${command}\` would need the user's permission. Leave it out.`),
  ];
}

/** A plan that the agent writes has to read back whole, and be all that it has changed. */
export const draftProof: Proof<string, never, Draft> = {
  demand: (path) => `${path} must read back as a plan, and no other file may change`,
  observe: async (path, _, place) => (await load(() => import("./observe.ts"))).observeDraft(path, place),

  judge(path, _, draft) {
    const { plan, findings } = draft;
    const objections = objectionWith("plan-unreadable", problemsOf(draft));
    if (typeof plan === "string" || objections.length > 0) return { objections, findings };
    const alone = findings.length === 0 ? ["the agent changed no other file"] : [];
    const facts = [`${path} reads back as ${plural(plan.tasks.length, "task")}`, ...alone];
    return { findings, facts, grades: ["checked"], outline: [...linesOfTasks(plan), ...linesOfChecks(plan)] };
  },
};
