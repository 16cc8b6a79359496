import { Refusal } from "../../basics/refusal.ts";
import type { Plan } from "../../plans/task.ts";
import { resolveTyped } from "../../system/paths.ts";
import { PlanFile } from "../plan/file.ts";
import { planPathFrom } from "../plan/place.ts";
import type { Place } from "../proof.ts";
import type { Finding } from "../results.ts";
import { compareWithStart, firstDifference } from "../tests/comparison.ts";

export interface Draft {
  /** The plan, or why it can't be read. */
  plan: Plan | string;
  /** Its commands that the agent itself would need permission for. */
  barred: string[];
  /** The agent's changes to other files. */
  findings: Finding[];
}

const MOST_FINDINGS = 20;

async function read(path: string, { directory }: Place): Promise<Plan | string> {
  const file = new PlanFile(directory, path);
  // A plan that is missing is looked for among the finished ones.
  if (file.path !== resolveTyped(directory, path)) return `The plan ${path} does not exist.`;
  return file.open().catch((error: unknown) => {
    if (error instanceof Refusal) return error.message;
    throw error;
  });
}

async function otherChanges(path: string, place: Place): Promise<Finding[]> {
  const sides = await compareWithStart(place);
  if (!sides) throw new Error("there are no checkpoints to compare the files with");
  const plan = planPathFrom((await place.workspace.locate()).root, place.directory, path);
  const others = sides.differences.filter((difference) => difference.path !== plan).slice(0, MOST_FINDINGS);
  return Promise.all(
    others.map(async ({ path: other }): Promise<Finding> => {
      const spot = firstDifference(await sides.before.read(other), await sides.after.read(other));
      return { kind: "protected", file: sides.shown(other), summary: `only ${path} may change`, ...spot };
    }),
  );
}

export async function observeDraft(path: string, place: Place): Promise<Draft> {
  const plan = await read(path, place);
  const commands = typeof plan === "string" ? [] : [...plan.checks, ...plan.tasks.flatMap(({ checks }) => checks)];
  const barred: string[] = [];
  for (const command of new Set(commands)) if (!(await place.mayRunUnasked(command))) barred.push(command);
  return { plan, barred, findings: await otherChanges(path, place) };
}
