import { undecorated } from "./lines.ts";

export interface Signal {
  status?: "complete" | "in-progress" | "blocked";
  /** What follows the status on its line. */
  remark?: string;
  tag: boolean;
}

const TAG = /<promise>\s*done\s*<\/promise>[.!]?$/i;
const STATUS = /^status\s*[:：]\s*(completed?|done|in[\s_\\-]*progress|blocked)(.*)$/i;

/** A status or the completion tag, if the line is that and nothing else. */
export function readSignal(line: string): Signal | undefined {
  if (!/status|promise/i.test(line)) return undefined;
  const plain = undecorated(line);
  const tag = TAG.test(plain);
  const rest = plain.replace(TAG, "").trim();
  if (rest === "") return tag ? { tag } : undefined;
  const [, word, tail = ""] = rest.match(STATUS) ?? [];
  if (!word) return undefined;
  const remark = tail.replace(/^[\s.!,;:：–—-]+/, "");
  if (/^b/i.test(word)) return { status: "blocked", remark, tag };
  if (/^i/i.test(word)) return { status: "in-progress", tag };
  // "Status: complete for the API" speaks of a part, not of the task.
  return /^\s*(?:$|[.!(–—-])/.test(tail) ? { status: "complete", tag } : undefined;
}
