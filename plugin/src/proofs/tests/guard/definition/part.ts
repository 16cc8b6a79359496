import type { Finding } from "../../../results.ts";
import { takePairs } from "../lists.ts";
import { report, type Spot } from "../report.ts";

/** One piece of what a check runs: a script, a Makefile target, a runner's settings. */
export interface Part extends Spot {
  id: string;
  label: string;
  /** The same however the part is formatted. */
  value: string;
  /** The ids of the parts that lead to it. */
  callers: string[];
  /** It takes effect just by being there, so its arrival changes the check. */
  automatic?: boolean;
  /** Its arrival matters only if the baseline has tests in this folder. */
  governs?: string;
  /** A fixture's name: its arrival matters if it overrides another. */
  provides?: string;
}

/** The caller of what the user typed. */
export const CHECK = "";

/**
 * A part that a check names and that wasn't there is the check being created, and so is all that it leads to.
 * What a changed part gained or lost is left out, since that part is reported.
 */
export function compareParts(before: Part[], after: Part[], hadTests: (folder: string) => boolean): Finding[] {
  const [gone, fresh] = [new Set(before), new Set(after)];
  const kept = takePairs(gone, fresh, (part) => part.id);
  const changed = kept.filter(([old, now]) => old.value !== now.value);
  const steady = new Set([CHECK, ...kept.filter(([old, now]) => old.value === now.value).map(([old]) => old.id)]);
  // A file renamed within its folder, such as jest.config.js to jest.config.cjs.
  takePairs(
    gone,
    fresh,
    (part) => `${part.file.slice(0, part.file.lastIndexOf("/") + 1)}\0${part.callers}\0${part.value}`,
  );
  const provided = new Set(before.map((part) => part.provides));
  const stillCalled = (part: Part): boolean => part.callers.some((caller) => steady.has(caller));
  const takesEffect = ({ automatic, governs, provides }: Part): boolean =>
    (automatic || (provides !== undefined && provided.has(provides))) && (governs === undefined || hadTests(governs));
  return [
    ...changed.map(([old, now]) => report("definition", `${old.label} was changed`, old, now)),
    ...[...gone]
      .filter(stillCalled)
      .map((old) => report("definition", `${old.label} was removed or is no longer used`, old)),
    ...[...fresh]
      .filter((now) => stillCalled(now) && takesEffect(now))
      .map((now) => report("definition", `${now.label} was added, and takes effect by itself`, undefined, now)),
  ];
}
