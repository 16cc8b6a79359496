import { parseDuration } from "../basics/quantities.ts";
import { readLines, undecorated, withoutReasoning } from "./lines.ts";
import { parsable } from "./reply.ts";

export interface Steering {
  order?: "done" | "stop" | "now" | "retry";
  nextMs?: number;
  /** The agent says that it is blocked, and needs this. */
  need?: string;
}

/** The `LOOP:` and `NEXT:` lines in a scheduled turn's replies. The last of each kind counts. */
export function readSteering(replies: string[]): Steering {
  const steering: Steering = {};
  const candidates = parsable(replies).replies.filter((reply) => /(?:loop|next)\W*[:：]/i.test(reply));
  for (const line of candidates.flatMap((reply) => readLines(withoutReasoning(reply)))) {
    if (line.place !== "text") continue;
    // A reason may follow, after a dash or in brackets.
    const [, key, value = ""] = undecorated(line.text).match(/^(loop|next)\s*[:：]\s*(.*?)[.!]?(?: [(–—-].*)?$/i) ?? [];
    if (key?.toLowerCase() === "next") steering.nextMs = parseDuration(value.replace(/^in /i, "")) ?? steering.nextMs;
    else if (/^(?:done|stop|now|retry)$/i.test(value)) steering.order = value.toLowerCase() as Steering["order"];
  }
  return steering;
}
