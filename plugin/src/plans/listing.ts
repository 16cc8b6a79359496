import type { Plan, Task } from "./task.ts";

/** A plan as it is read: its tasks, what each waits for, and every command that it would have run. */
export function linesOfPlan({ tasks, checks }: Plan): string[] {
  const ids = new Map(tasks.map(({ key, id }) => [key, id]));
  const linesOf = (task: Task): string[] => [
    `[${task.done ? "x" : " "}] ${task.id}  ${task.title}${task.optional ? " (optional)" : ""}`,
    ...(task.dependsOn.length > 0 ? [`      after: ${task.dependsOn.map((key) => ids.get(key)).join(", ")}`] : []),
    ...(task.priority === undefined ? [] : [`      priority: ${task.priority}`]),
    ...task.checks.map((check) => `      check: ${check}`),
  ];
  return [...tasks.flatMap(linesOf), ...checks.map((check) => `Check for every task: ${check}`)];
}
