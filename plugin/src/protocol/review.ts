import { readBox } from "./box.ts";
import { undecorated, withoutReasoning } from "./lines.ts";
import { readLines } from "./markdown.ts";
import { parsable } from "./reply.ts";

export interface Review {
  verdict: "approved" | "incomplete" | "unusable";
  missing: string[];
}

/** An approval beside open boxes, or a rejection that names nothing, is no usable verdict. */
export function readReview(reply: string): Review {
  const lines = readLines(withoutReasoning(parsable([reply]).replies[0] ?? "")).filter(({ place }) => place === "text");
  const verdict = lines
    .map((line) => undecorated(line.text).match(/^(?:verdict\s*[:：]\s*)?(approved?|incomplete|rejected)[.!]?$/i)?.[1])
    .findLast(Boolean);
  const items = lines.flatMap((line) => (line.item ? [readBox(line.item.text)] : [])).filter(({ text }) => text);
  const marked = (mark: string): string[] => items.filter((item) => item.mark === mark).map(({ text }) => text);
  const boxes = marked("open");
  if (!verdict) return { verdict: "unusable", missing: [] };
  if (/^approve/i.test(verdict)) return { verdict: boxes.length > 0 ? "unusable" : "approved", missing: [] };
  const missing = boxes.length > 0 ? boxes : marked("none");
  return { verdict: missing.length > 0 ? "incomplete" : "unusable", missing };
}
