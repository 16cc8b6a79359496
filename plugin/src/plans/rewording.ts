import { distance } from "fastest-levenshtein";
import type { Task } from "./task.ts";

type Named = Pick<Task, "key" | "id" | "title">;

/** The share of a title's letters that may change while it is still the same task. */
const MOST_CHANGED = 0.3;

/** By old key, the tasks whose keys have changed because a title was mended: theirs, or that of their section. */
export function reworded<New extends Named>(before: Named[], now: New[]): Map<string, New> {
  const [oldKeys, newKeys] = [before, now].map((tasks) => new Set(tasks.map(({ key }) => key)));
  const strangers = new Map(now.flatMap((task) => (oldKeys?.has(task.key) ? [] : [[task.id, task] as const])));
  return new Map(
    before.flatMap(({ key, id, title }) => {
      const heir = newKeys?.has(key) ? undefined : strangers.get(id);
      const isAlike = heir && distance(title, heir.title.slice(0, 200)) <= Math.max(2, title.length * MOST_CHANGED);
      // In an older record, a title may run on into a description that starts with code.
      return heir && (isAlike || title.startsWith(`${heir.title} \``)) ? [[key, heir] as const] : [];
    }),
  );
}
