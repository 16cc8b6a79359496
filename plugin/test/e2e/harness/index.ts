import { Host, type HostOptions } from "./host.ts";
import { opencode1 } from "./opencode1.ts";
import { opencode2 } from "./opencode2.ts";

export type { Conversation } from "./conversation.ts";
export type { Notice, PluginSpec } from "./driver.ts";
export { CHECKOUT, type Host, type HostOptions, type ProjectOptions } from "./host.ts";
export { CONTEXT_LIMIT, models } from "./model.ts";
export type { Project } from "./project.ts";
export type { ModelRequest } from "./request.ts";
export type { Gate, Reply, Script, Step } from "./script.ts";

/** For `describe.each(hosts)("$name", ({ start }) => …)`. */
export const hosts = [opencode1, opencode2].map((driver) => ({
  name: driver.name,
  start: (options?: HostOptions): Promise<Host> => Host.start(driver, options),
}));
