import { labelOf } from "../messages/describe.ts";
import { type Demands, type GoalDefinition, type Limits, sameProof } from "./definition.ts";
import { stop } from "./flow.ts";
import { ALL_MEASURES } from "./limits.ts";
import { isActive, type Loop } from "./loop.ts";
import { type Draft, journal, notify } from "./transition.ts";
import { distinct, type Steps, without } from "./work/steps.ts";

/** The part of a goal loop that its state file lets the user change. */
export interface Editable {
  active: boolean;
  /** These two are not the user's to change. They tell how old the copy is that was edited. */
  iteration: number;
  stepsRevision: number;
  task: string;
  limits: Limits;
  force: boolean;
  delayMs: number;
  proof: Demands;
  steps: Omit<Steps, "challenged">;
  notes?: string;
}

export type StateEdit =
  { type: "changed"; file: Editable } | { type: "deleted" } | { type: "unreadable"; problem: string };

type GoalDraft = Draft<GoalDefinition>;

export function editableOf(loop: Loop<GoalDefinition>): Editable {
  const { text: task, limits, force, delayMs, proof } = loop.definition;
  const { steps } = loop;
  return {
    active: isActive(loop),
    iteration: loop.iteration,
    stepsRevision: loop.stepsRevision ?? 0,
    task,
    limits,
    force,
    delayMs,
    proof,
    steps,
    notes: loop.notes,
  };
}

function takeUserEdit({ loop }: GoalDraft, file: Editable): void {
  const { definition, steps } = loop;
  // Every loop has a finite limit, so that one cannot be edited away.
  const limits = { ...file.limits, iterations: file.limits.iterations ?? definition.limits.iterations };
  for (const measure of ALL_MEASURES) {
    if (limits[measure] !== definition.limits[measure])
      loop.allowance = { ...loop.allowance, [measure]: limits[measure] };
  }
  // The agent has to hear of new checks.
  if (!sameProof(file.proof, definition.proof)) loop.briefed = false;
  const proof = { ...definition.proof, plan: undefined, ...file.proof };
  loop.definition = { ...definition, text: file.task, limits, force: file.force, delayMs: file.delayMs, proof };
  loop.notes = file.notes;
  const isStale = file.iteration < loop.iteration || file.stepsRevision < (loop.stepsRevision ?? 0);
  loop.steps = isStale ? mergeStale(steps, file.steps) : { ...steps, ...file.steps };
  const { added = [], removed = [] } = loop.stepEdits ?? {};
  const { open } = loop.steps;
  const gone = without([...removed, ...steps.open], open);
  loop.stepEdits = { added: without([...added, ...without(open, steps.open)], gone), removed: gone };
  if (file.task !== definition.text || without(open, steps.open).length > 0) loop.pendingClaim = undefined;
}

/** A save from an editor that opened the file before the last reply adds to the steps, and takes none away. */
function mergeStale(steps: Steps, saved: Editable["steps"]): Steps {
  const completed = distinct([...steps.completed, ...saved.completed]);
  return { ...steps, completed, open: without(distinct([...saved.open, ...steps.open]), completed) };
}

/** Lower limits hold, whoever wrote them. Gives the names of the changes that don't. */
function screenAgentEdit({ loop }: GoalDraft, file: Editable): string[] {
  const { definition } = loop;
  const limits = { ...definition.limits };
  let raised = file.force !== definition.force || file.delayMs !== definition.delayMs;
  for (const measure of ALL_MEASURES) {
    const [written = Number.POSITIVE_INFINITY, standing = Number.POSITIVE_INFINITY] = [
      file.limits[measure],
      limits[measure],
    ];
    if (written < standing) limits[measure] = written;
    raised ||= written > standing;
  }
  loop.definition = { ...definition, limits };
  const changed = {
    task: file.task !== definition.text,
    limits: raised,
    checks: !sameProof(file.proof, definition.proof),
  };
  const parts = Object.entries(changed).flatMap(([part, differs]) => (differs ? [part] : []));
  return parts.length > 0 ? [`changed the ${parts.join(" and ")} in`] : [];
}

function undo(draft: GoalDraft, what: string[]): void {
  const { loop } = draft;
  if (what.length === 0) return;
  loop.undone = distinct([...(loop.undone ?? []), ...what]);
  journal(draft, { type: "undone", iteration: loop.iteration, what });
  notify(
    draft,
    "warning",
    `${labelOf(loop)}: a tool call of the agent's ${what.join(" and ")} the state file. That was undone.`,
  );
}

export function onEdit(draft: GoalDraft, edit: StateEdit, byAgent: boolean): void {
  if (edit.type === "changed") {
    const { iterations = 0 } = draft.loop.definition.limits;
    if ((edit.file.limits.iterations ?? iterations) < iterations) draft.loop.cutShort = true;
    if (byAgent) undo(draft, screenAgentEdit(draft, edit.file));
    else takeUserEdit(draft, edit.file);
    if (!edit.file.active && isActive(draft.loop)) {
      stop(draft, { status: "paused", reason: "its state file says active: false" }, "let-finish");
    }
  } else if (byAgent) undo(draft, [edit.type === "deleted" ? "deleted" : "broke"]);
  else if (!isActive(draft.loop)) return;
  else if (edit.type === "deleted")
    stop(draft, { status: "cancelled", reason: "its state file was deleted" }, "interrupt");
  else stop(draft, { status: "paused", reason: edit.problem }, "let-finish");
}
