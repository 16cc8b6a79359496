import type { Host } from "../../runtime/host.ts";
import { Project } from "../../runtime/project.ts";
import type { Layout } from "../../system/paths.ts";
import { printError } from "../print.ts";

/** Enough of a host for a loop that sends no prompt. */
export function hostWithoutConversations(layout: Layout): Host {
  const nothing = async (): Promise<void> => {};
  const send = (): Promise<never> => Promise.reject(new Error("there is no conversation here"));
  return { ...layout, send, interrupt: nothing, notify: nothing, log: printError };
}

/** Not a whole runtime, which would also take over the project's other loops. */
export async function withBareProject(layout: Layout, act: (project: Project) => unknown): Promise<void> {
  const project = new Project(hostWithoutConversations(layout));
  act(project);
  await project.background.quiet();
  project.close();
}
