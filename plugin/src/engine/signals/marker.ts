import { formatDuration, plural } from "../../basics/quantities.ts";
import { hasMarker } from "../../protocol/marker.ts";
import type { RuleDefinition } from "../definition.ts";
import { beginProof, proceed } from "../flow.ts";
import { elapsedMs, reachedLimit } from "../limits.ts";
import { change, type Draft } from "../transition.ts";
import type { Kind } from "./reader.ts";

function owesRequest({ loop }: Draft<RuleDefinition>): boolean {
  return loop.definition.request !== undefined && !loop.requested;
}

function nudgeLater(draft: Draft<RuleDefinition>): void {
  const { definition, turn } = draft.loop;
  const cooledAt = turn && turn.role !== "request" ? turn.sentAt + definition.cooldownMs : 0;
  proceed(draft, Math.max(draft.now + definition.delayMs, cooledAt));
}

export const rule: Kind<RuleDefinition> = {
  begin: (draft) => proceed(draft, draft.now),

  prepare(draft) {
    if (owesRequest(draft)) return "request";
    return reachedLimit(draft.loop, draft.now) ? "wrap-up" : "iteration";
  },

  compose({ loop, now }) {
    const { text, request, doneWhen, limits, proof } = loop.definition;
    if (loop.turn?.role === "request") return { template: "verbatim", values: { text: request } };
    const left = [
      limits.iterations !== undefined && plural(limits.iterations - loop.iteration, "more nudge"),
      limits.durationMs !== undefined && formatDuration(limits.durationMs - elapsedMs(loop, now)),
    ];
    const values = {
      objective: text,
      proof,
      feedback: loop.feedback,
      open: loop.steps.open,
      left: left.filter(Boolean),
      wrapUp: loop.turn?.role === "wrap-up",
      // A fresh context has not seen the request.
      request: !loop.briefed && request,
      marker: doneWhen.find((condition) => condition.type === "marker")?.value,
      pattern: doneWhen.find((condition) => condition.type === "regex")?.pattern,
    };
    return { template: "rule", values };
  },

  afterTurn(draft, { replies, matched }) {
    const { loop } = draft;
    const marked = loop.definition.doneWhen.some(
      (when) => when.type === "marker" && hasMarker(replies, when.value, when.where),
    );
    change(loop, { requested: true, wrappedUp: loop.turn?.role === "wrap-up", feedback: {} });
    if (marked || matched) {
      // What a reviewer listed is settled by the next review, since this kind's replies carry no lists.
      loop.steps = { ...loop.steps, open: [] };
      beginProof(draft, { flaws: [], prose: replies.at(-1) ?? "" });
    } else {
      loop.refusal = undefined;
      nudgeLater(draft);
    }
  },

  afterRefusal: nudgeLater,
};
