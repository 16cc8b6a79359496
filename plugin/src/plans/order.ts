import type { Task } from "./task.ts";

/** The open, required tasks by dependencies, then priority, then the file's order, and those that a circle holds up. */
function sorted(tasks: Task[]): [ordered: Task[], stuck: Task[]] {
  const priorityOf = ({ priority }: Task): number => priority ?? Number.MAX_SAFE_INTEGER;
  const open = tasks
    .filter(({ done, optional }) => !done && !optional)
    .sort((one, other) => priorityOf(one) - priorityOf(other))
    .map((task, rank) => ({ task, rank, waitsFor: 0 }));
  const waiters = new Map(open.map(({ task }) => [task.key, [] as typeof open]));
  for (const each of open) for (const key of each.task.dependsOn) if (waiters.get(key)?.push(each)) each.waitsFor++;
  // The next one is at the end.
  const ready = open.filter(({ waitsFor }) => waitsFor === 0).reverse();
  const ordered: Task[] = [];
  for (let next = ready.pop(); next; next = ready.pop()) {
    ordered.push(next.task);
    for (const waiter of waiters.get(next.task.key)?.toReversed() ?? [])
      if (--waiter.waitsFor === 0) ready.splice(ready.findLastIndex(({ rank }) => rank > waiter.rank) + 1, 0, waiter);
  }
  return [ordered, open.filter(({ waitsFor }) => waitsFor > 0).map(({ task }) => task)];
}

export function inWorkOrder(tasks: Task[]): Task[] {
  return sorted(tasks).flat();
}

/** Open tasks of which each waits for the next, with the first again at the end. None if there is no circle. */
export function circleIn(tasks: Task[]): Task[] {
  const stuck = new Map(sorted(tasks)[1].map((task) => [task.key, task]));
  const path = new Set<Task>();
  let [task] = stuck.values();
  while (task && !path.has(task)) {
    path.add(task);
    task = stuck.get(task.dependsOn.find((key) => stuck.has(key)) ?? "");
  }
  return task ? [...[...path].slice([...path].indexOf(task)), task] : [];
}
