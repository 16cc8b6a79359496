let latest: Promise<unknown> = Promise.resolve();

/** Runs one `import()` at a time. jiti gives a second importer a module that is still loading, with parts missing. */
export function load<Module>(importing: () => Promise<Module>): Promise<Module> {
  const loaded = latest.then(importing);
  latest = loaded.catch(() => {});
  return loaded;
}
