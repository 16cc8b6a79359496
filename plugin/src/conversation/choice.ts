import { clip } from "../basics/quantities.ts";
import { Refusal } from "../basics/refusal.ts";
import { isActive, isLive, isUnfinished, type Loop, latestOf } from "../engine/loop.ts";
import { awaitsAnswer } from "../engine/told.ts";

/** How one kind of command, in a conversation or in a shell, names loops. */
interface Naming {
  /** Refuses an id or name that no loop has. */
  find(target: string): Loop;
  /** Asks which of several is meant. */
  question(loops: Loop[]): string;
}

export function meansAll(target: string): boolean {
  return target.toLowerCase() === "all";
}

/** `accept` needs a loop held for review, `cancel` a live one, and any other order one that is active or moving. */
export function takesOrder(loop: Loop, order: string): boolean {
  if (order === "accept") return loop.status === "needs-review";
  return order === "cancel" ? isLive(loop) : isActive(loop) || loop.models.moveTo !== undefined;
}

/** Reads `[loop] [task]`, where one word is a task's id if a held loop has such a task. */
export function splitAccepted([first = "", second]: string[], held: Loop[]): { target: string; task?: string } {
  const owners = held.filter(({ plan }) => plan.tasks.some(({ id }) => id === first));
  if (second !== undefined || owners.length === 0) return { target: first, task: second };
  return { target: owners.length === 1 ? (owners[0]?.id ?? "") : "", task: first };
}

/** The loops that `[id|all]` means among `candidates`. No id is needed where there is one. */
export function chooseLoops(target: string, candidates: Loop[], { find, question }: Naming): Loop[] {
  if (target) return meansAll(target) ? candidates : [find(target)];
  // A loop that is running is more plainly meant than one that was left paused.
  const meant = candidates.some(isActive) ? candidates.filter(isActive) : candidates;
  if (meant.length > 1) throw new Refusal(question(meant));
  return meant;
}

/** The loop that words with no id are for: the one that runs or waits for an answer, else the one that stopped last. */
export function chooseToTell(loops: Loop[], commandFor: (id: string) => string): Loop | undefined {
  const meant = loops.filter((loop) => isActive(loop) || awaitsAnswer(loop));
  const lines = meant.map(
    ({ id, status, definition }) => `${commandFor(id)}  (${status}: ${clip(definition.text, 50)})`,
  );
  if (meant.length > 1) throw new Refusal(["Which loop?", ...lines].join("\n"));
  return meant[0] ?? latestOf(loops.filter(isUnfinished));
}
