import { parseDuration } from "../basics/quantities.ts";
import { type Line, undecorated } from "./lines.ts";

export interface Steering {
  order?: "done" | "stop" | "now" | "retry";
  nextMs?: number;
  /** The agent says that it is blocked, and needs this. */
  need?: string;
}

/** The `LOOP:` and `NEXT:` lines in a scheduled turn's replies. The last of each kind counts. */
export function readSteering(lines: Line[]): Steering {
  const steering: Steering = {};
  for (const line of lines) {
    if (line.place !== "text") continue;
    // A reason may follow, after a dash or in brackets.
    const [, key, value = ""] = undecorated(line.text).match(/^(loop|next)\s*[:：]\s*(.*?)[.!]?(?: [(–—-].*)?$/i) ?? [];
    if (key?.toLowerCase() === "next") steering.nextMs = parseDuration(value.replace(/^in /i, "")) ?? steering.nextMs;
    else if (/^(?:done|stop|now|retry)$/i.test(value)) steering.order = value.toLowerCase() as Steering["order"];
  }
  return steering;
}
