import { join } from "node:path";
import { perProject } from "../system/per-project.ts";
import type { Runtime } from "./api.ts";
import type { Host } from "./host.ts";
import { LazyRuntime } from "./lazy.ts";

const RUNTIMES = perProject<LazyRuntime>("runtimes");

/** The one runtime of this process for the host's folder. A running one goes on, through the new `host`. */
export function openRuntime(host: Host): Runtime {
  const key = join(host.directory, host.projectFolder);
  return RUNTIMES.open(key, () => new LazyRuntime(host, () => RUNTIMES.delete(key))).attach(host);
}
