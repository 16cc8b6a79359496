interface PerProject<T> {
  /** What the project has, made first if it has nothing. */
  open(directory: string, make: () => T): T;
  delete(directory: string): void;
}

/** One value for each project in this process. It lives on globalThis, as a host may load our modules more than once. */
export function perProject<T>(name: string): PerProject<T> {
  const shared = globalThis as { [key: symbol]: Map<string, T> | undefined };
  const key = Symbol.for(`auto-loop.${name}`);
  shared[key] ??= new Map();
  const values = shared[key];
  return {
    open(directory, make) {
      const value = values.get(directory) ?? make();
      values.set(directory, value);
      return value;
    },
    delete: (directory) => void values.delete(directory),
  };
}
