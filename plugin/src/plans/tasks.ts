// The rules that turn any format's outline into tasks.

import { defined } from "../basics/collections.ts";
import { clip, listOf } from "../basics/quantities.ts";
import { finderOf } from "./dependencies.ts";
import { circleIn } from "./order.ts";
import { type Entry, type FileEdit, labelOf, lineageOf } from "./outline.ts";
import type { Plan, Task } from "./task.ts";

/** A parent's name is in the key of each of its tasks. */
const LONGEST_PARENT_NAME = 60;

/** Gives a function that adds `#2`, `#3` and so on to a name that it has given before. */
function numbering(): (name: string) => string {
  const counts = new Map<string, number>();
  return function unique(name: string): string {
    const count = (counts.get(name) ?? 0) + 1;
    counts.set(name, count);
    return count === 1 ? name : unique(`${name}#${count}`);
  };
}

function cached<Value>(compute: (entry: Entry) => Value): (entry: Entry) => Value {
  const values = new Map<Entry, Value>();
  return (entry) => {
    if (!values.has(entry)) values.set(entry, compute(entry));
    return values.get(entry) as Value;
  };
}

function pathOf({ name, parent }: Entry): string {
  return [name, ...lineageOf(parent).map((up) => up.name.slice(0, LONGEST_PARENT_NAME))].reverse().join(" > ");
}

/** The entries that are worked on, by key. One whose subtasks are all optional is itself the required work. */
function leavesOf(entries: Entry[]): Map<string, Entry> {
  const workable = entries.filter(({ isContainer }) => !isContainer);
  const parents = new Set(
    workable.flatMap(({ parent, optional }) => lineageOf(parent).filter((up) => !optional || up.optional)),
  );
  const unique = numbering();
  return new Map(workable.filter((entry) => !parents.has(entry)).map((entry) => [unique(pathOf(entry)), entry]));
}

function detailsOf({ details }: Entry): string {
  const lines = details.map((line) => line.trimEnd());
  const last = lines.findLastIndex((line) => !/^[-*_\s]*$/.test(line));
  return last < 0 ? "" : `\n${lines.slice(lines.findIndex(Boolean), last + 1).join("\n")}`;
}

export function tasksOf(entries: Entry[]): Pick<Plan, "tasks" | "problems" | "remarks"> {
  const leaves = leavesOf(entries);
  const keys = new Map([...leaves].map(([key, entry]) => [entry, key]));
  // The plan's own ids are given out first, so that a task numbered by its position can't take one of them.
  const uniqueId = numbering();
  const ownIds = [...leaves.values()].map(({ id }) => id && uniqueId(id));
  const ids = new Map([...leaves.values()].map((entry, index) => [entry, ownIds[index] ?? uniqueId(`${index + 1}`)]));
  const find = finderOf(entries, ids);
  const namedBy = cached((entry) => entry.needs.map((text) => find(text, entry)));
  const unknownOf = (entry: Entry): string[] => namedBy(entry).flatMap(({ unknown }) => unknown);
  const requiredUnder = cached((): Entry[] => []);
  for (const leaf of leaves.values())
    if (!leaf.optional) for (const up of lineageOf(leaf)) requiredUnder(up).push(leaf);

  const needsOf: (entry: Entry) => string[] = cached((entry) => {
    const inherited = entry.parent ? needsOf(entry.parent) : [];
    const own = namedBy(entry)
      .flatMap(({ found }) => found)
      .flatMap((needed) => (keys.has(needed) ? [needed] : requiredUnder(needed)))
      .flatMap((leaf) => keys.get(leaf) ?? []);
    return own.length > 0 ? [...new Set([...inherited, ...own])] : inherited;
  });
  const placeOf: (entry: Entry) => string = cached(
    (entry) => `\n\nPart of: ${labelOf(entry)}${detailsOf(entry)}${entry.parent ? placeOf(entry.parent) : ""}`,
  );
  // A parent's check can pass only once all of its work is done.
  const lastUnder = cached((entry) => requiredUnder(entry).findLast(({ mark }) => mark === "open"));

  // Where a plan says what depends on what, a parent only groups its subtasks.
  const namesNeeds = entries.some(({ needs }) => needs.length > 0);
  const phaseOf = ({ parent }: Entry): Entry | undefined =>
    lineageOf(parent).find(({ isContainer }) => isContainer || !namesNeeds);

  const tasks = [...leaves].map(([key, entry]): Task => {
    const { title, parent, mark } = entry;
    const lineage = lineageOf(entry);
    // A repeated task gets a label, as a worklist would take two equal texts for one item.
    const repeat = key.slice(pathOf(entry).length);
    const label = entry.id ? `\n\nId: ${entry.id}` : repeat && `\n\nRepeat: ${repeat}`;
    return defined({
      id: ids.get(entry) ?? "",
      key,
      title,
      text: `${title}${detailsOf(entry)}${label}${parent ? placeOf(parent) : ""}`,
      done: mark !== "open",
      optional: entry.optional || undefined,
      dependsOn: needsOf(entry),
      isHeld: lineage.some((up) => !up.isContainer && unknownOf(up).length > 0) || undefined,
      phase: phaseOf(entry)?.title,
      isParallel: entry.isParallel || undefined,
      priority: lineage.find(({ priority }) => priority !== undefined)?.priority,
      checks: [...new Set(lineage.flatMap((up) => (up === entry || lastUnder(up) === entry ? up.checks : [])))],
    });
  });

  const unknown = (isSection: boolean): string[] =>
    entries
      .filter((entry) => !!entry.isContainer === isSection && lastUnder(entry) && unknownOf(entry).length > 0)
      .map((entry) => {
        const names = listOf(unknownOf(entry).map((name) => `"${clip(name, 80)}"`));
        const who = isSection ? `"${clip(entry.title, 80)}"` : `Task ${ids.get(entry) ?? entry.id ?? entry.title}`;
        return `${who} depends on ${names}, which names no task.`;
      });
  const circle = circleIn(tasks).map(({ id }) => id);
  const circles = circle.length > 0 ? [`These tasks wait for each other: ${clip(circle.join(" → "), 300)}.`] : [];
  // A section often depends on things that are no tasks, such as a release.
  return { tasks, problems: [...unknown(false), ...circles], remarks: unknown(true) };
}

const inFileOf = ({ file = "" }: Entry, edits: Entry["ticks"]): FileEdit[] => edits.map((edit) => ({ ...edit, file }));

/** What ticks a task, and each parent whose last required task it is. */
export function ticksFor(entries: Entry[], key: string): FileEdit[] {
  const leaves = leavesOf(entries);
  const task = leaves.get(key);
  if (task?.mark !== "open" || task.ticks.length === 0) return [];
  const others = [...leaves.values()].filter((leaf) => leaf !== task && leaf.mark === "open" && !leaf.optional);
  const unfinished = new Set(others.flatMap(lineageOf));
  const finished = lineageOf(task).filter((up) => up.mark === "open" && !unfinished.has(up));
  return finished.flatMap((entry) => inFileOf(entry, entry.ticks));
}

/** What opens a ticked task again, and its parents with it. */
export function unticksFor(entries: Entry[], key: string): FileEdit[] {
  const ticked = lineageOf(leavesOf(entries).get(key)).filter(({ mark }) => mark === "ticked");
  return ticked.flatMap((entry) => inFileOf(entry, entry.unticks));
}
