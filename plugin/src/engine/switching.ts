// `--fallback` and `--escalate`: when a loop leaves a model, and how it gets to the next.

import { clip, formatClock, formatDuration, HOUR, plural } from "../basics/quantities.ts";
import { describeObjections, type Objection } from "../proofs/results.ts";
import { withoutReasoning } from "../protocol/lines.ts";
import { initialStates, type Loop } from "./loop.ts";
import { FIRST_MODEL, nameOfModel, nextModel } from "./models.ts";
import { type Transition, tell } from "./transition.ts";

const REFUSALS_BEFORE_ESCALATING = 2;
const LONGEST_TRY = 400;
const LONGEST_REPLY = 370;
const MOST_TRIES = 8;
/** A model that fails and names no wait is left alone for this many times `fallbackAfter`, and then twice as long. */
const FIRST_REST = 4;

/** Keeps the model in use from being chosen for `waitMs`. With no wait it is out until the user resumes the loop. */
export function markOut({ loop: { models }, now }: Transition, why: string, waitMs: number | undefined): void {
  const tries = (models.out[models.inUse]?.tries ?? 0) + 1;
  models.out = {
    ...models.out,
    [models.inUse]: { why, tries, until: waitMs === undefined ? undefined : now + waitMs },
  };
}

export function restOfFailing({ definition, models }: Loop): number {
  const { tries = 0 } = models.out[models.inUse] ?? {};
  return Math.min(definition.options.fallbackAfter * FIRST_REST * 2 ** tries, HOUR);
}

/** The model in use has answered. */
export function markWorking({ models }: Loop): void {
  const { [models.inUse]: wasOut, ...out } = models.out;
  if (wasOut) models.out = out;
  models.failingSince = undefined;
}

function describeSwitch(loop: Loop, to: string, now: number): string {
  const { inUse, out } = loop.models;
  const { why, until } = out[inUse] ?? {};
  const [from, name] = [nameOfModel(loop, inUse), nameOfModel(loop, to)];
  if (why === undefined || (until ?? Number.POSITIVE_INFINITY) <= now) return `it goes on with ${name}`;
  const time =
    until && (until - now > 12 * HOUR ? ` for ${formatDuration(until - now)}` : ` until ${formatClock(until)}`);
  return `it goes on with ${name}, as ${from} is out${time ?? ""}: ${why}`;
}

/**
 * Changes to the model that is due, if that is another. In a conversation the host does that. Under `auto-loop run`
 * the loop has to stop, for the run to resume it with that model: then this gives the reason to stop with.
 */
export function switchModel(next: Transition): string | undefined {
  const { loop, now } = next;
  const { models, context } = loop;
  const { model = models.inUse } = nextModel(loop, now) ?? {};
  if (model === models.inUse) return undefined;
  tell(next, { about: "note", text: describeSwitch(loop, model, now), isIncident: true });
  if (loop.definition.options.firstModel !== undefined) {
    models.moveTo = model;
    return `it is moving to ${nameOfModel(loop, model)}`;
  }
  next.effects.push({ type: "switch-model", model: model || models.first });
  Object.assign(models, { inUse: model, first: model ? models.first : undefined });
  context.briefed = false;
  return undefined;
}

/** A loop that stops leaves the user's conversation with the model that it found there. */
export function giveModelBack({ loop: { models }, effects }: Transition): void {
  if (models.first === undefined) return;
  effects.push({ type: "switch-model", model: models.first });
  Object.assign(models, { inUse: FIRST_MODEL, first: undefined });
}

function noteTry({ models }: Loop, what: string): void {
  const { escalation } = models;
  models.escalation = { ...escalation, tried: [...escalation.tried, clip(what, LONGEST_TRY)].slice(-MOST_TRIES) };
}

/** For the model that may take over, which has not seen the conversation. */
export function noteLastReply({ definition, models }: Loop, replies: string[]): void {
  if (!definition.options.escalate?.length) return;
  const lastReply = withoutReasoning(replies.at(-1) ?? "")
    .trim()
    .slice(-LONGEST_REPLY);
  models.escalation = { ...models.escalation, lastReply };
}

/** Names each model that is out, and why. */
export function describeAllOut(loop: Loop): string {
  const reasons = Object.entries(loop.models.out).map(([model, { why }]) => `${nameOfModel(loop, model)}: ${why}`);
  return `all its models are out (${reasons.join("; ")})`;
}

/** Gives the work in hand to the next model, with its tries and turns anew. Tells whether there was one. */
export function escalate(next: Transition, why: string): boolean {
  const { loop } = next;
  const { models, definition, budget, round, authoring } = loop;
  const { escalate: stronger = [] } = definition.options;
  // The model in use may be further up the list, as a stand-in for one that was out.
  const level = models.escalation.level > 0 ? Math.max(models.escalation.level, stronger.indexOf(models.inUse) + 1) : 0;
  const model = definition.preset === "goal" && stronger[level];
  if (!model) return false;
  if (models.escalation.lastReply) noteTry(loop, `Its last reply ended: ${models.escalation.lastReply}`);
  noteTry(loop, `${nameOfModel(loop, models.inUse)} gave way, as ${why}`);
  const turnsBefore = budget.iteration - round.since - authoring.turns;
  models.escalation = { ...models.escalation, level: level + 1, refusals: 0, turnsBefore };
  [round.refusals, authoring.refusals, loop.setbacks.idleTurns] = [0, 0, 0];
  loop.proof.refusal = undefined;
  tell(next, { about: "note", text: `${model} is to take over, as ${why}`, isIncident: true });
  return true;
}

/** Counts a refused claim, and tells whether another model takes over for it. */
export function escalatesAfter(next: Transition, objections: Objection[]): boolean {
  const { loop } = next;
  if (!loop.definition.options.escalate?.length) return false;
  const refusals = loop.models.escalation.refusals + 1;
  loop.models.escalation = { ...loop.models.escalation, refusals };
  noteTry(loop, `In iteration ${loop.budget.iteration} a claim was refused: ${describeObjections(objections)}`);
  return refusals >= REFUSALS_BEFORE_ESCALATING && escalate(next, `${plural(refusals, "claim")} were refused`);
}

/** Each task begins with the first model. */
export function resetEscalation({ models }: Loop): void {
  models.escalation = initialStates().models.escalation;
}
