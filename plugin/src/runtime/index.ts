import type { Runtime } from "./api.ts";
import type { Host } from "./host.ts";
import { ProjectRuntime } from "./runtime.ts";

// On globalThis, because a host may load this module again while loops are running.
const shared = globalThis as { [key: symbol]: Map<string, ProjectRuntime> | undefined };
const KEY = Symbol.for("auto-loop.runtimes");

/** The one runtime of this process for the host's folder. A running one goes on, through the new `host`. */
export function openRuntime(host: Host): Runtime {
  shared[KEY] ??= new Map();
  const runtimes = shared[KEY];
  const running = runtimes.get(host.directory);
  if (running) return running.attach(host);
  const runtime = new ProjectRuntime(host, () => runtimes.delete(host.directory));
  runtimes.set(host.directory, runtime);
  return runtime;
}
