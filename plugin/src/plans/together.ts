// Which of a plan's tasks may be worked on at the same time.

import { inWorkOrder } from "./order.ts";
import type { Task } from "./task.ts";

/**
 * The open tasks that can be worked on now. Those with the keys in `givenUp` are not going to be done, and hold up
 * only what depends on them.
 */
export function readyTasks(tasks: Task[], givenUp: string[] = []): Task[] {
  const open = new Set(tasks.flatMap(({ key, done, optional }) => (done || optional ? [] : key)));
  const coming = new Map<string, Task>();
  for (const task of inWorkOrder(tasks)) {
    const canBeDone = !task.isHeld && task.dependsOn.every((key) => coming.has(key) || !open.has(key));
    if (canBeDone && !givenUp.includes(task.key)) coming.set(task.key, task);
  }
  const [first, ...later] = coming.values();
  if (!first) return [];
  // In a plan that marks what may run together, a task without the mark runs alone.
  const usesMarks = tasks.some(({ isParallel }) => isParallel);
  const joinsFirst = ({ phase, isParallel }: Task): boolean =>
    phase === first.phase && (!usesMarks || Boolean(isParallel && first.isParallel));
  const end = later.findIndex((task) => !joinsFirst(task));
  return [first, ...(end < 0 ? later : later.slice(0, end))].filter(({ dependsOn }) =>
    dependsOn.every((key) => !open.has(key)),
  );
}

/** The first `most` groups of tasks that may run together, were each group done before the next began. */
export function groupsOf(tasks: Task[], most: number): Task[][] {
  const ready = most > 0 ? readyTasks(tasks) : [];
  if (ready.length === 0) return [];
  const done = new Set(ready);
  const after = tasks.map((task) => (done.has(task) ? { ...task, done: true } : task));
  return [ready, ...groupsOf(after, most - 1)];
}
