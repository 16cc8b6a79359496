/** The first item with each key. */
export function uniqueBy<T>(items: T[], keyOf: (item: T) => unknown): T[] {
  const firsts = new Map<unknown, T>();
  for (const item of items) {
    const key = keyOf(item);
    if (!firsts.has(key)) firsts.set(key, item);
  }
  return [...firsts.values()];
}

export function addToGroup<Key, T>(groups: Map<Key, T[]>, key: Key, item: T): void {
  if (!groups.get(key)?.push(item)) groups.set(key, [item]);
}

/** Adds the item, and tells whether the set lacked it. */
export function addIfNew<T>(seen: Set<T>, item: T): boolean {
  return seen.size < seen.add(item).size;
}

/** Without the keys whose value is undefined, so that it can be laid over another object. */
export function defined<T extends object>(values: T): T {
  return Object.fromEntries(Object.entries(values).filter(([, value]) => value !== undefined)) as T;
}

export function pick<T extends object, Key extends keyof T>(values: T, keys: readonly Key[]): Pick<T, Key> {
  return defined(Object.fromEntries(keys.map((key) => [key, values[key]]))) as Pick<T, Key>;
}

export function sameJson(one: unknown, other: unknown): boolean {
  return JSON.stringify(one) === JSON.stringify(other);
}
