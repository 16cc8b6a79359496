import { formatDuration, plural } from "../../basics/quantities.ts";
import { hasMarker } from "../../protocol/marker.ts";
import { elapsedMs } from "../limits.ts";
import type { Reader } from "./reader.ts";

/** A word or pattern of the user's choice. */
export const marker: Reader<"marker"> = {
  prompt({ doneWhen }, loop, now) {
    const { text, work, limits } = loop.definition;
    const left = [
      limits.iterations !== undefined && plural(limits.iterations - loop.budget.iteration, "more nudge"),
      limits.durationMs !== undefined && formatDuration(limits.durationMs - elapsedMs(loop, now)),
    ];
    const values = {
      objective: text,
      left: left.filter(Boolean),
      wrapUp: loop.turn?.role === "wrap-up",
      // A fresh context has not seen the request.
      request: !loop.context.briefed && work.type === "task" && work.request,
      marker: doneWhen.find((condition) => condition.type === "marker")?.value,
      pattern: doneWhen.find((condition) => condition.type === "regex")?.pattern,
    };
    return { template: "rule", values };
  },

  read({ doneWhen }, { work }, { replies, matched }) {
    const marked = doneWhen.some((when) => when.type === "marker" && hasMarker(replies, when.value, when.where));
    if (!marked && !matched) return {};
    // What a reviewer listed is settled by the next review, since these replies carry no lists.
    work.steps = { ...work.steps, open: [] };
    return { claim: { objections: [] } };
  },
};
