import { plural } from "../basics/quantities.ts";
import { linesOfChecks, linesOfTasks } from "../plans/listing.ts";
import type { Plan } from "../plans/task.ts";
import { PlanFile } from "../proofs/plan/file.ts";
import { jsonLine, print } from "./print.ts";

function describePlan(plan: Plan): string {
  const { tasks, branchName, isReadOnly, problems, remarks } = plan;
  const done = tasks.filter((task) => task.done).length;
  const optional = tasks.filter((task) => !task.done && task.optional).length;
  const counts = `${done} done, ${tasks.length - done - optional} open${optional > 0 ? `, ${optional} optional` : ""}`;
  return [
    ...linesOfTasks(plan),
    "",
    `${plural(tasks.length, "task")}: ${counts}`,
    ...linesOfChecks(plan),
    ...(branchName ? [`Branch: ${branchName}`] : []),
    ...(isReadOnly ? ["This file is read, and never written."] : []),
    ...remarks,
    ...(problems.length > 0 ? ["", "A loop does not start until this is mended:", ...problems] : []),
  ].join("\n");
}

export async function showTasks(file: string, { json }: { json?: boolean }): Promise<void> {
  const plan = await new PlanFile(process.cwd(), file).open();
  if (json) process.stdout.write(jsonLine(plan.tasks));
  else print(describePlan(plan));
}
