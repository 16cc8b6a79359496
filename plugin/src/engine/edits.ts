import { defined, pick, sameJson } from "../basics/collections.ts";
import { keysIn, type Limits, limitsOf, OPTIONS, type OptionKey, type Options, optionsOf } from "../options/table.ts";
import { distinct, without } from "../protocol/step-matching.ts";
import type { Steps } from "../protocol/steps.ts";
import type { Editable, EventOf } from "./events.ts";
import { stop } from "./flow.ts";
import { onToldInFile } from "./hearing.ts";
import { isActive, type Loop } from "./loop.ts";
import { redefine } from "./presets.ts";
import { takeAsAnswer } from "./told.ts";
import { journal, type Transition } from "./transition.ts";

const STATE_KEYS = keysIn("state");

/** The state file leaves out what is off or empty. */
function isInUse(value: unknown): boolean {
  return Array.isArray(value) ? value.length > 0 : Boolean(value);
}

export function editableOf(loop: Loop): Editable {
  const { text: task, options } = loop.definition;
  const { steps, stepsRevision, notes } = loop.work;
  const inUse = STATE_KEYS.filter((key) => isInUse(options[key]));
  const { iteration } = loop.budget;
  const told = loop.user.told.flatMap(({ text, task }) => (task === undefined ? text : []));
  return { active: isActive(loop), iteration, stepsRevision, task, options: pick(options, inUse), steps, notes, told };
}

function changedKeys({ definition }: Loop, file: Editable): OptionKey[] {
  return STATE_KEYS.filter((key) => {
    const [standing, written] = [definition.options[key], file.options[key]];
    return (isInUse(standing) || isInUse(written)) && !sameJson(standing, written);
  });
}

const isAboutProof = (key: OptionKey): boolean => "proof" in OPTIONS[key];

/** People answer wherever there is room: under the task, beside a step or among the notes. */
function addsWords({ definition, work }: Loop, { task, steps, notes = "" }: Editable, isStale: boolean): boolean {
  const hasNewStep = steps.open.some((step) => !work.steps.open.includes(step));
  return task !== definition.text || (!isStale && (hasNewStep || !(work.notes ?? "").includes(notes)));
}

function takeUserEdit(next: Transition, file: Editable): void {
  const { loop } = next;
  const { definition, work, phase } = loop;
  const { steps } = work;
  const isStale = file.iteration < loop.budget.iteration || file.stepsRevision < work.stepsRevision;
  onToldInFile(next, file.told ?? [], isStale);
  if (addsWords(loop, file, isStale)) takeAsAnswer(loop);
  // Every loop must have a turn limit, so a file that leaves it out keeps the old one.
  const written = { debounceMs: 0, maxIterations: definition.limits.iterations, ...defined(file.options) };
  const changed = changedKeys(loop, { ...file, options: written });
  const changes = Object.fromEntries(changed.map((key) => [key, (written as Options)[key]]));
  loop.definition = redefine(definition, changes, file.task);
  loop.budget.allowance = limitsOf({ ...optionsOf(loop.budget.allowance), ...changes });
  if (changed.some(isAboutProof)) {
    // The agent has to hear of new checks.
    loop.context.briefed = false;
    if ("claim" in phase) loop.phase = { ...phase, outdated: true };
  }
  work.notes = file.notes;
  work.steps = isStale ? mergeStale(steps, file.steps) : file.steps;
  const { added = [], removed = [] } = work.stepEdits ?? {};
  const { open } = work.steps;
  const gone = without([...removed, ...steps.open], open);
  if (work.blocker) work.blocker = { ...work.blocker, steps: without(work.blocker.steps, gone) };
  work.stepEdits = { added: without([...added, ...without(open, steps.open)], gone), removed: gone };
  if (file.task !== definition.text || without(open, steps.open).length > 0) loop.proof.claim = undefined;
}

/** A save from an editor that opened the file before the last reply adds to the steps, and takes none away. */
function mergeStale(steps: Steps, saved: Steps): Steps {
  const completed = distinct([...steps.completed, ...saved.completed]);
  return { ...steps, completed, open: without(distinct([...saved.open, ...steps.open]), completed) };
}

/** Of an agent's edit, only a lowered limit is taken in. Names what else it changed, which is then put back. */
function screenAgentEdit({ loop }: Transition, file: Editable): string[] {
  const isLowered = (key: OptionKey): boolean =>
    "limit" in OPTIONS[key] &&
    Number(file.options[key]) < Number(loop.definition.options[key] ?? Number.POSITIVE_INFINITY);
  loop.definition = redefine(loop.definition, pick(file.options, STATE_KEYS.filter(isLowered)));
  const others = changedKeys(loop, file);
  const parts = [
    (file.task !== loop.definition.text || !sameJson(file.told ?? [], editableOf(loop).told)) && "task",
    !others.every(isAboutProof) && "limits",
    others.some(isAboutProof) && "checks",
  ].filter(Boolean);
  return parts.length > 0 ? [`changed the ${parts.join(" and ")} in`] : [];
}

function undo(next: Transition, what: string[]): void {
  const { context, budget } = next.loop;
  if (what.length === 0) return;
  context.undone = distinct([...(context.undone ?? []), ...what]);
  journal(next, { type: "undone", iteration: budget.iteration, what });
}

export function onEdit(next: Transition, { edit, byAgent }: EventOf<"file-edited">): void {
  const { loop } = next;
  if (edit.type === "changed") {
    const isLowered = ([name, limit]: [string, number]): boolean =>
      limit < (loop.definition.limits[name as keyof Limits] ?? Number.POSITIVE_INFINITY);
    if (Object.entries(limitsOf(edit.file.options)).some(isLowered)) loop.budget.cutShort = true;
    if (byAgent) undo(next, screenAgentEdit(next, edit.file));
    else takeUserEdit(next, edit.file);
    if (!edit.file.active && isActive(loop))
      stop(next, { status: "paused", reason: "its state file says active: false" }, "let-finish");
  } else if (byAgent) undo(next, [edit.type === "deleted" ? "deleted" : "broke"]);
  else if (!isActive(loop)) return;
  else if (edit.type === "deleted")
    stop(next, { status: "cancelled", reason: "its state file was deleted" }, "interrupt");
  else stop(next, { status: "paused", reason: edit.problem }, "let-finish");
}
