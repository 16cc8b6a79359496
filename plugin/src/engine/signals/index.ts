import { briefsOf } from "../../proofs/index.ts";
import { hasProofs, hasStateFile, type Signal } from "../definition.ts";
import type { Fetched, FinishedTurn, Prompt } from "../events.ts";
import type { Loop } from "../loop.ts";
import { hasNewWords, isIdea, toldNow } from "../told.ts";
import { workOf } from "../work/index.ts";
import { checklist } from "./checklist.ts";
import { promptOfErrand, readErrand } from "./errand.ts";
import { idea } from "./idea.ts";
import { loopLine } from "./loop-line.ts";
import { marker } from "./marker.ts";
import type { Reader, Said } from "./reader.ts";

const none: Reader<"none"> = {
  prompt: (_, { definition }, _now, { text = definition.text }) => ({ template: "timebox", values: { text } }),
  read: () => ({}),
};

const READERS: { [Type in Signal["type"]]: Reader<Type> } = { checklist, marker, "loop-line": loopLine, idea, none };

const readerOf = ({ definition }: Loop): Reader<Signal["type"]> =>
  READERS[definition.signal.type] as Reader<Signal["type"]>;

/** What the user had told the loop by `now`, for a prompt. */
export function briefOfTold(loop: Loop, now: number): object[] {
  const told = toldNow(loop).filter(({ at, isHeard }) => isHeard || at <= now);
  return told.map(({ text, question, isHeard }) => ({ text, question, isNew: !isHeard }));
}

/** Goes with each prompt that states the task. `isWhole` is false where the task in hand is one of several for it. */
export function briefOfIssue({ definition: { options }, plan, parent }: Loop): object | undefined {
  const isWhole = !parent.assignment && (plan.tasks.length <= 1 || !plan.current);
  return options.readIssue && { ...options.readIssue, isWhole };
}

export function promptOf(loop: Loop, now: number, fetched: Fetched = {}): Prompt {
  const { definition, feedback, proof } = loop;
  const { level, tried } = loop.models.escalation;
  const errand = workOf(loop).errand?.(loop);
  const { template, values } = errand
    ? promptOfErrand(loop, errand)
    : readerOf(loop).prompt(definition.signal, loop, now, fetched);
  return {
    template,
    values: {
      proofs: briefsOf(definition.proofs, proof.baselines),
      feedback,
      told: briefOfTold(loop, now),
      issue: briefOfIssue(loop),
      tried: level > 0 && !loop.context.briefed ? tried : [],
      hasNewWords: hasNewWords(loop),
      promise: definition.options.completionPromise ?? "DONE",
      ...values,
    },
  };
}

/** The whole of the running turn's prompt, as of its start, so that the text holds still for the provider's cache. */
export function briefingOf(loop: Loop): Prompt | undefined {
  const { turn, context, budget } = loop;
  if (!turn || !hasStateFile(loop.definition)) return undefined;
  const atStart = { context: { ...context, briefed: false }, budget: { ...budget, usage: turn.usageBefore } };
  return promptOf({ ...loop, ...atStart }, turn.sentAt);
}

const LONGEST_EXPLANATION = 1500;

export function readTurn(loop: Loop, turn: FinishedTurn, now: number): Said {
  const said = hasProofs(loop.definition) ? turn.reading.explanations : [];
  const all = new Set([...(loop.proof.explanation?.split("\n") ?? []), ...said]);
  if (said.length > 0) loop.proof.explanation = [...all].join("\n").slice(-LONGEST_EXPLANATION);
  const read = workOf(loop).errand?.(loop)
    ? readErrand(loop, turn)
    : readerOf(loop).read(loop.definition.signal, loop, turn, now);
  if (!hasNewWords(loop) || isIdea(loop)) return read;
  // After a message of the user's, the agent's last reply is to them, and is not among these.
  loop.feedback.hasNoStatus = undefined;
  // The words may add to what the agent calls done, or be the very answer that it asks for.
  loop.work.blocker = undefined;
  return { ...read, claim: undefined, need: undefined };
}
