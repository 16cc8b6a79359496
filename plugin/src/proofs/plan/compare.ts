import { addToGroup } from "../../basics/collections.ts";
import { keyOf } from "../../protocol/step-matching.ts";
import type { Steps } from "../../protocol/steps.ts";

/** Pairs each text with at most one box, by the first of its keys that fits. Gives what is left of both. */
function pair(
  boxes: string[],
  texts: string[],
  boxKey: (box: string) => string,
  textKeys: (text: string) => string[],
): { boxes: string[]; texts: string[] } {
  const waiting = new Map<string, number[]>();
  for (const [index, key] of boxes.map(boxKey).entries()) addToGroup(waiting, key, index);
  const paired = new Set<number | undefined>();
  const unpaired = texts.filter((text) => {
    const fitting = textKeys(text).find((key) => waiting.get(key)?.length);
    return fitting === undefined || !paired.add(waiting.get(fitting)?.pop());
  });
  return { boxes: boxes.filter((_, index) => !paired.has(index)), texts: unpaired };
}

const wordsOf = (text: string): string[] => text.toLowerCase().match(/[\p{L}\p{M}\p{N}]+[+#]*/gu) ?? [text];

/** Holds the boxes as they are against those at the start. No box stands for two. */
export function compare(before: string[], now: Steps): { open: string[]; removed: string[]; dropped: string[] } {
  const sameKey = (text: string): string[] => [keyOf(text)];
  const kept = pair(before, [...now.completed, ...now.open], keyOf, sameKey);
  // A box that only had its mark changed has been given no reason, whatever colon its text has.
  const { boxes, texts: dropped } = pair(kept.boxes, now.dropped, keyOf, sameKey);
  const reasoned = new Set(dropped);
  // A note after a box's text, such as ": done in cart.ts", does not make it another box.
  const lengths = [...new Set(boxes.map((box) => wordsOf(box).length))].sort((one, other) => other - one);
  const beginnings = (text: string): string[] => {
    const words = wordsOf(text);
    return lengths.map((length) => words.slice(0, length).join(" "));
  };
  const removed = pair(boxes, [...kept.texts, ...dropped], (box) => wordsOf(box).join(" "), beginnings).boxes;
  return { open: [...now.open, ...now.dropped.filter((text) => !reasoned.has(text))], removed, dropped };
}
