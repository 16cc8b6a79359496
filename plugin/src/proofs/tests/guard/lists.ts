export function append<K, V>(lists: Map<K, V[]>, key: K, value: V): void {
  const list = lists.get(key);
  if (list) list.push(value);
  else lists.set(key, [value]);
}

/**
 * Pairs items of `before` and `after` that have the same key, in order, and takes them out of both sets.
 * An item with no key is left alone.
 */
export function takePairs<T>(before: Set<T>, after: Set<T>, keyOf: (item: T) => string | undefined): [T, T][] {
  if (before.size === 0) return [];
  const waiting = new Map<string | undefined, T[]>();
  for (const item of [...after].reverse()) append(waiting, keyOf(item), item);
  waiting.delete(undefined);
  const pairs: [T, T][] = [];
  for (const item of before) {
    const partner = waiting.get(keyOf(item))?.pop();
    if (partner === undefined) continue;
    before.delete(item);
    after.delete(partner);
    pairs.push([item, partner]);
  }
  return pairs;
}

/** The items of `after` that `before` has no counterpart for. */
export function added<T>(before: T[], after: T[], keyOf: (item: T) => string): T[] {
  const rest = new Set(after);
  takePairs(new Set(before), rest, keyOf);
  return [...rest];
}
