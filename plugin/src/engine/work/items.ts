import type { Steps } from "../../protocol/steps.ts";

interface Item {
  text: string;
  /** Its place in the list, from 1. */
  index: number;
}

/** The items not yet worked. Progress goes by content: a line that stands twice is worked twice. */
export function pendingItems(list: string[], { completed, dropped }: Steps): Item[] {
  const behind = new Map<string, number>();
  for (const text of [...completed, ...dropped]) behind.set(text, (behind.get(text) ?? 0) + 1);
  return list.flatMap((text, index) => {
    const times = behind.get(text) ?? 0;
    behind.set(text, times - 1);
    return times > 0 ? [] : [{ text, index: index + 1 }];
  });
}
