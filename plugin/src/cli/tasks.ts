import { plural } from "../basics/quantities.ts";
import type { Plan, Task } from "../plans/task.ts";
import { PlanFile } from "../proofs/plan/file.ts";
import { jsonLine, print } from "./print.ts";

function describePlan({ tasks, checks, branchName, isReadOnly, flaws, remarks }: Plan): string {
  const ids = new Map(tasks.map(({ key, id }) => [key, id]));
  const linesOf = (task: Task): string[] => [
    `[${task.done ? "x" : " "}] ${task.id}  ${task.title}${task.optional ? " (optional)" : ""}`,
    ...(task.dependsOn.length > 0 ? [`      after: ${task.dependsOn.map((key) => ids.get(key)).join(", ")}`] : []),
    ...(task.priority === undefined ? [] : [`      priority: ${task.priority}`]),
    ...task.checks.map((check) => `      check: ${check}`),
  ];
  const done = tasks.filter((task) => task.done).length;
  const optional = tasks.filter((task) => !task.done && task.optional).length;
  const counts = `${done} done, ${tasks.length - done - optional} open${optional > 0 ? `, ${optional} optional` : ""}`;
  return [
    ...tasks.flatMap(linesOf),
    "",
    `${plural(tasks.length, "task")}: ${counts}`,
    ...checks.map((check) => `Check for every task: ${check}`),
    ...(branchName ? [`Branch: ${branchName}`] : []),
    ...(isReadOnly ? ["This file is read, and never written."] : []),
    ...remarks,
    ...(flaws.length > 0 ? ["", "A loop does not start until this is mended:", ...flaws] : []),
  ].join("\n");
}

export async function showTasks(file: string, { json }: { json?: boolean }): Promise<void> {
  const plan = await new PlanFile(process.cwd(), file).open();
  if (json) process.stdout.write(jsonLine(plan.tasks));
  else print(describePlan(plan));
}
