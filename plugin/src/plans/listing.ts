import type { Plan, Task } from "./task.ts";

/** A plan's tasks as they are read, with what each waits for and its own checks. */
export function linesOfTasks({ tasks }: Plan): string[] {
  const ids = new Map(tasks.map(({ key, id }) => [key, id]));
  const linesOf = (task: Task): string[] => [
    `[${task.done ? "x" : " "}] ${task.id}  ${task.title}${task.optional ? " (optional)" : ""}`,
    ...(task.dependsOn.length > 0 ? [`      after: ${task.dependsOn.map((key) => ids.get(key)).join(", ")}`] : []),
    ...(task.priority === undefined ? [] : [`      priority: ${task.priority}`]),
    ...task.checks.map((check) => `      check: ${check}`),
  ];
  return tasks.flatMap(linesOf);
}

export function linesOfChecks({ checks }: Plan): string[] {
  return checks.map((check) => `Check for every task: ${check}`);
}
