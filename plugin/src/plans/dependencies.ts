// Finds what a dependency names. People name a task by its id, its place or its title, and several by a list or a range.

import { type Entry, lineageOf } from "./outline.ts";

const NOTHING = /^(?:none|nothing|n\/a|no\b|[-–—]*$)/;
const ID = String.raw`(?:[a-z]+\d*-?)?\d+[a-z]?(?:\.\d+[a-z]?)*`;
const RANGE = new RegExp(`^(${ID}) ?(?:[-–—]|\\.\\.|to|through) ?(?:tasks? |#)?(${ID})(?!\\w)`);
const LEADING_ID = new RegExp(`^(?:(?:phase|step|story) )?${ID}(?!\\w)`);

/** Equal for the ways in which one name is written. */
function nameOf(text: string): string {
  return text
    .toLowerCase()
    .replace(/[`*_"“”[\]]/g, "")
    .trim()
    .replace(/^(?:tasks? )?#?|\.$/g, "");
}

/** The entries that a dependency names, and those of its parts that name nothing. */
interface Named {
  found: Entry[];
  unknown: string[];
}

/** `shown` has the id that the user sees for each task, in the plan's order. */
export function finderOf(entries: Entry[], shown: Map<Entry, string>): (text: string, from: Entry) => Named {
  const tasks = [...shown.keys()];
  const byName = new Map<string, Entry>();
  // The later of these win, and of two entries with one name the first.
  const namings: ((entry: Entry) => string | undefined)[] = [
    ({ title }) => title.split(/:| [-–—] | \(|\. /, 1)[0],
    ({ title }) => title,
    (entry) => shown.get(entry),
    ({ id }) => id,
  ];
  for (const naming of namings)
    for (const entry of entries.toReversed()) byName.set(nameOf(naming(entry) ?? ""), entry);
  byName.delete("");

  function one(name: string, from: Entry): Entry[] | undefined {
    // A subtask's number names its sibling before it names a task.
    const fitting = [nameOf(`${from.parent?.id}.${name}`), name].flatMap((each) => byName.get(each) ?? []);
    const other = fitting.find((entry) => !lineageOf(from).includes(entry));
    if (other) return lineageOf(other).includes(from) ? [] : [other];
    // A task that names its own parent gets no dependency from that.
    return fitting.length === 0 ? undefined : fitting.every((entry) => entry === from) ? [from] : [];
  }

  function part(name: string, from: Entry): Entry[] | undefined {
    const [, ...ends] = RANGE.exec(name) ?? [];
    const [first, last] = ends.map((end) => one(end, from)?.[0]);
    if (!first || !last)
      return one(name, from) ?? (ends.length ? undefined : one(LEADING_ID.exec(name)?.[0] ?? "", from));
    const isUnder =
      (entry: Entry) =>
      (task: Entry): boolean =>
        lineageOf(task).includes(entry);
    return one(name, from) ?? tasks.slice(tasks.findIndex(isUnder(first)), tasks.findLastIndex(isUnder(last)) + 1);
  }

  return (text, from) => {
    const whole = one(nameOf(text), from);
    if (whole || NOTHING.test(nameOf(text))) return { found: whole ?? [], unknown: [] };
    const [list = ""] = text.replace(/\([^)]*\)?/g, "").split(/ [-–—] (?!\d)|\. /, 1);
    const named: Named = { found: [], unknown: [] };
    for (const [index, written] of list.split(/\s*(?:[,;&+]|\band\b)\s*/).entries()) {
      const found = part(nameOf(written), from);
      const isRemark = written === "" || (index > 0 && /^\p{Ll}+ \D/u.test(written));
      if (found) named.found.push(...found);
      else if (!isRemark) named.unknown.push(written.trim());
    }
    return named;
  };
}
