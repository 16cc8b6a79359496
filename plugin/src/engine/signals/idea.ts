import { clip } from "../../basics/quantities.ts";
import { describeValue } from "../../proofs/measure/words.ts";
import { undecorated, withoutReasoning } from "../../protocol/lines.ts";
import { parsable } from "../../protocol/reply.ts";
import type { Reader } from "./reader.ts";

/** Every turn is judged, so all that the agent says is what it tried. */
export const idea: Reader<"idea"> = {
  prompt(_signal, { definition, context, budget, improving, feedback }) {
    const values = {
      full: !context.briefed,
      task: definition.text,
      iteration: budget.iteration,
      max: definition.limits.iterations,
      ideas: improving.ideas.map((each) => ({ ...each, value: describeValue(each) })),
      failures: feedback.objections?.filter(({ type }) => type === "check-failed" || type === "no-value") ?? [],
    };
    return { template: "idea", values };
  },

  read(_signal, { improving }, { replies }) {
    const [last = ""] = parsable(replies).replies.slice(-1).map(withoutReasoning);
    const lines = last.split("\n").map(undecorated);
    const named = lines.map((line) => /^idea\s*[:：]\s*(\S.*)/i.exec(line)?.[1]).findLast(Boolean);
    improving.idea = clip(named ?? lines.find(Boolean) ?? "(the agent did not say)", 200);
    return { claim: { objections: [] } };
  },
};
