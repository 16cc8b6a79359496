import type { Driver } from "./driver.ts";
import { Host, type HostOptions } from "./host.ts";
import { opencode1 } from "./opencode1.ts";
import { opencode2 } from "./opencode2.ts";
import { pi } from "./pi.ts";
import { simulated } from "./simulated/driver.ts";

export type { Conversation } from "./conversation.ts";
export type { Capability, Notice, PluginSpec } from "./driver.ts";
export { CHECKOUT, type Host, type HostOptions, type ProjectOptions } from "./host.ts";
export { CONTEXT_LIMIT, models } from "./model.ts";
export type { Project } from "./project.ts";
export type { ModelRequest } from "./request.ts";
export type { Gate, Reply, Script, Step } from "./script.ts";

export interface HostKind extends Pick<Driver, "name" | "projectFolder" | "userFolder" | "capabilities"> {
  start(options?: HostOptions): Promise<Host>;
}

function kindOf(driver: Driver): HostKind {
  const { name, projectFolder, userFolder, capabilities } = driver;
  return { name, projectFolder, userFolder, capabilities, start: (options) => Host.start(driver, options) };
}

/** The OpenCode servers, for `describe.each(hosts)("$name", ({ start }) => …)`. */
export const hosts = [opencode1, opencode2].map(kindOf);
export const piHost = kindOf(pi);
export const simulatedHost = kindOf(simulated);
